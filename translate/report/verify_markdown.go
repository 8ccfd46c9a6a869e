package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/xlate-tables/xlate/verify"
)

// verifyMarkdown writes a verify result for a CI job summary or a pull request.
func verifyMarkdown(w io.Writer, result *verify.Result) error {
	v := verification{result}
	var out strings.Builder
	write := func(format string, texts ...string) {
		args := make([]any, len(texts))
		for i, text := range texts {
			args[i] = markdownText(text)
		}
		fmt.Fprintf(&out, format, args...)
	}
	write("## xlate verify: %s\n\n%s\n\n", string(v.Verdict), v.Headline())
	for _, fact := range v.Facts() {
		write("- **%s:** %s\n", fact.Label, fact.Text)
	}
	shown, more := v.Explained(differencesShown)
	if len(shown) > 0 {
		write("\n### Differences\n\n")
	}
	for _, d := range shown {
		write("1. **%s** at version %s. %s\n", d.Kind, d.When, d.Detail)
		for _, fact := range d.Facts {
			write("   - %s: %s\n", fact.Label, fact.Text)
		}
	}
	if more > 0 {
		write("\nThere are %s.\n", counted(more, "more difference"))
	}
	if len(v.Uncompared) > 0 {
		write("\n### Not compared\n\n| Versions | Reason | Detail |\n|---|---|---|\n")
	}
	for _, gap := range v.Gaps() {
		write("| %s | %s | %s |\n", gap.Span(), gap.Reason, gap.Detail)
	}
	for _, section := range v.NoteSections() {
		write("\n### %s\n\n", section.Title)
		for _, note := range section.Notes {
			write("- **%s:** %s\n", note.Code, note.Message)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// markdownText keeps text from becoming markup, a link or a mention. It must
// not start a line.
func markdownText(text string) string { return markdownEscapes.Replace(Plain(text)) }

var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;",
	// GitHub finds these after it has undone escapes, so an empty comment parts them.
	"@", "@<!---->", "#", "#<!---->", "://", ":<!---->//", "www.", "www<!---->.",
)
