package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/xlate-tables/xlate/translate/timeline"
)

// HistoryText writes a table's history, or what it held at one time, for a terminal.
func HistoryText(w io.Writer, result *timeline.Result) error {
	var d document
	if result.AsOf != nil {
		d = asOfDocument(result.AsOf)
	} else {
		d = historyDocument(result)
	}
	for _, note := range result.Notes {
		d.add("", block{Text: note})
	}
	return d.writeText(w, 0)
}

func historyDocument(result *timeline.Result) document {
	d := document{Verdict: fmt.Sprintf("%s has %s.", result.Table.Table, counted(len(result.Versions), "version"))}
	g := &grid{Head: []string{"Version", "Time", "Operation", "Author", "Files", "Rows"}}
	if other := result.Other; other != nil {
		d.Verdict += fmt.Sprintf(" Its %s is %s.", other.Role, other.Table)
		g.Head = append(g.Head, "In "+string(other.Format))
	}
	explained := map[string]bool{}
	var remarks []string
	for _, v := range result.Versions {
		row := gridRow(v.Version, versionTime(v.Time), operationText(v), cmp.Or(v.Author, "unknown"), knownCount(v.Files), knownCount(v.Rows))
		if result.Other != nil {
			row = append(row, gridCell{Text: cmp.Or(v.Other, "-")})
		}
		if v.State != timeline.Readable {
			row = append(row, gridCell{Text: string(v.State)})
			if code, _, _ := strings.Cut(v.Detail, ":"); v.State == timeline.Unchecked && !explained[code] {
				explained[code], remarks = true, append(remarks, fmt.Sprintf("Version %s is unchecked. %s", v.Version, v.Detail))
			}
		}
		g.Rows = append(g.Rows, row)
	}
	if len(g.Rows) > 0 {
		d.add("", block{Grid: g})
	}
	if len(remarks) > 0 {
		d.add("", block{Items: remarks})
	}
	return d
}

func operationText(v timeline.Version) string { return cmp.Or(v.NativeOperation, string(v.Operation)) }

func knownCount(count *int64) string {
	if count == nil {
		return "?"
	}
	return humanize.Comma(*count)
}

func asOfDocument(asOf *timeline.AsOf) document {
	d := document{Verdict: "As of " + versionTime(asOf.Time) + ":"}
	for _, side := range asOf.Sides {
		facts := []labelled{{"Table", side.Table}}
		if v := side.Version; v != nil {
			facts = append(facts,
				labelled{"Version", fmt.Sprintf("%s, %s at %s by %s", v.Version, operationText(*v), versionTime(v.Time), cmp.Or(v.Author, "an unknown author"))})
			if v.Rows != nil {
				facts = append(facts, labelled{"Holds", counted(*v.Rows, "row") + " in " + counted(*v.Files, "file")})
			}
		}
		if side.State != timeline.Readable {
			facts = append(facts, labelled{formatTitle(string(side.State)), side.Detail})
		} else if side.Detail != "" {
			facts = append(facts, labelled{"Note", side.Detail})
		}
		if side.Query != "" {
			facts = append(facts, labelled{"Spark", side.Query})
		}
		d.add("", block{Facts: facts})
	}
	return d
}
