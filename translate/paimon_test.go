package translate_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

// rewindSnapshots hides those after the second.
func rewindSnapshots(t *testing.T, table fixture.Table) func() {
	return setAside(t, table.Dir, "snapshot/snapshot-[3-9]")
}

func eachPaimonTarget(t *testing.T, name string, test func(*testing.T, fixture.Table, translate.Request)) {
	for _, to := range []string{"iceberg", "delta"} {
		t.Run(name+" to "+to, func(t *testing.T) {
			t.Parallel()
			table := fixture.Extract(t, "paimon/"+name)
			test(t, table, translate.Request{Source: table.Dir, To: to})
		})
	}
}

// verdictOn verifies a request's target as it now stands against the source.
func verdictOn(t *testing.T, request translate.Request, plan *plans.Plan) string {
	t.Helper()
	return differences(t.Context(), t, "paimon:"+request.Source, plan.Target.Table)
}

func TestPaimonSyncsOneSnapshotAtATime(t *testing.T) {
	for _, name := range []string{"appends", "upserts", "keyed_vectors", "vectors_and_merges", "replaced", "py_upserts"} {
		eachPaimonTarget(t, name, func(t *testing.T, table fixture.Table, request translate.Request) {
			var restore []func()
			for _, v := range table.Versions[1:] {
				restore = append(restore, setAside(t, table.Dir, "snapshot/snapshot-"+v.ID))
			}
			// A later schema would make a version of its own.
			restoreSchemas := setAside(t, table.Dir, "schema/schema-[1-9]")
			for i, v := range table.Versions {
				if i > 0 {
					restore[i-1]()
				}
				if i == len(table.Versions)-1 {
					restoreSchemas()
				}
				plan, _ := synced(t, request)
				expect(t, "versions", sourcesOf(plan), v.ID)
			}
		})
	}
}

func TestAPaimonSchemaChangeIsAVersionUntilTheNextSnapshot(t *testing.T) {
	eachPaimonTarget(t, "evolution", func(t *testing.T, table fixture.Table, request translate.Request) {
		request.Options.Repair = true
		first := setAside(t, table.Dir, "snapshot/snapshot-1", "snapshot/LATEST")
		renames := setAside(t, table.Dir, "schema/schema-[1-2]")
		more := setAside(t, table.Dir, "schema/schema-[3-4]")
		rest := setAside(t, table.Dir, "schema/schema-[5-9]", "snapshot/snapshot-2")
		plan, _ := synced(t, request)
		expect(t, "a new table", sourcesOf(plan), "empty+schema-0")
		first()
		expect(t, "with no version in common", verdictOn(t, request, plan), "inconclusive")
		plan, _ = synced(t, request)
		expect(t, "the first snapshot", sourcesOf(plan), "1")
		for _, step := range []struct {
			advance func()
			want    string
		}{{renames, "1+schema-2"}, {more, "1+schema-4"}, {rest, "2 2+schema-9"}} {
			step.advance()
			expect(t, "differences before "+step.want, verdictOn(t, request, plan), "")
			plan, _ = synced(t, request)
			expect(t, "versions", sourcesOf(plan), step.want)
		}
		expect(t, "nothing is left to do", planned(t, request).Empty(), true)
	})
}

func TestANameThatPassesToAnotherColumnTakesARebuildUnderMappingByID(t *testing.T) {
	table := fixture.Extract(t, "paimon/evolution")
	request := translate.Request{Source: table.Dir, To: "delta", Options: plans.Options{ColumnMapping: plans.ColumnMappingID}}
	restoreSnapshot := setAside(t, table.Dir, "snapshot/snapshot-2")
	restoreSchemas := setAside(t, table.Dir, "schema/schema-[1-9]")
	synced(t, request)
	restoreSnapshot()
	restoreSchemas()
	repairing := request
	repairing.Options.Repair = true
	for _, request := range []translate.Request{request, repairing} {
		expect(t, "blockers", codesOf(planned(t, request), plans.Blocker), "rebuild-required")
	}

	check(t, os.RemoveAll(filepath.Join(table.Dir, "_delta_log")))
	plan, _ := synced(t, request)
	// As a sync would have left it.
	check(t, os.Remove(firstMatch(t, table.Dir, "_delta_log", "*.checkpoint.parquet")))
	for _, commit := range must(filepath.Glob(filepath.Join(table.Dir, "_delta_log", "*.json")))(t) {
		edit(t, commit, func(text []byte) []byte {
			return bytes.ReplaceAll(text, []byte(`physicalName\":\"c\"`), []byte(`physicalName\":\"a\"`))
		})
	}
	expectText(t, "verify", verdictOn(t, request, plan), "column")
}

