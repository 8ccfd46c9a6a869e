package deltawrite_test

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/history"
)

// contents maps every file and folder below the table to its bytes.
func (t table) contents() map[string]string {
	t.Helper()
	all := map[string]string{}
	t.must(filepath.WalkDir(t.root, func(path string, entry fs.DirEntry, err error) error {
		var data []byte
		if err == nil && !entry.IsDir() {
			data, err = os.ReadFile(path)
		}
		all[path] = string(data)
		return err
	}))
	return all
}

func (t table) state() *history.TargetState {
	t.Helper()
	state, err := t.target.State(t.Context())
	t.must(err)
	return state
}

// applyPlan writes versions that each give the file f the same deletes.
func (t table) applyPlan(plan string, count int) {
	t.Helper()
	versions := make([]history.Version, count)
	for i := range versions {
		versions[i] = history.Version{
			Whole:  true,
			Added:  t.file("f", history.Value{}, uint64(i%2)),
			Stamps: map[string]string{history.StampPlan: plan},
		}
	}
	t.must(t.write(t.begin(plan), versions...))
}

func TestRevertLeavesTheFolderAsItWas(t *testing.T) {
	table := newTable(t)
	empty := table.contents()
	table.applyPlan("first", 2)
	afterFirst := table.contents()
	token := table.state().Token
	table.applyPlan("second", 12)
	if _, err := table.target.Revert(t.Context(), history.Revert{Plan: "first"}); !errors.Is(err, history.ErrBuiltOn) {
		t.Fatalf("reverting under a later plan: %v", err)
	}
	second := history.Revert{Plan: "second", Before: token, DryRun: true}
	want := history.Reverted{Versions: 12, Files: 15, Commit: delta.CommitLocation(table.root, 2)}
	if counted, err := table.target.Revert(t.Context(), second); err != nil || counted != want || table.state().Head.ID != "13" {
		t.Fatalf("a dry run: %v, %v", counted, err)
	}
	second.DryRun = false
	for _, step := range []struct {
		revert history.Revert
		want   map[string]string
	}{{second, afterFirst}, {second, afterFirst}, {history.Revert{Plan: "first"}, empty}, {history.Revert{Plan: "first"}, empty}} {
		_, err := table.target.Revert(t.Context(), step.revert)
		if got := table.contents(); err != nil || !maps.Equal(got, step.want) {
			t.Fatalf("after reverting %s: %v, %v", step.revert.Plan, slices.Sorted(maps.Keys(got)), err)
		}
	}
}

func TestRevertClearsWhatAFailedApplyLeft(t *testing.T) {
	table := newTable(t)
	empty := table.contents()
	_, err := table.begin("plan").Write(t.Context(), &history.Version{Schema: schema, Added: table.file("f", history.Value{}, 1)})
	table.must(err)
	if removed, err := table.target.Revert(t.Context(), history.Revert{Plan: "plan"}); err != nil || removed.Files != 1 ||
		!maps.Equal(table.contents(), empty) {
		t.Errorf("%v, %v", removed, err)
	}
}

func TestCutOverSetsRetentionAndKeepsTombstones(t *testing.T) {
	for retain, tombstones := range map[time.Duration]int{90 * time.Minute: 0, history.Forever: 1} {
		table := newTable(t)
		gone, back := table.file("gone", history.Value{}), table.file("back", history.Value{})
		both := slices.Concat(back, gone)
		table.commit(history.Version{Added: both}, history.Version{Removed: both}, history.Version{Added: back})
		cutover := history.Cutover{
			Base:          table.state(),
			Plan:          "cut",
			Retain:        retain,
			OpenToWriters: tombstones == 0,
			Properties:    map[string]string{history.PropertyCutover: "cut"},
		}
		table.must(table.target.CutOver(t.Context(), cutover))
		state := table.state()
		text := table.text(3)
		want := map[bool]string{true: "interval 5400 seconds true", false: "interval 36500 days false"}[cutover.OpenToWriters]
		got := state.Properties["delta.deletedFileRetentionDuration"] + " " + state.Properties["delta.enableExpiredLogCleanup"]
		if got != want {
			t.Errorf("retention %q, want %q", got, want)
		}
		if strings.Count(text, `{"remove":{"path":"gone"`) != tombstones || strings.Contains(text, `"back"`) ||
			strings.Contains(text, "nCommitTimestamp") == cutover.OpenToWriters {
			t.Errorf("retaining %s:\n%s", retain, text)
		}
		if err := table.target.CutOver(t.Context(), cutover); !errors.Is(err, fs.ErrExist) {
			t.Errorf("handing over from an old head: %v", err)
		}
	}
}

func TestInCommitTimesAreKeptHoweverTheirPropertyIsSpelled(t *testing.T) {
	table := newTable(t)
	table.commit(history.Version{Added: table.file("f", history.Value{})})
	properties := map[string]string{"delta.enableInCommitTimestamps": "TRUE"}
	table.must(table.target.CutOver(t.Context(), history.Cutover{Base: table.state(), Plan: "cut", Retain: time.Hour, Properties: properties}))
	if text := table.text(1); !strings.Contains(text, `"inCommitTimestamp":`) {
		t.Errorf("the commit has no time of its own:\n%s", text)
	}
}

func TestRerunRestoresALostCheckpointOrPointer(t *testing.T) {
	table := newTable(t)
	table.applyPlan("plan", 1)
	want := table.contents()
	for _, pattern := range []string{"_last_checkpoint", "*checkpoint*"} {
		lost, _ := filepath.Glob(filepath.Join(table.root, "_delta_log", pattern))
		for _, path := range lost {
			table.must(os.Remove(path))
		}
		table.applyPlan("plan", 0)
		if len(lost) == 0 || !maps.Equal(table.contents(), want) {
			t.Errorf("without %v, a rerun leaves %v", lost, slices.Sorted(maps.Keys(table.contents())))
		}
	}
}
