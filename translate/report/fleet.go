package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/xlate-tables/xlate/internal/jsondoc"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/batch"
)

// Fleet writes a batch's report as text, json, markdown, html or junit.
func Fleet(w io.Writer, report *batch.Report, format string) error {
	f := fleet{report}
	switch format {
	case "json":
		data, err := jsondoc.Marshal(report)
		if err == nil {
			_, err = w.Write(data)
		}
		return err
	case "markdown":
		return f.markdown(w)
	case "html":
		return fleetPage().Execute(w, f)
	case "junit":
		return f.junit(w)
	default:
		return f.text(w)
	}
}

// fleet words a batch's report the same way for every output.
type fleet struct{ *batch.Report }

// fleetSection is the tables of one status.
type fleetSection struct {
	Status batch.Status
	Title  string
	// Good means that the tables need nobody's attention.
	Good   bool
	Tables []batch.Table
}

var fleetTitles = map[batch.Status]string{batch.NeedsDecision: "waiting for a decision", batch.Current: "up to date"}

// Sections groups the tables by status, the gravest first.
func (f fleet) Sections() []fleetSection {
	var sections []fleetSection
	for _, status := range batch.Statuses {
		if f.Counts[status] == 0 {
			continue
		}
		section := fleetSection{Status: status, Title: string(status)}
		section.Good = slices.Contains([]batch.Status{batch.Ready, batch.Applied, batch.Current, batch.Identical}, status)
		if title, ok := fleetTitles[status]; ok {
			section.Title = title
		}
		section.Tables = slices.DeleteFunc(slices.Clone(f.Tables), func(t batch.Table) bool { return t.Status != status })
		sections = append(sections, section)
	}
	return sections
}

// Heading counts a section's tables.
func (s fleetSection) Heading() string { return humanize.Comma(int64(len(s.Tables))) + " " + s.Title }

// Headline counts the tables by status.
func (f fleet) Headline() string {
	var parts []string
	for _, section := range f.Sections() {
		parts = append(parts, section.Heading())
	}
	headline := counted(len(f.Tables), "table")
	if f.Shard != "" {
		headline = fmt.Sprintf("Shard %s has %s of %s", f.Shard, humanize.Comma(int64(len(f.Tables))), counted(f.BatchTables, "table"))
	}
	if len(parts) == 0 {
		return headline + "."
	}
	return headline + ": " + strings.Join(parts, ", ") + "."
}

// Facts totals the work.
func (f fleet) Facts() []labelled {
	var versions, written, compared, uncompared, behind, approved int
	var files, size int64
	for _, t := range f.Tables {
		versions, written, files, size = versions+t.Versions, written+t.Written, files+t.Files, size+t.Bytes
		compared, uncompared = compared+t.VersionsCompared, uncompared+t.VersionsUncompared
		if t.SourceHead != "" {
			behind++
		}
		if t.Approved {
			approved++
		}
	}
	facts := []labelled{{"Folder", f.Folder}}
	switch f.Command {
	case "approve":
		facts = append(facts, labelled{"Approved", counted(approved, "plan")})
	case "apply":
		facts = append(facts, labelled{"Written", counted(written, "version")})
	case "verify":
		coverage := fmt.Sprintf("%s compared at depth %s, %s not", counted(compared, "version"), f.Depth, humanize.Comma(int64(uncompared)))
		if f.Latest {
			coverage += "; only the heads were looked at"
		}
		facts = append(facts, labelled{"Coverage", coverage})
	default:
		facts = append(facts, labelled{"Planned", fmt.Sprintf("%s over %s, %s; no data is copied", counted(versions, "version"), counted(files, "live file"), humanize.Bytes(uint64(max(size, 0))))})
	}
	if behind > 0 {
		facts = append(facts, labelled{"Behind", counted(behind, "source") + " moved on since the plan; plan again to catch up"})
	}
	if len(f.Ignored) > 0 {
		facts = append(facts, labelled{"Ignored", counted(len(f.Ignored), "plan file") + " that the batch does not list, such as " + f.Ignored[0]})
	}
	return facts
}

// fleetFinding is one code, with what each table has under it.
type fleetFinding struct {
	batch.Group
	Cases []labelled
}

// Groups lists the plans' findings by code. They are for review, so apply and verify leave them to the JSON.
func (f fleet) Groups() []fleetFinding {
	if f.Command == "apply" || f.Command == "verify" {
		return nil
	}
	groups := make([]fleetFinding, len(f.Findings))
	for i, group := range f.Findings {
		groups[i].Group = group
		for _, table := range f.Tables {
			for _, found := range table.Findings {
				if found.Code == group.Code && found.Severity == group.Severity {
					groups[i].Cases = append(groups[i].Cases, labelled{table.Source, found.Message})
				}
			}
		}
	}
	return groups
}

// Reach says how many tables a finding touches.
func (g fleetFinding) Reach() string {
	if g.Accepted == 0 {
		return counted(g.Tables, "table")
	}
	return counted(g.Tables, "table") + ", accepted for " + humanize.Comma(int64(g.Accepted))
}

// Remark says what is wrong with a table or, failing that, what was done.
func (f fleet) Remark(t batch.Table) string {
	switch {
	case t.Detail != "":
		firstLine, _, _ := strings.Cut(t.Detail, "\n")
		return firstLine
	case t.Kind != plans.KindSync && (t.Status == batch.Ready || t.Status == batch.Applied):
		return t.Kind
	case t.Status == batch.Ready:
		return counted(t.Versions, "version") + " to " + t.To
	case t.Status == batch.Applied:
		return counted(t.Written, "version") + " written to " + t.To
	case t.Status == batch.Identical && t.VersionsUncompared > 0:
		return fmt.Sprintf("%s compared, %d not", counted(t.VersionsCompared, "version"), t.VersionsUncompared)
	case t.Status == batch.Identical:
		return counted(t.VersionsCompared, "version") + " compared"
	default:
		return ""
	}
}

// Next lists the commands that would take the batch further.
func (f fleet) Next() []string {
	command := func(words ...string) string {
		if f.Shard != "" {
			words = append(words, "--shard", f.Shard)
		}
		return Command(words...)
	}
	var next, accept []string
	for _, group := range f.Findings {
		if group.Severity == plans.Decision && f.awaits(group.Code) {
			accept = append(accept, "--accept", group.Code)
		}
	}
	if len(accept) > 0 {
		next = append(next, command(append([]string{"xlate", "approve", f.Folder, "--by", "NAME"}, accept...)...))
	}
	if f.Counts[batch.Ready] > 0 {
		next = append(next, command("xlate", "apply", f.Folder))
	}
	// A revert leaves no versions to verify.
	if slices.ContainsFunc(f.Tables, func(t batch.Table) bool { return t.Status == batch.Applied && t.Kind != plans.KindRevert }) {
		next = append(next, command("xlate", "verify", "--plan", f.Folder))
	}
	return next
}

// awaits reports whether a table that is not blocked still needs a decision accepted.
func (f fleet) awaits(code string) bool {
	return slices.ContainsFunc(f.Tables, func(t batch.Table) bool {
		return t.Status == batch.NeedsDecision && slices.ContainsFunc(t.Findings, func(found batch.Finding) bool { return found.Code == code && !found.Accepted })
	})
}

// firstOf returns up to limit elements, and how many more there are.
func firstOf[T any](list []T, limit int) ([]T, int) {
	return list[:min(len(list), limit)], max(len(list)-limit, 0)
}
