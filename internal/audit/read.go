package audit

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/storage"
)

// Read audits a target that the caller is not reading anyway.
func Read(ctx context.Context, store storage.Store, target history.Source, scope Scope) (*Report, error) {
	a := New(target.Table())
	live := map[string]bool{}
	// removed is kept only for the flaw ListNames, since the one name mapping serves every version.
	removed := map[string]bool{}
	for v, err := range target.Versions(ctx, history.Scan{SkipStats: true}) {
		if err != nil {
			return nil, err
		}
		a.See(v)
		wantsPast := ListsUnchecked(v.Schema, a.table.Properties)
		for _, file := range v.Removed {
			delete(live, file.Path)
			if wantsPast {
				removed[file.Path] = true
			}
		}
		for _, file := range v.Added {
			live[file.Path] = true
			delete(removed, file.Path)
		}
	}
	paths := append(slices.Sorted(maps.Keys(live)), slices.Sorted(maps.Keys(removed))...)
	a.columns.past = map[*history.Layout]bool{}
	next := 0
	for footer, err := range readFooters(ctx, store, parquetfile.NewFooters(store), paths) {
		if err != nil {
			return nil, err
		}
		switch {
		case footer == nil:
		case next < len(live):
			a.SeeLive(paths[next], footer.Layout)
		default:
			a.columns.past[footer.Layout] = true
		}
		next++
	}
	return a.Report(ctx, store, scope)
}

// readFooters yields nil for a file that is gone or damaged, which is for a survey to report.
func readFooters(
	ctx context.Context,
	store storage.Store,
	footers *parquetfile.Footers,
	paths []string,
) iter.Seq2[*parquetfile.Footer, error] {
	read := func(ctx context.Context, i int) (*parquetfile.Footer, error) {
		footer, err := footers.Read(ctx, paths[i])
		if history.IsLost(err) {
			return nil, nil
		}
		return footer, err
	}
	workers := 1
	if len(paths) > 0 {
		workers = parquetfile.InFlight(store, paths[0])
	}
	return parallel.Ordered(ctx, workers, len(paths), read)
}
