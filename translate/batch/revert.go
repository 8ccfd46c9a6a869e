package batch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/config"
	"github.com/xlate-tables/xlate/internal/connect"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/internal/planfolder"
)

// PlanRevert plans into the folder dir, for a shard's tables, the removal of what the plans in the folder applied wrote.
// That may be a batch's, a sync's or one of loose plans, or the subfolder "earlier" of a batch or a sync, where it
// takes the newest plan that each target still has. A table with nothing to remove is Current.
func PlanRevert(ctx context.Context, applied, dir string, options Options) (*Report, error) {
	report, err := planReverts(connect.Ensure(ctx), applied, dir, options)
	return report, option.Reword(ctx, err)
}

// reverted is the folder whose plans are to be taken back.
type reverted struct {
	*Folder
	// earlier means that the entries stand for the tables of its subfolder of that name.
	earlier bool
	rounds  rounds
	// retargeted has the sources that had other targets under earlier configs.
	retargeted map[string]bool
}

func planReverts(ctx context.Context, applied, dir string, options Options) (*Report, error) {
	from, err := openReverted(ctx, applied)
	if err != nil {
		return nil, err
	}
	ctx, err = from.reachTables(ctx, options)
	if err != nil {
		return nil, err
	}
	f, err := newFolder(ctx, dir)
	if err != nil {
		return nil, err
	}
	if err := f.checkHoldsOnlyReverts(ctx); err != nil {
		return nil, err
	}
	list := index{CatalogConfig: from.index.CatalogConfig, Reverts: from.location}
	originals := map[string]entry{}
	for _, original := range from.index.Tables {
		e := from.revertEntry(original)
		list.Tables = append(list.Tables, e)
		originals[e.Name] = original
	}
	return f.planEach(ctx, list, options, func(ctx context.Context, e entry) (*plans.Plan, error) {
		if !from.earlier {
			return from.revertPlan(ctx, originals[e.Name])
		}
		var chosen string
		if saved, err := f.readPlan(ctx, e); err == nil && saved.Revert != nil {
			chosen = saved.Revert.Plan
		}
		return from.revertNewestKept(ctx, originals[e.Name], chosen)
	})
}

func openReverted(ctx context.Context, dir string) (*reverted, error) {
	f, err := newFolder(ctx, dir)
	if err != nil {
		return nil, err
	}
	if storage.Base(f.location) == planfolder.Earlier {
		if from, err := openEarlier(ctx, f); err != nil || len(from.index.Tables) > 0 {
			return from, err
		}
	}
	f, err = Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	if f.index.Reverts != "" {
		return nil, fmt.Errorf("%w: %s holds reverts, which cannot be reverted; apply %s again", plans.ErrUsage, dir, f.index.Reverts)
	}
	rounds, err := f.readRounds(ctx)
	retargeted := map[string]bool{}
	for _, former := range f.index.Former {
		retargeted[config.RootIdentity(former.Source)] = true
	}
	return &reverted{Folder: f, rounds: rounds, retargeted: retargeted}, err
}

// openEarlier lists no table if the folder only has that name, and plans of its own.
func openEarlier(ctx context.Context, earlier *Folder) (*reverted, error) {
	objects, err := earlier.store.List(ctx, earlier.location, storage.Names)
	if err != nil {
		return nil, err
	}
	f, err := newFolder(ctx, storage.Dir(earlier.location))
	if err != nil {
		return nil, err
	}
	_ = f.readIndex(ctx) // for its catalog file; a sync's folder has no list
	f.index.Tables = nil
	if !slices.ContainsFunc(objects, func(object storage.Object) bool { return strings.HasSuffix(object.Location, ".json") }) {
		for _, object := range objects {
			if name := storage.Base(object.Location); object.IsDir && safeName.MatchString(name) {
				f.index.Tables = append(f.index.Tables, entry{Name: name, Source: name})
			}
		}
	}
	return &reverted{Folder: f, earlier: true}, nil
}

// checkHoldsOnlyReverts spares other plans, above all those that are being reverted: they are needed to go back again.
func (f *Folder) checkHoldsOnlyReverts(ctx context.Context) error {
	objects, err := f.store.List(ctx, f.location, storage.Names)
	if err != nil {
		return err
	}
	holdsPlans := slices.ContainsFunc(objects, func(object storage.Object) bool {
		return strings.HasSuffix(object.Location, ".json") || object.IsDir && storage.Base(f.location) == planfolder.Earlier
	})
	if !holdsPlans || f.readIndex(ctx) == nil && f.index.Reverts != "" {
		return nil
	}
	return fmt.Errorf("%w: %s holds other plans or JSON files, which reverts must not replace; give --out a new folder",
		plans.ErrUsage, f.given)
}

