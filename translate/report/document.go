package report

import (
	"github.com/xlate-tables/xlate/internal/terminal"
	"github.com/xlate-tables/xlate/translate/batch"
)

// document is a report in no particular format. Every string in it is plain
// text, which each format's writer escapes.
type document struct {
	Title, Verdict string
	// Subject follows the title in a browser's tab.
	Subject string
	Tone    tone
	// Sections may lack titles.
	Sections []section
	// Contents gives a page links to its sections that have anchors.
	Contents bool
	layout   textLayout
}

// textLayout is how a document sits in a terminal.
type textLayout struct {
	// outline indents a section under its title, with no blank lines, where the default underlines the title.
	outline bool
	// verdictLast puts the verdict where the eye lands after a long run.
	verdictLast bool
	// messages limits those of each card. Zero shows them all.
	messages int
}

// tone is how something should strike the reader. It names a class in page.css.
type tone string

const (
	toneGood  tone = "good"
	toneOpen  tone = "open"
	toneBad   tone = "bad"
	toneQuiet tone = "quiet"
)

type section struct {
	Title string
	// Anchor lets a strip link to the section.
	Anchor string
	Blocks []block
}

// block is a paragraph's worth of a section. One field is set, but a Command has Text before it.
type block struct {
	Text    string
	Command string
	// Aside is text of lesser weight, such as a table's key.
	Aside string
	Facts []fact
	Items []string
	Card  *card
	Grid  *grid
	Chart *chart
	Strip *strip
	// Matrix is only for a page.
	Matrix *matrix
}

type fact struct{ Label, Text string }

func commandBlock(text string, words ...string) block {
	return block{Text: text, Command: terminal.Command(words...)}
}

// card sets apart some messages that call for one action.
type card struct {
	Tone               tone
	Kind, Code, Status string
	Summary            string
	Messages           []string
	// Rest says where to find the messages that a format leaves out.
	Rest   string
	Facts  []fact
	Advice string
}

// First returns up to limit messages.
func (c *card) First(limit int) []string { return c.Messages[:min(limit, len(c.Messages))] }

// After returns the messages that First leaves.
func (c *card) After(limit int) []string { return c.Messages[min(limit, len(c.Messages)):] }

// heading returns the card's name, and what follows it on the same line.
func (c *card) heading() (name, rest string) {
	name, separator := c.Code, " "
	if c.Kind != "" {
		name = c.Kind + ": " + c.Code
		separator = ", "
	}
	if c.Status == "" {
		return name, ""
	}
	return name, separator + c.Status
}

// grid is a table. A long one shows a selection of its rows.
type grid struct {
	Head []string
	Rows [][]gridCell
	// All has every row if Rows is a selection, for a format that can fold them away.
	All [][]gridCell
	// Rest says where to find all rows, in the other formats.
	Rest string
	// Stacked means that the cells are too long for a terminal's columns. There
	// each row shows its first cell, with its second below.
	Stacked bool
	// Figures means that every column but the first holds numbers.
	Figures bool
}

// showFirst makes a selection of a long grid's rows.
func (g *grid) showFirst(shown int) {
	if more := len(g.Rows) - shown; more > 0 {
		g.All = g.Rows
		g.Rows = g.Rows[:shown]
		g.Rest = listedElsewhere(more)
	}
}

func listedElsewhere(more int) string {
	return "The HTML and JSON reports list " + number(more) + " more."
}

type gridCell struct {
	Text string
	// Note is a lesser detail.
	Note string
	Tone tone
	// Links are addresses from xlate's own data, never from a table.
	Links []string
	// Anchor and Span, the number of columns to fill, apply to a page only.
	Anchor string
	Span   int
	// Bar is drawn on a page, in place of any text.
	Bar []barPart
}

// barPart is the share of one outcome, or with none of the tables that have no verdict.
type barPart struct {
	Outcome batch.Outcome
	Count   int
	Title   string
}

func (c gridCell) withNote() string {
	if c.Note == "" {
		return c.Text
	}
	return c.Text + " (" + c.Note + ")"
}

func gridRow(texts ...string) []gridCell {
	row := make([]gridCell, len(texts))
	for i, text := range texts {
		row[i].Text = text
	}
	return row
}

// strip shows the shares of a whole in color, each linked to its details. Only a page draws it.
type strip struct {
	// Lanes labels the rows, if there are several.
	Lanes []string
	Parts []stripPart
}

type stripPart struct {
	Title, Anchor string
	Tone          tone
	Count         int
	// Filled has an element for each row.
	Filled []bool
}

// add appends a section, unless it has nothing to say.
func (d *document) add(title string, blocks ...block) {
	if len(blocks) > 0 {
		d.Sections = append(d.Sections, section{Title: title, Blocks: blocks})
	}
}

// itemBlocks returns no block for an empty list.
func itemBlocks(items []string) []block {
	if len(items) == 0 {
		return nil
	}
	return []block{{Items: items}}
}
