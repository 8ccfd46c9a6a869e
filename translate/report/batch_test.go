package report

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/batch"
)

func showBatch(t *testing.T, report *batch.Report, format Format) string {
	t.Helper()
	var out strings.Builder
	if err := Batch(&out, report, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// sampleBatch has a failed table, and others that wait for a decision. Text stands wherever a table could have put it.
func sampleBatch(waiting int, text string) *batch.Report {
	report := &batch.Report{
		Command:  "show",
		Folder:   text,
		Ignored:  []string{text},
		Findings: []batch.Group{{Code: text, Severity: plans.Decision, Tables: waiting, Meaning: "It means this.", Advice: "Do that."}},
		Tables:   []batch.Table{{Status: batch.Failed, Source: text, Detail: text}},
	}
	for i := range waiting {
		report.Tables = append(report.Tables, batch.Table{
			Status: batch.NeedsDecision, Source: fmt.Sprint(text, i), Target: text, PlanFile: text, Detail: text,
			Findings: []batch.Finding{{Code: text, Severity: plans.Decision, Message: text}},
		})
	}
	return report
}

func TestABatchSuggestsVerifyUnlessItReverted(t *testing.T) {
	for kind, want := range map[string]bool{plans.KindSync: true, plans.KindRevert: false} {
		applied := &batch.Report{Folder: "plans", Tables: []batch.Table{{Status: batch.Applied, Kind: kind}}}
		if out := showBatch(t, applied, Text); strings.Contains(out, "Next: xlate verify --plan plans") != want {
			t.Errorf("after a %s:\n%s", kind, out)
		}
	}
}

func TestALargeBatchStaysShortButItsPageHasEveryTable(t *testing.T) {
	report := sampleBatch(2000, "t")
	for _, format := range []Format{Text, Markdown, HTML} {
		out := showBatch(t, report, format)
		for _, want := range []string{"2,001 tables: 1 failed, 2,000 waiting for a decision.", "It means this.", "Do that.", "t (2,000 tables)"} {
			if !strings.Contains(out, want) {
				t.Errorf("%s lacks %q", format, want)
			}
		}
		whole := strings.Contains(out, "t1999")
		if whole != (format == HTML) || !whole && !strings.Contains(out, "1,950 more") {
			t.Errorf("%s has the last table: %v", format, whole)
		}
	}
}

func TestTableTextStaysTextInABatch(t *testing.T) {
	expectTextStaysText(t, func(text string, format Format) string { return showBatch(t, sampleBatch(2, text), format) })
}

func TestABatchOfRevertsOrCutoversSaysWhatTheyDo(t *testing.T) {
	for want, table := range map[string]batch.Table{
		`Reverts +2 plans, which wrote 14 versions\n(?s).*revert of a plan that wrote 7`: {Kind: plans.KindRevert, Reverts: 7},
		`Cutovers +2 tables, keeping versions for 90 days\n(?s).*cutover to x`:           {Kind: plans.KindCutover, To: "x", Retain: "2160h"},
	} {
		for command, status := range map[string]batch.Status{"plan": batch.Ready, "apply": batch.Applied} {
			table.Status = status
			out := showBatch(t, &batch.Report{Command: command, Tables: []batch.Table{table, table}}, Text)
			if !regexp.MustCompile(want).MatchString(out) || strings.Contains(out, " 0 versions") || strings.Contains(out, "Engines") {
				t.Errorf("%s does not match:\n%s", want, out)
			}
		}
	}
}
