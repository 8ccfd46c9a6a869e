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
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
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
	if err := f.checkOurs(ctx); err != nil {
		return nil, err
	}
	f.index = index{FormatVersion: plans.FormatVersion}
	if len(config.CatalogsOf(tables)) > 0 {
		options.CatalogFile = batch.File
	}
	if options.CatalogFile != "" {
		if f.index.CatalogConfig, err = filepath.Abs(options.CatalogFile); err != nil {
			return nil, err
		}
	}
	byName := map[string]config.Table{}
	for _, table := range tables {
		e := entryOf(table)
		f.index.Tables = append(f.index.Tables, e)
		byName[e.Name] = table
	}
	// The list comes first, so that a run that is cut short leaves its tables visibly unplanned.
	if err := f.write(ctx, storage.Join(f.location, indexFile), f.index); err != nil {
		return nil, err
	}
	if err := f.removeUnlisted(ctx, options.Shard); err != nil {
		return nil, err
	}
	report, entries := f.newReport("plan", options.Shard)
	each(ctx, "Planning tables", report.Tables, options, func(ctx context.Context, i int) error {
		return f.planTable(ctx, entries[i], byName[entries[i].Name], &report.Tables[i])
	})
	for i, err := range clashes(report.Tables) {
		report.Tables[i].Status, report.Tables[i].Detail = Failed, err.Error()
	}
	report.total()
	return report, nil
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
		for _, location := range []string{f.planLocation(e), f.appliedLocation(e), object.Location} {
			if err := f.store.Delete(ctx, location); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *Folder) planTable(ctx context.Context, e entry, wanted config.Table, table *Table) error {
	if wanted.Lacking != "" {
		table.Status, table.Detail = Blocked, wanted.Lacking
		return f.write(ctx, f.recordLocation(e), record{Request: e.Request, Status: Blocked, Detail: wanted.Lacking})
	}
	err := parallel.Guard(func() error {
		plan, err := makePlan(ctx, wanted)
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
	// Either step alone keeps an earlier plan from use, so both are tried.
	unsaved := errors.Join(
		f.write(ctx, f.recordLocation(e), record{Request: e.Request, Status: statusOf(err), Detail: err.Error()}),
		f.removePlan(ctx, e))
	if unsaved != nil {
		return fmt.Errorf("%w (nor could the folder record that: %w)", err, unsaved)
	}
	return err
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
		if err := f.keepApprovals(ctx, e, plan); err != nil {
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
		return errors.Join(f.keepApprovals(ctx, e, nil), f.store.Delete(ctx, f.planLocation(e)))
	})
}

func makePlan(ctx context.Context, wanted config.Table) (*plans.Plan, error) {
	if wanted.CutsOver {
		return translate.PlanCutover(ctx, translate.Request(wanted.Request), translate.Cutover(wanted.Cutover))
	}
	return translate.Plan(ctx, translate.Request(wanted.Request))
}

// keepApprovals saves people's approvals before a table's plan is replaced by the next, or by nil.
// The same plan keeps them. Otherwise the file is set aside, unless its target has them.
func (f *Folder) keepApprovals(ctx context.Context, e entry, next *plans.Plan) error {
	earlier, err := f.readPlan(ctx, e)
	switch {
	case err != nil:
		return nil // an edited plan's approvals are void
	case next != nil && next.Checksum == earlier.Checksum:
		return next.KeepApprovals(earlier)
	case !approval.Given(earlier) || f.wasApplied(ctx, e, earlier):
		return nil
	}
	file := f.planLocation(e)
	aside := file + "." + earlier.ID()
	if storage.IsLocal(file) {
		return outfile.Copy(file, aside) // which keeps a private plan private
	}
	return f.write(ctx, aside, earlier)
}
