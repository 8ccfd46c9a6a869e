package batch_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/batch"
	"github.com/xlate-tables/xlate/verify"
)

func (l *lake) planRevert(applied, dir string) *batch.Report {
	l.Helper()
	report, err := batch.PlanRevert(l.ctx(), applied, dir, l.options)
	l.check(err)
	return report
}

// in is the lake with another folder of plans.
func (l *lake) in(dir string) *lake {
	other := *l
	other.plans = dir
	return &other
}

func (l *lake) accept(codes ...string) {
	l.Helper()
	_, err := l.folder().Approve(l.ctx(), plans.Approval{By: "data-owner", At: time.Now(), Codes: codes}, l.options)
	l.check(err)
}

func TestRevertingABatch(t *testing.T) {
	l := newLake(t, "applied", "waiting", "built-on")
	l.list("applied", "waiting, last: 2", "absent", "built-on")
	l.plan()
	l.want(l.apply(), counts{batch.Applied: 2, batch.NeedsDecision: 1, batch.Failed: 1})
	later := l.in(l.plans + "-later")
	later.write(l.config, "tables: [{source: lake/built-on, to: iceberg, cutover: true, retain: forever}]")
	later.plan()
	later.accept(plans.CodeCutover, plans.CodeRetentionSet)
	later.want(later.apply(), counts{batch.Applied: 1})

	undo := l.in(l.plans + "-undo")
	l.unchanged(l.root, func() {
		for shard := range uint64(2) {
			job := *l
			job.options.Shard = batch.Shard{Index: shard, Count: 2}
			job.planRevert(l.plans, undo.plans)
		}
		undo.want(undo.apply(), counts{batch.NeedsDecision: 1, batch.Current: 2, batch.Blocked: 1})
	})
	undo.accept(plans.CodeRevert)
	l.want(l.planRevert(l.plans, undo.plans), counts{batch.Ready: 1, batch.Current: 2, batch.Blocked: 1})
	undo.want(undo.apply(), counts{batch.Applied: 1, batch.Current: 2, batch.Blocked: 1})
	undo.want(undo.show(), counts{batch.Applied: 1, batch.Current: 2, batch.Blocked: 1})
	l.wantUnwritten("applied")
	l.want(l.show(), counts{batch.Ready: 1, batch.Applied: 1, batch.NeedsDecision: 1, batch.Failed: 1})
	l.want(l.planRevert(l.plans, undo.plans), counts{batch.Current: 3, batch.Blocked: 1})

	if _, err := undo.folder().Verify(l.ctx(), verify.Options{}, l.options); !errors.Is(err, plans.ErrUsage) {
		t.Errorf("verifying reverts gave %v", err)
	}
	if _, err := batch.PlanRevert(l.ctx(), undo.plans, l.plans+"-redo", l.options); !errors.Is(err, plans.ErrUsage) {
		t.Errorf("reverting reverts gave %v", err)
	}
}

func TestRevertsReplaceNoOtherPlans(t *testing.T) {
	l := newLake(t, "a")
	l.plan()
	l.apply()
	other := l.in(l.plans + "-other")
	other.plan()
	l.check(os.Symlink(l.plans, l.plans+"-link"))
	l.unchanged(l.root+"/..", func() {
		for _, dir := range []string{l.plans, l.plans + "/", "file://" + l.plans, l.plans + "-link", l.plans + "/status", other.plans} {
			if _, err := batch.PlanRevert(l.ctx(), l.plans, dir, l.options); !errors.Is(err, plans.ErrUsage) {
				t.Errorf("planning into %s gave %v", dir, err)
			}
		}
	})
}

func TestEarlierPlansAreRevertedNewestFirst(t *testing.T) {
	sync := func(l *lake) {
		syncer, err := batch.NewSyncer(l.ctx(), batch.Config{File: l.config}, translate.SyncOptions{Plans: l.plans + "-synced"}, l.options)
		l.check(err)
		syncer.Round(l.ctx())
	}
	l := emptyLake(t)
	l.generate("busy", history.Delta)
	l.generate("idle", history.Delta)
	l.list("busy", "idle")
	l.plan()
	l.apply()
	l.check(os.Remove(l.plans + "/status/" + l.show().Tables[1].Name + ".applied")) // as if apply could not write there
	l.extend("busy", history.Delta, 3)
	l.plan()
	l.apply()
	for done := 4; done < 6; done++ {
		l.extend("busy", history.Delta, done)
		sync(l)
	}

	for i, step := range []struct {
		applied       string
		reverts, idle int
	}{{"-synced", 1, 0}, {"-synced/earlier", 1, 0}, {"", 1, 1}, {"/earlier", 2, 0}} {
		undo := l.in(l.plans + "-undo" + strings.Repeat("+", i))
		for _, table := range l.planRevert(l.plans+step.applied, undo.plans).Tables {
			if table.Status == batch.Current && !strings.Contains(table.Detail, l.plans+"/earlier") {
				t.Errorf("%s does not tell of its earlier plans: %q", table.Name, table.Detail)
			}
		}
		undo.accept(plans.CodeRevert)
		if got := undo.apply().Counts; got[batch.Applied] != step.reverts || got[batch.Current] != step.idle {
			t.Fatalf("reverting plans%s gave %v", step.applied, got)
		}
		l.want(l.planRevert(l.plans+step.applied, undo.plans), counts{batch.Current: step.reverts + step.idle})
	}
	l.wantUnwritten("busy")
	l.wantUnwritten("idle")
}

