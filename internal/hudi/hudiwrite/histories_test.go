package hudiwrite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/hudi"
	"github.com/xlate-tables/xlate/internal/source"
	"github.com/xlate-tables/xlate/internal/storage"
)

var (
	byP    = history.PartitionField{Key: "p", Transform: history.Identity}
	schema = &history.Schema{Lookup: history.ByName, Partition: []history.PartitionField{byP}, Fields: []history.Field{
		{Key: "n", Name: "n", Physical: "n", Type: history.Type{Kind: history.Long}},
		{Key: "p", Name: "p", Physical: "p", Type: history.Type{Kind: history.Int}},
	}}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// table is a target, and the files that each of its versions should have.
type table struct {
	*testing.T
	*Target
	states [][]int
	// retired counts the states that have left.
	retired, plans int
}

func newTable(t *testing.T) *table {
	return &table{T: t, Target: must(New(storage.New(), storage.Canonical(t.TempDir())))}
}

func (t *table) file(n int) *history.File {
	path := fmt.Sprintf("%s/p=%d/%s%d.parquet", t.root, n%2, []string{"", "sub/", ""}[n%3], n)
	partition := []history.PartitionValue{{PartitionField: byP, Value: history.IntValue(int64(n % 2))}}
	return &history.File{Path: path, Size: int64(n + 1), Partition: partition}
}

func timeOf(version int) time.Time { return time.Date(2020, 1, 1, 0, version, 0, 0, time.UTC) }

// apply writes a plan that takes the table through some states, and returns what reverts it.
func (t *table) apply(retire int, jump bool, states ...[]int) (history.Revert, error) {
	t.plans++
	commit := history.Commit{Plan: fmt.Sprintf("%016x", t.plans), Base: must(t.State(t.Context()))}
	revert := history.Revert{Plan: commit.Plan}
	if commit.Base != nil {
		revert.Before = commit.Base.Token
	}
	for range retire {
		commit.Retire = append(commit.Retire, history.Retirement{ID: instantAt(timeOf(t.retired))})
		t.retired++
	}
	w, err := t.Begin(t.Context(), commit)
	if err != nil {
		return revert, err
	}
	for i, state := range states {
		v := &history.Version{Mark: history.Mark{Time: timeOf(len(t.states))}, Schema: schema, Whole: len(t.states) == 0 || jump && i == 0}
		v.Stamps = map[string]string{history.StampPlan: commit.Plan}
		var before []int
		if !v.Whole {
			before = t.states[len(t.states)-1]
		}
		for _, n := range slices.Concat(before, state) {
			if !slices.Contains(state, n) {
				v.Removed = append(v.Removed, t.file(n))
			} else if !slices.Contains(before, n) {
				v.Added = append(v.Added, t.file(n))
			}
		}
		must(w.Write(t.Context(), v))
		t.states = append(t.states, state)
	}
	return revert, w.Publish(t.Context())
}

func (t *table) open(store storage.Store) history.Source {
	return must(hudi.Format{}.Open(t.Context(), store, t.root, source.Options{}))
}

func (t *table) expectStates() {
	t.Helper()
	live := map[string]int64{}
	at := t.retired
	for v, err := range t.open(t.store).Versions(t.Context(), history.Scan{}) {
		for _, file := range must(v, err).Removed {
			delete(live, file.Path)
		}
		for _, file := range v.Added {
			live[file.Path] = file.Size
		}
		want := map[string]int64{}
		for _, n := range t.states[at] {
			want[t.file(n).Path] = t.file(n).Size
		}
		if !maps.Equal(live, want) {
			t.Fatalf("version %d of %v has %v", at, t.states, live)
		}
		at++
	}
	if state := must(t.State(t.Context())); at != len(t.states) || state.Remnant {
		t.Fatalf("the table ends before version %d of %d, and has the state %+v", at, len(t.states), state)
	}
	t.expectPartialScans()
}

func (t *table) image() map[string]string {
	image := map[string]string{}
	must(0, filepath.WalkDir(t.root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			image[path] = string(must(os.ReadFile(path)))
		}
		return err
	}))
	return image
}

// With so few files, most versions bring back one that an earlier version took out.
func randomStates(random *rand.Rand) (states [][]int) {
	for range 1 + random.IntN(4) {
		states = append(states, random.Perm(6)[:random.IntN(5)])
	}
	return states
}

func TestFilesReturnAndRevertsLeaveNoTraceButInTheList(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		table := newTable(t)
		if seed%2 == 0 {
			table.journalBudget = 1
		}
		var reverts []history.Revert
		var images []map[string]string
		var counts []int
		for range 4 {
			images = append(images, table.image())
			counts = append(counts, len(table.states))
			reverts = append(reverts, must(table.apply(0, random.IntN(4) == 0, randomStates(random)...)))
			table.expectStates()
		}
		for i, revert := range slices.Backward(reverts) {
			must(table.Revert(t.Context(), revert))
			image := table.image()
			if newest := table.list.FileOf(must(table.look(t.Context())).newest()); image[newest] != "" {
				image[newest] = images[i][newest]
			}
			if !maps.Equal(image, images[i]) {
				t.Fatalf("seed %d: reverting plan %d of %v left other bytes", seed, i, table.states)
			}
			table.states = table.states[:counts[i]]
			if i > 0 {
				table.expectStates()
			}
		}
	}
}

