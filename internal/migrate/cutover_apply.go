package migrate

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"time"

	"github.com/xlate-tables/xlate/internal/approval"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

// ApplyCutover repeats the plan's checks, and makes the target the owner of the data files.
func ApplyCutover(
	ctx context.Context, job Job, plan *plans.Plan, verify func(context.Context) (string, error),
) (*history.TargetState, error) {
	state, err := commitCutover(ctx, job, plan, verify)
	if err == nil {
		job.Target.Sweep(ctx)
	}
	return state, err
}

func commitCutover(
	ctx context.Context, job Job, plan *plans.Plan, verify func(context.Context) (string, error),
) (*history.TargetState, error) {
	state, err := job.Target.State(ctx)
	switch {
	case err != nil:
		return nil, err
	case state != nil && state.Properties[history.PropertyCutover] == plan.ID():
		return state, settle(ctx, job.Target, state, plan)
	case state == nil || plan.Target.Base == nil || state.Token != plan.Target.Base.Token:
		return nil, survey.Stale("the target %s has moved since the plan was made", plan.Target.Table)
	}
	if err := checkStillSafe(ctx, job, plan, state); err != nil {
		return nil, err
	}
	if job.Source.Table().TookBack(state.Properties[history.PropertyCutover]) {
		return nil, survey.Stale("the source has taken the data files back from %s", plan.Target.Table)
	}
	if !state.IsCutOver() {
		if job.Source.Table().CatalogOwnsFiles {
			return nil, survey.Stale("the files of %s now belong to its catalog", plan.Source.Table)
		}
		if err := checkNothingNew(ctx, job.Source, plan); err != nil {
			return nil, err
		}
		if table := job.Source.Table(); table.Head.ID != plan.Source.Head || table.ID != plan.Source.ID {
			return nil, survey.Stale(
				"the source has moved from version %s to %s, so something still writes to it",
				plan.Source.Head, table.Head.ID)
		}
		if difference, err := verify(ctx); err != nil {
			return nil, err
		} else if difference != "" {
			return nil, survey.Stale("%s", difference)
		}
		// Last, since verifying takes long.
		if err := refuseSecondOwner(ctx, job); err != nil {
			return nil, err
		}
	}
	cutover, err := cutoverOf(plan, state, approval.From(ctx).AppliedBy)
	if err != nil {
		return nil, err
	}
	err = job.Target.CutOver(ctx, cutover)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	state, err = job.Target.State(ctx)
	if err == nil && (state == nil || state.Properties[history.PropertyCutover] != plan.ID()) {
		return nil, survey.Stale("someone else wrote to the target meanwhile")
	}
	return state, err
}

// checkStillSafe looks again at what the token does not cover. A plan of the
// first release never looked for flaws.
func checkStillSafe(ctx context.Context, job Job, plan *plans.Plan, state *history.TargetState) error {
	for _, issue := range state.Issues {
		if issue.Code == finding.TargetContinued {
			return survey.Stale("%s", issue.Detail)
		}
	}
	if err := refuseUnsafePlace(ctx, job, true); err != nil || plan.Target.Audited {
		return err
	}
	report, err := auditTarget(ctx, job, true)
	if err == nil && (len(report.Flaws) > 0 || report.LastSharedVectors != "" && plan.Cutover.Collect) {
		return survey.Stale("an earlier release made it, and did not see that the target %s has flaws", plan.Target.Table)
	}
	return err
}

// settle finishes a publication that may have been cut short, writing no version.
func settle(ctx context.Context, target history.Target, state *history.TargetState, plan *plans.Plan) error {
	if state.Head.Stamps[history.StampSourceVersion] == "" {
		return nil
	}
	writer, err := target.Begin(ctx, history.Commit{Base: state, Plan: plan.ID(), Seed: plan.Source.ID, Protocol: state.Protocol})
	if err != nil {
		return err
	}
	defer writer.Close()
	return writer.Publish(ctx)
}

func cutoverOf(plan *plans.Plan, state *history.TargetState, appliedBy string) (history.Cutover, error) {
	approvals, err := approval.StampsOf(plan, state, appliedBy)
	retain := history.Forever
	if err == nil && plan.Cutover.Retain != plans.RetainForever {
		retain, err = time.ParseDuration(plan.Cutover.Retain)
	}
	cutover := history.Cutover{
		Base: state, Plan: plan.ID(), Retain: retain, Collect: plan.Cutover.Collect, OpenToWriters: plan.Cutover.OpenToWriters,
		Retire:     retirementsOf(plan),
		Properties: map[string]string{history.PropertyCutover: plan.ID()},
		Stamps:     map[string]string{history.PropertyCutover: plan.ID(), history.StampPlan: plan.ID()},
		Unset:      plan.Target.Unset,
	}
	if !state.IsCutOver() {
		cutover.Properties[history.PropertyOriginal] = originalOf(plan)
	}
	maps.Copy(cutover.Properties, plan.Target.Properties)
	maps.Copy(cutover.Properties, approvals.Properties)
	maps.Copy(cutover.Stamps, approvals.Properties)
	if mends := plan.Target.Mends; mends != nil {
		cutover.Mends = history.Mends(*mends)
	}
	return cutover, err
}

func retirementsOf(plan *plans.Plan) []history.Retirement {
	var retirements []history.Retirement
	for _, r := range plan.Target.Retire {
		retirements = append(retirements, history.Retirement{ID: r.Target, Code: r.Code})
	}
	return retirements
}
