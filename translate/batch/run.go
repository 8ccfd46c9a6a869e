package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/xlate-tables/xlate/internal/approval"
	"github.com/xlate-tables/xlate/internal/config"
	"github.com/xlate-tables/xlate/internal/connect"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/progress"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

// Options says which tables to run, and within what bounds. The context's store bounds the requests.
type Options struct {
	Shard Shard
	// Round, if set, is a name that the shards of one planning share, and the next planning does not.
	// Without it, a shard that is planned again starts a new round, unless some of its tables failed within the last hour.
	Round string
	// CatalogFile is an XTable catalog file, which defines a catalog. Later
	// calls on a folder use the one with which it was planned.
	CatalogFile string
	// Jobs is how many tables run at once. The default is DefaultJobs.
	Jobs int
	// Memory is the bytes past which all tables but one wait. Zero is no bound.
	Memory uint64
}

// DefaultJobs is more than there are cores, since tables mostly wait for storage.
func DefaultJobs() int { return 4 * runtime.GOMAXPROCS(0) }

// newReport starts a report on a shard's tables, and returns their entries in the same order.
func (f *Folder) newReport(command string, shard Shard) (*Report, []entry) {
	entries := slices.DeleteFunc(slices.Clone(f.index.Tables), func(e entry) bool { return !shard.has(e.Name) })
	report := &Report{
		FormatVersion: plans.FormatVersion, Command: command, Folder: f.given, Shard: shard.String(),
		BatchTables: len(f.index.Tables), Ignored: f.strays, Tables: make([]Table, len(entries)),
		PlanArguments: f.index.planArguments(),
	}
	for i, e := range entries {
		report.Tables[i] = Table{Name: e.Name, Status: Interrupted, Source: e.Source, To: e.To}
		if f.loose {
			report.Tables[i].Source = e.Name
		}
	}
	return report, entries
}

// each runs work for every table. An error or a panic ends that table alone.
func each(ctx context.Context, stage string, tables []Table, options Options, work func(ctx context.Context, i int) error) {
	ctx = connect.Ensure(ctx)
	var done atomic.Int64
	store, tell, gate := storage.From(ctx), progress.From(ctx), newGate(options.Memory)
	// The only error is the context's, and tables that never started stay interrupted.
	_ = parallel.Each(progress.With(ctx, nil), cmp.Or(options.Jobs, DefaultJobs()), len(tables), func(ctx context.Context, i int) error {
		turn := gate.enter()
		defer turn.leave()
		err := parallel.Guard(func() error { return work(storage.With(ctx, gatedStore{store, turn}), i) })
		switch table := &tables[i]; {
		case err != nil && ctx.Err() != nil:
			table.Status, table.Detail = Interrupted, ""
		case err != nil:
			table.Status, table.Detail = statusOf(err), err.Error()
		}
		tell(stage, int(done.Add(1)), len(tables))
		return nil
	})
}

// planWork is one command's work on one plan. It fills in the table's line of the report.
type planWork func(context.Context, entry, *plans.Plan, *Table) error

// eachPlan loads the shard's plans, a few at a time, and runs work on those that the folder vouches for.
func (f *Folder) eachPlan(ctx context.Context, command, stage string, options Options, work planWork) *Report {
	report, entries := f.newReport(command, options.Shard)
	records := make([]record, len(entries))
	runs, unread := f.readRounds(ctx)
	each(ctx, "Reading the folder", report.Tables, options, func(ctx context.Context, i int) error {
		if unread != nil {
			records[i] = record{Status: Failed, Detail: unread.Error()}
		} else if !f.loose {
			records[i] = f.recordIn(ctx, runs, entries[i])
		} else if plan, err := f.readPlan(ctx, entries[i]); err == nil {
			records[i] = record{Plan: plan.Checksum, Target: plan.Target.Table}
		} else {
			records[i] = record{Status: unreadStatus(ctx, command, err), Detail: err.Error()}
		}
		report.Tables[i].Target = records[i].Target
		return nil
	})
	clashes := clashes(report.Tables)
	each(ctx, stage, report.Tables, options, func(ctx context.Context, i int) error {
		table, e := &report.Tables[i], entries[i]
		if f.picking.lacks(e.Name) {
			return nil
		}
		if clashes[i] != nil {
			return clashes[i]
		}
		if records[i].Plan == "" {
			table.lacksPlan(records[i])
			return nil
		}
		plan, err := f.readPlan(ctx, e)
		if errors.Is(err, plans.ErrApprovalEdited) {
			table.Status, table.Detail = unreadStatus(ctx, command, err), err.Error()
			return nil
		} else if err != nil {
			return err
		}
		if err := f.checkVouched(e, plan, records[i]); err != nil {
			return err
		}
		table.PlanFile = f.planFile(e)
		table.describe(plan)
		return work(ctx, e, plan, table)
	})
	f.picking.narrow(report)
	report.total()
	return report
}

// unreadStatus is that of a plan that cannot be read. Under allowed signers, an edited approval counts as a badly signed one.
func unreadStatus(ctx context.Context, command string, err error) Status {
	status := statusOf(approval.Refusal(ctx, err))
	if status == Blocked && command == "verify" {
		return Different
	}
	return status
}

// clashes finds, by index, the tables that share a target. The config cannot
// show them all: only a catalog knows where its tables lie.
func clashes(tables []Table) map[int]error {
	first, found := map[string]int{}, map[int]error{}
	for i, table := range tables {
		if table.Target == "" {
			continue
		}
		identity := config.Identity(table.Target)
		other, taken := first[identity]
		if !taken {
			first[identity] = i
			continue
		}
		err := fmt.Errorf("%s and %s both write %s; remove one, or give it another target", tables[other].Name, table.Name, table.Target)
		found[i], found[other] = err, err
	}
	return found
}
