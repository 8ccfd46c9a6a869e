package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/compat"
)

var supportTones = map[compat.Support]tone{
	compat.Yes:     toneGood,
	compat.Partial: toneOpen,
	compat.No:      toneBad,
	compat.Unknown: toneQuiet,
}

var supportOrder = []compat.Support{compat.Yes, compat.Partial, compat.No, compat.Unknown}

// readerVerdicts leaves out the engines that are made for another format.
func readerVerdicts(uses []string) []compat.ReaderVerdict {
	return slices.DeleteFunc(compat.Check(uses), func(verdict compat.ReaderVerdict) bool { return verdict.OtherFormat })
}

// readerSummary answers in a line which engines can read the target.
func readerSummary(uses []string) []fact {
	titles := map[compat.Support][]string{}
	for _, verdict := range readerVerdicts(uses) {
		titles[verdict.Support] = append(titles[verdict.Support], verdict.Title)
	}
	var parts []string
	for _, support := range supportOrder {
		switch names := titles[support]; {
		case len(names) == 0:
		case support == compat.Unknown:
			parts = append(parts, fmt.Sprintf("%d unknown", len(names)))
		default:
			parts = append(parts, string(support)+": "+strings.Join(names, ", "))
		}
	}
	if len(parts) == 0 {
		return nil
	}
	return []fact{{"Readers", strings.Join(parts, "; ")}}
}

func readerBlocks(uses []string) []block {
	if len(uses) == 0 {
		return nil
	}
	var features []string
	for _, feature := range uses {
		features = append(features, strings.TrimSuffix(feature+": "+compat.Describe(uses[0], feature), ": "))
	}
	g := &grid{Head: []string{"Reader", "Reads it", "Evidence", "Remarks"}}
	verdicts := readerVerdicts(uses)
	slices.SortStableFunc(verdicts, func(a, b compat.ReaderVerdict) int {
		return slices.Index(supportOrder, a.Support) - slices.Index(supportOrder, b.Support)
	})
	for _, verdict := range verdicts {
		g.Rows = append(g.Rows, []gridCell{
			{Text: verdict.Title}, {Text: string(verdict.Support), Tone: supportTones[verdict.Support]},
			evidenceCell(verdict), {Text: readerRemarks(verdict)},
		})
	}
	return []block{{Text: "A reader of the target needs:"}, {Items: features}, {Grid: g}}
}

// evidenceCell says how the verdict's known cells are known. For a no, only the cells that say no count.
func evidenceCell(verdict compat.ReaderVerdict) gridCell {
	cells := verdict.Cells
	if verdict.Support == compat.No {
		cells = verdict.With(compat.No)
	}
	var kinds, links []string
	for _, cell := range cells {
		switch cell.Evidence {
		case compat.Tested:
			kinds = append(kinds, "tested on "+verdict.Version)
		case compat.Documented:
			kinds = append(kinds, "documented")
			links = append(links, cell.Source)
		case compat.None:
		}
	}
	slices.Sort(kinds)
	slices.Sort(links)
	text := strings.Join(slices.Compact(kinds), ", ")
	if text != "" && verdict.Evidence == compat.None {
		text = "partly " + text
	}
	return gridCell{Text: cmp.Or(text, "none"), Links: slices.Compact(links)}
}

func readerRemarks(verdict compat.ReaderVerdict) string {
	var remarks, unknown []string
	for _, cell := range verdict.Cells {
		switch {
		case verdict.Support == compat.No && cell.Support != compat.No:
		case cell.Remark != "" && !slices.Contains(remarks, cell.Remark):
			remarks = append(remarks, cell.Remark)
		case cell.Support == compat.Unknown:
			unknown = append(unknown, cell.Feature)
		}
	}
	if len(unknown) > 0 {
		remarks = append(remarks, "Not known: "+strings.Join(unknown, ", ")+".")
	}
	return strings.Join(remarks, " ")
}
