package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/xlate-tables/xlate/verify"
)

// differencesShown is how many differences a terminal or a job summary gets.
const differencesShown = 20

// verifyText writes a verify result for a terminal. The verdict comes last,
// where the eye lands.
func verifyText(w io.Writer, result *verify.Result) error {
	v := verification{result}
	var out strings.Builder
	line := func(format string, args ...any) { out.WriteString(Plain(fmt.Sprintf(format, args...)) + "\n") }
	for _, fact := range v.Facts() {
		line("%-9s %s", fact.Label, fact.Text)
	}
	shown, more := v.Explained(differencesShown)
	if len(shown) > 0 {
		out.WriteString("\nDifferences, oldest first\n")
	}
	for _, d := range shown {
		line("  %s at version %s", d.Kind, d.When)
		line("    %s", d.Detail)
		for _, fact := range d.Facts {
			line("    %-8s %s", fact.Label, fact.Text)
		}
	}
	if more > 0 {
		line("  and %d more; --output json lists the first thousand", more)
	}
	if len(v.Uncompared) > 0 {
		out.WriteString("\nNot compared\n")
	}
	for _, gap := range v.Gaps() {
		line("  %s", strings.TrimSpace(fmt.Sprintf("%s (%s): %s", gap.Span(), gap.Reason, gap.Detail)))
	}
	for _, section := range v.NoteSections() {
		out.WriteString("\n" + section.Title + "\n")
		for _, note := range section.Notes {
			line("  %s: %s", note.Code, note.Message)
		}
	}
	out.WriteString("\n")
	line("%s. %s", v.Title(), v.Headline())
	_, err := io.WriteString(w, out.String())
	return err
}

// Title is the verdict as a heading.
func (v verification) Title() string {
	return strings.ToUpper(string(v.Verdict[:1])) + string(v.Verdict[1:])
}