func TestRetiringKeepsTheOtherVersions(t *testing.T) {
	for seed := range uint64(15) {
		random := rand.New(rand.NewPCG(seed, 1))
		table := newTable(t)
		for range 4 {
			must(table.apply(random.IntN(len(table.states)-table.retired+1), false, randomStates(random)...))
			table.expectStates()
		}
	}
}

func TestRetiringErasesTheNamesOfFilesAndPartitions(t *testing.T) {
	table := newTable(t)
	must(table.apply(0, false, []int{0, 1}, []int{0}, []int{0, 2}))
	must(table.apply(2, false))
	table.expectStates()
	for path, content := range table.image() {
		if strings.Contains(content, "p=1") {
			t.Errorf("%s names the retired partition", path)
		}
	}
}

func TestSyncsLeaveBytesInProportionToTheirNumber(t *testing.T) {
	table := newTable(t)
	var state, sizes []int
	for range 2 {
		for range 10 {
			for range 100 {
				state = append(state, len(state))
			}
			must(table.apply(0, false, slices.Clone(state)))
		}
		sizes = append(sizes, len(strings.Join(slices.Collect(maps.Values(table.image())), "")))
	}
	if lists := must(table.list.Stored(t.Context())); len(lists) != 2 || sizes[1] > sizes[0]*21/10 {
		t.Errorf("10 and 20 syncs leave %v bytes, and the lists %v", sizes, lists)
	}
}

// blocking fails to publish one file.
type blocking struct {
	storage.Store
	location string
	failure  error
}

func (b blocking) Publish(ctx context.Context, turn storage.Turn, files ...storage.File) error {
	if slices.ContainsFunc(files, func(file storage.File) bool { return file.Location == b.location }) {
		return b.failure
	}
	return b.Store.Publish(ctx, turn, files...)
}

// A run that died after its claim may yet wake up, so its rival carries out the claim and then gives way.
func TestARivalFinishesAnAbandonedJournal(t *testing.T) {
	table := newTable(t)
	must(table.apply(0, false, []int{0, 1}, []int{0}))
	obstacle := table.inTimeline(instantAt(timeOf(2)) + plainSuffix)
	table.store = blocking{table.store, obstacle, errors.New("the run dies")}
	if _, err := table.apply(0, false, []int{0, 1}, []int{1}); err == nil {
		t.Fatal("the run did not fail")
	}
	abandoned := table.states
	table.states = abandoned[:2]
	table.expectStates()

	table.store = table.store.(blocking).Store
	if _, err := table.apply(0, false, []int{5}); !errors.Is(err, fs.ErrExist) {
		t.Errorf("the rival: %v", err)
	}
	table.states = abandoned
	table.expectStates()
}

func TestPropertiesThatARivalRevertHasJustDeletedAreALostRace(t *testing.T) {
	table := newTable(t)
	must(table.apply(0, false, []int{0}))
	if err := table.store.Delete(t.Context(), table.inTimeline(propertiesFile)); err != nil {
		t.Fatal(err)
	}
	if _, _, err := hudi.DescribeTranslation(t.Context(), table.store, table.root); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestATableThatHasLostAFileIsARemnant(t *testing.T) {
	patterns := []string{"hoodie.properties", "*0000000.commit", "*0100000.commit", "metadata/files/*.hfile", "metadata/.hoodie/0*"}
	for _, pattern := range patterns {
		table := newTable(t)
		must(table.apply(0, false, []int{0}, []int{0, 1}, []int{1}))
		must(0, os.Remove(must(filepath.Glob(table.inTimeline(pattern)))[0]))
		if !must(table.State(t.Context())).Remnant {
			t.Errorf("without %s it is whole", pattern)
		}
		table.states = nil
		must(table.apply(0, false, []int{2}))
		table.expectStates()
	}
}

func TestATableThatHudiHasUpgradedIsNotContinued(t *testing.T) {
	table := newTable(t)
	revert := must(table.apply(0, false, []int{0}))
	name := instantAt(timeOf(0)) + plainSuffix
	must(0, os.Mkdir(table.inTimeline("timeline"), 0o777))
	must(0, os.Rename(table.inTimeline(name), table.inTimeline("timeline", name)))
	if state := must(table.State(t.Context())); state == nil || len(state.Issues) != 1 || !state.Issues[0].Blocks() {
		t.Errorf("the state is %+v", state)
	}
	if _, err := table.Revert(t.Context(), revert); !errors.Is(err, history.ErrBuiltOn) {
		t.Errorf("a revert: %v", err)
	}
}

func TestValuesThatNoFolderGivesBack(t *testing.T) {
	text, day := history.Type{Kind: history.String}, history.Type{Kind: history.Date}
	for _, c := range []struct {
		history.Type
		value history.Value
		want  string
	}{
		{text, history.BytesValue("a b/c:é%"), "p=a b%2Fc%3Aé%25"},
		{text, history.Value{}, "p=" + nullFolder},
		{text, history.BytesValue(""), ""},
		{text, history.BytesValue("default"), ""},
		{text, history.BytesValue(nullFolder), ""},
		{day, history.IntValue(-1), "p=1969-12-31"},
		{day, history.IntValue(-200_000), ""},
	} {
		if got, ok := FolderName(&history.Field{Name: "p", Type: c.Type}, c.value); ok != (c.want != "") || ok && got != c.want {
			t.Errorf("%s: got %q, %t", c.value.Format(c.Type), got, ok)
		}
	}
}
