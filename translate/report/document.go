package report

// document is a report in no particular format. Every string in it is plain
// text, which each format's writer escapes.
type document struct {
	Title, Verdict string
	Tone           tone
	// Sections may lack titles.
	Sections []section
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
	Title  string
	Blocks []block
}

// block is a paragraph's worth of a section. One field is set, but a Command has Text before it.
type block struct {
	Text    string
	Command string
	Facts   []labelled
	Items   []string
	Card    *card
	Grid    *grid
	Chart   *chart
}

// card sets apart some messages that call for one action.
type card struct {
	Tone               tone
	Kind, Code, Status string
	Messages           []string
	Advice             string
}

// grid is a table. A long one shows a selection of its rows.
type grid struct {
	Head []string
	Rows [][]gridCell
	// All has every row if Rows is a selection, for a format that can fold them away.
	All [][]gridCell
}

type gridCell struct {
	Text string
	Tone tone
	// Links are addresses from xlate's own data, never from a table.
	Links []string
}

func gridRow(texts ...string) []gridCell {
	row := make([]gridCell, len(texts))
	for i, text := range texts {
		row[i].Text = text
	}
	return row
}

// add appends a section, unless it has nothing to say.
func (d *document) add(title string, blocks ...block) {
	if len(blocks) > 0 {
		d.Sections = append(d.Sections, section{title, blocks})
	}
}
