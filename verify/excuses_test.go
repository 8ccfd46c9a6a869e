package verify_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

func TestAStampAloneExcusesNoGap(t *testing.T) {
	for _, code := range []string{
		"type-changed",
		"file-damaged",
		"versions-blocked",
		"history-shortened",
		"log-files-skipped",
		"versions-retired",
		"retention-set",
	} {
		t.Run(code, func(t *testing.T) {
			m := migrateFixture(t, deltaOrders)
			omitWithStamp(code)(m, 2)
			expectFirst(t, m.verify(verify.Options{}), "2", "version-missing")
		})
	}
	m := migrateFixture(t, deltaOrders)
	omitWithStamp("history-shortened")(m, 0)
	expect(t, m.verify(verify.Options{}), verify.Identical, 6, "omitted")
}

func TestATargetThatLeavesOutTheHeadIsNotCurrent(t *testing.T) {
	m := migrateFixture(t, "hudi/merge_on_read_v9")
	for _, result := range []*verify.Result{must(verify.Plan(t.Context(), m.plan, verify.Options{})), m.verify(verify.Options{})} {
		expect(t, result, verify.Different, 2, "omitted", "omitted")
		expectFirst(t, result, m.plan.Source.Head, "lag")
	}
}

func TestASchemaChangeThatTheSourceNoLongerLists(t *testing.T) {
	// insert puts a version after the one at an index, and stamps it as a schema change.
	insert := func(after int, base string, edit func(*state)) *verify.Result {
		m := migrateFixture(t, icebergDeletes)
		m.rewrite(func(states []*state) []*state {
			extra := *states[after]
			if base == "" {
				base = extra.Stamps[history.StampSourceVersion]
			}
			extra.Time = extra.Time.Add(time.Millisecond)
			extra.files = maps.Clone(extra.files)
			extra.stamp(history.StampSourceVersion, base+"+schema-1")
			edit(&extra)
			return slices.Insert(states, after+1, &extra)
		})
		return m.verify(verify.Options{})
	}
	keep := func(*state) {}
	empty := func(s *state) { clear(s.files) }
	expect(t, insert(1, "", keep), verify.Identical, 6, "retired")
	for name, result := range map[string]*verify.Result{
		"that drops files":      insert(1, "", empty),
		"to another snapshot":   insert(1, "999", keep),
		"after the source head": insert(5, "999", empty),
	} {
		if result.Verdict != verify.Different || result.Differences[0].Kind != "version-extra" {
			t.Errorf("a schema change %s gave %s with %+v", name, result.Verdict, result.Differences)
		}
	}
}

func TestAVersionThatCannotBeReadIsNotOneWithoutChanges(t *testing.T) {
	m := migrateFixture(t, "hudi/merge_on_read_v9")
	m.disguise(xtableMarker("HUDI"), unchanged)
	expect(t, m.verify(verify.Options{}), verify.Different, 2, "source-only", "source-only")
}

func TestAnUnmarkedTargetLagsOnlyBehindLaterVersions(t *testing.T) {
	m := migrateFixture(t, deltaOrders)
	m.rewrite(func(states []*state) []*state {
		for _, s := range states {
			s.Stamps = nil
		}
		return states[:6]
	})
	expect(t, m.verify(verify.Options{}), verify.Identical, 6, "lag")
	editOne(func(s *state) { s.Time = s.Time.Add(time.Hour) })(m, 5)
	expect(t, m.verify(verify.Options{}), verify.Inconclusive, 6, "source-only")
}

func TestALaggingTargetWhoseHeadWasVacuumed(t *testing.T) {
	dir := t.TempDir()
	writeNames(dir, "a")
	m := &migration{TB: t, dir: dir}
	newer := filepath.Join(dir, "newer.parquet")
	check(os.Link(filepath.Join(dir, "names.parquet"), newer))
	add := fmt.Sprintf(`{"add":{"path":"newer.parquet","partitionValues":{},"size":%d,"dataChange":true}}`, must(os.Stat(newer)).Size())
	check(os.WriteFile(m.deltaCommit(1), []byte(add), 0o666))
	m.translateAfresh()
	check(os.WriteFile(m.deltaCommit(2), []byte(`{"remove":{"path":"newer.parquet","dataChange":true}}`), 0o666))
	check(os.Remove(newer))
	expect(t, m.verify(verify.Options{}), verify.Inconclusive, 1, "files-missing", "lag")
	m.translateAfresh()
	expect(t, m.verify(verify.Options{}), verify.Identical, 2, "vacuumed")
}

func TestACheckpointThatContradictsItsCommits(t *testing.T) {
	for kind, edit := range map[string]func(*state){
		"partition": func(s *state) {
			s.editFile(func(f *history.File) bool { return !f.Partition[0].Value.IsNull() }).Partition[0].Value = history.Value{}
		},
		"file-size": func(s *state) { s.editFile(hasRows).Size++ },
	} {
		t.Run(kind, func(t *testing.T) {
			m, head := withEditedCheckpoint(t, edit)
			expectFirst(t, m.verify(verify.Options{Depth: verify.Metadata}), head, kind)
			expectFirst(t, m.verify(verify.Options{Depth: verify.Metadata, After: m.beforeHead()}), head, kind)
		})
	}
}

