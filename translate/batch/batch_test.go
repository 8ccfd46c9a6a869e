package batch_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/batch"
)

func (l *lake) planFile(report *batch.Report, i int) string {
	return l.plans + "/" + report.Tables[i].PlanFile
}

func (l *lake) wantUnwritten(name string) {
	l.Helper()
	if _, err := os.Stat(l.root + "/" + name + "/_iceberg"); !errors.Is(err, fs.ErrNotExist) {
		l.Errorf("%s has a target (%v)", name, err)
	}
}

func TestATableThatFailsToPlanLosesItsEarlierPlan(t *testing.T) {
	for name, fault := range map[string]func() error{
		"error": func() error { return errors.New("the disk is on fire") },
		"panic": func() error { panic("the disk is on fire") },
	} {
		t.Run(name, func(t *testing.T) {
			l := newLake(t, "a", "b")
			file := l.planFile(l.want(l.plan(), counts{batch.Ready: 2}), 0)
			earlier, err := os.ReadFile(file)
			l.check(err)
			sound := l.store
			l.store = hookedStore{sound, func(location string) error {
				if strings.HasPrefix(location, l.root+"/a/") {
					return fault()
				}
				return nil
			}}
			l.want(l.plan(), counts{batch.Failed: 1, batch.Ready: 1})
			l.store = sound
			l.write(file, string(earlier)) // as restoring it from version control would
			if detail := l.want(l.apply(), counts{batch.Failed: 1, batch.Applied: 1}).Tables[0].Detail; !strings.Contains(detail, "on fire") {
				t.Errorf("the cause is lost: %q", detail)
			}
			l.want(l.verify(), counts{batch.Failed: 1, batch.Identical: 1})
			l.wantUnwritten("a")

			l.want(l.plan(), counts{batch.Ready: 1, batch.Current: 1})
			l.want(l.apply(), counts{batch.Applied: 1, batch.Current: 1})
			l.want(l.verify(), counts{batch.Identical: 2})
		})
	}
}

func TestAPlanCountsOnlyIfTheBatchMadeIt(t *testing.T) {
	l := newLake(t, "edited", "swapped", "removed", "sound")
	report := l.plan()
	edited, err := os.ReadFile(l.planFile(report, 0))
	l.check(err)
	l.write(l.planFile(report, 0), strings.Replace(string(edited), "etl-job", "other-job", 1))
	l.check(os.Rename(l.planFile(report, 2), l.planFile(report, 1)))
	l.write(l.plans+"/extra.plan.json", string(edited))
	if report := l.want(l.apply(), counts{batch.Stale: 2, batch.Failed: 1, batch.Applied: 1}); !slices.Equal(report.Ignored, []string{"extra.plan.json"}) {
		t.Errorf("ignored %v", report.Ignored)
	}
	for _, name := range []string{"edited", "swapped", "removed"} {
		l.wantUnwritten(name)
	}
	l.check(os.Remove(l.plans + "/batch.json"))
	if _, err := batch.Open(l.ctx(), l.plans); err == nil || !strings.Contains(err.Error(), "has lost its batch.json") {
		t.Errorf("a folder without its list opened with %v", err)
	}
}

func TestAChangedConfigOutdatesPlans(t *testing.T) {
	l := newLake(t, "changed", "dropped", "kept")
	dropped := l.planFile(l.plan(), 1)
	l.list("changed, author-key: owner", "kept")
	l.options.Shard = batch.Shard{Index: 0, Count: 1 << 31} // a shard with none of the tables
	l.want(l.plan(), counts{})
	l.options.Shard = batch.Shard{}
	l.want(l.show(), counts{batch.Failed: 1, batch.Ready: 1})
	l.want(l.plan(), counts{batch.Ready: 2})
	if _, err := os.Stat(dropped); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the dropped table's plan is still there (%v)", err)
	}
}

func TestShardsPartitionABatchAndAMissingOneShows(t *testing.T) {
	l := emptyLake(t)
	var names []string
	for i := range 12 {
		names = append(names, filepath.Base(l.generate(fmt.Sprint("t", i), history.Delta)))
	}
	l.list(names...)
	const shards = 3
	reports := make([]*batch.Report, shards)
	var running sync.WaitGroup
	for i := 1; i < shards; i++ {
		job := *l
		job.options.Shard = batch.Shard{Index: uint64(i), Count: shards}
		running.Go(func() { reports[i] = job.plan() })
	}
	running.Wait()
	planned := len(reports[1].Tables) + len(reports[2].Tables)
	if got := l.show().Counts; got[batch.Ready] != planned || got[batch.Failed] != len(names)-planned {
		t.Errorf("got %v after planning %d of %d", got, planned, len(names))
	}
	l.options.Shard = batch.Shard{Index: shards, Count: shards}
	if last := len(l.plan().Tables); planned+last != len(names) {
		t.Errorf("the shards have %d tables, want %d", planned+last, len(names))
	}
	l.options.Shard = batch.Shard{}
	l.want(l.apply(), counts{batch.Applied: len(names)})
}

