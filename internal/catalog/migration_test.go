package catalog_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/catalog/catalogtest"
	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// growing is a Delta table that is translated into a catalog.
type growing struct {
	*testing.T
	ctx     context.Context
	dir     string
	commits int
}

func newGrowing(t *testing.T, c catalogtest.Catalog) *growing {
	g := &growing{t, catalogtest.With(t, c), t.TempDir(), 2}
	must(synth.Generate(g.ctx, g.dir, g.spec()))
	return g
}

func (g *growing) spec() synth.Spec {
	return synth.Spec{Format: history.Delta, Commits: g.commits, FilesPerCommit: 2, Partitions: 2}
}

func (g *growing) grow(commits int) {
	g.commits += commits
	must(synth.Extend(g.ctx, g.dir, g.spec(), g.commits-commits))
}

func approved(plan *plans.Plan) *plans.Plan {
	if open := plans.Codes(plan.OpenDecisions()); len(open) > 0 {
		must(0, plan.Approve(plans.Approval{By: "test", At: time.Now(), Codes: open}))
	}
	return plan
}

func (g *growing) plan() *plans.Plan {
	return approved(must(translate.Plan(g.ctx, translate.Request{Source: g.dir, To: "iceberg", Target: "catalog://c/db.orders"})))
}

func (g *growing) assertHolds(versions int) {
	g.Helper()
	result := must(verify.Tables(g.ctx, g.dir, "catalog://c/db.orders", verify.Options{}))
	if result.Verdict != verify.Identical || result.VersionsCompared != versions {
		g.Errorf("%s over %d versions, want %d: %+v", result.Verdict, result.VersionsCompared, versions, result.Differences)
	}
}

func TestSyncRaceAndRevertInSQL(t *testing.T) {
	g := newGrowing(t, catalogtest.NewSQLite(t))
	first := g.plan()
	if !strings.Contains(strings.Join(first.Writes, " "), "Registers the table as catalog://c/db.orders") {
		t.Errorf("the plan does not say that it registers: %q", first.Writes)
	}
	must(translate.Apply(g.ctx, first))
	g.grow(3)
	second := g.plan()
	var racers sync.WaitGroup
	for range 4 {
		racers.Go(func() {
			if _, err := translate.Apply(g.ctx, second); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	g.assertHolds(5)

	must(translate.Apply(g.ctx, approved(must(translate.PlanRevert(g.ctx, second)))))
	g.assertHolds(2)
	must(translate.Apply(g.ctx, approved(must(translate.PlanRevert(g.ctx, first)))))
	if _, err := os.Stat(g.dir + "/_iceberg"); !errors.Is(err, os.ErrNotExist) || g.plan().Target.Base != nil {
		t.Errorf("the revert left the folder (%v) or the name", err)
	}
}

func TestNameTakenAfterThePlan(t *testing.T) {
	shared := catalogtest.NewSQLite(t)
	g := newGrowing(t, shared)
	rival := newGrowing(t, shared)
	plan := g.plan()
	must(translate.Apply(rival.ctx, rival.plan()))
	if _, err := translate.Apply(g.ctx, plan); !errors.Is(err, plans.ErrStale) {
		t.Errorf("apply: %v", err)
	}
	if codes := plans.Codes(g.plan().Blockers()); !slices.Contains(codes, "name-taken") {
		t.Errorf("the next plan's blockers are %v", codes)
	}
	rival.assertHolds(2)
}

// behindREST returns a table of two translated versions and four more, and their plan.
func behindREST(t *testing.T, prepare func(*catalogtest.REST)) (*growing, *plans.Plan) {
	server := catalogtest.NewREST(t)
	prepare(server)
	g := newGrowing(t, server)
	must(translate.Apply(g.ctx, g.plan()))
	g.grow(4)
	return g, g.plan()
}

func TestRESTRunResumesWhereItWasCut(t *testing.T) {
	g, plan := behindREST(t, func(s *catalogtest.REST) { s.Fail = func(commit int) (bool, bool) { return commit == 3, false } })
	if _, err := translate.Apply(g.ctx, plan); err == nil {
		t.Fatal("a refused commit passed for success")
	}
	g.assertHolds(4)
	if result := must(translate.Apply(g.ctx, plan)); result.Written != 2 || len(result.Versions) != 4 {
		t.Errorf("the rerun wrote %d of %d versions", result.Written, len(result.Versions))
	}
	g.assertHolds(6)
	if revert := must(translate.PlanRevert(g.ctx, plan)); len(revert.Blockers()) == 0 {
		t.Error("a revert that REST cannot carry out is not blocked")
	}
}

func TestRESTCommitThatLandsButReportsFailure(t *testing.T) {
	g, plan := behindREST(t, func(s *catalogtest.REST) { s.Fail = func(commit int) (bool, bool) { return commit == 2, true } })
	must(translate.Apply(g.ctx, plan))
	g.assertHolds(6)
}

func TestRESTServerWithItsOwnClockIsCaught(t *testing.T) {
	g, plan := behindREST(t, func(s *catalogtest.REST) { s.OwnClock = true })
	if _, err := translate.Apply(g.ctx, plan); err == nil || !strings.Contains(err.Error(), "time travel") {
		t.Errorf("apply: %v", err)
	}
}

func TestRESTPlanThatTakesVersionsOutIsBlocked(t *testing.T) {
	g, _ := behindREST(t, func(*catalogtest.REST) {})
	plan := must(translate.Plan(g.ctx, translate.Request{Source: g.dir, To: "iceberg", Target: catalogtest.Name, Last: 1}))
	if codes := plans.Codes(plan.Blockers()); !slices.Equal(codes, []string{"target-unsupported"}) {
		t.Errorf("the blockers are %v", codes)
	}
}

func TestRESTCutoverRetiresNothing(t *testing.T) {
	ctx := catalogtest.With(t, catalogtest.NewREST(t))
	request := translate.Request{Source: fixture.Extract(t, "delta/restore").Dir, To: "iceberg", Target: catalogtest.Name}
	must(translate.Apply(ctx, approved(must(translate.Plan(ctx, request)))))
	plan := approved(must(translate.PlanCutover(ctx, request, translate.Cutover{Retain: time.Second})))
	if _, err := translate.Apply(ctx, plan); err != nil || plan.Cutover.Collect {
		t.Errorf("%v; garbage collection is on: %t", err, plan.Cutover.Collect)
	}
}
