package migrate

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/harmless"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/progress"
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

const mostAttempts = 10

// Apply writes a valid plan that has no blocker or open decision. It resumes
// one that is partly or wholly written.
func Apply(ctx context.Context, job Job, plan *plans.Plan) (*Applied, error) {
	applied, err := applyOnce(ctx, job, plan)
	deletes := plan.Target.Erase || plan.Target.Rebuild
	for attempt := 1; attempt < mostAttempts && (errors.Is(err, fs.ErrExist) || deletes && errors.Is(err, fs.ErrNotExist)); attempt++ {
		// The winner of the race may have been applying this same plan.
		applied, err = applyOnce(ctx, job, plan)
	}
	switch {
	case err == nil && !plan.Empty():
		job.Target.Sweep(ctx)
	case errors.Is(err, fs.ErrExist):
		return nil, survey.Stale("someone else wrote to the target meanwhile (%v)", err)
	case errors.Is(err, fs.ErrNotExist) && overtaken(ctx, job.Target, plan):
		return nil, survey.Stale("someone else wrote to the target meanwhile")
	case errors.Is(err, history.ErrVersionGone), errors.Is(err, survey.ErrDiverged):
		if id := job.Source.Table().ID; id != plan.Source.ID {
			return nil, survey.Stale("the source %s was recreated: the plan is for the table %s, and this is %s", plan.Source.Location, plan.Source.ID, id)
		}
		return nil, survey.Stale("the source %s has changed since the plan was made: %v", plan.Source.Location, err)
	}
	return applied, err
}

// overtaken reports whether another plan has moved the target. It may have
// swept away the files that this one staged.
func overtaken(ctx context.Context, target history.Target, plan *plans.Plan) bool {
	state, _ := target.State(ctx) // if this fails too, the first failure is reported
	return state != nil && state.Head.Stamps[history.StampPlan] != plan.ID() && (plan.Target.Base == nil || state.Token != plan.Target.Base.Token)
}

