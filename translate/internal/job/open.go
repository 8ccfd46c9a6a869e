// Package job opens the two tables of a translation, for package translate and the packages of the pairs.
package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/migrate"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/internal/targets"
	"github.com/xlate-tables/xlate/plans"
)

// opening is a job whose tables are being opened.
type opening struct {
	migrate.Job
	store  storage.Store
	source tables.Ref
	// target has no location if it is the default one, until it is opened.
	target tables.Ref
	// planned is the last version of the plan that is to be applied, if any.
	planned history.Mark
}

// openJob opens both tables. An empty target is the default one.
func openJob(ctx context.Context, source, target, format string, options plans.Options, planned history.Mark) (*opening, error) {
	to, err := targets.Lookup(format)
	if err != nil {
		return nil, err
	}
	o := &opening{Job: migrate.Job{To: to}, store: storage.From(ctx), planned: planned}
	o.source, err = tables.ParseRef(source)
	if err != nil {
		return nil, err
	}
	if target != "" {
		o.target, err = parseTarget(target, format)
		if err != nil {
			return nil, err
		}
	}
	if err := tables.ShareAccess(ctx, o.store, o.source, o.target); err != nil {
		return nil, err
	}
	o.source, err = tables.Locate(ctx, o.store, o.source)
	if err != nil {
		return nil, err
	}
	if err := o.openSource(ctx, options); err != nil {
		return nil, err
	}
	table := o.Source.Table()
	if table.Format == to.Info().Format {
		if !table.IsCutOver() || target != "" && target != source {
			return nil, fmt.Errorf("%w: %s is a %s table already; give another format with --to", plans.ErrUsage, table.Location, format)
		}
		// A target that has outlived its source is named alone, to be mended.
		return o, o.openTarget(ctx, o.source, targets.RootAround(o.source.Spell(table.Location), to))
	}
	if target == "" || tables.IsCatalog(o.target.Location) {
		if err := targets.CheckRoot(o.source, table.Location, options.RewritePrefixes); err != nil {
			return nil, err
		}
	}
	root := o.source.Spell(table.Location)
	return o, o.openTarget(ctx, o.targetOf(root), root)
}

func (o *opening) targetOf(root string) tables.Ref {
	if o.target.Location == "" {
		return targets.Default(root, o.To.Info().Format)
	}
	return o.target
}

// openTranslation gives a source that has no log the target, which has its past.
func (o *opening) openTranslation(ctx context.Context, root string) (history.Source, error) {
	root = o.source.Spell(root)
	target, err := targets.Open(ctx, tables.Place{Store: o.store, Ref: o.targetOf(root), SourceRoot: root, Options: o.Options})
	if err != nil {
		return nil, err
	}
	state, err := target.State(ctx)
	if err != nil || state == nil || state.Remnant || state.Head.ID == "" {
		return nil, err
	}
	return o.read(ctx, target, false)
}

// read opens a target as its readers do.
func (o *opening) read(ctx context.Context, target history.Target, independent bool) (history.Source, error) {
	ref, err := tables.ParseRef(target.Ref())
	if err != nil {
		return nil, err
	}
	table, err := tables.Open(ctx, o.store, ref, tables.Options{Independent: independent})
	if errors.Is(err, catalog.ErrNoTable) {
		// A Delta log gets its name last, so a run that was cut short has left it without one.
		return tables.Open(ctx, o.store, tables.Beside(target.Folder(), "", o.To.Info().Format), tables.Options{Independent: independent})
	}
	return table, err
}

func (o *opening) targetFolder() tables.Ref {
	return tables.Beside(o.Target.Folder(), "", o.To.Info().Format)
}

func (o *opening) openTarget(ctx context.Context, ref tables.Ref, sourceRoot string) (err error) {
	o.target = ref
	o.Target, err = targets.Open(ctx, tables.Place{Store: o.store, Ref: ref, SourceRoot: sourceRoot, Options: o.Options})
	if err != nil {
		return err
	}
	o.SourceRoot = storage.Canonical(sourceRoot)
	o.Siblings = func(ctx context.Context) ([]history.Table, error) {
		return targets.Siblings(ctx, o.Store, o.Source.Table(), o.targetFolder())
	}
	o.Elsewhere = func(ctx context.Context, siblings []history.Table) ([]history.Table, error) {
		return targets.Elsewhere(ctx, o.store, o.Source.Table(), o.targetFolder(), siblings)
	}
	o.ReadTarget = func(ctx context.Context) (history.Source, storage.Store, error) {
		target, err := o.read(ctx, o.Target, true)
		if err != nil {
			return nil, nil, err
		}
		return target, tables.DataStore(o.store, target.Table(), tables.Options{Options: o.Options}), nil
	}
	o.SourceCatalog, err = tables.CatalogOf(ctx, o.Source.Table().Ref)
	if err != nil {
		return err
	}
	o.TargetCatalog, err = tables.CatalogOf(ctx, o.Target.Ref())
	return err
}

func (o *opening) openSource(ctx context.Context, options plans.Options) (err error) {
	o.Options = options
	reading := tables.Options{Options: options, OtherSide: o.To.Info().Format, Translation: o.openTranslation, Planned: o.planned}
	o.Source, err = tables.Open(ctx, o.store, o.source, reading)
	if err != nil {
		return err
	}
	o.source.Format = o.Source.Table().Format
	o.From, _ = tables.SourceFormat(o.source.Format) // which has just opened it
	o.Store = tables.DataStore(o.store, o.Source.Table(), reading)
	o.Everywhere = o.store
	o.Reopen = func(ctx context.Context, options plans.Options) (history.Source, error) {
		other := reading
		other.Options = options
		return tables.Open(ctx, o.store, o.source, other)
	}
	own := o.Source.Table().Ref
	o.ReadEveryRef = func(ctx context.Context, table history.Table) (history.Source, error) {
		if table.Ref != own {
			return openEveryRef(ctx, o.store, table, options)
		}
		everyRef := reading
		everyRef.EveryRef = true
		return tables.Open(ctx, o.store, o.source, everyRef)
	}
	return nil
}

