package translate

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"reflect"
	"time"

	"github.com/xlate-tables/xlate/internal/approval"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/warm"
	"github.com/xlate-tables/xlate/internal/watch"
	"github.com/xlate-tables/xlate/plans"
)

// round is the work on a table that may have moved.
type round struct {
	*Syncer
	status *Status
	prunes bool
	// outdated is the checksum of a saved plan that can no longer be applied.
	outdated string
	// wroteUnverified is needed since a plan may leave the head's id as it was.
	wroteUnverified bool

	files  *syncFiles
	tables openedTables
	// fresh is the plan of those tables, if one was made.
	fresh *plans.Plan
}

func (r *round) run(ctx context.Context) (err error) {
	r.files, err = openSyncFiles(ctx, r.options.Plans, r.status.Name)
	if err != nil {
		return err
	}
	r.status.takeVerification(r.files)
	defer func() { r.status.takeVerification(r.files) }()
	if err := r.catchUp(ctx); err != nil {
		return err
	}
	if err := r.status.checkHead(ctx, r.tables, r.fresh); err != nil {
		r.marker = nil // or else the failure would be repeated after the table was mended
		return err
	}
	return nil
}

func (r *round) catchUp(ctx context.Context) error {
	err := r.open(ctx)
	switch state := r.tables.state; {
	case err != nil:
		return err
	case state.IsCutOver():
		r.mark(ctx)
		return r.status.describe(ctx, r.tables, nil)
	case state == nil && r.last.State == Absent && time.Now().Before(r.recheckAt):
		r.status.PlanFile = r.last.PlanFile // a first plan reads the whole history, and one is saved already
		return nil
	}
	ctx = warm.With(ctx, r.memory)
	r.tables.job.KeepMeasures = true
	fresh, err := r.tables.plan(ctx)
	if err != nil {
		return err
	}
	r.fresh = fresh
	if err := r.status.describe(ctx, r.tables, fresh); err != nil {
		return err
	}
	if r.status.Returned || r.tables.job.Source.Table().Successor != "" && r.tables.state != nil {
		return nil
	}
	if r.files.failure.stops() && r.tables.state != nil {
		if err := r.reverify(ctx, fresh); err != nil || r.files.failure.stops() {
			return err
		}
	}
	if fresh.Empty() && isReady(fresh) {
		return r.rest(ctx, fresh)
	}
	return r.advance(ctx, fresh)
}

// open starts a new memory once another writer has been at the target, since that may have put new files under the old names.
func (r *round) open(ctx context.Context) (err error) {
	values := r.table.Values
	values.Prune = r.prunes
	remembered := r.memory
	r.tables, err = openTables(warm.With(ctx, remembered), values)
	if err != nil || r.headPlan() == r.last.headPlan {
		return err
	}
	r.memory = betweenRounds.Memory()
	if remembered != nil {
		r.tables, err = openTables(ctx, values)
	}
	return err
}

func isReady(plan *plans.Plan) bool { return len(plan.Blockers())+len(plan.OpenDecisions()) == 0 }

func (r *round) mark(ctx context.Context) {
	if r.tables.state != nil && r.files.failure == nil {
		r.marker = watch.Mark(ctx, r.tables.job, r.tables.state, r.tables.listings)
	}
}

// headPlan is the id of the plan that wrote the target's head.
func (r *round) headPlan() string {
	if r.tables.state == nil {
		return ""
	}
	return r.tables.state.Head.Stamps[history.StampPlan]
}

// rest ends a round whose plan is empty.
func (r *round) rest(ctx context.Context, empty *plans.Plan) error {
	if err := r.files.withdrawPlan(ctx, r.headPlan(), r.options.Keep); err != nil {
		return err
	}
	if err := r.verifyNew(ctx, empty); err != nil {
		return err
	}
	r.mark(ctx)
	return nil
}

