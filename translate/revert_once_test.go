package translate_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
)

// forAnyRun makes a revert like one of the first release, which depends on no time.
func forAnyRun(t testing.TB, revert *plans.Plan) *plans.Plan {
	revert.Revert.WrittenAt = time.Time{}
	check(t, revert.Seal())
	return revert
}

// eachAppliedPlan gives a first plan and a later one of each target's format.
func eachAppliedPlan(t *testing.T, test func(*followed, *plans.Plan)) {
	for to, from := range map[string]history.Format{"iceberg": history.Delta, "delta": history.Iceberg, "hudi": history.Delta} {
		for _, kind := range []string{"first", "later"} {
			t.Run(to+"/"+kind, func(t *testing.T) {
				t.Parallel()
				f := newFollowed(t, synth.Spec{Format: from, Commits: 2, FilesPerCommit: 1}, to)
				if kind == "later" {
					f.applyByHand(f.plan())
					f.commit(2)
				}
				plan := accepted(t, f.plan())
				must(translate.Apply(f.ctx, plan))(t)
				test(f, plan)
			})
		}
	}
}

func TestAnApprovedRevertTakesBackOneRun(t *testing.T) {
	eachAppliedPlan(t, func(f *followed, plan *plans.Plan) {
		revert := accepted(f.T, must(translate.PlanRevert(f.ctx, plan))(f))
		time.Sleep(20 * time.Millisecond) // a disk's clock ticks coarsely
		expect(f, "written by a run with nothing to do", must(translate.Apply(f.ctx, plan))(f).Written, 0)
		expect(f, "it removes files", must(translate.Apply(f.ctx, revert))(f).Removed > 0, true)
		expect(f, "removed by its rerun", must(translate.Apply(f.ctx, revert))(f).Removed, 0)

		must(translate.Apply(f.ctx, plan))(f)
		before := contents(f, f.dir, "")
		_, err := translate.Apply(f.ctx, revert)
		expect(f, "stale after the plan's second run", errors.Is(err, plans.ErrStale), true)
		expect(f, "files", contents(f, f.dir, ""), before)
		expect(f, "a new revert is the same", must(translate.PlanRevert(f.ctx, plan))(f).Checksum == revert.Checksum, false)
	})
}

func TestARevertOfOneRunIsFinishedAfterACrash(t *testing.T) {
	eachAppliedPlan(t, func(f *followed, plan *plans.Plan) {
		folder := filepath.Dir(f.dir)
		before := imageOf(f.T, folder)
		for n := 1; ; n++ {
			before.restore(f.T, folder)
			revert := accepted(f.T, must(translate.PlanRevert(f.ctx, plan))(f))
			crash := &fault{failure: failure{on: deleting, lasts: anyOperation}, n: n}
			underFaultyStore(f.T, f.Context(), crash, func(ctx context.Context) { _, _ = translate.Apply(ctx, revert) })
			must(translate.Apply(f.ctx, revert))(f)
			expect(f, "nothing is left", must(translate.PlanRevert(f.ctx, plan))(f).Empty(), true)
			if crash.struck == "" {
				expect(f, "it crashed", n > 1, true)
				return
			}
		}
	})
}
