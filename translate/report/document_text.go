package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// writeText writes the document for a terminal. A card shows up to messageLimit messages.
func (d *document) writeText(w io.Writer, messageLimit int) error {
	var out strings.Builder
	fmt.Fprintf(&out, "%s\n", Plain(d.Verdict))
	for _, section := range d.Sections {
		if section.Title != "" {
			fmt.Fprintf(&out, "\n%s\n%s", section.Title, strings.Repeat("-", len(section.Title)))
		}
		for _, b := range section.Blocks {
			out.WriteByte('\n')
			b.writeText(&out, messageLimit)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (b block) writeText(out *strings.Builder, messageLimit int) {
	switch {
	case b.Command != "" && strings.Contains(b.Text, " "):
		fmt.Fprintf(out, "%s\n  %s\n", Plain(b.Text), Plain(b.Command))
	case b.Command != "":
		fmt.Fprintf(out, "%s %s\n", Plain(b.Text), Plain(b.Command))
	case b.Text != "":
		fmt.Fprintf(out, "%s\n", Plain(b.Text))
	case b.Card != nil:
		b.Card.writeText(out, messageLimit)
	case b.Grid != nil:
		b.Grid.writeText(out)
	case b.Chart != nil:
		out.WriteString(b.Chart.text())
	}
	for _, item := range b.Items {
		fmt.Fprintf(out, "- %s\n", Plain(item))
	}
	var rows [][]string
	for _, fact := range b.Facts {
		rows = append(rows, []string{fact.Label, fact.Text})
	}
	writeTable(out, rows)
}

func (c *card) writeText(out *strings.Builder, messageLimit int) {
	fmt.Fprintf(out, "%s\n", Plain(strings.TrimSuffix(c.Kind+": "+c.Code+", "+c.Status, ", ")))
	for _, message := range c.First(messageLimit) {
		fmt.Fprintf(out, "  %s\n", Plain(message))
	}
	if more := len(c.After(messageLimit)); more > 0 {
		fmt.Fprintf(out, "  ... and %d more; xlate show lists them.\n", more)
	}
	fmt.Fprintf(out, "  -> %s\n", Plain(c.Advice))
}

// First returns up to limit messages.
func (c *card) First(limit int) []string { return c.Messages[:min(limit, len(c.Messages))] }

// After returns the messages that First leaves.
func (c *card) After(limit int) []string { return c.Messages[min(limit, len(c.Messages)):] }

func (g *grid) writeText(out *strings.Builder) {
	rows := make([][]string, 1+len(g.Rows))
	for _, name := range g.Head {
		rows[0] = append(rows[0], strings.ToUpper(name))
	}
	for i, row := range g.Rows {
		for _, cell := range row {
			rows[i+1] = append(rows[i+1], cell.Text)
		}
	}
	writeTable(out, rows)
	if g.All != nil {
		fmt.Fprintf(out, "%s\n", g.selectionRemark())
	}
}

func (g *grid) selectionRemark() string {
	return fmt.Sprintf("The plan's file and its HTML page have all %s.", counted(len(g.All), "row"))
}

func writeTable(out *strings.Builder, rows [][]string) {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			_, _ = fmt.Fprintf(table, "%s\t", Plain(cell)) // a strings.Builder takes every write
		}
		_, _ = fmt.Fprintln(table)
	}
	_ = table.Flush()
	for line := range strings.Lines(aligned.String()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
}
