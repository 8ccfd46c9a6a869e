package report

import (
	"fmt"
	"io"
	"regexp"
	"strings"
)

// markdownMessages keeps a plan within the size of a pull request's comment.
const markdownMessages = 10

func (d *document) writeMarkdown(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "## %s\n\n**%s**\n", markdownText(d.Title), markdownText(d.Verdict))
	for _, section := range d.Sections {
		if section.Title != "" {
			fmt.Fprintf(&out, "\n### %s\n", section.Title)
		}
		for _, b := range section.Blocks {
			out.WriteByte('\n')
			b.writeMarkdown(&out)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (b block) writeMarkdown(out *strings.Builder) {
	switch {
	case b.Command != "":
		// A command is one line that starts with a word, so it cannot end the fence.
		fmt.Fprintf(out, "%s\n\n```sh\n%s\n```\n", markdownLine(b.Text), Plain(b.Command))
	case b.Text != "":
		fmt.Fprintf(out, "%s\n", markdownLine(b.Text))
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
	for _, fact := range b.Facts {
		fmt.Fprintf(out, "- **%s:** %s\n", fact.Label, markdownText(fact.Text))
	}
}

func (c *card) writeMarkdown(out *strings.Builder) {
	fmt.Fprintf(out, "> **%s: %s**%s\n>\n", markdownText(c.Kind), markdownText(c.Code), strings.TrimSuffix(", "+markdownText(c.Status), ", "))
	for _, message := range c.First(markdownMessages) {
		fmt.Fprintf(out, "> - %s\n", markdownLine(message))
	}
	if more := len(c.After(markdownMessages)); more > 0 {
		fmt.Fprintf(out, "> - and %d more, which `xlate show` lists\n", more)
	}
	fmt.Fprintf(out, ">\n> %s\n", markdownLine(c.Advice))
}

func (g *grid) writeMarkdown(out *strings.Builder) {
	fmt.Fprintf(out, "| %s |\n|%s\n", strings.Join(g.Head, " | "), strings.Repeat("---|", len(g.Head)))
	for _, row := range g.Rows {
		for _, cell := range row {
			fmt.Fprintf(out, "| %s ", markdownText(cell.Text))
			for i, link := range cell.Links {
				fmt.Fprintf(out, "[\\[%d\\]](%s) ", i+1, link)
			}
		}
		out.WriteString("|\n")
	}
	if g.All != nil {
		fmt.Fprintf(out, "\n%s\n", g.selectionRemark())
	}
}

var listMarker = regexp.MustCompile(`^(\d*)([-+=.)])`)

// markdownLine is markdownText for the start of a line, where more characters mean something.
func markdownLine(text string) string {
	return listMarker.ReplaceAllString(markdownText(strings.TrimLeft(text, " ")), `$1\$2`)
}
