package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/translate/batch"
)

func batchReport(t *testing.T, want int, line string) (report batch.Report) {
	t.Helper()
	noError(t, json.Unmarshal([]byte(runJSON(t, want, "batch", line)), &report))
	return report
}

// enterTroubledLake has a config of one sound table, and others that only a repair makes right.
func enterTroubledLake(t *testing.T, config string, troubled ...string) {
	text := "tables:\n"
	for _, name := range append([]string{"delta/plain"}, troubled...) {
		text += fmt.Sprintf("  - %q\n", fixture.Extract(t, name).Dir)
	}
	t.Chdir(t.TempDir())
	writeText(t, config, text)
}

func TestABatchForetellsWhatARepairCostsAndWhoThenReads(t *testing.T) {
	enterTroubledLake(t, "tables.yaml",
		"delta/mapped_collections", "delta/widening_to_double", "hudi/collections_v6", "hudi/merge_on_read_v9", "hudi/logs_only_v9")
	before := batchReport(t, exitBlocked, "plan --config tables.yaml --to iceberg --out plans")
	after := batchReport(t, exitOK, "plan --config tables.yaml --to iceberg --repair --out repaired")
	var total batch.RepairTotal
	for i, repaired := range after.Tables {
		table := before.Tables[i]
		if !reflect.DeepEqual(table.ReadersRepaired(), repaired.Readers) || !repaired.Readers["spark"].Outcome.Whole() {
			t.Errorf("%s: foretold %v, and got %v", table.Source, table.ReadersRepaired(), repaired.Readers)
		}
		if i == 0 {
			continue
		}
		cost := batch.Cost{Files: repaired.Copies, Bytes: repaired.CopyBytes}
		if table.RepairOffer == nil || table.RepairOffer.Cost != cost || table.Readers["spark"].Outcome.Whole() {
			t.Errorf("%s: offered %+v to cure %v, and it takes %+v", table.Source, table.RepairOffer, table.Readers["spark"], cost)
		}
		total.Tables++
		total.Files += cost.Files
		total.Bytes += cost.Bytes
	}
	if before.RepairOffers == nil || *before.RepairOffers != total || after.RepairOffers != nil {
		t.Errorf("the offers total %+v and then %+v, want %+v and none", before.RepairOffers, after.RepairOffers, total)
	}
}

var suggestedCommand = regexp.MustCompile(`(?m)^(?:Next: |Then: | +)xlate (.*)$`)

// paste runs each command that a report suggests, as a shell splits it. It returns their exit codes and the last output.
func paste(t *testing.T, report string) (codes []int, output string) {
	t.Helper()
	for _, match := range suggestedCommand.FindAllStringSubmatch(report, -1) {
		words, err := exec.CommandContext(t.Context(), "bash", "-c", `printf '%s\0' `+match[1]).Output()
		noError(t, err)
		var out strings.Builder
		codes = append(codes, run(t.Context(), strings.Split(strings.TrimSuffix(string(words), "\x00"), "\x00"), &out, &out))
		output = out.String()
	}
	return codes, output
}

func TestPastingABatchsCommandsMakesNoUnreadableTarget(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash")
	}
	const config, folder = "it's $(a) config.yaml", "-my\t'plans'!"
	enterTroubledLake(t, config, "delta/mapped_collections")
	var out strings.Builder
	args := []string{"plan", "--config", config, "--to", "iceberg", "--last", "1", "--out", folder}
	if code := run(t.Context(), args, &out, &out); code != exitOK || !strings.Contains(out.String(), "\nNext: plan again with --repair") {
		t.Fatalf("exit %d:\n%s", code, &out)
	}
	// The page, the cure, the routine decisions, and the pattern for the others.
	if codes, _ := paste(t, out.String()); !slices.Equal(codes, []int{exitOK, exitOK, exitOK, exitUsage}) {
		t.Fatalf("got %v from:\n%s", codes, &out)
	}
	noError(t, os.Rename(folder, "plans"))
	runBatch(t, exitOK, "show plans", tally{batch.Ready: 1, batch.NeedsDecision: 1})

	noError(t, os.Rename(folder+"-repaired", "repaired"))
	paste(t, runLine(t, exitOK, "show repaired"))
	for _, table := range batchReport(t, exitOK, "show repaired").Tables {
		if table.Versions != 1 || table.Readers["spark"].Outcome != batch.Reads {
			t.Errorf("want the last version, which Spark reads; got %+v", table)
		}
	}

	single := runLine(t, exitOK, "show plans/"+batchReport(t, exitOK, "show plans").Tables[1].PlanFile)
	const cureFirst = `(?s)\nNext: plan again with --repair, which cures column-unreadable, reader-misreads \(in part\).*\nOr, .*xlate approve`
	if !regexp.MustCompile(cureFirst).MatchString(single) {
		t.Errorf("a single plan does not offer the cure first:\n%s", single)
	}
}

func TestApprovePicksTables(t *testing.T) {
	enterLake(t, "sales/orders", "sales/refunds", "hr/orders")
	runLine(t, exitOK, "discover lake --out tables.yaml")
	runLine(t, exitOK, "plan --config tables.yaml --out plans --last 4")
	const approve = "approve plans --by owner --accept history-shortened"
	for _, picks := range []string{" --table orders", " --table hr/orders --table nothing", " --table ["} {
		runLine(t, exitUsage, approve+picks)
	}
	runLine(t, exitUsage, "approve plans --by owner --accept protocol-upgrade --table hr/orders")
	runBatch(t, exitOK, "show plans", tally{batch.NeedsDecision: 3})

	_, next, _ := strings.Cut(runLine(t, exitOK, "show plans --table hr/orders"), "Next: xlate ")
	runBatch(t, exitOK, next, tally{batch.Ready: 1})
	runBatch(t, exitOK, "show plans", tally{batch.Ready: 1, batch.NeedsDecision: 2})
	for _, shard := range []string{"0/2", "1/2"} {
		runLine(t, exitOK, approve+" --table */refunds --shard "+shard)
	}
	runBatch(t, exitOK, "show plans --table sales/*", tally{batch.Ready: 1, batch.NeedsDecision: 1})

	noError(t, os.Mkdir("loose", 0o777))
	runLine(t, exitOK, "plan lake/sales/orders --to iceberg --last 4 --out loose/a.json")
	runLine(t, exitOK, "plan lake/hr/orders --to iceberg --last 4 --out loose/b.json")
	runLine(t, exitUsage, "approve loose/a.json --by owner --table sales/orders")
	runBatch(t, exitOK, "approve loose --by owner --accept history-shortened --table hr/orders", tally{batch.Ready: 1})
	runBatch(t, exitOK, "show loose --table a.json", tally{batch.NeedsDecision: 1})
}