func TestAPaimonRollbackShowsThoughItsIDsAreReused(t *testing.T) {
	eachPaimonTarget(t, "rollback", func(t *testing.T, table fixture.Table, request translate.Request) {
		// The branch's second snapshot stands for the one that was rolled back.
		restore := setAside(t, table.Dir, "snapshot/snapshot-[23]")
		rolledBack := filepath.Join(table.Dir, "branch/branch-side/snapshot/snapshot-2")
		check(t, os.Link(rolledBack, filepath.Join(table.Dir, "snapshot/snapshot-2")))
		before, _ := synced(t, request)
		restore()
		expect(t, "verify finds the target sound", verdictOn(t, request, before) == "", false)
		expect(t, "a revert's decisions", codesOf(reverted(t, before), plans.Decision), "only-copy revert")
		if request.To == "delta" {
			expectText(t, "the blocker", messageOf(planned(t, request), "rebuild-required"), "The source rolled back 2")
			return
		}
		plan, _ := synced(t, request)
		expect(t, "decisions", codesOf(plan, plans.Decision), "history-rewound")
		expect(t, "versions", sourcesOf(plan), "2 3")
	})
}

func TestPaimonExpiresATargetsHeadAndATagKeepsAnEarlierVersion(t *testing.T) {
	eachPaimonTarget(t, "appends", func(t *testing.T, table fixture.Table, request translate.Request) {
		restore := setAside(t, table.Dir, "snapshot/snapshot-[4-9]")
		before, _ := synced(t, request)
		restore()
		check(t, os.Mkdir(filepath.Join(table.Dir, "tag"), 0o777))
		check(t, os.Rename(filepath.Join(table.Dir, "snapshot/snapshot-2"), filepath.Join(table.Dir, "tag/tag-kept")))
		setAside(t, table.Dir, "snapshot/snapshot-[134]")
		expect(t, "differences while the target lags", verdictOn(t, request, before), "")
		plan, _ := synced(t, request)
		expect(t, "decisions", codesOf(plan, plans.Decision), "history-gap")
		expect(t, "versions", sourcesOf(plan), "5 6")
	})
}

func TestARecreatedPaimonTableIsNotContinued(t *testing.T) {
	eachPaimonTarget(t, "upserts", func(t *testing.T, table fixture.Table, request translate.Request) {
		synced(t, request)
		for _, pattern := range []string{"schema/schema-0", "snapshot/snapshot-*"} {
			for _, path := range must(filepath.Glob(filepath.Join(table.Dir, pattern)))(t) {
				edit(t, path, func(data []byte) []byte {
					return bytes.Replace(data, []byte(`"timeMillis" : 1`), []byte(`"timeMillis" : 2`), 1)
				})
			}
		}
		expectText(t, "the blocker", messageOf(planned(t, request), "rebuild-required"), "The source was recreated")
	})
}

func TestACutoverAsksAboutPaimonRowsThatAwaitCompaction(t *testing.T) {
	eachPaimonTarget(t, "keyed_vectors", func(t *testing.T, _ fixture.Table, request translate.Request) {
		synced(t, request)
		plan := cutover(t, request, month)
		expectText(t, "the decision", messageOf(plan, "source-left-behind"), "no compaction has reached hold 1 record")
		approveAndApply(t, plan)
	})
}

func TestPaimonsCastsAreRepairedAndReverted(t *testing.T) {
	for _, name := range []string{"casts", "flink_changes"} {
		table := fixture.Extract(t, "paimon/"+name)
		before := contents(t, table.Dir, "")
		request := repairing(table, "paimon", "iceberg")
		plan, _ := synced(t, request)
		expect(t, name+" has copies", len(copiesIn(t, table)) > 0, true)
		expect(t, name+"'s versions", len(plan.Versions), len(table.Versions))
		approveAndApply(t, reverted(t, plan))
		expect(t, name+" after a revert", contents(t, table.Dir, ""), before)
		request.Options.Repair = false
		expectOffer(t, planned(t, request), plan.Repair)
	}
}

func TestVerifyFindsATargetThatMergedPaimonsKeysByAnotherRule(t *testing.T) {
	eachPaimonTarget(t, "descending", func(t *testing.T, table fixture.Table, request translate.Request) {
		plan, _ := synced(t, request)
		edit(t, filepath.Join(table.Dir, "schema/schema-0"), func(data []byte) []byte {
			return bytes.ReplaceAll(data, []byte(`"descending"`), []byte(`"ascending"`))
		})
		result := must(verify.Tables(t.Context(), "paimon:"+table.Dir, plan.Target.Table, verify.Options{}))(t)
		isDeletes := func(d verify.Difference) bool { return d.Kind == verify.KindDeletes }
		expect(t, fmt.Sprint("other deletes among ", result.Differences), slices.ContainsFunc(result.Differences, isDeletes), true)
	})
}

func TestADeltaTargetMayNotHoldAnotherPaimonTable(t *testing.T) {
	table := fixture.Extract(t, "paimon/rollback")
	request := translate.Request{Source: table.Dir, To: "delta"}
	expect(t, "with a branch", codesOf(planned(t, request), plans.Blocker), "")
	plant(t, table.Dir, "other", "schema", "schema-0")
	expectText(t, "with another table", messageOf(planned(t, request), "placement-unsafe"), filepath.Join(table.Dir, "other"))
}
