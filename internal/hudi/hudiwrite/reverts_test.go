package hudiwrite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/hudi/filelist"
	"github.com/xlate-tables/xlate/internal/storage"
)

// revertUnderway reverts the newest plan while a run of it stalls. The table had two versions, and the token before.
func (t *table) revertUnderway(before string, twinFinishes bool) {
	if twinFinishes {
		must(t.settled(t.Context()))
	}
	must(t.Revert(t.Context(), history.Revert{Plan: fmt.Sprintf("%016x", t.plans), Before: before}))
	t.states = slices.Clone(t.states[:2])
}

// The plans that follow a revert take the generations' numbers again. Three files leave with one commit, and the reverted
// plan brings one back.
var afterRevert = map[string]func(*table){
	"nothing":    func(*table) {},
	"a new file": func(t *table) { must(t.apply(0, false, []int{0, 4})) },
	"a return":   func(t *table) { must(t.apply(0, false, []int{0, 2})) },
	"two plans": func(t *table) {
		must(t.apply(0, false, []int{0, 4}))
		must(t.apply(0, false, []int{0, 4, 5}))
	},
	"a prune": func(t *table) {
		must(t.apply(1, false, []int{0, 4}))
		must(t.apply(0, false, []int{0, 2}))
	},
}

func TestARunThatIsKilledAfterItsPlanWasRevertedLeavesNoWrongRows(t *testing.T) {
	for name, follow := range afterRevert {
		for _, twinFinishes := range []bool{false, true} {
			for n, stalled := 2, true; stalled; n++ {
				t.Run(fmt.Sprint(name, twinFinishes, n), func(t *testing.T) {
					table := newTable(t)
					must(table.apply(0, false, []int{0, 1, 2, 3}, []int{0}))
					before := must(table.State(t.Context())).Token
					run, hasStalled := table.dyingAwake(n, func() {
						table.revertUnderway(before, twinFinishes)
						follow(table)
					})
					_ = table.applyThrough(run, 0, []int{0, 1})
					stalled = hasStalled()
					if name == "nothing" && must(table.State(t.Context())).Remnant {
						return // it wrote a generation or a commit, which the next plan sees
					}
					if name == "a return" || name == "a prune" {
						table.syncIdle()
					}
					table.expectStates()
					must(table.apply(0, false, []int{1, 2}))
					table.expectStates()
				})
			}
		}
	}
}

func TestARunThatOutlivesTheRevertOfItsPlanLeavesNoWrongRows(t *testing.T) {
	for name, follow := range afterRevert {
		for _, state := range [][]int{{0, 1}, {5}} {
			t.Run(fmt.Sprint(name, state), func(t *testing.T) {
				var before string
				atEachPause(t, true, func(table *table) error {
					if len(must(table.settled(t.Context())).commits) == 3 {
						table.revertUnderway(before, true)
						follow(table)
					}
					return nil
				}, func(table *table, stalled *Target) {
					must(table.apply(0, false, []int{0, 1, 2, 3}, []int{0}))
					before = must(table.State(t.Context())).Token
					err := table.applyThrough(stalled, 0, state)
					if err != nil && !errors.Is(err, fs.ErrExist) {
						t.Fatal(err)
					} else if err == nil && len(table.states) == 2 && must(table.look(t.Context())).head() == instantAt(timeOf(2)) {
						table.states = append(table.states, state) // it has applied the plan again
					}
					table.expectStates()
				})
			})
		}
	}
}

func TestATableWithACommitOfARevertedPlanAmidItsOwnIsARemnant(t *testing.T) {
	table := newTable(t)
	must(table.apply(0, false, []int{0, 1}, []int{0}))
	revert := must(table.apply(0, false, []int{5}))
	late := table.inTimeline(instantAt(timeOf(2)) + replaceSuffix)
	content := must(os.ReadFile(late))
	table.revertUnderway(revert.Before, false)
	must(table.apply(0, false, []int{0, 4}, []int{0, 3}))
	must(0, os.WriteFile(late, content, 0o666))
	if !must(table.State(t.Context())).Remnant {
		t.Error("it is taken for whole")
	}
}

// The stalled run has yet to learn that its plan is gone, and finds the list of another under its own list's name.
func TestARunReplacesNoListOfAnotherJournal(t *testing.T) {
	table := newTable(t)
	must(table.apply(0, false, []int{0, 1}, []int{0}))
	before := must(table.State(t.Context())).Token
	changes := 0
	stalled := must(New(pausing{storage.New(), func(isChange bool) error {
		if isChange {
			changes++
		}
		if isChange && changes == 2 {
			table.revertUnderway(before, false)
			dying, _ := table.dyingAt(3)
			_ = table.applyThrough(dying, 0, []int{0, 4})
		}
		return nil
	}}, table.root))
	if err := table.applyThrough(stalled, 0, []int{5}); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
	must(table.settled(t.Context()))
	table.expectStates()
}

// afterReading calls a function once it has first tried to read a file.
type afterReading struct {
	storage.Store
	location string
	once     *sync.Once
	act      func()
}

func (a afterReading) Read(ctx context.Context, location string) ([]byte, error) {
	data, err := a.Store.Read(ctx, location)
	if location == a.location {
		a.once.Do(a.act)
	}
	return data, err
}