func openEveryRef(ctx context.Context, store storage.Store, table history.Table, options plans.Options) (history.Source, error) {
	ref, err := tables.ParseRef(table.Ref)
	if err != nil {
		return nil, err
	}
	return tables.Open(ctx, store, ref, tables.Options{Options: plans.Options{RewritePrefixes: options.RewritePrefixes}, EveryRef: true})
}

func parseTarget(text, format string) (tables.Ref, error) {
	to := history.Format(format)
	ref, err := tables.ParseRef(text)
	if err == nil && ref.Format != "" && ref.Format != to {
		err = fmt.Errorf("%w: --target names a %s table, but --to is %s", plans.ErrUsage, ref.Format, to)
	}
	ref.Format = to
	return ref, err
}

// Open checks a request, and opens its tables under the options that the target passes on.
func Open(ctx context.Context, r *option.Values) (job migrate.Job, state *history.TargetState, err error) {
	if err := r.Normalise(targets.Names()); err != nil {
		return job, nil, explainNoWayBack(ctx, r, err)
	}
	first, err := option.Inherit(r.Options, nil)
	if err != nil {
		return job, nil, err
	}
	o, err := openJob(ctx, r.Source, r.Target, r.To, first, history.Mark{})
	if err != nil {
		return job, nil, err
	}
	if r.Options.CatalogLocation == plans.CatalogLocationSource && o.TargetCatalog == "" {
		return job, nil, fmt.Errorf("%w: --catalog-location goes with a --target in a catalog", plans.ErrUsage)
	}
	o.SampleFooters = r.SampleFooters && !r.AllFooters
	o.CheckInherited = r.AllFooters
	o.Window = history.Window{Since: r.Since.UTC(), Last: r.Last, Prune: r.Prune}
	o.Readers = r.Readers
	state, err = o.Target.State(ctx)
	if err == nil {
		state, err = o.findWayBack(ctx, r, state)
	}
	if err != nil {
		return job, nil, err
	}
	// The target's stamps may say to read the source in another way.
	options, err := option.Inherit(r.Options, state)
	if err == nil && !reflect.DeepEqual(options, first) {
		err = tables.CheckInherited(ctx, o.store, o.source, first.RewritePrefixes, options.RewritePrefixes)
		if err == nil {
			err = o.openSource(ctx, options)
		}
	}
	return o.Job, state, err
}

// OpenPlanned opens the tables that a plan names.
func OpenPlanned(ctx context.Context, plan *plans.Plan) (migrate.Job, error) {
	sourceErr := tables.CheckCatalog(ctx, plan.Source.Table, plan.Source.Catalog)
	targetErr := tables.CheckCatalog(ctx, plan.Target.Table, plan.Target.Catalog)
	if err := cmp.Or(sourceErr, targetErr); err != nil {
		return migrate.Job{}, err
	}
	var planned history.Mark
	if n := len(plan.Versions); n > 0 {
		planned = history.Mark{ID: plan.Versions[n-1].Source, Time: plan.Versions[n-1].SourceTime}
	}
	o, err := openJob(ctx, plan.Source.Table, plan.Target.Table, plan.Target.Format, plan.Options, planned)
	if err != nil {
		return migrate.Job{}, err
	}
	if plan.WayBack != nil {
		err := continueOriginal(ctx, &o.Job, o.store, o.target, plan)
		return o.Job, err
	}
	// A catalog's table has its files beside the source, wherever that is now.
	if root := o.Source.Table().Location; tables.IsCatalog(plan.Target.Table) && root != plan.Source.Location {
		return migrate.Job{}, fmt.Errorf(
			"the plan is %w: the source has moved from %s to %s; run xlate plan again",
			plans.ErrStale, plan.Source.Location, root)
	}
	return o.Job, nil
}

// OpenPlannedTarget needs no source, which may be gone.
func OpenPlannedTarget(ctx context.Context, store storage.Store, plan *plans.Plan) (history.Target, error) {
	ref, err := parseTarget(plan.Target.Table, plan.Target.Format)
	if err == nil {
		err = tables.CheckCatalog(ctx, plan.Target.Table, plan.Target.Catalog)
	}
	if err != nil {
		return nil, err
	}
	if plan.WayBack != nil {
		var job migrate.Job
		err := continueOriginal(ctx, &job, store, ref, plan)
		return job.Target, err
	}
	if source, err := tables.ParseRef(plan.Source.Table); err != nil {
		return nil, err
	} else if tables.IsCatalog(ref.Location) && !tables.IsCatalog(source.Location) {
		if err := targets.CheckRoot(source, plan.Source.Location, plan.Options.RewritePrefixes); err != nil {
			return nil, err
		}
	}
	if err := tables.ShareAccess(ctx, store, tables.Ref{Location: plan.Source.Location}, ref); err != nil {
		return nil, err
	}
	return targets.Open(ctx, tables.Place{Store: store, Ref: ref, SourceRoot: plan.Source.Location, Options: plan.Options})
}