// revertEntry keeps a table's name, and with it its shard.
func (r *reverted) revertEntry(original entry) entry {
	e := entry{Name: original.Name, Source: original.Source, To: original.To}
	if r.loose {
		e.Name = config.FileName(strings.TrimSuffix(original.Name, path.Ext(original.Name)), original.Name)
		e.Source = original.Name
	}
	e.Request = config.Digest(fmt.Append(nil, plans.KindRevert, r.earlier, r.location, original.Request))
	return e
}

func (r *reverted) revertPlan(ctx context.Context, e entry) (*plans.Plan, error) {
	applied, err := r.vouchedPlan(ctx, e)
	switch {
	case err != nil:
		return nil, err
	case applied == nil:
		return nil, r.nothingToRevert(ctx, e, "", "it has no plan")
	case applied.Empty():
		return nil, r.nothingToRevert(ctx, e, applied.Source.Table, "its plan writes nothing, so the target stays")
	case len(applied.Blockers()) > 0:
		return nil, r.nothingToRevert(ctx, e, applied.Source.Table, "its plan is blocked")
	}
	revert, err := translate.PlanRevert(ctx, applied)
	if err == nil && removesNothing(revert) {
		return nil, r.nothingToRevert(ctx, e, applied.Source.Table, "its plan was never applied, or is reverted already")
	}
	return revert, err
}

// vouchedPlan returns nil for a table whose planning gave no plan.
func (r *reverted) vouchedPlan(ctx context.Context, e entry) (*plans.Plan, error) {
	if r.loose {
		return r.readPlan(ctx, e)
	}
	planned := r.recordIn(ctx, r.rounds, e)
	if planned.Plan != "" {
		plan, err := r.readPlan(ctx, e)
		if err == nil {
			err = r.checkVouched(e, plan, planned)
		}
		return plan, err
	}
	if _, err := r.store.Stat(ctx, r.planLocation(e)); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%s does not count, and may have been applied; revert that file alone if it was. In %s, %s",
		r.planLocation(e), r.given, planned.Detail)
}

// nothingToRevert tells of earlier plans, lest a target that stays pass for one that is gone.
func (r *reverted) nothingToRevert(ctx context.Context, e entry, source, reason string) error {
	kept, err := r.files().Kept(ctx, strings.TrimSuffix(e.Name, planfolder.SyncSuffix))
	if err != nil {
		return err
	}
	detail := "nothing to revert: " + reason
	if len(kept) > 0 || r.hadOtherTarget(e) {
		detail += "; to take back its earlier plans, revert " + storage.Join(r.location, planfolder.Earlier)
	}
	return noPlan{status: Current, detail: detail, source: source}
}

// hadOtherTarget means that any earlier plans of a table are kept under another name, since that follows from the target.
func (r *reverted) hadOtherTarget(e entry) bool { return r.retargeted[config.RootIdentity(e.Source)] }

// revertNewestKept goes back to the first plan that the target still has, but not past the one
// that an earlier run chose, so that a rerun does only what is left.
func (r *reverted) revertNewestKept(ctx context.Context, e entry, chosen string) (revert *plans.Plan, err error) {
	kept, err := r.files().Kept(ctx, e.Name)
	if err != nil {
		return nil, err
	}
	err = noPlan{status: Current, detail: "nothing to revert: no earlier plan is kept"}
	for _, location := range slices.Backward(kept) {
		applied, unread := r.readPlanAt(ctx, location)
		if unread != nil {
			return nil, unread
		}
		if applied.Kind == plans.KindRevert || len(applied.Blockers()) > 0 {
			continue
		}
		revert, err = translate.PlanRevert(ctx, applied)
		if applied.ID() == chosen || !mayBeGone(revert, err) {
			break
		}
	}
	return revert, err
}

// mayBeGone reports whether the outcome of planning a revert is one that a plan gives once it has been reverted.
func mayBeGone(revert *plans.Plan, err error) bool {
	if err != nil {
		return errors.Is(err, plans.ErrStale)
	}
	return slices.Contains(plans.Codes(revert.Blockers()), plans.CodeTargetBuiltOn) || removesNothing(revert)
}

func removesNothing(revert *plans.Plan) bool { return len(revert.Blockers()) == 0 && revert.Empty() }
