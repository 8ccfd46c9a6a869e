package translate_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

func toHudi(table fixture.Table, name string, repair bool) translate.Request {
	from, _, _ := strings.Cut(name, "/")
	request := repairing(table, from, "hudi")
	request.Options.Repair = repair
	return request
}

// obstacles lists the codes that block a plan or some of its versions.
func obstacles(plan *plans.Plan) string {
	codes := plans.Codes(plan.Blockers())
	for _, f := range plan.Findings {
		if code, _, _ := strings.Cut(f.Subject, " "); f.Code == "versions-blocked" {
			codes = append(codes, code)
		}
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(codes))), " ")
}

func TestEveryFixtureIsExactInHudiOrSaysWhyNot(t *testing.T) {
	incurable := map[string]string{
		"paimon/partial_update": "merge-engine-unsupported", "paimon/orc": "file-format-unsupported",
		"paimon/flink_narrowing": "type-change-unsupported", "paimon/py_reused_name": "column-unresolvable",
		"iceberg/orc": "file-format-unsupported", "delta/variant": "type-unrepresentable", "iceberg/variant": "type-unrepresentable",
		"iceberg/renamed": "name-unrepresentable", "delta/mapping_name": "name-unrepresentable", "delta/mapping_id": "name-unrepresentable",
	}
	var names []string
	for _, from := range []string{"delta", "iceberg", "parquet", "paimon"} {
		names = append(names, fixture.Names(t, from)...)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			table := fixture.Extract(t, name)
			before := contents(t, table.Dir, "")
			for _, repair := range []bool{true, false} {
				plan := planned(t, toHudi(table, name, repair))
				if repair {
					expect(t, "obstacles", obstacles(plan), incurable[name])
				}
				if len(plan.Blockers()) > 0 {
					continue
				}
				plan, _ = synced(t, toHudi(table, name, repair))
				expect(t, "the next plan is empty", planned(t, toHudi(table, name, repair)).Empty(), true)
				approveAndApply(t, must(translate.PlanRevert(t.Context(), plan))(t))
				expect(t, "the folder after a revert", contents(t, table.Dir, ""), before)
			}
		})
	}
}

func TestWhatHudiWouldMisreadIsBlockedUntilItIsRepaired(t *testing.T) {
	for name, want := range map[string]string{
		"delta/plain":              "",
		"delta/rs_history":         "file-unlistable",
		"iceberg/transforms":       "",
		"iceberg/rolled_back":      "",
		"delta/restore":            "deletes-unrepresentable",
		"iceberg/flink_upserts":    "deletes-unrepresentable",
		"iceberg/swapped":          "column-unresolvable",
		"iceberg/readded_in_list":  "column-unresolvable",
		"iceberg/promoted":         "type-change-unsupported",
		"delta/shallow_clone":      "deletes-unrepresentable file-unlistable",
		"delta/rs_partitions":      "column-unresolvable file-unlistable",
		"delta/widening_to_double": "type-change-unsupported",
	} {
		plan := planned(t, toHudi(fixture.Extract(t, name), name, false))
		expect(t, name, obstacles(plan), want)
		offered := slices.ContainsFunc(plan.Findings, func(f plans.Finding) bool { return strings.Contains(f.Message, "--repair cures") })
		expect(t, name+" offers a repair", offered, want != "")
	}
}

func TestAFileWithoutItsExtensionIsCopiedForHudi(t *testing.T) {
	table := fixture.Extract(t, "delta/plain")
	rewindLog(t, table, 1)
	for _, file := range must(filepath.Glob(table.Dir + "/*.parquet"))(t) {
		check(t, os.Rename(file, strings.TrimSuffix(file, ".parquet")))
	}
	edit(t, commitPath(table, 1), func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(`.parquet"`), []byte(`"`)) })
	expect(t, "obstacles", obstacles(planned(t, toHudi(table, "delta", false))), "file-unlistable")
	plan, _ := synced(t, toHudi(table, "delta", true))
	expect(t, "copies", plan.Repair.Files, 1)
}

