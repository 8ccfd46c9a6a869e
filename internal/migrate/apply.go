package migrate

import (
	"context"
	"errors"
	"io/fs"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/measurecache"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

// Applied is the outcome of a plan.
type Applied struct {
	// Targets holds the target's id for each of the plan's versions.
	Targets []string
	// Written counts the versions that this run wrote.
	Written int
	State   *history.TargetState
}

// Apply writes a valid plan that has no blocker or open decision. It resumes
// one that is partly or wholly written.
func Apply(ctx context.Context, job Job, plan *plans.Plan) (*Applied, error) {
	applied, err := applyOnce(ctx, job, plan)
	for attempt := 1; attempt < maxAttempts && lostRace(plan, err); attempt++ {
		// The winner of the race may have been applying this same plan.
		applied, err = applyOnce(ctx, job, plan)
	}
	switch {
	case err == nil && !plan.Empty():
		job.Target.Sweep(ctx)
		measurecache.Forget(plan.Target.Table, plan.Checksum)
	case errors.Is(err, fs.ErrExist) && job.Target.Abilities().OnlyAppends && unmoved(ctx, job.Target, plan):
		// A server can call a conflict what it will never take, and planning again would not help.
		return nil, errors.New("the catalog keeps reporting a conflict, although nobody else has written to the table: " + err.Error())
	case errors.Is(err, fs.ErrExist):
		return nil, survey.Stale("someone else wrote to the target meanwhile (%v)", err)
	case errors.Is(err, fs.ErrNotExist) && overtaken(ctx, job.Target, plan):
		return nil, survey.Stale("someone else wrote to the target meanwhile")
	case errors.Is(err, history.ErrVersionGone), errors.Is(err, survey.ErrDiverged):
		if id := job.Source.Table().ID; id != plan.Source.ID {
			return nil, survey.Stale(
				"the source %s was recreated: the plan is for the table %s, and this is %s",
				plan.Source.Location, plan.Source.ID, id)
		}
		return nil, survey.Stale("the source %s has changed since the plan was made: %v", plan.Source.Location, err)
	}
	return applied, err
}

// lostRace reports whether an attempt may have failed because another run wrote, or deleted, a file first.
func lostRace(plan *plans.Plan, err error) bool {
	deletes := plan.Target.Erase || plan.Target.Rebuild
	return errors.Is(err, fs.ErrExist) || deletes && errors.Is(err, fs.ErrNotExist)
}

// unmoved reports whether the target is where the plan found it.
func unmoved(ctx context.Context, target history.Target, plan *plans.Plan) bool {
	state, err := target.State(ctx)
	if err != nil || state == nil || plan.Target.Base == nil {
		return err == nil && state == nil
	}
	return state.Token == plan.Target.Base.Token
}

// overtaken reports whether another plan has moved the target. It may have
// swept away the files that this one staged.
func overtaken(ctx context.Context, target history.Target, plan *plans.Plan) bool {
	state, _ := target.State(ctx) // if this fails too, the first failure is reported
	if state == nil || state.Head.Stamps[history.StampPlan] == plan.ID() {
		return false
	}
	return plan.Target.Base == nil || state.Token != plan.Target.Base.Token
}
