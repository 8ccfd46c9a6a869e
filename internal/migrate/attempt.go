package migrate

import (
	"context"
	"maps"

	"github.com/xlate-tables/xlate/internal/approval"
	"github.com/xlate-tables/xlate/internal/harmless"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/measurecache"
	"github.com/xlate-tables/xlate/internal/progress"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

func applyOnce(ctx context.Context, job Job, plan *plans.Plan) (*Applied, error) {
	state, err := job.Target.State(ctx)
	if err != nil {
		return nil, err
	}
	commit := history.Commit{
		Base:        state,
		Plan:        plan.ID(),
		Seed:        plan.Source.ID,
		Protocol:    history.Protocol(plan.Target.Protocol),
		Properties:  map[string]string{},
		Comment:     plan.Target.Comment,
		Erase:       plan.Target.Erase,
		BlankStamps: plan.Target.Mends != nil && plan.Target.Mends.Stamps,
	}
	maps.Copy(commit.Properties, plan.Target.Properties)
	maps.DeleteFunc(commit.Properties, harmless.PropertyTells) // which a plan of the first release may list
	if state != nil && state.Remnant {
		if !plan.Target.Rebuild {
			return nil, survey.Stale("some of the commits of the target %s are gone", plan.Target.Table)
		}
		state = nil
	}
	run := &application{job: job, plan: plan, applied: Applied{State: state}}
	if err := run.findProgress(ctx); err != nil {
		return nil, err
	}
	if err := run.checkWayBack(ctx); err != nil {
		return nil, err
	}
	if state == nil && plan.Empty() {
		return &run.applied, nil
	}
	if err := checkNamespaces(job.Target, plan); err != nil {
		return nil, err
	}
	// The first release's plans did not check where the target lies.
	if state == nil && !plan.Target.Audited {
		if err := refuseUnsafePlace(ctx, job, false); err != nil {
			return nil, err
		}
	}
	commit.Drop = run.drop
	commit.Retire = run.retire
	commit.Mends = run.mends
	amends := len(run.drop)+len(run.retire) > 0 || run.mends != nil
	run.caller = approval.From(ctx)
	run.approvals, err = approval.StampsOf(plan, state, run.caller.AppliedBy)
	if err != nil {
		return nil, err
	}
	maps.Copy(commit.Properties, run.approvals.Properties)
	if len(plan.Versions) == 0 && amends {
		if err := run.checkSourceAtRest(); err != nil {
			return nil, err
		}
		commit.Properties = run.approvals.Properties
	}
	if err := run.writeCopies(ctx); err != nil {
		return nil, err
	}
	writer, err := job.Target.Begin(ctx, commit)
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	if err := run.write(ctx, writer); err != nil {
		return nil, err
	}
	if err := writer.Publish(ctx); err != nil {
		return nil, err
	}
	if err := eraseCopies(ctx, job, plan); err != nil {
		return nil, err
	}
	if run.applied.Written > 0 || amends {
		run.applied.State, err = job.Target.State(ctx)
	}
	return &run.applied, err
}

// application is one attempt at a plan.
type application struct {
	job     Job
	plan    *plans.Plan
	start   survey.Origin
	drop    []string
	retire  []history.Retirement
	mends   *history.Mends
	applied Applied
	// copier is nil unless the target lists copies, or will.
	copier *copier

	caller    approval.Settings
	approvals approval.Stamps
}

// mendsOf is not nil for a plan that must commit even with no version to write.
func mendsOf(plan *plans.Plan) *history.Mends {
	switch {
	case plan.Target.Mends != nil:
		return new(history.Mends(*plan.Target.Mends))
	case plan.Target.Erase:
		return &history.Mends{}
	default:
		return nil
	}
}

// checkSourceAtRest refuses a commit without versions if the source has moved on. A REST catalog
// dates such a commit at the present, and would then refuse the source's new versions as older.
func (a *application) checkSourceAtRest() error {
	head := a.job.Source.Table().Head.ID
	if a.job.Target.Abilities().OnlyAppends && head != a.plan.Source.Head && !a.applied.State.IsCutOver() {
		return survey.Stale("the source has moved on to version %s, which must reach the catalog in the same commit", head)
	}
	return nil
}

func markOf(v plans.Version) history.Mark { return history.Mark{ID: v.Source, Time: v.SourceTime} }

func marksOf(versions []plans.Version) []history.Mark {
	marks := make([]history.Mark, len(versions))
	for i, v := range versions {
		marks[i] = markOf(v)
	}
	return marks
}

// remaining lists the plan's versions that the target lacks.
func (a *application) remaining() []plans.Version { return a.plan.Versions[len(a.applied.Targets):] }

func (a *application) write(ctx context.Context, writer history.Writer) error {
	remaining := a.remaining()
	if len(remaining) == 0 {
		return a.checkSameSource(ctx)
	}
	measured := measurecache.Open(a.plan.Target.Table, a.plan.Checksum)
	defer measured.Close()
	restater, err := a.newRestater(measured)
	if err != nil {
		return err
	}
	for versions, err := range restater.versions(ctx, remaining) {
		if err != nil {
			return err
		}
		for _, v := range versions {
			id, err := writer.Write(ctx, v)
			if err != nil {
				return err
			}
			a.applied.Targets = append(a.applied.Targets, id)
			a.applied.Written++
		}
		progress.From(ctx)("Writing versions", len(a.applied.Targets), len(a.plan.Versions))
	}
	return nil
}
