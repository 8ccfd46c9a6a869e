package hudiwrite

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/xlate-tables/xlate/internal/hudi/filelist"
)

// lookBack ends an attempt, which others may have overtaken. If its plan was reverted meanwhile, it takes its own writes back too.
func (p *publication) lookBack(ctx context.Context, overtaken bool) error {
	reverted, err := p.isReverted(ctx)
	switch {
	case err != nil:
		return err
	case reverted:
		if err := p.takeBack(ctx); err != nil {
			return err
		}
		return cmp.Or(p.undoLateWrites(ctx, p.Generation-1), p.overtaken()) // another plan may have taken the number
	case overtaken && p.RetireThrough != "":
		// It may have restated a commit that its own journal retires, and stopped short of deleting it.
		return p.undoLateWrites(ctx, p.Generation-1)
	default:
		return p.undoLateWrites(ctx, p.Generation)
	}
}

// isReverted reports whether the journal's generation is gone. It deletes one that was committed after a revert took its list.
func (p *publication) isReverted(ctx context.Context) (bool, error) {
	generation, err := p.list.Generation(ctx, p.Generation)
	if errors.Is(err, fs.ErrNotExist) || err == nil && generation.Journal != p.digest {
		return true, nil
	} else if err != nil {
		return false, err
	}
	// A list is gone only if there is a newer one.
	for _, location := range []string{p.list.FileOf(p.Generation), p.list.CommitOf(p.Generation + 1)} {
		if _, err := p.store.Stat(ctx, location); !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
	}
	return true, p.store.Delete(ctx, p.list.CommitOf(p.Generation))
}

// takeBack deletes the journal's commits, but none that another plan has written under the same name.
func (p *publication) takeBack(ctx context.Context) error {
	for _, own := range slices.Backward(p.Commits) {
		stored, err := p.readCommit(ctx, own.Name)
		if err == nil && stored.token() == own.token() {
			err = p.store.Delete(ctx, p.inTimeline(own.Name))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// undoLateWrites mends what a run that stalled has written after others finished its journal and went on. It may
// have brought back a commit that they retired, or overwritten one that they restated. No store can refuse either.
//
// A generation is committed before it changes any commit, so one that is not seen here makes its changes afterwards.
func (p *publication) undoLateWrites(ctx context.Context, seen int) error {
	for {
		_, err := p.store.Stat(ctx, p.list.CommitOf(seen+1))
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		generations, _, err := p.list.Commits(ctx)
		if err != nil {
			return err
		}
		seen = slices.Max(append(generations, seen+1))
		// A list is gone only if there is a newer one.
		if err := p.conformTo(ctx, seen); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
}

// conformTo makes what the publication may have written agree with a later generation.
func (p *publication) conformTo(ctx context.Context, number int) error {
	generation, err := p.list.Generation(ctx, number)
	if err != nil {
		return err
	}
	emptied, err := p.readEmptied(ctx, number)
	if err != nil {
		return err
	}
	for i, c := range slices.Concat(p.restated, p.Commits) {
		switch {
		case instantOf(c.Name) < generation.First:
			err = p.store.Delete(ctx, p.inTimeline(c.Name))
		case i < len(p.restated): // the others were published only if absent
			c, err = p.readCommit(ctx, c.Name) // after a revert it may be another plan's
			if err == nil && c.conform(generation, emptied) {
				err = p.rewrite(ctx, c)
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return p.deleteOldLists(ctx, number, generation.Erased)
}

// emptiedGroups holds, by instant, the files that a list takes out with the size 0.
type emptiedGroups map[string]map[filelist.GroupID]bool

func emptiedBy(entries []filelist.Entry) emptiedGroups {
	emptied := emptiedGroups{}
	for _, entry := range entries {
		if entry.Size > 0 {
			continue
		}
		if emptied[entry.Instant] == nil {
			emptied[entry.Instant] = map[filelist.GroupID]bool{}
		}
		emptied[entry.Instant][entry.GroupID] = true
	}
	return emptied
}

func (t *Target) readEmptied(ctx context.Context, generation int) (emptiedGroups, error) {
	_, entries, err := t.list.Read(ctx, generation, func(entry filelist.Entry) bool { return entry.Size == 0 })
	return emptiedBy(entries), err
}

// conform restates a commit as far as a generation has, and reports whether that changes it.
func (c *namedCommit) conform(generation filelist.Generation, emptied emptiedGroups) bool {
	if instant := instantOf(c.Name); instant != generation.First {
		unlisted := emptiedBy(c.entries())[instant]
		maps.DeleteFunc(unlisted, func(id filelist.GroupID, _ bool) bool { return emptied[instant][id] })
		c.replaceForGood(unlisted) // which a reverted plan was to bring back
		return len(c.letReturn(emptied[instant]))+len(unlisted) > 0
	}
	changes := len(c.Replaced) > 0 || c.isRestated()
	c.forgetRemovals()
	return changes
}

// findLateWrites returns the commits that a run which stalled has written, and has not lived to undo or has yet to.
// Those that are retired come without their content.
func (t *Target) findLateWrites(ctx context.Context, c *contents, newest filelist.Generation) (late []*namedCommit, err error) {
	if c.head() != newest.Head || slices.Contains(c.journals, c.newest()) {
		return nil, nil // a revert or a publication is changing the commits
	}
	for _, name := range c.commits {
		if instantOf(name) < newest.First {
			late = append(late, &namedCommit{Name: name})
		}
	}
	reworked := among(c.commits, newest.Reworked)
	if len(reworked) == 0 {
		return late, nil
	}
	emptied, err := t.readEmptied(ctx, c.newest())
	if err != nil {
		return nil, err
	}
	for commit, err := range t.readCommits(ctx, reworked) {
		if err != nil {
			return nil, err
		}
		if commit.conform(newest, emptied) {
			late = append(late, commit)
		}
	}
	return late, nil
}

// mendLateWrites undoes them on that run's behalf, and takes the retired commits out of the contents. It may stall in its turn.
func (t *Target) mendLateWrites(ctx context.Context, c *contents, newest filelist.Generation) error {
	late, err := t.findLateWrites(ctx, c, newest)
	if err != nil || len(late) == 0 {
		return err
	}
	p := &publication{Target: t, journal: &journal{Generation: c.newest()}, restated: late}
	if err := p.conformTo(ctx, p.Generation); err != nil {
		return err
	}
	c.commits = slices.DeleteFunc(c.commits, func(name string) bool { return instantOf(name) < newest.First })
	return p.undoLateWrites(ctx, p.Generation)
}

// takeOver starts from the generation before the journal's. It deletes the retired commits that have come back since the run
// began. The new generation would take them for the table's, and a file that one of them replaced could never return.
func (p *publication) takeOver(ctx context.Context) error {
	if len(p.earlier) == 0 {
		return nil
	}
	previous, err := p.list.Generation(ctx, p.Generation-1)
	p.reworked = previous.Reworked
	for err == nil && len(p.earlier) > 1 && instantOf(p.earlier[0]) < previous.First {
		err = deleteAll(ctx, p.store, []string{p.inTimeline(p.earlier[0])})
		p.earlier = p.earlier[1:]
	}
	return err
}