func (m *migration) beforeHead() *verify.Version {
	versions := m.verify(verify.Options{Depth: verify.Metadata}).Versions
	return &versions[len(versions)-2]
}

// withEditedCheckpoint returns a target whose commits are sound, and the source's head.
func withEditedCheckpoint(t *testing.T, edit func(*state)) (*migration, string) {
	m := migrateFixture(t, "iceberg/py_history")
	log := filepath.Join(m.dir, "_delta_log")
	sound := t.TempDir()
	check(os.CopyFS(sound, os.DirFS(log)))
	head := len(m.plan.Versions) - 1
	editOne(edit)(m, head)
	for _, commit := range must(filepath.Glob(filepath.Join(sound, "*.json"))) {
		check(os.WriteFile(filepath.Join(log, filepath.Base(commit)), must(os.ReadFile(commit)), 0o666))
	}
	return m, m.plan.Versions[head].Source
}

func TestACheckpointsStatisticsAreHeldToTheFiles(t *testing.T) {
	editStats := func(edit func(*history.ColumnStats)) func(*state) {
		return func(s *state) {
			file := s.editFile(func(f *history.File) bool { return hasRows(f) && f.Stats != nil })
			stats := file.Stats.AppendTo(nil)
			edit(&stats[0]) // of a column of whole numbers
			file.Stats = history.StatsList(stats)
		}
	}
	for kind, edit := range map[string]func(*state){
		"bounds": editStats(func(c *history.ColumnStats) {
			c.Lower = history.IntValue(c.Upper.Int() + 1)
			c.Upper = history.IntValue(c.Upper.Int() + 2)
		}),
		"null-count": editStats(func(c *history.ColumnStats) { c.Nulls++ }),
		"row-count":  func(s *state) { s.editFile(hasRows).Rows++ },
	} {
		m, head := withEditedCheckpoint(t, edit)
		for _, options := range []verify.Options{{Depth: verify.Files}, {Depth: verify.Rows}, {After: m.beforeHead()}} {
			result := m.verify(options)
			expectFirst(t, result, head, kind)
			if !strings.Contains(result.Differences[0].Detail, "checkpoint") {
				t.Errorf("the difference does not say where it is: %s", result.Differences[0].Detail)
			}
		}
	}
	m, _ := withEditedCheckpoint(t, editStats(func(c *history.ColumnStats) { c.Lower = history.IntValue(c.Lower.Int() - 1) }))
	expect(t, m.verify(verify.Options{}), verify.Identical, len(m.plan.Versions))
}

func TestACheckpointThatListsAFileTwiceIsNoSuccess(t *testing.T) {
	m := migrateFixture(t, "iceberg/py_history")
	after := m.beforeHead()
	path := must(filepath.Glob(filepath.Join(m.dir, "_delta_log", "*.checkpoint.parquet")))[0]
	stored := must(os.ReadFile(path))
	reader := parquet.NewReader(bytes.NewReader(stored))
	var twice bytes.Buffer
	writer := parquet.NewWriter(&twice, reader.Schema())
	must(parquet.CopyRows(writer, reader))
	must(parquet.CopyRows(writer, parquet.NewReader(bytes.NewReader(stored))))
	check(writer.Close())
	check(os.WriteFile(path, twice.Bytes(), 0o666))
	for _, options := range []verify.Options{{Depth: verify.Metadata}, {After: after}} {
		if _, err := verify.Plan(t.Context(), m.plan, options); err == nil || !strings.Contains(err.Error(), "a file twice") {
			t.Errorf("got %v", err)
		}
	}
}

func TestTheReportSaysWhichHeadWasRead(t *testing.T) {
	m := migrateFixture(t, deltaOrders)
	check(os.Remove(filepath.Join(m.dir, "_iceberg", "metadata", "version-hint.text")))
	for _, path := range must(filepath.Glob(filepath.Join(m.dir, "_iceberg", "metadata", "v1.metadata.json"))) {
		check(os.Rename(path, filepath.Join(filepath.Dir(path), "00001-0f6a3c1e-7d52-4b8e-9a41-2c5d8e7f1b30.metadata.json")))
	}
	if result := m.verify(verify.Options{}); noted(result, "head-inferred") != 1 {
		t.Errorf("the guess is not noted: %v", result.Notes)
	}

	m = migrateFixture(t, icebergDeletes)
	check(os.RemoveAll(filepath.Join(m.dir, "_delta_log")))
	for _, path := range must(filepath.Glob(filepath.Join(m.dir, "metadata", "*.metadata.json"))) {
		editJSONFile(path, func(metadata object) {
			if snapshots, _ := metadata["snapshots"].([]any); len(snapshots) > 0 {
				metadata["refs"].(object)["audit"] = object{"type": "tag", "snapshot-id": objects(snapshots)[0]["snapshot-id"]}
			}
		})
	}
	m = planTable(t, "iceberg", m.dir, translate.Request{Options: plans.Options{Ref: "audit"}})
	m.apply()
	if result := m.verify(verify.Options{Latest: true}); noted(result, "source-ref") != 1 {
		t.Errorf("the tag is not noted: %v", result.Notes)
	}
}