func TestAHudiTargetElsewhereHoldsCopiesInItsOwnPartitions(t *testing.T) {
	table := fixture.Extract(t, "delta/restore")
	before := contents(t, table.Dir, "")
	request := toHudi(table, "delta", true)
	request.Target = t.TempDir()
	plan, _ := synced(t, request)
	expect(t, "copies", len(must(filepath.Glob(request.Target+"/p=[12]/_hudi_copies/*.parquet"))(t)), plan.Repair.Files)
	expect(t, "the source", contents(t, table.Dir, ""), before)
}

func TestAHudiTargetDoesNotPassForTheSource(t *testing.T) {
	for name, other := range map[string]string{"delta/plain": "iceberg", "iceberg/plain": "delta"} {
		table := fixture.Extract(t, name)
		request := toHudi(table, name, false)
		request.Source = table.Dir
		first, _ := synced(t, request)
		expect(t, "decisions", strings.Contains(codesOf(first, plans.Decision), "metadata-table-required source-exposed"), true)
		expect(t, "the next plan's source", planned(t, request).Source.Format, first.Source.Format)

		cutover := must(translate.PlanCutover(t.Context(), request, translate.Cutover{Retain: translate.Forever}))(t)
		expectText(t, "the cutover's blocker", messageOf(cutover, "target-unsupported"), "read-only", "record key")
		request.To = other
		beside, _ := synced(t, request)
		expect(t, "another target's source", beside.Source.Format, first.Source.Format)
	}
}

func TestAHudiTableOfAnotherProgramIsLeftAlone(t *testing.T) {
	request := toHudi(fixture.Extract(t, "delta/plain"), "delta", true)
	for _, name := range []string{"hudi/writes_v6", "hudi/writes_v9"} {
		request.Target = fixture.Extract(t, name).Dir
		expect(t, name, obstacles(planned(t, request)), "target-occupied")
	}
}

func TestVerifyReadsAHudiTargetAsHudiDoes(t *testing.T) {
	for name, damage := range map[string]func(t *testing.T, dir string){
		"a group stays replaced": func(t *testing.T, dir string) {
			file := firstMatch(t, dir, "p=1", "part-*.parquet")
			replaced := `{"partitionToReplaceFileIds":{"p=1":["` + filepath.Base(file) + `"]},`
			for _, commit := range must(filepath.Glob(dir + "/.hoodie/*.replacecommit"))(t) {
				edit(t, commit, func(data []byte) []byte {
					data = bytes.Replace(data, []byte("partitionToReplaceFileIds"), []byte("unused"), 1)
					return append([]byte(replaced), data[1:]...)
				})
			}
		},
		"a copy has a deleted row": func(t *testing.T, dir string) {
			original := must(os.ReadFile(firstMatch(t, dir, "p=1", "part-*.parquet")))(t)
			for _, path := range must(filepath.Glob(dir + "/p=1/_hudi_copies/*"))(t) {
				check(t, os.WriteFile(path, original, 0o666))
			}
		},
		"the list is gone": func(t *testing.T, dir string) { check(t, os.RemoveAll(dir+"/.hoodie/metadata/files")) },
		"the metadata table is off": func(t *testing.T, dir string) {
			replaceIn(t, dir+"/.hoodie/hoodie.properties", "partitions=files", "partitions=")
		},
	} {
		t.Run(name, func(t *testing.T) {
			table := fixture.Extract(t, "delta/restore")
			plan, _ := synced(t, toHudi(table, "delta", true))
			damage(t, table.Dir)
			result, err := verify.Plan(t.Context(), plan, verify.Options{})
			if err != nil {
				expectText(t, "the error", err.Error(), ".hoodie/metadata", "plan again")
			} else {
				expect(t, "verdict", result.Verdict, verify.Different)
			}
		})
	}
}

func TestASyncToHudiAtEveryVersionEqualsOneRun(t *testing.T) {
	for _, name := range []string{"delta/restore", "delta/orders", "delta/widening"} {
		table := fixture.Extract(t, name)
		advance := rewindLog(t, table, 0)
		var plan *plans.Plan
		for version := range table.Versions {
			advance(version)
			plan, _ = synced(t, toHudi(table, name, true))
		}
		result := must(verify.Plan(t.Context(), plan, verify.Options{Depth: verify.Rows, RequireCurrent: true}))(t)
		expect(t, name, result.VersionsCompared, len(table.Versions))
	}
}

