package report

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/xlate-tables/xlate/internal/terminal"
)

// markdownMessages keeps a report within the size of a pull request's comment.
const markdownMessages = 10

func (d *document) writeMarkdown(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "## %s\n\n**%s**\n", markdownText(d.Title), markdownText(d.Verdict))
	for _, s := range d.Sections {
		if s.Title != "" {
			fmt.Fprintf(&out, "\n### %s\n", markdownText(s.Title))
		}
		for _, b := range s.Blocks {
			if b.Strip == nil {
				out.WriteByte('\n')
				b.writeMarkdown(&out)
			}
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (b block) writeMarkdown(out *strings.Builder) {
	switch {
	case b.Command != "":
		// A command is one line that starts with a word, so it cannot end the fence.
		fmt.Fprintf(out, "%s\n\n```sh\n%s\n```\n", markdownLine(b.Text), terminal.Plain(b.Command))
	case b.Text != "":
		fmt.Fprintf(out, "%s\n", markdownLine(b.Text))
	case b.Aside != "":
		fmt.Fprintf(out, "%s\n", markdownLine(b.Aside))
	case b.Card != nil:
		b.Card.writeMarkdown(out)
	case b.Grid != nil:
		b.Grid.writeMarkdown(out)
	case b.Chart != nil:
		fmt.Fprintf(out, "```text\n%s```\n", b.Chart.text())
	}
	for _, item := range b.Items {
		fmt.Fprintf(out, "- %s\n", markdownLine(item))
	}
	for _, f := range b.Facts {
		fmt.Fprintf(out, "- %s\n", f.markdown())
	}
}

func (f fact) markdown() string { return "**" + markdownText(f.Label) + ":** " + markdownText(f.Text) }

func (c *card) writeMarkdown(out *strings.Builder) {
	name, rest := c.heading()
	fmt.Fprintf(out, "> **%s**%s\n", markdownText(name), markdownText(rest))
	if c.Summary != "" {
		fmt.Fprintf(out, ">\n> %s\n", markdownLine(c.Summary))
	}
	if len(c.Messages)+len(c.Facts) > 0 {
		out.WriteString(">\n")
	}
	for _, message := range c.First(markdownMessages) {
		fmt.Fprintf(out, "> - %s\n", markdownLine(message))
	}
	if more := len(c.After(markdownMessages)); more > 0 {
		fmt.Fprintf(out, "> - and %d more; %s\n", more, markdownText(c.Rest))
	}
	for _, f := range c.Facts {
		fmt.Fprintf(out, "> - %s\n", f.markdown())
	}
	if c.Advice != "" {
		fmt.Fprintf(out, ">\n> %s\n", markdownLine(c.Advice))
	}
}

func (g *grid) writeMarkdown(out *strings.Builder) {
	for _, name := range g.Head {
		fmt.Fprintf(out, "| %s ", markdownText(name))
	}
	fmt.Fprintf(out, "|\n|%s\n", strings.Repeat("---|", len(g.Head)))
	for _, row := range g.Rows {
		for _, cell := range row {
			fmt.Fprintf(out, "| %s ", markdownText(cell.withNote()))
			for i, link := range cell.Links {
				fmt.Fprintf(out, "[\\[%d\\]](%s) ", i+1, link)
			}
		}
		out.WriteString("|\n")
	}
	if g.All != nil {
		fmt.Fprintf(out, "\n%s\n", markdownLine(g.Rest))
	}
}

// markdownText keeps text from becoming markup, a link or a mention. It must not start a line.
func markdownText(text string) string { return markdownEscapes.Replace(terminal.Plain(text)) }

var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;",
	// GitHub finds these after it has undone escapes, so an empty comment parts them.
	"@", "@<!---->", "#", "#<!---->", "://", ":<!---->//", "www.", "www<!---->.",
)

var listMarker = regexp.MustCompile(`^(\d*)([-+=.)])`)

// markdownLine is markdownText for the start of a line, where more characters mean something.
func markdownLine(text string) string {
	return listMarker.ReplaceAllString(markdownText(strings.TrimLeft(text, " ")), `$1\$2`)
}
