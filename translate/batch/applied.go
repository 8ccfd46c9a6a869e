package batch

import (
	"context"
	"strings"
	"sync/atomic"

	"github.com/xlate-tables/xlate/internal/approval"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
)

// applied is status/NAME.applied. It is only for Show: the target alone says what Apply has left to do.
type applied struct {
	Plan string `json:"plan"`
}

func (f *Folder) appliedLocation(e entry) string {
	return storage.Join(f.location, statusFolder, e.Name+".applied")
}

// noteApplied may fail unseen, since a job that applies need not be able to write the folder.
func (f *Folder) noteApplied(ctx context.Context, e entry, plan *plans.Plan) {
	if !f.loose && !plan.Empty() {
		_ = f.write(ctx, f.appliedLocation(e), applied{Plan: plan.Checksum})
	}
}

// noteReverted takes the note from the folder of the plan that was reverted, if that is in reach.
func (f *Folder) noteReverted(ctx context.Context, e entry, revert *plans.Plan) {
	if f.index.Reverts == "" || revert.Revert == nil || revert.Empty() {
		return
	}
	from, err := newFolder(ctx, f.index.Reverts)
	if err != nil {
		return
	}
	var noted applied
	if from.readJSON(ctx, from.appliedLocation(e), &noted) == nil && strings.HasPrefix(noted.Plan, revert.Revert.Plan) {
		_ = from.store.Delete(ctx, from.appliedLocation(e))
	}
}

func (f *Folder) wasApplied(ctx context.Context, e entry, plan *plans.Plan) bool {
	var noted applied
	return !f.loose && f.readJSON(ctx, f.appliedLocation(e), &noted) == nil && noted.Plan == plan.Checksum
}

// targetAsker finds the applied plans that have no note. It gives up once a target
// has kept it waiting, so that an approver without access does not wait for each table.
type targetAsker struct{ gaveUp atomic.Bool }

func (a *targetAsker) showsApplied(ctx context.Context, plan *plans.Plan) bool {
	if a.gaveUp.Load() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, approval.Patience)
	defer cancel()
	err := translate.CheckApprovable(ctx, plan)
	if ctx.Err() != nil {
		a.gaveUp.Store(true)
	}
	return err != nil
}
