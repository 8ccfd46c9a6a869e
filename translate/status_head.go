package translate

import (
	"context"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

// checkHead sees whether readers can still read a head that was verified earlier. Where the source may have vacuumed the
// head's files, it looks for all of them, since only the target knows which it needs. Otherwise it only opens the head.
func (s *Status) checkHead(ctx context.Context, tables openedTables, plan *plans.Plan) error {
	s.lostAtHead = ""
	state := tables.state
	if s.State == CutOver || s.SyncedVersion == "" || state == nil || state.Remnant || len(state.Issues) > 0 {
		return nil
	}
	mayBeVacuumed := s.State != Current && !onlyAppends(plan) && !removedFilesRemain(ctx, tables)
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
		needed = appendNeeds(needed, file)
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

func appendNeeds(locations []string, file *history.File) []string {
	if file.Deletes != nil {
		locations = append(locations, file.Deletes.Locations()...)
	}
	return append(locations, file.Inputs()...)
}

// removedFilesRemain reports whether the source can say which files it has removed since the target's head, and storage has them all.
// Its cost follows those changes. Any doubt, such as a head that the source has forgotten or rolled back, gives false.
func removedFilesRemain(ctx context.Context, tables openedTables) bool {
	stamps := tables.state.Head.Stamps
	from, stamped := history.SourceMark(stamps)
	table := tables.job.Source.Table()
	if !stamped || stamps[history.StampSourceTable] != table.ID || slices.ContainsFunc(table.Issues, history.Issue.Blocks) {
		return false
	}
	source := tables.job.Source.Follow([]map[string]string{stamps})
	if from.Same(source.Table().Head) {
		return true
	}
	var removed []string
	isLarge := stamps[history.StampSourceTally] != ""
	scan := history.Scan{From: from, Stamps: stamps, SkipStats: true, Partial: isLarge, Visit: func(*history.File) {}}
	for v, err := range source.Versions(ctx, scan) {
		if err != nil || v.Whole && !v.Same(from) || slices.ContainsFunc(v.Issues, history.Issue.RulesOut) {
			return false
		}
		for _, file := range v.Removed {
			removed = appendNeeds(removed, file)
		}
	}
	slices.Sort(removed)
	sizes, err := tables.job.Store.Sizes(ctx, slices.Compact(removed))
	return err == nil && !slices.Contains(sizes, storage.Missing)
}

// onlyAppends reports whether a plan shows that the source still needs every file of the target's head.
func onlyAppends(plan *plans.Plan) bool {
	if plan == nil || plan.Target.Base == nil || plan.Target.Base.Jump {
		return false
	}
	removes := func(v plans.Version) bool { return v.FilesRemoved+v.FilesUpdated > 0 }
	return len(plan.Blockers())+len(plan.Omitted)+len(plan.Target.Drop) == 0 && !slices.ContainsFunc(plan.Versions, removes)
}
