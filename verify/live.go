package verify

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/rows"
	"github.com/xlate-tables/xlate/internal/storage"
)

// liveFiles is the union of the two tables' live files, as both are replayed.
type liveFiles struct {
	// records has each by the key that copies gives its path.
	records map[string]*record
	copies  copyPairing
	// swapped means that the target's last version listed a file under another path than before.
	swapped bool
	// changed holds the records to check at the next pair of versions.
	changed map[*record]struct{}
	// separateDeletes is each table's facts.Log.SeparateDeletes.
	separateDeletes [2]bool
	// sourceStats says whether the source's statistics are checked too.
	sourceStats bool
	// unprobed and gone track which of the source's files storage still has.
	// They are nil until someone asks.
	unprobed, gone map[*record]struct{}
}

func (l *liveFiles) apply(at side, v *history.Version) {
	var unchecked map[string]history.Stats
	removed := map[string]string{}
	l.swapped = false
	for _, file := range v.Removed {
		if l.copies.folder != "" {
			removed[l.copies.key(file.Path)] = file.Path
		}
		if r := l.recordOf(file.Path); r != nil && r.listed[at] > 0 {
			if stats := r.files[at].Stats; stats != nil && l.separateDeletes[at] {
				if unchecked == nil {
					unchecked = map[string]history.Stats{}
				}
				unchecked[file.Path] = stats
			}
			r.listed[at]--
			if r.listed[at] == 0 {
				r.files[at] = nil
			}
			l.touch(at, r)
		}
	}
	for _, file := range v.Added {
		key := l.copies.key(file.Path)
		r := l.records[key]
		if r == nil {
			r = &record{path: file.Path}
			l.records[key] = r
		}
		if l.copies.folder != "" && !l.copies.isCopy(file) {
			r.path = file.Path
		}
		if path, relisted := removed[key]; relisted && path != file.Path {
			l.swapped = true
		}
		if at == sourceSide && !l.sourceStats {
			file = file.WithoutStats()
		} else if stats := unchecked[file.Path]; stats != nil && file.Stats == nil {
			// The file only has new deletes, and its statistics have yet to be checked.
			updated := *file
			updated.Stats, file = stats, &updated
		}
		r.files[at] = file
		r.listed[at]++
		l.touch(at, r)
	}
}

func (l *liveFiles) recordOf(path string) *record { return l.records[l.copies.key(path)] }

// sharePath lets the second table to list a file use the first one's copy of its path.
func (l *liveFiles) sharePath(path string) string {
	if r := l.records[path]; r != nil {
		return r.path
	}
	return path
}

func (l *liveFiles) touch(at side, r *record) {
	l.changed[r] = struct{}{}
	if at == sourceSide && l.gone != nil {
		delete(l.gone, r)
		l.unprobed[r] = struct{}{}
		if r.listed[sourceSide] == 0 {
			delete(l.unprobed, r)
		}
	}
	l.release(r)
}

// release forgets a record that neither table nor the ledger holds.
func (l *liveFiles) release(r *record) {
	if r.listed == [2]int32{} && r.queued == 0 && r.counted == nil {
		delete(l.records, l.copies.key(r.path))
		delete(l.changed, r)
	}
}

// takeChecks returns a check for each file that changed since the last call,
// or for every file.
func (l *liveFiles) takeChecks(s *schemas, every bool) []*check {
	records := maps.Keys(l.changed)
	if every {
		records = maps.Values(l.records)
	}
	var checks []*check
	for r := range records {
		r.queued++
		r.files = [2]*history.File{r.file(sourceSide), r.file(targetSide)}
		checks = append(checks, &check{record: r, files: r.files, listed: r.listed, schemas: s})
	}
	slices.SortFunc(checks, func(a, b *check) int { return strings.Compare(a.record.path, b.record.path) })
	l.changed = map[*record]struct{}{} // a cleared map would cost its old size to walk
	return checks
}

// sourceLacksFiles reports whether storage has lost a data file or deletes that
// the source's current version needs.
func (l *liveFiles) sourceLacksFiles(ctx context.Context, store storage.Store) (bool, error) {
	if l.gone == nil {
		l.gone = map[*record]struct{}{}
		l.unprobed = map[*record]struct{}{}
		for _, r := range l.records {
			if r.listed[sourceSide] > 0 {
				l.unprobed[r] = struct{}{}
			}
		}
	}
	var err error
	if len(l.gone) == 0 {
		err = l.probe(ctx, store)
	}
	return len(l.gone) > 0, err
}

func (l *liveFiles) probe(ctx context.Context, store storage.Store) error {
	var owners []*record
	var locations []string
	for r := range l.unprobed {
		needs, deletesLost := needsOf(ctx, r.path, r.files[sourceSide])
		if deletesLost {
			l.gone[r] = struct{}{}
		}
		for _, location := range needs {
			owners = append(owners, r)
			locations = append(locations, location)
		}
	}
	sizes, err := store.Sizes(ctx, locations)
	for i, size := range sizes {
		if size == storage.Missing {
			l.gone[owners[i]] = struct{}{}
		}
	}
	l.unprobed = map[*record]struct{}{}
	return err
}

// needsOf lists what storage must have for a source's file at a path. Deletes that need no scan are loaded instead.
func needsOf(ctx context.Context, path string, file *history.File) (needs []string, deletesLost bool) {
	needs = []string{path}
	if file.Recipe != nil {
		needs = file.Recipe.Inputs()
	}
	if needsScan(file) {
		return append(needs, file.Deletes.Locations()...), false
	}
	_, err := rows.Deleted(ctx, file)
	return needs, errors.Is(err, fs.ErrNotExist)
}