func TestPlanningACutoverAgainDoesOnlyWhatIsLeft(t *testing.T) {
	l := newLake(t, "a", "late")
	l.list("a")
	l.plan()
	l.apply()
	final := l.in(l.plans + "-final")
	cutOver := func() *batch.Report {
		defaults := map[string][]string{"cutover": {"true"}, "retain": {"forever"}}
		report, err := batch.Plan(l.ctx(), batch.Config{File: l.config, Defaults: defaults}, final.plans, l.options)
		l.check(err)
		return report
	}
	l.list("a", "late")
	l.want(cutOver(), counts{batch.NeedsDecision: 1, batch.Blocked: 1})
	final.accept(plans.CodeCutover, plans.CodeRetentionSet)
	l.want(final.apply(), counts{batch.Applied: 1, batch.Blocked: 1})

	l.plan()
	l.apply()
	l.want(cutOver(), counts{batch.Applied: 1, batch.NeedsDecision: 1})
	final.accept(plans.CodeCutover, plans.CodeRetentionSet)
	l.want(final.verify(), counts{batch.Identical: 1, batch.Failed: 1})
	final.apply()
	l.want(final.verify(), counts{batch.Identical: 2})

	undo := l.in(l.plans + "-undo")
	l.want(l.planRevert(final.plans, undo.plans), counts{batch.NeedsDecision: 2})
	undo.accept(plans.CodeRevert)
	l.want(undo.apply(), counts{batch.Applied: 2})
	if detail := l.want(final.verify(), counts{batch.Failed: 2}).Tables[0].Detail; !strings.Contains(detail, "has not been cut over") {
		t.Errorf("verifying a reverted cutover gave %q", detail)
	}
	l.want(cutOver(), counts{batch.Ready: 2})
}

func TestRevertingAnUnappliedPlanTellsOfTheAppliedOneThatItReplaced(t *testing.T) {
	l := emptyLake(t)
	l.generate("grown", history.Delta)
	l.generate("moved", history.Delta)
	l.list("grown", "moved")
	l.plan()
	l.apply()
	l.extend("grown", history.Delta, 3)
	l.list("grown", "moved, target: elsewhere")
	l.want(l.plan(), counts{batch.Ready: 2})
	for _, table := range l.want(l.planRevert(l.plans, l.plans+"-undo"), counts{batch.Current: 2}).Tables {
		if !strings.Contains(table.Detail, l.plans+"/earlier") {
			t.Errorf("the target of %s stays, and the detail is %q", table.Name, table.Detail)
		}
	}
}

func TestEachKindOfFolderIsKeptApart(t *testing.T) {
	l := emptyLake(t)
	l.generate("a", history.Delta)
	l.list("a")
	l.plan()
	l.apply()
	config := batch.Config{File: l.config}
	undo, synced := l.plans+"-undo", l.plans+"-synced"
	l.planRevert(l.plans, undo)
	l.extend("a", history.Delta, 3)
	syncer, err := batch.NewSyncer(l.ctx(), config, translate.SyncOptions{Plans: synced}, l.options)
	l.check(err)
	syncer.Round(l.ctx())

	l.unchanged(l.root+"/..", func() {
		for _, dir := range []string{undo, synced} {
			if _, err := batch.Plan(l.ctx(), config, dir, l.options); !errors.Is(err, plans.ErrUsage) {
				t.Errorf("planning into %s gave %v", dir, err)
			}
		}
		for _, dir := range []string{undo, l.plans} {
			options := translate.SyncOptions{Plans: dir}
			_, ofAll := batch.NewSyncer(l.ctx(), config, options, l.options)
			_, ofOne := translate.Sync(l.ctx(), translate.Request{Source: l.root + "/a", To: "iceberg"}, options)
			if !errors.Is(ofAll, plans.ErrUsage) || !errors.Is(ofOne, plans.ErrUsage) {
				t.Errorf("syncing into %s gave %v and %v", dir, ofAll, ofOne)
			}
		}
	})
}
