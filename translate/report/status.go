package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/terminal"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/batch"
)

// Status writes where one table stands, after a sync or without one.
func Status(w io.Writer, status *translate.Status, format Format) error {
	return write(w, format, status, func() *document {
		d := &document{Title: "xlate status", Subject: status.Source, Verdict: capitalized(stateTitle(status.State)) + "."}
		if status.Returned {
			d.Verdict = "Ownership returned."
		}
		d.Tone = statusTone(status)
		d.add("", block{Facts: statusFacts(status)})
		d.add("", statusNext(status)...)
		return d
	})
}

// Statuses writes where a config's tables stand, the gravest first.
func Statuses(w io.Writer, report *batch.StatusReport, format Format) error {
	return write(w, format, report, func() *document {
		d := &document{Title: "xlate status", Tone: toneGood, layout: textLayout{outline: true}}
		if report.ConfigError != "" {
			d.add("", block{Facts: []fact{{"Config", report.ConfigError}}})
		}
		var headings []string
		for _, state := range translate.States {
			tables := slices.DeleteFunc(slices.Clone(report.Tables), func(s translate.Status) bool { return s.State != state })
			if len(tables) == 0 {
				continue
			}
			slices.SortStableFunc(tables, func(a, b translate.Status) int { return cmp.Compare(b.LagSeconds, a.LagSeconds) })
			rows := &grid{Head: []string{"Source", "Detail", "Target"}, Stacked: true}
			for _, s := range tables {
				rows.Rows = append(rows.Rows, gridRow(s.Source, statusRemark(&s), s.Target))
				if d.Tone != toneBad && statusTone(&s) != toneGood {
					d.Tone = statusTone(&s)
				}
			}
			headings = append(headings, number(len(tables))+" "+stateTitle(state))
			d.add(headings[len(headings)-1], block{Grid: rows})
		}
		d.Verdict = strings.TrimSuffix(counted(len(report.Tables), "table")+": "+strings.Join(headings, ", "), ": ") + "."
		return d
	})
}

var stateTitles = map[translate.State]string{
	translate.NeedsDecision: "waiting for a decision", translate.Current: "up to date",
	translate.Absent: "without a target", translate.CutOver: "cut over",
}

func stateTitle(state translate.State) string { return cmp.Or(stateTitles[state], string(state)) }

func statusTone(s *translate.Status) tone {
	switch {
	case s.State == translate.Failed, s.State == translate.Blocked, s.VerificationFailed():
		return toneBad
	case s.State == translate.Current:
		return toneGood
	default:
		return toneOpen
	}
}

func statusFacts(s *translate.Status) []fact {
	facts := []fact{{"Source", s.Source}, {"Target", s.Target}}
	if s.SyncedVersion != "" {
		facts = append(facts, fact{"Synced to", "version " + s.SyncedVersion})
	}
	return append(facts, progressFacts(s)...)
}

func progressFacts(s *translate.Status) (facts []fact) {
	add := func(label, text string, shown bool) {
		if shown {
			facts = append(facts, fact{label, text})
		}
	}
	firstLine, _, _ := strings.Cut(s.Detail, "\n")
	add("Cause", firstLine, firstLine != "")
	add("Written", counted(s.Written, "version"), s.Written > 0)
	add("Taken out", counted(s.Dropped, "version"), s.Dropped > 0)
	add("Lag", counted(s.VersionsBehind, "version")+", "+period(s.LagSeconds), s.VersionsBehind > 0)
	add("Last sync", planTime(s.LastSync), !s.LastSync.IsZero())
	verdict := string(s.Verification)
	if !strings.HasSuffix(s.Detail, s.VerificationDetail) {
		verdict += ". " + s.VerificationDetail
	}
	add("Verified", verdict, s.Verification != "")
	if s.Deadline != nil {
		facts = append(facts, fact{"Retention", deadlineText(s.Deadline)})
	}
	add("Plan", s.PlanFile, s.PlanFile != "")
	return facts
}

func statusRemark(s *translate.Status) string {
	var parts []string
	for _, f := range progressFacts(s) {
		if f.Label == "Cause" {
			parts = append(parts, strings.TrimSuffix(f.Text, "."))
		} else if f.Label != "Retention" || s.VersionsBehind > 0 {
			parts = append(parts, f.Label+": "+f.Text)
		}
	}
	return strings.Join(parts, ". ")
}

func deadlineText(d *translate.Deadline) string {
	setting := fmt.Sprintf("%s is %s", d.Setting, d.Value)
	switch {
	case d.SecondsLeft == nil:
		return setting
	case *d.SecondsLeft <= 0:
		return fmt.Sprintf("the source may end a version that the target lacks at any time (%s)", setting)
	default:
		return fmt.Sprintf("%s before the source may end a version that the target lacks (%s)", period(*d.SecondsLeft), setting)
	}
}

func statusNext(s *translate.Status) []block {
	if s.PlanFile == "" || len(s.Blockers) > 0 || s.State != translate.NeedsDecision && s.State != translate.Absent {
		return nil
	}
	plan := terminal.Operand(s.PlanFile)
	var pick []string
	if !storage.IsLocal(plan) {
		// Only a folder of plans may be in a bucket.
		pick = []string{"--table", storage.Base(plan)}
		plan = storage.Dir(plan)
	}
	next := []block{commandBlock("Review:", append([]string{"xlate", "show", plan}, pick...)...)}
	if len(s.Decisions) > 0 {
		next = append(next, commandBlock("Decide:", append(approveCommand(plan, s.Decisions), pick...)...))
	}
	if s.State == translate.Absent {
		next = append(next, commandBlock("Write:", "xlate", "apply", plan))
	}
	return next
}
