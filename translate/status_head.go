package translate

import (
	"context"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// checkLaggingHead looks for the files of a target that stays behind, since the source's clean-up does not wait for it.
// It asks the target alone: the source may have forgotten that version.
func (s *Status) checkLaggingHead(ctx context.Context, tables openedTables) error {
	s.lostAtHead = ""
	state := tables.state
	if s.VersionsBehind == 0 || s.State == CutOver || s.SyncedVersion == "" || state == nil || state.Remnant || len(state.Issues) > 0 {
		return nil
	}
	target, store, err := tables.job.ReadTarget(ctx)
	if err != nil {
		return err
	}
	var needed []string
	scan := history.Scan{From: target.Table().Head, SkipStats: true, Visit: func(file *history.File) {
		needed = append(needed, file.Path)
		if file.Deletes != nil {
			needed = append(needed, file.Deletes.Locations()...)
		}
	}}
	for _, err := range target.Versions(ctx, scan) {
		if err != nil {
			return err
		}
	}
	slices.Sort(needed)
	needed = slices.Compact(needed)
	sizes, err := store.Sizes(ctx, needed)
	if at := slices.Index(sizes, storage.Missing); err == nil && at >= 0 {
		s.lostAtHead = needed[at]
	}
	return err
}
