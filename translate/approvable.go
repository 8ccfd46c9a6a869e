package translate

import (
	"context"
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/internal/connect"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/internal/job"
)

// CheckApprovable returns plans.ErrStale if the target shows that a plan is wholly applied, since it would never
// record a further approval. An approver need not have access, so a target that cannot be read is no error.
// It is read only for a plan that Apply would take as it is.
func CheckApprovable(ctx context.Context, plan *plans.Plan) error {
	leavesNoTrace := plan.Empty() || plan.Kind == plans.KindRevert
	if leavesNoTrace || checkReady(ctx, plan) != nil || !showsApplied(connect.Ensure(ctx), plan) {
		return nil
	}
	return fmt.Errorf("the plan is %w: it has been applied to %s, which records only the approvals given before that; "+
		"leave it as it is, and approve the next plan", plans.ErrStale, plan.Target.Table)
}

func showsApplied(ctx context.Context, plan *plans.Plan) bool {
	target, err := job.OpenPlannedTarget(ctx, storage.From(ctx), plan)
	if err != nil {
		return false
	}
	state, err := target.State(ctx)
	if base := plan.Target.Base; err != nil || state == nil || state.Remnant || base != nil && base.Token == state.Token {
		return false
	}
	named := state.Properties[history.StampPlan] == plan.ID() || state.Properties[history.PropertyCutover] == plan.ID()
	if named && len(plan.Versions) == 0 || endsPlan(state.Head, plan) {
		return true
	}
	versions, err := target.History(ctx)
	return err == nil && slices.ContainsFunc(versions, func(v history.Written) bool { return endsPlan(v, plan) })
}

// endsPlan reports whether a version is the last that a plan writes. Until then, a rerun records new approvals.
func endsPlan(version history.Written, plan *plans.Plan) bool {
	if version.Stamps[history.StampPlan] != plan.ID() {
		return false
	}
	if len(plan.Versions) == 0 {
		return true
	}
	last := plan.Versions[len(plan.Versions)-1]
	mark, _ := history.SourceMark(version.Stamps)
	return mark.Same(history.Mark{ID: last.Source, Time: last.SourceTime})
}
