package migrate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/xlate-tables/xlate/internal/copyname"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

// planCopyErasure makes a pruning plan delete the copies that no version can use once it is applied.
func (p *planner) planCopyErasure(ctx context.Context) error {
	if p.job.Target.Abilities().OnlyAppends {
		return nil
	}
	leaving := map[string]bool{}
	for _, retirement := range p.plan.Target.Retire {
		leaving[retirement.Target] = true
	}
	for _, id := range p.plan.Target.Drop {
		leaving[id] = true
	}
	copies, err := erasableCopies(ctx, p.job, leaving)
	if err == nil {
		copies, err = ownCopies(ctx, p.job, copies)
	}
	if err != nil || len(copies) == 0 {
		return err
	}
	if p.plan.Repair == nil {
		p.plan.Repair = &plans.Repair{}
	}
	for _, name := range copies {
		p.plan.Repair.Erase = append(p.plan.Repair.Erase, name.Plan)
	}
	slices.Sort(p.plan.Repair.Erase)
	p.plan.Repair.Erase = slices.Compact(p.plan.Repair.Erase)
	p.plan.Writes = append(p.plan.Writes, fmt.Sprintf("Deletes up to %s in %s that the target has no more use for.",
		english.Plural(len(copies), "copy", "copies"), p.job.Target.CopyFolder()))
	return nil
}

// eraseCopies follows the plan's commit. The plans that it names were made before
// it, so none of them can still publish a version that lists their copies.
func eraseCopies(ctx context.Context, job Job, plan *plans.Plan) error {
	if plan.Repair == nil || len(plan.Repair.Erase) == 0 {
		return nil
	}
	store, err := copyStore(job)
	if err != nil {
		return err
	}
	copies, err := erasableCopies(ctx, job, nil)
	if err != nil {
		return err
	}
	copies = slices.DeleteFunc(copies, func(name copyname.Name) bool { return !slices.Contains(plan.Repair.Erase, name.Plan) })
	shared, err := findSharedCopies(ctx, job)
	if err != nil {
		return err
	}
	copies = shared.without(copies)
	folder := storage.Canonical(job.Target.CopyFolder())
	return parallel.Each(ctx, store.Parallelism(folder), len(copies), func(ctx context.Context, i int) error {
		return store.Delete(ctx, copies[i].In(folder))
	})
}

// erasableCopies lists the copies that no version lists, other than those that are leaving. A format
// whose history can have no gaps must keep versions that the source has lost, and loses their copies instead.
func erasableCopies(ctx context.Context, job Job, leaving map[string]bool) ([]copyname.Name, error) {
	stored, err := storedCopies(ctx, job)
	if err != nil || len(stored) == 0 {
		return nil, err
	}
	listed, atHead, err := listedCopies(ctx, job, leaving)
	if err != nil {
		return nil, err
	}
	if job.Target.Abilities().RetiresAnyVersion {
		return slices.DeleteFunc(stored, func(name copyname.Name) bool { return listed[name] }), nil
	}
	surviving, err := survivingOrigins(ctx, job)
	return slices.DeleteFunc(stored, func(name copyname.Name) bool { return atHead[name] || listed[name] && surviving[name.Origin] }), err
}

func storedCopies(ctx context.Context, job Job) ([]copyname.Name, error) {
	return copiesIn(ctx, job.Everywhere, job.Target, job.To.Info().PlainFiles != nil)
}

func copiesIn(ctx context.Context, store storage.Store, target history.Target, inPartitions bool) (stored []copyname.Name, err error) {
	if target.CopyFolder() == "" {
		return nil, nil
	}
	folder := storage.Canonical(target.CopyFolder())
	locations, err := copyname.List(ctx, store, folder, inPartitions)
	for _, location := range locations {
		if name, ok := copyname.Parse(folder, location); ok {
			stored = append(stored, name)
		}
	}
	return stored, err
}

func listedCopies(ctx context.Context, job Job, leaving map[string]bool) (listed, live map[copyname.Name]bool, err error) {
	folder := storage.Canonical(job.Target.CopyFolder())
	target, _, err := job.ReadTarget(ctx)
	if err != nil {
		return nil, nil, err
	}
	listed = map[copyname.Name]bool{}
	live = map[copyname.Name]bool{}
	// unseen holds the live copies that no version which stays has listed yet.
	unseen := map[copyname.Name]bool{}
	for v, err := range target.Versions(ctx, history.Scan{SkipStats: true}) {
		if err != nil {
			return nil, nil, err
		}
		if at := slices.IndexFunc(v.Issues, history.Issue.RulesOut); at >= 0 && !leaving[v.ID] {
			return nil, nil, fmt.Errorf("%s: version %s cannot be read, so no copy is deleted; restore its files: %s",
				job.Target.Ref(), v.ID, v.Issues[at].Detail)
		}
		for _, file := range v.Removed {
			name, _ := copyname.Parse(folder, file.Path)
			delete(live, name)
			delete(unseen, name)
		}
		for _, file := range v.Added {
			if name, ok := copyname.Parse(folder, file.Path); ok {
				live[name] = true
				unseen[name] = true
			}
		}
		if !leaving[v.ID] {
			maps.Copy(listed, unseen)
			unseen = map[copyname.Name]bool{}
		}
	}
	return listed, live, nil
}

// survivingOrigins finds the files that both the source's history and storage still have.
func survivingOrigins(ctx context.Context, job Job) (map[string]bool, error) {
	var listed listedOrigins
	for v, err := range job.Source.Versions(ctx, history.Scan{SkipStats: true}) {
		if err != nil {
			return nil, err
		}
		listed.see(job, v)
	}
	return listed.surviving(ctx, job)
}

// listedOrigins gathers the files of a source's history. Each of inputs is needed by the origin at the same index.
type listedOrigins struct{ all, origins, inputs []string }

func (l *listedOrigins) see(job Job, v *history.Version) {
	for _, file := range v.Added {
		needs := file.Inputs()
		origin := copyname.Origin(job.Source.Table().Location, file.Path)
		l.all = append(l.all, origin)
		l.inputs = append(l.inputs, needs...)
		l.origins = append(l.origins, slices.Repeat([]string{origin}, len(needs))...)
	}
}

func (l *listedOrigins) surviving(ctx context.Context, job Job) (map[string]bool, error) {
	surviving := make(map[string]bool, len(l.all))
	for _, origin := range l.all {
		surviving[origin] = true
	}
	sizes, err := job.Store.Sizes(ctx, l.inputs)
	for i, size := range sizes {
		if size == storage.Missing {
			delete(surviving, l.origins[i])
		}
	}
	return surviving, err
}
