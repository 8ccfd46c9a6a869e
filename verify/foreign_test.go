package verify_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

// disguise makes the target look like another tool's: it keeps the content, and
// has that tool's markers and sync times instead of ours.
func (m *migration) disguise(marker func(source string) map[string]string, edit func([]*state) []*state) {
	m.rewrite(func(states []*state) []*state {
		for _, s := range states {
			s.Stamps = marker(s.Stamps[history.StampSourceVersion])
			s.Author = ""
			s.Time = s.Time.Add(time.Hour)
		}
		return edit(states)
	})
}

func unmarked(string) map[string]string { return nil }
func unchanged(s []*state) []*state     { return s }

func xtableMarker(format string) func(string) map[string]string {
	return func(source string) map[string]string {
		return map[string]string{
			"XTABLE_METADATA": fmt.Sprintf(`{"version":0,"sourceTableFormat":%q,"sourceIdentifier":%q}`, format, source),
		}
	}
}

func noted(result *verify.Result, code string) (count int) {
	for _, note := range result.Notes {
		if note.Code == code {
			count++
		}
	}
	return count
}

func TestOtherToolsTargets(t *testing.T) {
	for _, c := range []struct {
		alignment, table string
		marker           func(string) map[string]string
	}{
		{"xtable", deltaOrders, xtableMarker("DELTA")},
		{"xtable", icebergDeletes, xtableMarker("ICEBERG")},
		{"xtable", hudiWrites, xtableMarker("HUDI")},
		{"uniform", deltaOrders, func(source string) map[string]string { return map[string]string{"delta-version": source} }},
		{"content", deltaOrders, unmarked},
		{"content", "delta/restore", unmarked},
		{"content", icebergDeletes, unmarked},
		{"xtable", hudiToDelta, xtableMarker("HUDI")},
		{"content", hudiWrites, unmarked},
		{"content", hudiToDelta, unmarked},
	} {
		t.Run(c.alignment+"/"+c.table, func(t *testing.T) {
			t.Parallel()
			defer failOnPanic(t)
			m := migrateFixture(t, c.table)
			m.disguise(c.marker, unchanged)
			for _, result := range []*verify.Result{
				m.verify(verify.Options{Depth: verify.Rows}),
				must(verify.Tables(t.Context(), m.plan.Target.Table, m.plan.Source.Table, verify.Options{Read: plans.Options{
					RewritePrefixes: []plans.Rewrite{{Old: "/tmp/warehouse/" + c.table, New: m.dir}},
				}})),
			} {
				expect(t, result, verify.Identical, len(m.plan.Versions))
				if result.Alignment != c.alignment || noted(result, "times-not-kept") != 1 {
					t.Errorf("paired by %s, with notes %v", result.Alignment, result.Notes)
				}
			}
			m.rewrite(func(states []*state) []*state {
				delete(states[1].files, states[1].editFile(hasRows).Path)
				return states
			})
			expectFirst(t, m.verify(verify.Options{}), m.plan.Versions[1].Source, "file-missing")
		})
	}
}

func TestTheIcebergActionsTags(t *testing.T) {
	m := migrateFixture(t, deltaOrders)
	m.disguise(unmarked, unchanged)
	m.editIcebergMetadata(func(metadata object) {
		for version, snapshot := range objects(metadata["snapshots"]) {
			metadata["refs"].(object)[fmt.Sprint("delta-version-", version)] = object{"type": "tag", "snapshot-id": snapshot["snapshot-id"]}
		}
		metadata["snapshot-log"] = metadata["snapshot-log"].([]any)[6:]
	})
	result := m.verify(verify.Options{})
	expect(t, result, verify.Identical, 7)
	if result.Alignment != "iceberg-action" {
		t.Errorf("paired by %s", result.Alignment)
	}
}

func TestHistoryThatOnlyOneSideHas(t *testing.T) {
	// The target was written after the source's last version, so only a marker shows that it lags.
	for last, marker := range map[string]func(string) map[string]string{"source-only": unmarked, "lag": xtableMarker("DELTA")} {
		m := migrateFixture(t, deltaOrders)
		m.disguise(marker, func(states []*state) []*state { return states[3:6] })
		expect(t, m.verify(verify.Options{}), verify.Inconclusive, 3, "source-only", "source-only", "source-only", last)
		expect(t, m.verify(verify.Options{From: "3", To: "5"}), verify.Identical, 3)
	}
}

func TestHeadsThatMatchNothingAreStillExplained(t *testing.T) {
	m := migrateFixture(t, deltaOrders)
	m.disguise(unmarked, func(states []*state) []*state {
		states[6].editFile(hasDeletes).Deletes = nil
		return states[6:]
	})
	expectFirst(t, m.verify(verify.Options{}), "6", "deletes")
}

func TestTheTranslationMayComeFirst(t *testing.T) {
	m := migrateFixture(t, deltaOrders)
	m.keepTargetVersions(6)
	result := must(verify.Tables(t.Context(), m.plan.Target.Table, m.plan.Source.Table, verify.Options{}))
	expect(t, result, verify.Identical, 6, "lag")
	if result.Source.Format != "delta" || noted(result, "sides-swapped") != 1 {
		t.Errorf("the source is %s, with notes %v", result.Source.Format, result.Notes)
	}
}

func TestAPairThatMovedTogether(t *testing.T) {
	m := migrateFixture(t, deltaOrders)
	inner := filepath.Join("_warehouse", "db", "orders")
	m = planTable(t, "delta", m.dir, translate.Request{Target: filepath.Join(m.dir, inner)})
	m.apply()
	moved := filepath.Join(t.TempDir(), "moved")
	check(os.Rename(m.dir, moved))
	result := must(verify.Tables(t.Context(), moved, filepath.Join(moved, inner), verify.Options{}))
	expect(t, result, verify.Different, 7)
	if len(result.Differences) != 1 || result.Differences[0].Kind != "moved" {
		t.Errorf("the move is not the one difference: %v", result.Differences)
	}
	mounted := verify.Options{Read: plans.Options{RewritePrefixes: []plans.Rewrite{{Old: m.dir, New: moved}}}}
	expect(t, must(verify.Tables(t.Context(), moved, filepath.Join(moved, inner), mounted)), verify.Identical, 7)
}
