package batch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/approval"
	"github.com/xlate-tables/xlate/internal/config"
	"github.com/xlate-tables/xlate/internal/connect"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/outfile"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/targets"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/internal/planfolder"
)

// Config says which tables a batch has.
type Config struct {
	// File is xlate's own YAML, or Apache XTable's for RunSync or RunCatalogSync.
	File string
	// Defaults take the place of the file's, by key, such as "to": {"iceberg"}.
	Defaults map[string][]string
}

// Plan plans a shard's tables into a folder. A table that fails has that status in the report, and is no error.
func Plan(ctx context.Context, batch Config, dir string, options Options) (*Report, error) {
	report, err := planAll(connect.Ensure(ctx), batch, dir, options)
	return report, option.Reword(ctx, err)
}

// load reads a config, and returns the context in which its tables can be opened.
func load(ctx context.Context, batch Config, options Options) (context.Context, []config.Table, error) {
	ctx, defined, err := config.WithCatalog(ctx, options.CatalogFile)
	if err != nil {
		return ctx, nil, err
	}
	tables, err := config.Load(batch.File, config.Overrides{Flags: batch.Defaults, Catalog: defined})
	return config.CatalogsOf(tables).In(ctx), tables, err
}

func planAll(ctx context.Context, batch Config, dir string, options Options) (*Report, error) {
	ctx, tables, err := load(ctx, batch, options)
	if err != nil {
		return nil, err
	}
	f, err := newFolder(ctx, dir)
	if err != nil {
		return nil, err
	}
	if len(config.CatalogsOf(tables)) > 0 {
		options.CatalogFile = batch.File
	}
	var list index
	if list.Origin, err = originOf(batch); err != nil {
		return nil, err
	}
	byName := map[string]config.Table{}
	for _, table := range tables {
		e := entryOf(table)
		list.Tables = append(list.Tables, e)
		byName[e.Name] = table
	}
	if f.readIndex(ctx) == nil {
		list.Former = list.formerPlaces(f.index)
	} else if err := f.checkNoSyncs(ctx); err != nil {
		return nil, err
	}
	if f.index.Reverts != "" {
		return nil, fmt.Errorf("%w: %s holds reverts, which other plans must not replace; give --out a new folder", plans.ErrUsage, dir)
	}
	others := list.otherTargets()
	return f.planEach(ctx, list, options, func(ctx context.Context, e entry) (*plans.Plan, error) {
		return makePlan(targets.WithKnown(ctx, others[e.Name]), byName[e.Name])
	})
}

// checkNoSyncs keeps a batch's list from hiding a sync's plans, which are on no list.
func (f *Folder) checkNoSyncs(ctx context.Context) error {
	objects, err := f.store.List(ctx, f.location, storage.Names)
	if slices.ContainsFunc(objects, func(object storage.Object) bool { return strings.HasSuffix(object.Location, planfolder.SyncSuffix) }) {
		return fmt.Errorf("%w: %s is a sync's folder, whose plans a batch would hide; give --out a new folder", plans.ErrUsage, f.given)
	}
	return err
}

// planner makes one table's plan.
type planner func(context.Context, entry) (*plans.Plan, error)

// noPlan is a planner's error for a table that has no plan, although nothing failed.
type noPlan struct {
	status Status
	detail string
	// source is set where the entry names only a file.
	source string
}

func (n noPlan) Error() string { return n.detail }

