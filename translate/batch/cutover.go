package batch

import (
	"context"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/internal/job"
)

// cutoverInForce returns the folder's plan for an entry that has not changed, if that plan has cut its target over.
// Planning it again would ask for a second cutover, where a rerun is to do only what is left.
func (f *Folder) cutoverInForce(ctx context.Context, e entry) *plans.Plan {
	plan, err := f.readPlan(ctx, e)
	if err != nil || plan.Kind != plans.KindCutover || f.readRecord(ctx, e).Plan != plan.Checksum {
		return nil
	}
	target, err := job.OpenPlannedTarget(ctx, storage.From(ctx), plan)
	if err != nil {
		return nil
	}
	if state, err := target.State(ctx); err != nil || state == nil || state.Properties[history.PropertyCutover] != plan.ID() {
		return nil
	}
	return plan
}
