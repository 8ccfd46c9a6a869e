package hudi

import (
	"path"
	"slices"
	"testing"

	"github.com/xlate-tables/xlate/internal/history"
)

// expectRemoved requires a partial scan from a commit to remove just one file.
func (b *builder) expectRemoved(options Options, from int, name string) {
	b.t.Helper()
	var removed []string
	for v, err := range open(b.t, b.root, options).Versions(b.t.Context(), history.Scan{From: history.Mark{ID: at(from)}, Partial: true}) {
		if err != nil {
			b.t.Fatal(err)
		}
		for _, file := range v.Removed {
			removed = append(removed, path.Base(file.Path))
		}
	}
	if !slices.Equal(removed, []string{path.Base(name)}) {
		b.t.Errorf("with %+v the scan removes %v, want %s", options, removed, name)
	}
}

func TestAFileThatNoCommitNamesDoesNotHideItsGroupFromAPartialScan(t *testing.T) {
	b := newBuilder(t)
	b.commit(1, "x/a")
	b.commit(2, "x/b")
	b.put(baseName("x/a", 2), "")
	b.commit(3, "x/a")
	b.expectRemoved(Options{}, 2, baseName("x/a", 1))
}

func (b *builder) clean(n int, files ...string) {
	var paths []any
	for _, name := range files {
		paths = append(paths, map[string]any{"filePath": name})
		b.remove(name)
	}
	plan := map[string]any{"filePathsToBeDeletedPerPartition": map[string]any{"x": paths}}
	b.put(".hoodie/"+at(n)+".clean.requested", container(b.t, cleanPlanProjection.reader, plan))
	b.put(".hoodie/"+at(n)+".clean", "")
}

func TestAPartialScanRemovesAFileThatIsCleanedAndThatNoCommitSaysItSupersedes(t *testing.T) {
	b := newBuilder(t)
	b.clean(0)
	b.commit(1, "x/a")
	clear(b.slices)
	b.commit(2, "x/a")
	b.clean(3, baseName("x/a", 1))
	b.expectRemoved(Options{}, 1, baseName("x/a", 1))
	b.expectRemoved(Options{FromListing: true}, 1, baseName("x/a", 1))
}

// Only the listing is independent of the commit, which cannot say where a file lies that it does not know of.
func TestTheVerifiersPartialScanSeesAFileInAPartitionThatItsCommitDoesNotName(t *testing.T) {
	b := newBuilder(t)
	b.commit(1, "x/a", "y/b")
	b.commit(2, "x/c")
	b.put(baseName("y/unnamed", 2), "")
	states := statesOf(t, open(t, b.root, Options{FromListing: true}), history.Scan{From: history.Mark{ID: at(1)}, Partial: true})
	if head := states[len(states)-1].paths(); !slices.Contains(head, baseName("y/unnamed", 2)) {
		t.Errorf("the head has %v", head)
	}
}