// planEach makes the folder that of a list, and plans a shard's tables.
func (f *Folder) planEach(ctx context.Context, list index, options Options, plan planner) (report *Report, err error) {
	if err := f.checkOurs(ctx); err != nil {
		return nil, err
	}
	f.index = list
	f.index.FormatVersion = plans.FormatVersion
	if options.CatalogFile != "" {
		if f.index.CatalogConfig, err = filepath.Abs(options.CatalogFile); err != nil {
			return nil, err
		}
	}
	// The list comes first, so that a run that is cut short leaves its tables visibly unplanned.
	if err := f.write(ctx, storage.Join(f.location, indexFile), f.index); err != nil {
		return nil, err
	}
	run, err := f.beginRun(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := f.removeUnlisted(ctx, options.Shard); err != nil {
		return nil, err
	}
	report, entries := f.newReport("plan", options.Shard)
	each(ctx, "Planning tables", report.Tables, options, func(ctx context.Context, i int) error {
		return f.planInRun(ctx, run, entries[i], plan, &report.Tables[i])
	})
	for i, err := range clashes(report.Tables) {
		report.Tables[i].Status, report.Tables[i].Detail = Failed, err.Error()
	}
	report.total()
	return report, f.finishRun(ctx, run, report.Tables)
}

// checkOurs spares somebody else's batch.json, such as the config itself. A damaged one of ours has statuses beside it.
func (f *Folder) checkOurs(ctx context.Context) error {
	location := storage.Join(f.location, indexFile)
	if _, err := f.store.Stat(ctx, location); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil || f.readIndex(ctx) == nil {
		return err
	}
	records, err := f.store.List(ctx, storage.Join(f.location, statusFolder), storage.SizesAndTimes)
	if err == nil && len(records) == 0 {
		return fmt.Errorf("%w: %s is not a batch's list of tables, and would be overwritten; give another --out", plans.ErrUsage, location)
	}
	return err
}

// removeUnlisted deletes the files of tables that have left the config.
func (f *Folder) removeUnlisted(ctx context.Context, shard Shard) error {
	objects, err := f.store.List(ctx, storage.Join(f.location, statusFolder), storage.SizesAndTimes)
	if err != nil {
		return err
	}
	listed := f.names()
	for _, object := range objects {
		name, isRecord := strings.CutSuffix(storage.Base(object.Location), ".json")
		if !isRecord || listed[name] || !shard.has(name) {
			continue
		}
		// The folder may hold other people's files.
		var r record
		if f.readJSON(ctx, object.Location, &r) != nil || r.Request == "" || r.Plan == "" && r.Status == "" {
			continue
		}
		e := entry{Name: name}
		if err := f.setAside(ctx, e, nil); err != nil {
			return err
		}
		for _, location := range []string{f.planLocation(e), f.appliedLocation(e), object.Location} {
			if err := f.store.Delete(ctx, location); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *Folder) planTable(ctx context.Context, e entry, makePlan planner, table *Table) error {
	if plan := f.cutoverInForce(ctx, e); plan != nil {
		f.noteApplied(ctx, e, plan)
		table.PlanFile = f.planFile(e)
		table.describe(plan)
		table.settle(plan, Applied)
		table.Pending = false
		return nil
	}
	err := parallel.Guard(func() error {
		plan, err := makePlan(ctx, e)
		if err != nil {
			return err
		}
		if err := f.replacePlan(ctx, e, plan); err != nil {
			return err
		}
		planned := record{Request: e.Request, Plan: plan.Checksum, Target: plan.Target.Table}
		if err := f.write(ctx, f.recordLocation(e), planned); err != nil {
			return err
		}
		table.PlanFile = f.planFile(e)
		table.describe(plan)
		return nil
	})
	if err == nil || ctx.Err() != nil {
		return err
	}
	outcome := record{Request: e.Request, Status: statusOf(err), Detail: err.Error()}
	none, expected := errors.AsType[noPlan](err)
	if expected {
		outcome.Status = none.status
		outcome.Source = none.source
	}
	// Either step alone keeps an earlier plan from use, so both are tried.
	unsaved := errors.Join(f.write(ctx, f.recordLocation(e), outcome), f.removePlan(ctx, e))
	if unsaved != nil {
		return fmt.Errorf("%w (nor could the folder record that: %w)", err, unsaved)
	}
	if !expected {
		return err
	}
	table.lacksPlan(outcome)
	return nil
}

// replacePlan takes no lock if the folder has the very plan already, so that a rerun writes nothing.
func (f *Folder) replacePlan(ctx context.Context, e entry, plan *plans.Plan) error {
	// A plan that was reverted comes out the same again.
	forgetApplied := func() error { return f.store.Delete(ctx, f.appliedLocation(e)) }
	if earlier, err := f.readPlan(ctx, e); err == nil && earlier.Checksum == plan.Checksum {
		if err := plan.KeepApprovals(earlier); err != nil {
			return err
		}
		if slices.EqualFunc(plan.Approvals, earlier.Approvals, func(a, b plans.Approval) bool { return a.Seal == b.Seal }) {
			return forgetApplied()
		}
	}
	return f.withPlanLocked(ctx, e, func() error {
		if err := f.setAside(ctx, e, plan); err != nil {
			return err
		}
		if err := forgetApplied(); err != nil {
			return err
		}
		return f.write(ctx, f.planLocation(e), plan)
	})
}

func (f *Folder) removePlan(ctx context.Context, e entry) error {
	if _, err := f.store.Stat(ctx, f.planLocation(e)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return f.withPlanLocked(ctx, e, func() error {
		return errors.Join(f.setAside(ctx, e, nil), f.store.Delete(ctx, f.planLocation(e)))
	})
}

func makePlan(ctx context.Context, wanted config.Table) (*plans.Plan, error) {
	if wanted.Lacking != "" {
		return nil, noPlan{status: Blocked, detail: wanted.Lacking}
	}
	if wanted.CutsOver {
		return translate.PlanCutover(ctx, translate.Request(wanted.Request), translate.Cutover(wanted.Cutover))
	}
	return translate.Plan(ctx, translate.Request(wanted.Request))
}

// setAside saves what is worth keeping of a table's plan before the next replaces it, or nil. The same plan keeps its
// approvals. One that may have been applied is kept for a revert, and one that people approved for them.
func (f *Folder) setAside(ctx context.Context, e entry, next *plans.Plan) error {
	earlier, err := f.readPlan(ctx, e)
	switch {
	case err != nil:
		return nil // an edited plan's approvals are void
	case next != nil && next.Checksum == earlier.Checksum:
		return next.KeepApprovals(earlier)
	}
	applied := f.wasApplied(ctx, e, earlier)
	if applied || mayBeApplied(earlier, next) {
		if err := f.files().Keep(ctx, e.Name, earlier, translate.DefaultKeep); err != nil {
			return err
		}
	}
	if applied || !approval.Given(earlier) {
		return nil
	}
	file := f.planLocation(e)
	aside := file + "." + earlier.ID()
	if storage.IsLocal(file) {
		return outfile.Copy(file, aside) // which keeps a private plan private
	}
	return f.write(ctx, aside, earlier)
}

// mayBeApplied allows for a job that applies and cannot write the folder. Only a target that has not moved rules that out.
func mayBeApplied(earlier, next *plans.Plan) bool {
	if earlier.Empty() || len(earlier.Blockers())+len(earlier.OpenDecisions()) > 0 {
		return false
	}
	return next == nil || len(next.Blockers()) > 0 || baseToken(next) != baseToken(earlier)
}

func baseToken(plan *plans.Plan) string {
	if plan.Target.Base == nil {
		return ""
	}
	return plan.Target.Base.Token
}
