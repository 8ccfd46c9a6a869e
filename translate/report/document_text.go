package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/xlate-tables/xlate/internal/terminal"
)

func (d *document) writeText(w io.Writer) error {
	_, err := io.WriteString(w, d.text())
	return err
}

func (d *document) text() string {
	var paragraphs []string
	for _, s := range d.Sections {
		if text := s.text(d.layout); text != "" {
			paragraphs = append(paragraphs, text)
		}
	}
	if d.layout.verdictLast {
		paragraphs = append(paragraphs, line(d.Verdict))
	} else {
		paragraphs = append([]string{line(d.Verdict)}, paragraphs...)
	}
	return strings.Join(paragraphs, "\n")
}

// line is how a document's text reaches a terminal.
func line(text string) string { return terminal.Plain(text) + "\n" }

func indented(text string) string {
	var out strings.Builder
	for each := range strings.Lines(text) {
		out.WriteString("  " + each)
	}
	return out.String()
}

func (s section) text(layout textLayout) string {
	var blocks []string
	for _, b := range s.Blocks {
		if text := b.text(layout); text != "" {
			blocks = append(blocks, text)
		}
	}
	switch {
	case s.Title == "":
		return strings.Join(blocks, "\n")
	case layout.outline:
		return line(s.Title) + indented(strings.Join(blocks, ""))
	default:
		return line(s.Title) + line(strings.Repeat("-", len(s.Title))) + strings.Join(blocks, "\n")
	}
}

func (b block) text(layout textLayout) string {
	switch {
	case b.Command != "" && strings.Contains(b.Text, " "):
		return line(b.Text) + indented(line(b.Command))
	case b.Command != "":
		return line(b.Text + " " + b.Command)
	case b.Text != "":
		return line(b.Text)
	case b.Aside != "":
		return line(b.Aside)
	case b.Card != nil:
		return b.Card.text(layout)
	case b.Grid != nil:
		return b.Grid.text()
	case b.Chart != nil:
		return b.Chart.text()
	case b.Items != nil:
		return itemsText(b.Items, layout)
	}
	var rows [][]string
	for _, f := range b.Facts {
		rows = append(rows, []string{f.Label, f.Text})
	}
	return aligned(rows)
}

func itemsText(items []string, layout textLayout) string {
	bullet := "- "
	if layout.outline {
		bullet = ""
	}
	var out strings.Builder
	for _, item := range items {
		out.WriteString(line(bullet + item))
	}
	return out.String()
}

func (c *card) text(layout textLayout) string {
	var body strings.Builder
	if c.Summary != "" {
		body.WriteString(line(c.Summary))
	}
	limit := cmp.Or(layout.messages, len(c.Messages))
	for _, message := range c.First(limit) {
		body.WriteString(line(message))
	}
	if more := len(c.After(limit)); more > 0 {
		body.WriteString(line(fmt.Sprintf("... and %d more; %s.", more, c.Rest)))
	}
	for _, f := range c.Facts {
		body.WriteString(line(fmt.Sprintf("%-8s %s", f.Label, f.Text)))
	}
	if c.Advice != "" {
		body.WriteString(line("-> " + c.Advice))
	}
	name, rest := c.heading()
	return line(name+rest) + indented(body.String())
}

func (g *grid) text() string {
	var text string
	if g.Stacked {
		text = g.stacked()
	} else {
		text = g.inColumns()
	}
	if g.All != nil {
		text += line(g.Rest)
	}
	return text
}

func (g *grid) stacked() string {
	var out strings.Builder
	for _, row := range g.Rows {
		out.WriteString(line(row[0].withNote()))
		if row[1].Text != "" {
			out.WriteString(indented(line(row[1].withNote())))
		}
	}
	return out.String()
}

func (g *grid) inColumns() string {
	rows := make([][]string, 1+len(g.Rows))
	for _, name := range g.Head {
		rows[0] = append(rows[0], strings.ToUpper(name))
	}
	for i, row := range g.Rows {
		for _, cell := range row {
			rows[i+1] = append(rows[i+1], cell.withNote())
		}
	}
	return aligned(rows)
}

func aligned(rows [][]string) string {
	var padded strings.Builder
	table := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			_, _ = fmt.Fprintf(table, "%s\t", terminal.Plain(cell)) // a strings.Builder takes every write
		}
		_, _ = fmt.Fprintln(table)
	}
	_ = table.Flush()
	var out strings.Builder
	for each := range strings.Lines(padded.String()) {
		out.WriteString(strings.TrimRight(each, " \n") + "\n")
	}
	return out.String()
}
