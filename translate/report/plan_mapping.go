package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xlate-tables/xlate/plans"
)

// Longer tables than these show a selection.
const (
	columnsShown       = 40
	versionsAtEachEnd  = 5
	schemaChangesShown = 5
	shortHistory       = 20
	omissionsShown     = 5
)

func versionSpan(first, last string) string {
	if first == last {
		return first
	}
	return first + " to " + last
}

func omissionFacts(runs []plans.Omission) []fact {
	var facts []fact
	for _, run := range runs[:min(len(runs), omissionsShown)] {
		text := fmt.Sprintf("%s, %s (%s)", counted(run.Count, "version"), versionSpan(run.First, run.Last), run.Code)
		facts = append(facts, fact{"Left out", text})
	}
	if rest := runs[len(facts):]; len(rest) > 0 {
		versions := 0
		for _, run := range rest {
			versions += run.Count
		}
		facts = append(facts, fact{"Left out", fmt.Sprintf("%s in %s", counted(versions, "more version"), counted(len(rest), "run"))})
	}
	return facts
}

func historyBlocks(plan *plans.Plan) []block {
	var blocks []block
	if c := chartOf(plan); c != nil {
		blocks = append(blocks, block{Chart: c})
	}
	if len(plan.Versions) > 0 {
		blocks = append(blocks, block{Grid: versionGrid(plan.Versions)})
	}
	return blocks
}

func restInPlan(rows int) string {
	return fmt.Sprintf("The plan's file and its HTML page have all %s.", counted(rows, "row"))
}

// versionGrid shows both ends of a long history, and its first schema changes.
func versionGrid(versions []plans.Version) *grid {
	g := &grid{Head: []string{"Version", "Time", "Operation", "Author", "Files", "Schema"}, Rest: restInPlan(len(versions))}
	short := len(versions) <= shortHistory
	changes, skipped := 0, 0
	for i, v := range versions {
		row := versionRow(v)
		g.All = append(g.All, row)
		atEnd := i < versionsAtEachEnd || i >= len(versions)-versionsAtEachEnd
		switch {
		case short || atEnd:
		case v.SchemaChanged && changes < schemaChangesShown:
			changes++
		default:
			skipped++
			continue
		}
		if skipped > 0 {
			gap := gridRow("...", counted(skipped, "version"), "", "", "", "")
			gap[0].Tone = toneQuiet
			gap[1].Tone = toneQuiet
			g.Rows = append(g.Rows, gap)
			skipped = 0
		}
		g.Rows = append(g.Rows, row)
	}
	if short {
		g.All = nil
	}
	return g
}

func versionRow(v plans.Version) []gridCell {
	var files []string
	for i, count := range []int{v.FilesAdded, v.FilesRemoved, v.FilesUpdated} {
		if count > 0 {
			files = append(files, strconv.Itoa(count)+[]string{" added", " removed", " updated"}[i])
		}
	}
	author := gridCell{Text: v.Author}
	if v.Author == "" {
		author = gridCell{Text: "unknown", Tone: toneQuiet}
	}
	var schema gridCell
	if v.SchemaChanged {
		schema.Text = "changed"
	}
	row := gridRow(v.Source, planTime(v.SourceTime), cmp.Or(v.SourceOperation, v.Operation))
	return append(row, author, gridCell{Text: strings.Join(files, ", ")}, schema)
}

// columnWeight ranks columns by how much a reviewer needs to see them.
func columnWeight(c plans.Column) int {
	switch {
	case c.TargetType == "":
		return 3
	case c.TargetType != c.SourceType:
		return 2
	case c.Dropped || len(c.FormerNames) > 0:
		return 1
	default:
		return 0
	}
}

func columnBlocks(columns []plans.Column) []block {
	if len(columns) == 0 {
		return nil
	}
	g := &grid{Head: []string{"Column", "Source type", "Target type", "Id", "Remarks"}, Rest: restInPlan(len(columns))}
	for _, column := range columns {
		g.Rows = append(g.Rows, columnRow(column))
	}
	if len(columns) <= columnsShown {
		return []block{{Grid: g}}
	}
	notable := slices.DeleteFunc(slices.Clone(columns), func(c plans.Column) bool { return columnWeight(c) == 0 })
	slices.SortStableFunc(notable, func(a, b plans.Column) int { return columnWeight(b) - columnWeight(a) })
	text := fmt.Sprintf("Left out, retyped, renamed or dropped: %s of %s.", number(len(notable)), counted(len(columns), "column"))
	if len(notable) == 0 {
		text = fmt.Sprintf("All %s keep their names and types.", counted(len(columns), "column"))
		notable = columns[:versionsAtEachEnd]
	}
	g.All = g.Rows
	g.Rows = nil
	for _, column := range notable[:min(len(notable), columnsShown)] {
		g.Rows = append(g.Rows, columnRow(column))
	}
	return []block{{Text: text}, {Grid: g}}
}

func columnRow(column plans.Column) []gridCell {
	var remarks []string
	if len(column.FormerNames) > 0 {
		remarks = append(remarks, "was "+abridged(column.FormerNames))
	}
	if column.Physical != "" {
		remarks = append(remarks, "stored as "+column.Physical)
	}
	if column.Dropped {
		remarks = append(remarks, "dropped")
	}
	target := gridCell{Text: column.TargetType}
	switch {
	case column.TargetType == "":
		target = gridCell{Text: "left out", Tone: toneBad}
	case column.TargetType != column.SourceType:
		target.Tone = toneOpen
	}
	var id string
	if column.ID != 0 {
		id = strconv.Itoa(int(column.ID))
	}
	return append(append(gridRow(column.Name, column.SourceType), target), gridRow(id, strings.Join(remarks, "; "))...)
}

func partitionText(fields []string) string { return cmp.Or(strings.Join(fields, ", "), "none") }

func partitionSummary(plan *plans.Plan) []fact {
	if len(plan.Source.Partitioning)+len(plan.Target.Partitioning) == 0 {
		return nil
	}
	return []fact{{"Partitions", partitionText(plan.Source.Partitioning) + " -> " + partitionText(plan.Target.Partitioning)}}
}

func partitionBlocks(plan *plans.Plan) []block {
	if len(plan.Versions) == 0 {
		return nil
	}
	return []block{{Facts: []fact{
		{"Source", partitionText(plan.Source.Partitioning)},
		{"Target", partitionText(plan.Target.Partitioning)},
	}}}
}
