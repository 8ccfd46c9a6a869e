package translate

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/migrate"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/plans"
)

// opening is a job whose tables are being opened.
type opening struct {
	migrate.Job
	store  storage.Store
	source tables.Ref
}

// openJob opens both tables. An empty target is the default one.
func openJob(ctx context.Context, source, target string, to history.Format, options plans.Options) (*opening, error) {
	o := &opening{Job: migrate.Job{To: to}, store: storage.From(ctx)}
	var err error
	if o.source, err = tables.ParseRef(source); err != nil {
		return nil, err
	}
	var targetRef tables.Ref
	if target != "" {
		if targetRef, err = parseTarget(target, to); err != nil {
			return nil, err
		}
	}
	if err := tables.ShareAccess(ctx, o.store, o.source, targetRef); err != nil {
		return nil, err
	}
	if o.source, err = tables.Locate(ctx, o.store, o.source); err != nil {
		return nil, err
	}
	if err := o.openSource(ctx, options); err != nil {
		return nil, err
	}
	table := o.Source.Table()
	if table.Format == to && table.Properties[history.PropertyCutover] != "" && (target == "" || target == source) {
		// A target that has outlived its source is named alone, to be mended.
		targetRef = o.source
		return o, o.openTarget(ctx, targetRef, tables.RootAround(o.source.Spell(table.Location)))
	}
	if o.Direction, err = directionOf(table, to); err != nil {
		return nil, err
	}
	if target == "" || tables.IsCatalog(targetRef.Location) {
		if err := tables.CheckRoot(o.source, table.Location, options.RewritePrefixes); err != nil {
			return nil, err
		}
	}
	if table.Location = o.source.Spell(table.Location); target == "" {
		targetRef = tables.DefaultTarget(table, to)
	}
	return o, o.openTarget(ctx, targetRef, table.Location)
}

func (o *opening) openTarget(ctx context.Context, ref tables.Ref, sourceRoot string) (err error) {
	if o.Target, err = tables.TargetOf(ctx, o.store, ref, sourceRoot, o.Options); err != nil {
		return err
	}
	o.SourceRoot = storage.Canonical(sourceRoot)
	o.ReadTarget = func(ctx context.Context) (history.Source, storage.Store, error) {
		ref, err := tables.ParseRef(o.Target.Ref())
		if err != nil {
			return nil, nil, err
		}
		target, err := tables.Open(ctx, o.store, ref, tables.Options{Independent: true})
		if err != nil {
			return nil, nil, err
		}
		return target, tables.DataStore(o.store, target.Table(), tables.Options{Options: o.Options}), nil
	}
	if o.SourceCatalog, err = tables.CatalogOf(ctx, o.Source.Table().Ref); err != nil {
		return err
	}
	o.TargetCatalog, err = tables.CatalogOf(ctx, o.Target.Ref())
	return err
}

func (o *opening) openSource(ctx context.Context, options plans.Options) (err error) {
	reading := tables.Options{Options: options}
	if o.Source, err = tables.Open(ctx, o.store, o.source, reading); err != nil {
		return err
	}
	o.Options, o.source.Format = options, o.Source.Table().Format
	o.Store, o.Everywhere = tables.DataStore(o.store, o.Source.Table(), reading), o.store
	return nil
}

func parseTarget(text string, to history.Format) (tables.Ref, error) {
	ref, err := tables.ParseRef(text)
	if err == nil && ref.Format != "" && ref.Format != to {
		err = fmt.Errorf("%w: --target names a %s table, but --to is %s", plans.ErrUsage, ref.Format, to)
	}
	ref.Format = to
	return ref, err
}

func (r *Request) open(ctx context.Context) (job migrate.Job, state *history.TargetState, err error) {
	first, err := migrate.Inherit(r.Options, nil)
	if err != nil {
		return job, nil, err
	}
	o, err := openJob(ctx, r.Source, r.Target, history.Format(r.To), first)
	if err != nil {
		return job, nil, err
	}
	if r.Options.CatalogLocation == plans.CatalogLocationSource && (o.TargetCatalog == "" || o.To != history.Iceberg) {
		return job, nil, fmt.Errorf("%w: --catalog-location goes with --to iceberg and a --target in a catalog", plans.ErrUsage)
	}
	o.SampleFooters, o.CheckInherited = r.SampleFooters && !r.AllFooters, r.AllFooters
	if state, err = o.Target.State(ctx); err != nil {
		return job, nil, err
	}
	// The target's stamps may say to read the source in another way.
	options, err := migrate.Inherit(r.Options, state)
	if err == nil && !reflect.DeepEqual(options, first) {
		if err = tables.CheckInherited(ctx, o.store, o.source, first.RewritePrefixes, options.RewritePrefixes); err == nil {
			err = o.openSource(ctx, options)
		}
	}
	return o.Job, state, err
}

func openPlanned(ctx context.Context, plan *plans.Plan) (migrate.Job, error) {
	if err := cmp.Or(tables.CheckCatalog(ctx, plan.Source.Table, plan.Source.Catalog), tables.CheckCatalog(ctx, plan.Target.Table, plan.Target.Catalog)); err != nil {
		return migrate.Job{}, err
	}
	o, err := openJob(ctx, plan.Source.Table, plan.Target.Table, history.Format(plan.Target.Format), plan.Options)
	if err != nil {
		return migrate.Job{}, err
	}
	// A catalog's table has its files beside the source, wherever that is now.
	if root := o.Source.Table().Location; tables.IsCatalog(plan.Target.Table) && root != plan.Source.Location {
		return migrate.Job{}, fmt.Errorf("the plan is %w: the source has moved from %s to %s; run xlate plan again", plans.ErrStale, plan.Source.Location, root)
	}
	return o.Job, nil
}

// openPlannedTarget needs no source, which may be gone.
func openPlannedTarget(ctx context.Context, store storage.Store, plan *plans.Plan) (history.Target, error) {
	ref, err := parseTarget(plan.Target.Table, history.Format(plan.Target.Format))
	if err == nil {
		err = tables.CheckCatalog(ctx, plan.Target.Table, plan.Target.Catalog)
	}
	if err != nil {
		return nil, err
	}
	if source, err := tables.ParseRef(plan.Source.Table); err != nil {
		return nil, err
	} else if tables.IsCatalog(ref.Location) && !tables.IsCatalog(source.Location) {
		if err := tables.CheckRoot(source, plan.Source.Location, plan.Options.RewritePrefixes); err != nil {
			return nil, err
		}
	}
	if err := tables.ShareAccess(ctx, store, tables.Ref{Location: plan.Source.Location}, ref); err != nil {
		return nil, err
	}
	return tables.TargetOf(ctx, store, ref, plan.Source.Location, plan.Options)
}