// advance saves a plan, and applies it unless it waits for a person.
func (r *round) advance(ctx context.Context, fresh *plans.Plan) error {
	if fresh.Target.Base != nil {
		if err := r.files.trust(ctx, r.tables.state); err != nil {
			return err
		}
	}
	plan, err := r.files.savePlan(ctx, fresh, r.headPlan(), r.options.Keep, func(saved *plans.Plan) bool {
		return saved.Checksum != r.outdated && standsFor(saved, fresh)
	})
	if err != nil {
		return err
	}
	r.status.PlanFile = r.files.planLocation()
	if plan.Target.Base == nil || !isReady(plan) {
		r.status.judge(r.tables.state, plan)
		if r.status.State == Behind {
			r.status.State, r.status.Detail = NeedsDecision, "The plan starts the target anew, so a person applies it."
		}
		return r.verifyNew(ctx, fresh)
	}
	result, err := Apply(ctx, plan)
	switch {
	case errors.Is(err, plans.ErrBlocked):
		r.status.awaitSignature(ctx, err)
		return r.verifyNew(ctx, fresh)
	case plan != fresh && (errors.Is(err, plans.ErrStale) || errors.Is(err, fs.ErrNotExist)):
		r.outdated = plan.Checksum
		return r.catchUp(ctx)
	case err != nil:
		return err
	}
	if err := r.finish(ctx, plan, result); err != nil || plan.Checksum == fresh.Checksum || plan.Empty() {
		return err
	}
	// The source moved on while the plan waited.
	r.outdated = plan.Checksum
	return r.catchUp(ctx)
}

// finish keeps a plan that was applied, and verifies what it wrote.
func (r *round) finish(ctx context.Context, plan *plans.Plan, result *Result) error {
	r.status.Written += result.Written
	r.status.Dropped += result.Dropped
	r.status.settle(plan)
	r.wroteUnverified = r.wroteUnverified || !plan.Empty()
	if len(plan.Versions) > 0 {
		r.status.headPlan = plan.ID()
		r.files.record.SyncedAt = time.Now().UTC().Truncate(time.Second)
	}
	if !plan.Empty() {
		if err := r.files.Keep(ctx, r.files.name, plan, r.options.Keep); err != nil {
			return err
		}
	}
	if plan.Target.Erase || plan.Target.Rebuild {
		state, err := r.tables.job.Target.State(ctx)
		if err != nil {
			return err
		}
		r.tables.state = cmp.Or(state, r.tables.state)
	}
	return r.verifyNew(ctx, plan)
}

// standsFor reports whether a saved plan should stay in place of a fresh one. Nobody could review a plan
// that each of the source's commits replaced. One that nobody approved is applied only if planning gives it too.
func standsFor(saved, fresh *plans.Plan) bool {
	switch {
	case !sameStart(saved, fresh):
		return false
	case isReady(saved) && saved.Empty():
		return fresh.Empty()
	case isReady(saved) && saved.Target.Base != nil:
		return approval.Given(saved) || isReady(fresh) && leadsUpTo(saved, fresh)
	}
	waits := !isReady(fresh) || fresh.Target.Base == nil
	asked := questionsOf(saved)
	if len(fresh.Target.NewNamespaces) == 0 {
		// The plan holds although another has created its namespace.
		maps.DeleteFunc(asked, func(question [2]string, _ bool) bool {
			return question[0] == string(finding.NamespaceCreated) || question[0] == string(finding.NamespaceSimilar)
		})
	}
	return waits && maps.Equal(asked, questionsOf(fresh))
}

// questionsOf returns a plan's blockers and decisions, by code and subject.
func questionsOf(plan *plans.Plan) map[[2]string]bool {
	questions := map[[2]string]bool{}
	for _, f := range plan.Findings {
		if f.Severity != plans.Note {
			questions[[2]string{f.Code, f.Subject}] = true
		}
	}
	return questions
}

func sameStart(a, b *plans.Plan) bool {
	start := func(plan *plans.Plan) [5]string {
		token := ""
		if base := plan.Target.Base; base != nil {
			token = base.Token
		}
		return [5]string{plan.Kind, plan.Source.Table, plan.Source.ID, plan.Target.Table, token}
	}
	return start(a) == start(b) && reflect.DeepEqual(a.Options, b.Options)
}
