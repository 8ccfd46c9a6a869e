package report

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/batch"
)

// engineBatch has tables that Spark reads, in turn with ones that it reads only once repaired and ones that failed.
func engineBatch(tables int, text string) *batch.Report {
	lists := batch.Cause{Name: "two-level-lists", Effect: batch.Fails}
	reads := map[string]batch.Reading{"spark": {Outcome: batch.Reads}, "snowflake": {Outcome: batch.Documented}}
	fails := map[string]batch.Reading{
		"spark":     {Outcome: batch.Fails, Causes: []batch.Cause{lists}},
		"snowflake": {Outcome: batch.Unknown, Causes: []batch.Cause{{Name: text, Effect: batch.Unknown}}},
	}
	third := tables / 3
	report := &batch.Report{
		Command: "show", Folder: text, PlanArguments: []string{"--config", text}, Counts: map[batch.Status]int{batch.Ready: third},
		RepairOffers: &batch.RepairTotal{Tables: third, Cost: batch.Cost{Files: 2 * third, Bytes: 5e6 * int64(third)}},
		Engines: []batch.Engine{{
			Name: "spark", Title: "Spark", Tested: "4.0", Obstacles: []batch.Obstacle{{Cause: lists, Tables: third, Cured: third}},
			Counts: map[batch.Outcome]int{batch.Reads: third, batch.Fails: third}, Repaired: map[batch.Outcome]int{batch.Reads: 2 * third},
		}, {
			Name: "snowflake", Title: "Snowflake", Obstacles: []batch.Obstacle{{Cause: fails["snowflake"].Causes[0], Tables: third}},
			Counts: map[batch.Outcome]int{batch.Documented: third, batch.Unknown: third},
		}},
	}
	waiting := batch.Table{Status: batch.NeedsDecision, Readers: fails, Detail: text}
	waiting.RepairOffer = &batch.RepairOffer{Cures: []string{plans.CodeColumnUnreadable, text}, Readers: reads}
	waiting.RepairOffer.Cost = batch.Cost{Files: 2, Bytes: 5e6}
	for _, code := range []string{plans.CodeColumnUnreadable, plans.CodeProtocolUpgrade} {
		report.Findings = append(report.Findings, batch.Group{Code: code, Severity: plans.Decision})
		waiting.Findings = append(waiting.Findings, batch.Finding{Code: code, Severity: plans.Decision})
	}
	for i := range tables {
		table := []batch.Table{{Status: batch.Ready, Readers: reads}, waiting, {Status: batch.Failed, Detail: text}}[i%3]
		table.Source = fmt.Sprintf("/lake/%d/%s", i, text)
		table.To = "iceberg"
		report.Tables = append(report.Tables, table)
	}
	return report
}

func TestABatchSaysWhoReadsAndWhatARepairCosts(t *testing.T) {
	report := engineBatch(999, "t")
	for format, patterns := range map[Format][]string{
		Text: {`Spark \(tested on 4.0\) +333 +0 +333 +0 +666 \(\+333\)`, `Snowflake \(its maker's word\) +0 +333 +0 +333`},
		Markdown: {
			`\| Spark \| two-level-lists \| fails \| 333 \| 333 \| Lists in`,
			`\| 0/t \| iceberg \| ✓ \| \(✓\) \| ready \|`,
			`\| 1/t \| iceberg \| ✕ R \| \? R \| waiting for a decision \| 2 files, 5.0 MB`,
			`\| 101/t \| iceberg \| · \| · \| failed`, `list 974 more`,
		},
		HTML: {`>997/t</th><td class="mark no cured" title="two-level-lists \(fails\)">✕`},
	} {
		out := showBatch(t, report, format)
		shared := []string{`reads 666 targets.* Not counted: 333 failed\.`, `For 333 tables in all: 666 data files, made from 1.7 GB`}
		for _, pattern := range append(patterns, shared...) {
			if !regexp.MustCompile(pattern).MatchString(out) {
				t.Errorf("%s lacks %s", format, pattern)
			}
		}
	}
}

func TestABatchOffersTheCureFirstAndNoHarmfulDecisionForAll(t *testing.T) {
	report := engineBatch(3, "plans")
	report.Shard = "1/2"
	const want = `(?s)Next: plan again with --repair.*\n  xlate plan --config plans --repair --out plans-repaired --shard 1/2\n` +
		`.*xlate approve plans --by NAME --accept protocol-upgrade --shard 1/2\n` +
		`.*column-unreadable \(1 table\).*--accept CODE --table TABLE\n$`
	out := showBatch(t, report, Text)
	if !regexp.MustCompile(want).MatchString(out) || strings.Contains(out, "--accept column-unreadable") {
		t.Errorf("got:\n%s", out)
	}
	for folder, want := range map[string]string{
		"plans/": "plans-repaired", ".": "./repaired", "-a": "./-a-repaired",
		"s3://ops": "s3://ops/repaired", "s3://ops/a/": "s3://ops/a-repaired",
	} {
		if got := repairedFolder(folder); got != want {
			t.Errorf("%s is repaired into %s, want %s", folder, got, want)
		}
	}
}

func TestLabelsTellTablesApart(t *testing.T) {
	want := map[string]string{
		"delta:/eu/sales/orders": "eu/sales/orders", "delta:/us/sales/orders": "us/sales/orders", "s3://lake/hr/staff": "hr/staff",
		"catalog://prod/web.clicks": "web.clicks", "loose.json": "loose.json",
	}
	var tables []batch.Table
	for source := range want {
		tables = append(tables, batch.Table{Source: source}, batch.Table{Source: source})
	}
	if got := labelsOf(tables); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestTableTextStaysTextAmongEngines(t *testing.T) {
	expectTextStaysText(t, func(text string, format Format) string { return showBatch(t, engineBatch(3, text), format) })
}
