package hudiwrite

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// dyingAt returns a run whose changes fail from the nth on, and a function that says whether it came so far.
func (t *table) dyingAt(n int) (*Target, func() bool) {
	return must(New(pausing{storage.New(), func(changes bool) error {
		if changes {
			n--
		}
		if n <= 0 {
			return errors.New("the run dies")
		}
		return nil
	}}, t.root)), func() bool { return n <= 0 }
}

// abandon leaves the journal of a plan claimed, and not begun.
func (t *table) abandon(retire int, states ...[]int) (*journal, []byte) {
	dying, _ := t.dyingAt(2)
	if t.applyThrough(dying, retire, states...) == nil {
		t.Fatal("the run did not die")
	}
	j, data, err := t.readJournal(t.Context(), must(t.look(t.Context())).journals[0])
	return must(j, err), data
}

func TestAJournalThatRetiresEveryEarlierVersionAtOnceIsDamaged(t *testing.T) {
	table := newTable(t)
	must(table.apply(0, false, []int{0, 3}, []int{0, 1}))
	j, _ := table.abandon(2, []int{0, 2, 3})
	j.RetireThrough = j.ThenRetireThrough
	j.ThenRetireThrough = ""
	must(0, os.WriteFile(table.journalOf(j.Generation), must(json.Marshal(j)), 0o666))
	if _, err := table.settled(t.Context()); !errors.Is(err, history.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

// The twin gets some way through the journal while the run lists the folder, and dies.
func TestARunKeepsTheJournalThatItsTwinHasBegun(t *testing.T) {
	for _, retire := range []int{0, 2, 3} {
		for n, died := 1, true; died; n++ {
			table := newTable(t)
			must(table.apply(0, false, []int{0, 1}, []int{0}, []int{0, 2}))
			j, data := table.abandon(retire, []int{0, 3}, []int{3})
			twin, hasDied := table.dyingAt(n)
			listings := 0
			run := must(New(pausing{storage.New(), func(bool) error {
				listings++
				if listings == 2 {
					_, _ = twin.settled(t.Context())
				}
				return nil
			}}, table.root))
			if err := run.finish(t.Context(), j, data); err != nil && !errors.Is(err, fs.ErrExist) {
				t.Fatal(err)
			}
			died = hasDied()
			must(table.settled(t.Context()))
			must(table.apply(0, false, []int{1, 3}))
			table.expectStates()
		}
	}
}

func TestARunThatFindsAllItsCommitsRetiredIsOvertaken(t *testing.T) {
	atEachPause(t, false, func(table *table) error {
		must(table.settled(t.Context()))
		must(table.apply(2, false, []int{2}))
		return nil
	}, func(table *table, stalled *Target) {
		must(table.apply(0, false, []int{0}, []int{0, 1}, []int{1}))
		j, data := table.abandon(1)
		dying, _ := table.dyingAt(3)
		_, _ = dying.settled(t.Context()) // the generation is committed
		if err := stalled.finish(t.Context(), j, data); err != nil && !errors.Is(err, fs.ErrExist) {
			t.Error(err)
		}
		table.expectStates()
	})
}

// The list before the newest is kept, and lacks the head's new files.
func TestATableThatHasLostItsNewestGenerationIsARemnant(t *testing.T) {
	table := newTable(t)
	must(table.apply(0, false, []int{0}))
	must(table.apply(0, false, []int{0, 1}))
	must(0, os.Remove(table.list.CommitOf(must(table.look(t.Context())).newest())))
	if !must(table.State(t.Context())).Remnant {
		t.Fatal("it is taken for whole")
	}
	table.states = nil
	must(table.apply(0, false, []int{2}))
	table.expectStates()
}

// A commit that is to be retired is first restated, if a file that it replaced returns.
func TestARunThatStallsLeavesNoCommitThatItsOwnJournalRetires(t *testing.T) {
	atEachPause(t, true, func(table *table) error {
		must(table.settled(t.Context()))
		return nil
	}, func(table *table, stalled *Target) {
		must(table.apply(0, false, []int{0, 1, 2}, []int{0}, []int{0, 3}))
		if err := table.applyThrough(stalled, 2, []int{0, 1}); err != nil && !errors.Is(err, fs.ErrExist) {
			t.Fatal(err)
		}
		must(table.settled(t.Context()))
		table.expectStates()
	})
}

// The list has forgotten the files that such a commit replaced, so nothing would restate it when one returns.
func TestASyncDeletesARetiredCommitThatHasComeBack(t *testing.T) {
	table := newTable(t)
	must(table.apply(0, false, []int{0, 1}, []int{0}, []int{0, 2}))
	retired := table.inTimeline(instantAt(timeOf(1)) + replaceSuffix)
	content := must(os.ReadFile(retired))
	must(table.apply(2, false))
	must(0, os.WriteFile(retired, content, 0o666))
	must(table.apply(0, false, []int{0, 1, 2}))
	table.expectStates()
}

func TestARevertCountsTheProbeOfARunThatDied(t *testing.T) {
	table := newTable(t)
	must(0, table.store.Stage(t.Context(), table.inTimeline(".probe.AAAAAAAAAA"+storage.TemporarySuffix), nil))
	if removed := must(table.Revert(t.Context(), history.Revert{Plan: "1", DryRun: true})); removed.Files != 1 {
		t.Errorf("got %+v", removed)
	}
}

func TestASweepReachesTheCopiesInAPartition(t *testing.T) {
	table := newTable(t)
	copied := table.file(0)
	copied.Path = storage.Join(table.root, "p=0", CopyFolder, "0.parquet")
	torn := storage.Join(storage.Dir(copied.Path), ".0.parquet.AAAAAAAAAA"+storage.TemporarySuffix)
	must(0, storage.New().Stage(t.Context(), torn, nil))
	w := must(table.Begin(t.Context(), history.Commit{Plan: "1"}))
	must(w.Write(t.Context(), &history.Version{Mark: history.Mark{Time: timeOf(0)}, Schema: schema, Added: []*history.File{copied}}))
	must(0, w.Publish(t.Context()))
	table.Sweep(t.Context())
	if _, err := os.Stat(torn); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

// dyingAwake returns a run that stalls before its nth change, makes that change, and dies.
func (t *table) dyingAwake(n int, meanwhile func()) (*Target, func() bool) {
	return must(New(pausing{storage.New(), func(changes bool) error {
		if n <= 0 {
			return errors.New("the run dies")
		}
		if changes {
			n--
		}
		if n == 0 {
			meanwhile()
		}
		return nil
	}}, t.root)), func() bool { return n <= 0 }
}

// syncIdle does what a sync does that has no version to write.
func (t *table) syncIdle() {
	must(t.State(t.Context()))
	if len(t.Steps()) > 0 {
		must(t.apply(0, false))
	}
	must(t.State(t.Context()))
	if steps := t.Steps(); len(steps) > 0 {
		t.Errorf("a sync leaves the steps %q", steps)
	}
}

// Three files leave with one commit. The stalled run brings one back, and those that overtake it the others.
func TestTheNextSyncMendsWhatARunWroteBetweenAStallAndItsDeath(t *testing.T) {
	for _, retire := range [][2]int{{0, 0}, {0, 1}, {0, 2}, {0, 3}, {1, 0}, {2, 0}} {
		for n, stalled := 2, true; stalled; n++ {
			table := newTable(t)
			must(table.apply(0, false, []int{0, 1, 2, 3}, []int{0}))
			var image map[string]string
			run, hasStalled := table.dyingAwake(n, func() {
				must(table.settled(t.Context()))
				must(table.apply(retire[1], false, []int{0, 2}))
				must(table.apply(0, false, []int{1, 2, 3}))
				image = table.image()
			})
			_ = table.applyThrough(run, retire[0], []int{1})
			stalled = hasStalled()
			table.syncIdle()
			table.expectStates()
			for path, content := range table.image() {
				if stalled && commitName.MatchString(storage.Base(path)) && content != image[path] {
					t.Errorf("retiring %v, a stall at change %d leaves %s changed", retire, n, path)
				}
			}
		}
	}
}

func TestASyncThatWritesMendsACommitThatIsNoLongerRestated(t *testing.T) {
	table := newTable(t)
	must(table.apply(0, false, []int{0, 1, 2}, []int{0}, []int{0, 1}))
	restated := table.inTimeline(instantAt(timeOf(1)) + replaceSuffix)
	outdated := must(os.ReadFile(restated))
	must(table.apply(0, false, []int{0, 1, 2}))
	must(0, os.WriteFile(restated, outdated, 0o666))
	must(table.apply(0, false, []int{0, 1, 2, 3}))
	table.expectStates()
}

// No check at a run's start can help here, and a file that the list has dropped is gone for good.
func TestAnOutdatedCommitThatTurnsUpDuringARunDoesNotMisleadIt(t *testing.T) {
	for _, retire := range []int{0, 1, 2} {
		table := newTable(t)
		must(table.apply(0, false, []int{0, 1, 2}, []int{0}, []int{0, 1}))
		restated := table.inTimeline(instantAt(timeOf(1)) + replaceSuffix)
		outdated := must(os.ReadFile(restated))
		must(table.apply(0, false, []int{0, 1, 2}))
		commit := history.Commit{Plan: "late", Base: must(table.State(t.Context()))}
		for ; table.retired < retire; table.retired++ {
			commit.Retire = append(commit.Retire, history.Retirement{ID: instantAt(timeOf(table.retired))})
		}
		w := must(table.Begin(t.Context(), commit))
		must(0, os.WriteFile(restated, outdated, 0o666))
		must(w.Write(t.Context(), &history.Version{
			Mark: history.Mark{Time: timeOf(4)}, Schema: schema, Whole: true, Added: []*history.File{table.file(0)},
			Stamps: map[string]string{history.StampPlan: commit.Plan},
		}))
		must(0, w.Publish(t.Context()))
		table.states = append(table.states, []int{0})
		table.syncIdle()
		table.expectStates()
	}
}
