package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/batch"
)

const matrixTitle = "Tables against engines"

// matrixRowsShown keeps Markdown within the size of a pull request's comment.
const matrixRowsShown = 25

// matrix sets tables against engines, on a page.
type matrix struct {
	Engines []batch.Engine
	Rows    []matrixRow
	Legend  []outcomeStyle
	// Offers means that some table has an offer of repair.
	Offers bool
}

type matrixRow struct {
	Label, Source, To string
	Cells             []matrixCell
	// Status is the plan's. Reason says in a few words what holds it up, and Detail in full.
	Status, Reason, Detail string
	Tone                   tone
	Size, Repair           string
}

type matrixCell struct {
	// Outcome is empty if there is no verdict.
	Outcome batch.Outcome
	Mark    string
	Why     string
	// Cured means that the engine reads every version only once the table is repaired.
	Cured bool
}

// Evidence says how an engine's column is known.
func (matrix) Evidence(engine batch.Engine) string { return evidenceOf(engine) }

// Hosted counts the last columns, which rest on their makers' word.
func (m matrix) Hosted() int {
	return len(slices.DeleteFunc(slices.Clone(m.Engines), func(e batch.Engine) bool { return e.Tested != "" }))
}

// Tested counts the others.
func (m matrix) Tested() int { return len(m.Engines) - m.Hosted() }

// Classes lets the page's style pick rows by what the engine in column N does: rN reads it, and cN would once it is repaired.
func (r matrixRow) Classes() string {
	var classes []string
	for i, cell := range r.Cells {
		if cell.Outcome.Whole() {
			classes = append(classes, fmt.Sprint("r", i))
		} else if cell.Cured {
			classes = append(classes, fmt.Sprint("c", i))
		}
	}
	return strings.Join(classes, " ")
}

func matrixOf(report *batch.Report, engines []batch.Engine, labels map[string]string) *matrix {
	m := &matrix{Engines: engines, Legend: outcomeStyles, Offers: report.RepairOffers != nil}
	for _, t := range report.Tables {
		row := matrixRow{Label: labels[t.Source], Source: t.Source, To: t.To, Status: statusTitle(t.Status), Tone: tableTone(t.Status)}
		row.Reason = holdUp(t)
		row.Detail = t.Detail
		if t.Files > 0 {
			row.Size = byteSize(t.Bytes)
		}
		if cost := costOf(t); cost.Files > 0 {
			row.Repair = counted(cost.Files, "file") + ", " + byteSize(cost.Bytes)
		}
		if t.Copies > 0 {
			row.Repair += ", in the plan"
		}
		for _, engine := range engines {
			row.Cells = append(row.Cells, cellOf(t, engine.Name))
		}
		m.Rows = append(m.Rows, row)
	}
	slices.SortStableFunc(m.Rows, func(a, b matrixRow) int { return cmp.Compare(a.Label, b.Label) })
	return m
}

// holdUp says in a few words why a table is not ready, or has no verdicts.
func holdUp(t batch.Table) string {
	switch {
	case t.Status == batch.Blocked:
		return strings.Join(unsettled(t, plans.Blocker), ", ")
	case t.Status == batch.NeedsDecision:
		return strings.Join(unsettled(t, plans.Decision), ", ")
	case len(t.Readers) == 0 && whyUnjudged(t) != string(t.Status):
		return whyUnjudged(t)
	default:
		return ""
	}
}

func cellOf(t batch.Table, engine string) matrixCell {
	cell := matrixCell{Mark: "·"}
	if reading, known := t.Readers[engine]; known {
		style := styleOf(reading.Outcome)
		cell = matrixCell{Outcome: style.Outcome, Mark: style.Mark}
		var causes []string
		for _, cause := range reading.Causes {
			causes = append(causes, cause.Name+" ("+effects[cause.Effect]+")")
		}
		cell.Why = strings.Join(causes, ", ")
	}
	cell.Cured = !cell.Outcome.Whole() && t.ReadersRepaired()[engine].Outcome.Whole()
	return cell
}

// blocks restates the matrix for a format that has only plain tables.
func (m *matrix) blocks() []block {
	g := &grid{Head: []string{"Table", "To"}}
	for _, engine := range m.Engines {
		g.Head = append(g.Head, engine.Title)
	}
	g.Head = append(g.Head, "Plan", "Repair")
	for _, row := range m.Rows {
		texts := []string{row.Label, row.To}
		for _, cell := range row.Cells {
			if cell.Cured {
				cell.Mark += " R"
			}
			texts = append(texts, cell.Mark)
		}
		g.Rows = append(g.Rows, gridRow(append(texts, row.Status, row.Repair)...))
	}
	g.showFirst(matrixRowsShown)
	var legend []string
	for _, style := range m.Legend {
		legend = append(legend, style.Mark+" "+style.Meaning)
	}
	return []block{{Grid: g}, {Aside: strings.Join(append(legend, "· no verdict", "R reads every version after --repair"), "; ") + "."}}
}

// labelsOf gives each source the shortest name that tells it from the others, and that approve takes.
// A folder's label has its parent too, which is usually the namespace.
func labelsOf(tables []batch.Table) map[string]string {
	names := map[string][]string{}
	sharers := map[string]int{}
	for _, t := range tables {
		if names[t.Source] != nil {
			continue
		}
		names[t.Source] = t.SourceNames()
		for _, name := range names[t.Source] {
			sharers[name]++
		}
	}
	labels := map[string]string{}
	for source, own := range names {
		labels[source] = source
		at := slices.IndexFunc(own[1:], func(name string) bool { return sharers[name] == 1 })
		if at >= 0 {
			labels[source] = own[1+at]
		}
	}
	return labels
}