// A store may report a conflict with a write that has yet to land. The run then finds no generation, as after a revert.
func TestARunThatLosesTheRaceForItsGenerationDeletesNoCommit(t *testing.T) {
	table := newTable(t)
	must(table.apply(0, false, []int{0}))
	generation := table.list.CommitOf(must(table.look(t.Context())).newest() + 1)
	store := afterReading{blocking{storage.New(), generation, fs.ErrExist}, generation, &sync.Once{}, func() {
		must(table.settled(t.Context()))
		must(table.apply(0, false, []int{0, 1, 2}))
	}}
	if err := table.applyThrough(must(New(store, table.root)), 0, []int{0, 1}); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
	table.expectStates()
}

// The run has read a list that does not yet know of the file's return.
func TestARunLeavesACommitThatARivalHasRestatedFurther(t *testing.T) {
	table := newTable(t)
	must(table.apply(0, false, []int{0, 1, 2, 3}, []int{0}, []int{0, 1}))
	must(table.apply(0, false, []int{0, 1, 2}))
	must(table.apply(0, false, []int{0, 1, 2, 4}))
	base := must(table.State(t.Context()))
	watching := pausing{storage.New(), func(changes bool) error {
		if changes {
			table.expectStates()
		}
		return nil
	}}
	store := afterReading{watching, table.list.FileOf(must(table.look(t.Context())).newest()), &sync.Once{}, func() {
		must(table.apply(0, false, []int{0, 1, 2, 3}))
	}}
	if _, err := must(New(store, table.root)).Begin(t.Context(), history.Commit{Plan: "slow", Base: base}); err != nil {
		t.Fatal(err)
	}
	table.expectStates()
}

func TestARevertLeavesNothingToMend(t *testing.T) {
	table := newTable(t)
	must(table.apply(0, false, []int{0, 1, 2, 3}, []int{0}))
	table.revertUnderway(must(table.apply(0, false, []int{0, 1})).Before, false)
	must(table.apply(0, false, []int{0, 2}))
	table.expectStates()
	if steps := table.Steps(); len(steps) > 0 {
		t.Errorf("got the steps %q", steps)
	}
}

// The other plan has the same instants and the same generation, as one of the same source with other options does.
func TestARunDoesNotBuildOnAPlanThatHasTakenThePlaceOfItsBase(t *testing.T) {
	table := newTable(t)
	must(table.apply(0, false, []int{0}, []int{0, 1}))
	revert := must(table.apply(0, false, []int{0, 1, 2}))
	var once sync.Once
	stalled := must(New(pausing{storage.New(), func(changes bool) error {
		if changes {
			once.Do(func() {
				must(table.Revert(t.Context(), revert))
				table.states = slices.Clone(table.states[:2])
				must(table.apply(0, false, []int{0, 1, 3}))
			})
		}
		return nil
	}}, table.root))
	if err := table.applyThrough(stalled, 0, []int{0}); !errors.Is(err, fs.ErrExist) {
		t.Fatalf("got %v", err)
	}
	must(table.apply(0, false, []int{3}))
	table.expectStates()
}

func TestARunDeletesNoListOnceItsOwnIsGone(t *testing.T) {
	table := newTable(t)
	must(table.apply(0, false, []int{0}))
	must(0, table.deleteOldLists(t.Context(), must(table.look(t.Context())).newest()+2, false))
	table.expectStates()
}

// The run stalls with its commit restated, and the twin just before it commits the generation.
func TestARunRestatesACommitAgainIfATwinHasOutlivedTheRevert(t *testing.T) {
	table := newTable(t)
	must(table.apply(0, false, []int{0, 1}, []int{0}))
	before := must(table.State(t.Context())).Token
	generation := must(table.look(t.Context())).newest() + 1
	changes := 0
	stalled := must(New(pausing{storage.New(), func(isChange bool) error {
		if isChange {
			changes++
		}
		if isChange && changes == 5 {
			image := table.image()
			must(table.Revert(t.Context(), history.Revert{Plan: fmt.Sprintf("%016x", table.plans), Before: before}))
			for _, location := range []string{table.list.FileOf(generation), table.list.CommitOf(generation)} {
				must(0, os.WriteFile(location, []byte(image[location]), 0o666))
			}
		}
		return nil
	}}, table.root))
	must(0, table.applyThrough(stalled, 0, []int{0, 1}))
	table.expectStates()
}

func TestARunDoesNotBuildOnACommitThatHasLostItsGeneration(t *testing.T) {
	table := newTable(t)
	must(table.apply(0, false, []int{0, 1}, []int{0}))
	revert := must(table.apply(0, false, []int{5}))
	base := must(table.State(t.Context()))
	late := table.inTimeline(instantAt(timeOf(2)) + replaceSuffix)
	content := must(os.ReadFile(late))
	table.revertUnderway(revert.Before, false)
	must(0, os.WriteFile(late, content, 0o666))
	if _, err := table.Begin(t.Context(), history.Commit{Plan: "next", Base: base}); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
}

// A twin restated the commit, and a revert has since freed the generation's number.
func TestAListHasTheEntryOfSizeZeroWhoeverRestatedTheCommit(t *testing.T) {
	table := newTable(t)
	must(table.apply(0, false, []int{0, 1}, []int{0}))
	c := must(table.readCommit(t.Context(), instantAt(timeOf(1))+replaceSuffix))
	c.letReturn(map[filelist.GroupID]bool{groupOf("p=1/sub/1.parquet", 1): true})
	must(0, table.rewrite(t.Context(), c))
	must(table.apply(0, false, []int{0, 1}))
	table.expectStates()
}