func TestATablesNameAndShardNeverChange(t *testing.T) {
	l := emptyLake(t)
	l.write(l.config, "defaults: {to: iceberg}\ntables: [/absent/Orders 2024, /absent/b, /absent/c, /absent/d, /absent/e, /absent/f]")
	l.options.Shard = batch.Shard{Index: 1, Count: 2}
	var names []string
	for _, table := range l.plan().Tables {
		names = append(names, table.Name)
	}
	if want := []string{"orders-2024-710767d12c09", "b-576b13430352", "c-dabaa02f4fae", "e-5580273463db"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestParseShard(t *testing.T) {
	if got, err := batch.ParseShard("2/8"); err != nil || got != (batch.Shard{Index: 2, Count: 8}) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, text := range []string{"", "2", "9/8", "-1/8", "0/0", "1/2/3", "$(SHARD)/8"} {
		if _, err := batch.ParseShard(text); !errors.Is(err, plans.ErrUsage) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestApprovals(t *testing.T) {
	l := newLake(t, "short", "whole")
	l.list("short, last: 4", "whole")
	report := l.want(l.plan(), counts{batch.NeedsDecision: 1, batch.Ready: 1})
	code := report.Findings[0].Code
	l.want(l.apply(), counts{batch.NeedsDecision: 1, batch.Applied: 1})
	l.want(l.verify(), counts{batch.NeedsDecision: 1, batch.Identical: 1})
	l.wantUnwritten("short")

	l.list("short, last: 4, by: platform-team, accept: "+code, "whole")
	l.want(l.plan(), counts{batch.Ready: 1, batch.Current: 1})
	l.list("short, last: 4", "whole")
	l.want(l.plan(), counts{batch.NeedsDecision: 1, batch.Current: 1})

	approve := func(codes ...string) (*batch.Report, error) {
		return l.folder().Approve(l.ctx(), plans.Approval{By: "data-owner", At: time.Now(), Codes: codes}, l.options)
	}
	l.unchanged(l.plans, func() {
		if _, err := approve(code, "table-moved"); !errors.Is(err, plans.ErrUsage) {
			t.Errorf("a code that no plan has gave %v", err)
		}
	})
	report, err := approve(code)
	l.check(err)
	l.want(report, counts{batch.Ready: 1, batch.Current: 1})
	l.unchanged(l.plans, func() {
		_, err := approve(code)
		l.check(err)
		l.want(l.plan(), counts{batch.Ready: 1, batch.Current: 1})
	})

	l.list("short, last: 5", "whole")
	l.want(l.plan(), counts{batch.NeedsDecision: 1, batch.Current: 1})
	_, err = approve(code)
	l.check(err)
	l.want(l.apply(), counts{batch.Applied: 1, batch.Current: 1})
	l.want(l.verify(), counts{batch.Identical: 2})
	l.want(l.plan(), counts{batch.Current: 2})
	l.want(l.verify(), counts{batch.Identical: 2})
}

func TestPlanningAgainLosesNoApproval(t *testing.T) {
	for name, change := range map[string]func(*lake){
		"another plan":     func(l *lake) { l.list("a, last: 2") },
		"a failed attempt": func(l *lake) { l.list("a, ref: absent") },
	} {
		t.Run(name, func(t *testing.T) {
			l := newLake(t, "a")
			file := l.planFile(l.plan(), 0)
			_, err := l.folder().Approve(l.ctx(), plans.Approval{By: "data-owner", At: time.Now()}, l.options)
			l.check(err)
			approved, err := plans.Load(file)
			l.check(err)
			change(l)
			if report := l.plan(); report.Tables[0].Approved {
				t.Error("the approval was carried over")
			}
			aside, err := plans.Load(file + "." + approved.ID())
			l.check(err)
			if len(aside.Approvals) != 1 || aside.Approvals[0].By != "data-owner" {
				t.Errorf("got %+v", aside.Approvals)
			}
		})
	}
}

func TestARerunWritesNothing(t *testing.T) {
	l := newLake(t, "a")
	l.list("a", "absent")
	want := func(report *batch.Report, status batch.Status) {
		t.Helper()
		l.want(report, counts{status: 1, batch.Failed: 1})
	}
	everything := filepath.Dir(l.root)
	want(l.plan(), batch.Ready)
	l.unchanged(everything, func() {
		want(l.plan(), batch.Ready)
		want(l.show(), batch.Ready)
	})
	want(l.apply(), batch.Applied)
	l.unchanged(everything, func() { want(l.apply(), batch.Current) })
	l.unchanged(l.root, func() { want(l.plan(), batch.Current) })
	l.unchanged(everything, func() {
		want(l.plan(), batch.Current)
		want(l.apply(), batch.Current)
		want(l.verify(), batch.Identical)
	})
}

func TestAnInterruptedApplyResumes(t *testing.T) {
	l := newLake(t, "a", "b", "c")
	l.plan()
	l.options.Jobs = 1
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	ctx = storage.With(ctx, hookedStore{l.store, func(location string) error {
		if strings.HasPrefix(location, l.root+"/b/") {
			interrupt()
		}
		return nil
	}})
	interrupted, err := l.folder().Apply(ctx, l.options)
	l.check(err)
	l.want(interrupted, counts{batch.Applied: 1, batch.Interrupted: 2})
	if report := l.verify(); report.Counts[batch.Identical] != 1 {
		t.Errorf("one table was applied, but verify gives %v", report.Counts)
	}
	l.want(l.apply(), counts{batch.Current: 1, batch.Applied: 2})
}

func TestTablesStillFinishWhenEachIsPastTheMemoryBound(t *testing.T) {
	l := newLake(t, "a", "b", "c")
	l.options.Memory = 1
	l.want(l.plan(), counts{batch.Ready: 3})
	l.want(l.apply(), counts{batch.Applied: 3})
}

func TestAFolderOfSinglePlans(t *testing.T) {
	l := newLake(t, "a", "b")
	report := l.plan()
	l.check(errors.Join(os.RemoveAll(l.plans+"/status"), os.Remove(l.plans+"/batch.json")))
	l.write(l.plans+"/cut.json", "{")
	l.check(os.Link(l.planFile(report, 0), l.plans+"/a-again.json"))
	l.want(l.apply(), counts{batch.Failed: 3, batch.Applied: 1})
	l.wantUnwritten("a")
}

func TestDiscoverFindsOriginalsOnce(t *testing.T) {
	l := newLake(t, "sales/orders")
	l.generate("sales/metadata/events", history.Iceberg)
	l.generate("trips: #1", history.Hudi)
	l.generate(".trash/old", history.Delta)
	l.check(os.Symlink(l.root, l.root+"/sales/loop"))
	l.list("sales/orders, target: lake/ice", "sales/metadata/events, to: delta")
	l.plan()
	l.want(l.apply(), counts{batch.Applied: 2})

	found, err := batch.Discover(l.ctx(), []string{l.root, l.root + "/sales"}, "")
	l.check(err)
	want := []batch.Found{
		{Source: "delta:" + l.root + "/sales/orders", To: "iceberg"},
		{Source: "hudi:" + l.root + "/trips: #1", To: "iceberg"},
		{Source: "iceberg:" + l.root + "/sales/metadata/events", To: "delta"},
	}
	if !slices.Equal(found.Tables, want) || len(found.Skipped) != 1 || found.Skipped[0].Location != l.root+"/ice" {
		t.Errorf("found %v and skipped %v, want %v", found.Tables, found.Skipped, want)
	}
	text, err := found.YAML()
	l.check(err)
	l.write(l.config, string(text))
	l.want(l.plan(), counts{batch.Ready: 2, batch.Current: 1})

	want[1].To = "delta"
	if found, err = batch.Discover(l.ctx(), []string{l.root}, "delta"); err != nil || !slices.Equal(found.Tables, want[1:]) {
		t.Errorf("with a target format: %v, %v", found, err)
	}
	if _, err = batch.Discover(l.ctx(), []string{l.root + "/absent"}, ""); err == nil {
		t.Error("finding nothing is no error")
	}
}

func TestDiscoverNamesAPlaceThatIsNotThere(t *testing.T) {
	table := fixture.Extract(t, "delta/plain").Dir
	found, err := batch.Discover(t.Context(), []string{table, table + "-typo"}, "")
	if err != nil || len(found.Tables) != 1 || len(found.Unsearched) != 1 {
		t.Errorf("got %+v, %v", found, err)
	}
}