func applyOnce(ctx context.Context, job Job, plan *plans.Plan) (*Applied, error) {
	state, err := job.Target.State(ctx)
	if err != nil {
		return nil, err
	}
	commit := history.Commit{
		Base: state, Plan: plan.ID(), Seed: plan.Source.ID, Protocol: history.Protocol(plan.Target.Protocol), Properties: maps.Clone(plan.Target.Properties),
		Erase: plan.Target.Erase, BlankStamps: plan.Target.Mends != nil && plan.Target.Mends.Stamps,
	}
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
	if state == nil && plan.Empty() {
		return &run.applied, nil
	}
	// The first release's plans did not look around the target.
	if state == nil && !plan.Target.Audited {
		if err := refuseUnsafePlace(ctx, job, false); err != nil {
			return nil, err
		}
	}
	commit.Drop, commit.Retire, commit.Mends = run.drop, run.retire, run.mends
	amends := len(run.drop)+len(run.retire) > 0 || run.mends != nil
	if len(plan.Versions) == 0 && amends {
		if err := run.checkSourceAtRest(); err != nil {
			return nil, err
		}
		approvals, err := approvalsStamp(plan, state)
		if err != nil {
			return nil, err
		}
		commit.Properties = map[string]string{history.StampApprovals: approvals}
		maps.DeleteFunc(commit.Properties, func(_, value string) bool { return value == "" })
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
}

// findProgress checks that the target is as the plan found it or left it.
func (a *application) findProgress(ctx context.Context) error {
	state, base, target := a.applied.State, a.plan.Target.Base, a.plan.Target.Table
	switch {
	case state == nil && base == nil:
		return nil
	case state == nil:
		return survey.Stale("the target %s is gone", target)
	case state.IsCutOver() && base != nil && base.Source == "" && a.plan.Target.Mends != nil:
		return a.findOwnersProgress()
	case state.IsCutOver():
		return survey.Stale("the target %s has been cut over", target)
	case len(state.Issues) > 0:
		return survey.Stale("the target %s cannot be continued: %s", target, state.Issues[0].Detail)
	}
	untouched := base != nil && state.Token == base.Token
	if untouched {
		a.start = survey.Origin{From: history.Mark{ID: base.Source, Time: base.SourceTime}, Stamps: state.Head.Stamps, Jump: base.Jump}
		a.mends = mendsOf(a.plan)
		if a.drop, a.retire = a.plan.Target.Drop, retirementsOf(a.plan); len(a.drop) == 0 {
			return nil
		}
	}
	versions, err := a.job.Target.History(ctx)
	if err != nil {
		return err
	}
	remaining := slices.DeleteFunc(slices.Clone(versions), func(v history.Written) bool { return slices.Contains(a.plan.Target.Drop, v.ID) })
	if untouched && len(remaining) > 0 {
		a.start.Stamps = remaining[len(remaining)-1].Stamps
		return nil
	}
	for _, v := range versions {
		if v.Stamps[history.StampPlan] == a.plan.ID() && v.Stamps[history.StampMend] == "" {
			a.applied.Targets = append(a.applied.Targets, v.ID)
		}
		if v.ID == state.Head.ID {
			break // a twin may have published more since the state was read
		}
	}
	head, _ := history.SourceMark(state.Head.Stamps)
	done := len(a.applied.Targets)
	onlyMended := state.Head.Stamps[history.StampPlan] == a.plan.ID() && state.Head.Stamps[history.StampMend] != ""
	ownHead := state.Head.Stamps[history.StampPlan] == a.plan.ID() && done > 0 && done <= len(a.plan.Versions) && head.Same(markOf(a.plan.Versions[done-1]))
	onlyDropped := len(a.plan.Versions) == 0 && state.Properties[history.StampPlan] == a.plan.ID() && base != nil && head.ID == base.Source
	if !ownHead && !onlyDropped && !onlyMended {
		return survey.Stale("the target %s has moved since the plan was made: its head is now %s", target, state.Head.ID)
	}
	a.start = survey.Origin{From: head, Stamps: state.Head.Stamps, Jump: onlyMended && base != nil && base.Jump}
	return nil
}

// findOwnersProgress is findProgress for the mending of a target that was cut over.
func (a *application) findOwnersProgress() error {
	switch state := a.applied.State; {
	case slices.ContainsFunc(state.Issues, func(i history.Issue) bool { return i.Code == finding.TargetContinued }):
	case state.Token == a.plan.Target.Base.Token:
		a.mends = mendsOf(a.plan)
		return nil
	case state.Head.Stamps[history.StampPlan] == a.plan.ID() || state.Properties[history.StampPlan] == a.plan.ID():
		return nil
	}
	return survey.Stale("the target %s has moved since the plan was made", a.plan.Target.Table)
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

// checkSourceAtRest guards a commit that a server dates at the present, after
// which it would refuse the versions that the source has gained meanwhile.
func (a *application) checkSourceAtRest() error {
	if head := a.job.Source.Table().Head.ID; a.job.Target.Abilities().OnlyAppends && head != a.plan.Source.Head && !a.applied.State.IsCutOver() {
		return survey.Stale("the source has moved on to version %s, which must reach the catalog in the same commit", head)
	}
	return nil
}

// checkSameSource tells a recreated source from one that only changed its id,
// as some writers do on an overwrite: the latter still has the target's head.
func (a *application) checkSameSource(ctx context.Context) error {
	if a.job.Source.Table().ID == a.plan.Source.ID || a.applied.State.IsCutOver() {
		return nil
	}
	for _, err := range (survey.Cursor{Source: a.job.Source, Origin: a.start}).Steps(ctx) {
		return err
	}
	return nil
}

func markOf(v plans.Version) history.Mark { return history.Mark{ID: v.Source, Time: v.SourceTime} }

func (a *application) write(ctx context.Context, writer history.Writer) error {
	var marks []history.Mark
	for _, v := range a.plan.Versions[len(a.applied.Targets):] {
		marks = append(marks, markOf(v))
	}
	if len(marks) == 0 {
		return a.checkSameSource(ctx)
	}
	restater, err := a.newRestater()
	if err != nil {
		return err
	}
	for versions, err := range restater.versions(ctx, marks) {
		if err != nil {
			return err
		}
		for _, v := range versions {
			id, err := writer.Write(ctx, v)
			if err != nil {
				return err
			}
			a.applied.Targets, a.applied.Written = append(a.applied.Targets, id), a.applied.Written+1
		}
		progress.From(ctx)("Writing versions", len(a.applied.Targets), len(a.plan.Versions))
	}
	return nil
}
