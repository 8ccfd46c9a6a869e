package report

import (
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/verify"
)

// longTimeline is the number of versions above which long runs are folded.
const longTimeline = 200

// versionState is what consecutive versions share when the timeline shows them as one run.
type versionState struct {
	status             verify.Verdict
	inSource, inTarget bool
}

func stateOf(v verify.Version) versionState {
	return versionState{status: v.Status, inSource: v.Source != "", inTarget: v.Target != ""}
}

// timelineBlocks sets the two histories side by side, as a strip and as a table.
func timelineBlocks(result *verify.Result) []block {
	if len(result.Versions) == 0 {
		return nil
	}
	lanes := &strip{Lanes: []string{"Source", "Target"}}
	table := &grid{Head: []string{
		"Source (" + result.Source.Format + ")", "Time", "Operation", "Author",
		"Status",
		"Target (" + result.Target.Format + ")", "Time", "Operation", "Author",
	}}
	for i, run := range runsOf(result.Versions, stateOf) {
		state := stateOf(run[0])
		anchor := fmt.Sprint("run-", i)
		lanes.Parts = append(lanes.Parts, stripPart{
			Title:  counted(len(run), "version") + ": " + string(state.status),
			Anchor: anchor,
			Tone:   verdictTones[state.status],
			Count:  len(run),
			Filled: []bool{state.inSource, state.inTarget},
		})
		rows := timelineRows(run, len(result.Versions) > longTimeline)
		rows[0][0].Anchor = anchor
		table.Rows = append(table.Rows, rows...)
	}
	return []block{{Strip: lanes}, {Grid: table}}
}

func timelineRows(run []verify.Version, fold bool) [][]gridCell {
	if fold && len(run) > 3*versionsAtEachEnd {
		text := fmt.Sprintf("%s, all %s", counted(len(run)-2*versionsAtEachEnd, "more version"), run[0].Status)
		return slices.Concat(
			timelineRows(run[:versionsAtEachEnd], false),
			[][]gridCell{{{Text: text, Tone: toneQuiet, Span: 2*cellsPerSide + 1}}},
			timelineRows(run[len(run)-versionsAtEachEnd:], false),
		)
	}
	var rows [][]gridCell
	for _, v := range run {
		source := gridRow(v.Source, versionTime(v.SourceTime), v.SourceOperation, v.SourceAuthor)
		if v.SourceRows != nil {
			source[0].Note = counted(v.SourceRows.Count, "row")
		}
		target := gridRow(v.Target, versionTime(v.TargetTime), v.TargetOperation, v.TargetAuthor)
		if v.TargetRows != nil {
			target[0].Note = counted(v.TargetRows.Count, "row")
		}
		status := []gridCell{{Text: string(v.Status), Tone: verdictTones[v.Status]}}
		rows = append(rows, slices.Concat(orAbsent(source, "source"), status, orAbsent(target, "target")))
	}
	return rows
}

const cellsPerSide = 4

// orAbsent replaces the cells of a side that lacks the version.
func orAbsent(cells []gridCell, side string) []gridCell {
	if cells[0].Text == "" {
		return []gridCell{{Text: "not in the " + side, Tone: toneQuiet, Span: cellsPerSide}}
	}
	return cells
}