func TestALostCopyIsWrittenAgainForHudi(t *testing.T) {
	table := fixture.Extract(t, "delta/restore")
	advance := rewindLog(t, table, 2)
	synced(t, toHudi(table, "delta", true))
	check(t, os.RemoveAll(table.Dir+"/p=2/_hudi_copies"))
	advance(3)
	plan := planned(t, toHudi(table, "delta", true))
	approveAndApply(t, plan)
	expect(t, "the head", must(verify.Plan(t.Context(), plan, verify.Options{Latest: true}))(t).Verdict, verify.Identical)
}

func TestPruningAHudiTargetErasesWhatTheSourceHasLost(t *testing.T) {
	table := fixture.Extract(t, "iceberg/plain")
	request := toHudi(table, "iceberg", false)
	synced(t, request)
	first := must(os.ReadFile(firstMatch(t, table.Dir, ".hoodie", "*.commit")))(t)
	gone := string(regexp.MustCompile(`"fileId":"([^"]+)"`).FindSubmatch(first)[1])
	check(t, os.Remove(filepath.Join(table.Dir, gone)))
	request.Prune = true
	plan, _ := synced(t, request)
	expect(t, "retired", len(plan.Target.Retire), 2)
	expect(t, "lists that name the file", filesHolding(t, table.Dir+"/.hoodie/metadata", gone), 0)
	expect(t, "written by a rerun", must(translate.Apply(t.Context(), plan))(t).Written, 0)
	expect(t, "the next plan is empty", planned(t, request).Empty(), true)
}

func TestSyncFinishesWhatADeadRunClaimedInHudi(t *testing.T) {
	f := newFollowed(t, synth.Spec{Format: history.Delta, Commits: 3, FilesPerCommit: 1}, "hudi")
	f.applyByHand(f.plan())
	f.round(translate.Current, 0)
	f.commit(2)
	f.round(translate.Current, 2)

	// A run dies once it has claimed its commits, and the source moves on.
	f.commit(2)
	died := f.plan()
	list := "files-0000-0_0-0-0_00000000000000012.hfile"
	underFaultyStore(t, t.Context(), &fault{failure: fullDisk, atFile: list}, func(ctx context.Context) {
		_, err := translate.Apply(ctx, died)
		expect(t, "the run fails", err != nil, true)
	})
	f.commit(1)
	f.syncer.Round(f.ctx)
	expect(t, "the state after two rounds", f.syncer.Round(f.ctx).State, translate.Current)
	result := must(verify.Plan(f.ctx, died, verify.Options{RequireCurrent: true}))(t)
	expect(t, "verdict", result.Verdict, verify.Identical)
	expect(t, "versions", result.VersionsCompared, 8)
}

func TestAnIdleSyncMendsWhatAStalledRunLeftInHudi(t *testing.T) {
	f := newFollowed(t, synth.Spec{Format: history.Delta, Commits: 1, FilesPerCommit: 3}, "hudi")
	var adds [][]byte
	for line := range bytes.Lines(must(os.ReadFile(delta.CommitLocation(f.dir, 0)))(t)) {
		if bytes.HasPrefix(line, []byte(`{"add":`)) {
			adds = append(adds, line)
		}
	}
	removes := bytes.ReplaceAll(slices.Concat(adds...), []byte(`{"add":`), []byte(`{"remove":`))
	check(t, os.WriteFile(delta.CommitLocation(f.dir, 1), removes, 0o666))
	first := f.plan()
	f.applyByHand(first)
	removal := firstMatch(t, f.dir, ".hoodie", "*.replacecommit")

	check(t, os.WriteFile(delta.CommitLocation(f.dir, 2), adds[0], 0o666))
	f.round(translate.Current, 1)
	outdated := must(os.ReadFile(removal))(t)
	check(t, os.WriteFile(delta.CommitLocation(f.dir, 3), adds[1], 0o666))
	f.round(translate.Current, 1)

	check(t, os.WriteFile(removal, outdated, 0o666))
	f.status(translate.Behind, 0)
	f.restart()
	f.round(translate.Current, 0)
	expect(t, "verdict", must(verify.Plan(f.ctx, first, verify.Options{RequireCurrent: true}))(t).Verdict, verify.Identical)
	expect(t, "the next plan is empty", f.plan().Empty(), true)
}
