package travel

import (
	"maps"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
)

// Entry is a live file, with the schema under which its partition values and statistics were recorded.
type Entry struct {
	*history.File
	Listed *history.Schema
}

// SameRows reports whether two entries of one path give the same rows, deletes aside.
func (e Entry) SameRows(other Entry) bool {
	return e.Size == other.Size && slices.Equal(e.Partition, other.Partition)
}

// Files follows a table's live files from version to version. A path has two entries if the table lists it twice.
type Files struct {
	live map[string][]Entry
	// marked holds, for each path that has changed since Mark, its entries then.
	marked map[string][]Entry
}

// Advance applies the next version.
func (f *Files) Advance(v *history.Version) {
	if f.live == nil {
		f.live = make(map[string][]Entry, len(v.Added))
	}
	for _, file := range v.Removed {
		f.touch(file.Path)
		delete(f.live, file.Path)
	}
	for _, file := range v.Added {
		f.touch(file.Path)
		f.live[file.Path] = append(slices.Clip(f.live[file.Path]), Entry{file, v.Schema})
	}
}

func (f *Files) touch(path string) {
	if _, touched := f.marked[path]; f.marked != nil && !touched {
		f.marked[path] = f.live[path]
	}
}

// Live returns the files in the order of their paths.
func (f *Files) Live() []Entry {
	all := make([]Entry, 0, len(f.live))
	for _, path := range slices.Sorted(maps.Keys(f.live)) {
		all = append(all, f.live[path]...)
	}
	return all
}

// Mark starts to record changes.
func (f *Files) Mark() { f.marked = map[string][]Entry{} }

// Change is how one path's entries differ between two versions.
type Change struct{ Before, After []Entry }

// Changes returns those since Mark, in the order of their paths.
func (f *Files) Changes() []Change {
	var changes []Change
	for _, path := range slices.Sorted(maps.Keys(f.marked)) {
		change := Change{f.marked[path], f.live[path]}
		same := func(a, b Entry) bool {
			return a.SameRows(b) && history.DeletesID(a.Deletes) == history.DeletesID(b.Deletes)
		}
		if !slices.EqualFunc(change.Before, change.After, same) {
			changes = append(changes, change)
		}
	}
	return changes
}
