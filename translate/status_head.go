package translate

import (
	"context"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

// checkHead sees whether readers can still read a head that was verified earlier. It asks the target alone, since the source may have
// forgotten that version. Where the source may have vacuumed the head's files, it looks for them; otherwise it only opens the head.
func (s *Status) checkHead(ctx context.Context, tables openedTables, mayBeVacuumed bool) error {
	s.lostAtHead = ""
	state := tables.state
	if s.State == CutOver || s.SyncedVersion == "" || state == nil || state.Remnant || len(state.Issues) > 0 {
		return nil
	}
	isLarge := state.Head.Stamps[history.StampSourceTally] != ""
	if !mayBeVacuumed && (isLarge || s.Verified > 0) {
		return nil
	}
	target, store, err := tables.job.ReadTarget(ctx)
	if err != nil {
		return err
	}
	var needed []string
	scan := history.Scan{From: target.Table().Head, SkipStats: true, Partial: !mayBeVacuumed, Visit: func(file *history.File) {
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
	if !mayBeVacuumed {
		return nil
	}
	slices.Sort(needed)
	needed = slices.Compact(needed)
	sizes, err := store.Sizes(ctx, needed)
	if at := slices.Index(sizes, storage.Missing); err == nil && at >= 0 {
		s.lostAtHead = needed[at]
	}
	return err
}

// onlyAppends reports whether a plan shows that the source still needs every file of the target's head.
func onlyAppends(plan *plans.Plan) bool {
	removes := func(v plans.Version) bool { return v.FilesRemoved+v.FilesUpdated > 0 }
	return plan != nil && len(plan.Blockers())+len(plan.Omitted) == 0 && !slices.ContainsFunc(plan.Versions, removes)
}
