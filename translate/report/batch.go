package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/batch"
)

// How much of a batch is shown at once. HTML, JSON and JUnit have it all.
const (
	troubledTablesShown = 50
	goodTablesShown     = 10
	batchMessagesShown  = 3
)

// Batch writes what a command did to a batch's tables, or found there. In JUnit, only an identical table passes.
func Batch(w io.Writer, report *batch.Report, format Format) error {
	if format == JUnit {
		return writeJUnit(w, batchSuite(report))
	}
	return write(w, format, report, func() *document { return batchDocument(report, format) })
}

func batchDocument(report *batch.Report, format Format) *document {
	groups := statusGroups(report)
	d := &document{
		Title:   "xlate " + report.Command,
		Subject: report.Folder,
		Verdict: batchVerdict(report, groups),
		Tone:    toneQuiet,
		layout:  textLayout{outline: true, messages: batchMessagesShown},
	}
	if len(groups) > 0 {
		d.Tone = groups[0].tone()
		d.add("", block{Strip: statusStrip(groups)})
	}
	d.add("", block{Facts: batchFacts(report)})
	var tables []section
	for _, group := range groups {
		tables = append(tables, section{Title: group.heading(), Anchor: string(group.status), Blocks: []block{{Grid: group.grid(format)}}})
	}
	findings := []section{{"Findings", "findings", batchFindings(report)}}
	engines, matrix := engineSections(report, format)
	// A page is read from its top, and a terminal from its end.
	sections := slices.Concat(tables, findings, engines, matrix, []section{{Blocks: batchNext(report)}})
	if format == HTML {
		sections = slices.Concat(engines, []section{{"What to do", "next", batchNext(report)}}, matrix, tables, findings)
	}
	d.Sections = append(d.Sections, slices.DeleteFunc(sections, func(s section) bool { return len(s.Blocks) == 0 })...)
	d.Contents = len(matrix) > 0
	return d
}

// engineSections answer who can read the targets and what a repair would cost: in all, and then table by table.
func engineSections(report *batch.Report, format Format) (totals, byTable []section) {
	if !report.Reviews() || report.Command == "approve" {
		return nil, nil
	}
	labels := labelsOf(report.Tables)
	engines := relevantEngines(report)
	repair := section{"Cost of repair", "repair", repairBlocks(report, labels)}
	if len(engines) == 0 {
		return []section{repair}, nil
	}
	totals = []section{
		{"Engines", "engines", engineBlocks(report, engines, format)},
		repair,
		{"What stops each engine", "obstacles", obstacleBlocks(report, engines, format != Text)},
	}
	switch format {
	case HTML:
		return totals, []section{{matrixTitle, "tables", []block{{Matrix: matrixOf(report, engines, labels)}}}}
	case Markdown:
		return totals, []section{{Title: matrixTitle, Blocks: matrixOf(report, engines, labels).blocks()}}
	default:
		return totals, nil // a terminal is too narrow
	}
}

// statusGroup is the tables of one status.
type statusGroup struct {
	status batch.Status
	tables []batch.Table
}

// statusGroups puts the gravest first.
func statusGroups(report *batch.Report) []statusGroup {
	var groups []statusGroup
	for _, status := range batch.Statuses {
		tables := tablesWhere(report.Tables, func(t batch.Table) bool { return t.Status == status })
		if len(tables) > 0 {
			groups = append(groups, statusGroup{status, tables})
		}
	}
	return groups
}

var statusTitles = map[batch.Status]string{batch.NeedsDecision: "waiting for a decision", batch.Current: "up to date"}

func statusTitle(status batch.Status) string { return cmp.Or(statusTitles[status], string(status)) }

func (g statusGroup) heading() string { return number(len(g.tables)) + " " + statusTitle(g.status) }

func (g statusGroup) tone() tone { return tableTone(g.status) }

func tableTone(status batch.Status) tone {
	switch status {
	case batch.Ready, batch.Applied, batch.Current, batch.Identical:
		return toneGood
	case batch.Failed, batch.Stale, batch.Blocked, batch.Different:
		return toneBad
	default:
		return toneOpen
	}
}

func (g statusGroup) grid(format Format) *grid {
	tables := &grid{Head: []string{"Source and plan", "Detail", "Target"}, Stacked: true}
	for _, t := range g.tables {
		tables.Rows = append(tables.Rows, []gridCell{{Text: t.Source, Note: t.PlanFile}, {Text: tableRemark(t)}, {Text: t.Target}})
	}
	shown := troubledTablesShown
	// A page folds the rest away.
	if g.tone() == toneGood || g.status == batch.Interrupted || format == HTML {
		shown = goodTablesShown
	}
	tables.showFirst(shown)
	return tables
}

func statusStrip(groups []statusGroup) *strip {
	s := &strip{}
	for _, g := range groups {
		s.Parts = append(s.Parts, stripPart{
			Title:  g.heading(),
			Anchor: string(g.status),
			Tone:   g.tone(),
			Count:  len(g.tables),
			Filled: []bool{true},
		})
	}
	return s
}

func batchVerdict(report *batch.Report, groups []statusGroup) string {
	tables := counted(len(report.Tables), "table")
	if report.Shard != "" {
		tables = fmt.Sprintf("Shard %s has %s of %s", report.Shard, number(len(report.Tables)), counted(report.BatchTables, "table"))
	}
	if len(report.Picked) > 0 {
		tables = fmt.Sprintf("%s of %s picked", number(len(report.Tables)), counted(report.BatchTables, "table"))
	}
	if len(groups) == 0 {
		return tables + "."
	}
	var parts []string
	for _, group := range groups {
		parts = append(parts, group.heading())
	}
	return tables + ": " + strings.Join(parts, ", ") + "."
}

// tableRemark says what is wrong with a table or, failing that, what was done.
func tableRemark(t batch.Table) string {
	switch {
	case t.Detail != "":
		firstLine, _, _ := strings.Cut(t.Detail, "\n")
		return firstLine
	case t.Kind == plans.KindRevert && t.Status == batch.Current:
		return "nothing to revert"
	case t.Kind == plans.KindRevert && (t.Status == batch.Ready || t.Status == batch.Applied):
		return "revert of a plan that wrote " + counted(t.Reverts, "version") + " to " + t.To
	case t.Kind == plans.KindCutover && (t.Status == batch.Ready || t.Status == batch.Applied):
		return "cutover to " + t.To + ", keeping " + keptVersions(t.Retain)
	case t.Status == batch.Ready:
		return counted(t.Versions, "version") + " to " + t.To
	case t.Status == batch.Applied:
		return counted(t.Written, "version") + " written to " + t.To
	case t.Status == batch.Identical && t.VersionsBehind > 0:
		lag := counted(t.VersionsBehind, "version") + " and " + period(t.LagSeconds)
		return fmt.Sprintf("%s compared; %s behind", counted(t.VersionsCompared, "version"), lag)
	case t.Status == batch.Identical && t.VersionsUncompared > 0:
		return fmt.Sprintf("%s compared, %d not", counted(t.VersionsCompared, "version"), t.VersionsUncompared)
	case t.Status == batch.Identical:
		return counted(t.VersionsCompared, "version") + " compared"
	default:
		return ""
	}
}
