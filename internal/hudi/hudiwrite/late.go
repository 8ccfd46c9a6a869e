package hudiwrite

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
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
	case len(p.restated) == 0:
		return p.undoLateWrites(ctx, p.Generation)
	}
	// With the journal gone, it may have restated a commit that the journal retires. Or a revert has undone
	// what it restated, and a twin has committed the generation again.
	if _, err := p.store.Stat(ctx, p.journalOf(p.Generation)); errors.Is(err, fs.ErrNotExist) || overtaken && p.RetireThrough != "" {
		return p.undoLateWrites(ctx, p.Generation-1)
	} else if err != nil {
		return err
	}
	return p.undoLateWrites(ctx, p.Generation)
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
	if !p.committing {
		return nil // the generation may be yet to come, and the commits then are a twin's
	}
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
	emptied, err := p.readEmptied(ctx, number, generation.Head)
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

// readEmptied leaves out the entries that a revert has left. Their files do not return, so either form of the commit is right.
func (t *Target) readEmptied(ctx context.Context, generation int, head string) (emptiedGroups, error) {
	emptied := map[filelist.GroupID]bool{}
	list, entries, err := t.list.Read(ctx, generation, func(entry filelist.Entry) bool { return entry.Size == 0 })
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	for _, entry := range entries {
		emptied[entry.GroupID] = true
	}
	entries, err = list.Select(func(entry filelist.Entry) bool { return emptied[entry.GroupID] })
	needed, _ := asOf(entries, head)
	return emptiedBy(needed), err
}

// conform restates a commit as far as a generation has, and reports whether that changes it.
func (c *namedCommit) conform(generation filelist.Generation, emptied emptiedGroups) bool {
	if instant := instantOf(c.Name); instant != generation.First {
		return c.letReturn(emptied[instant])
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
	emptied, err := t.readEmptied(ctx, c.newest(), newest.Head)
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
	if err == nil && p.Follows != "" && previous.Journal != p.Follows {
		// The plan that it was to follow has been reverted, and another has taken that one's number and instants.
		return errors.Join(p.overtaken(), p.store.Delete(ctx, p.journalOf(p.Generation)))
	}
	p.reworked = previous.Reworked
	for err == nil && len(p.earlier) > 1 && instantOf(p.earlier[0]) < previous.First {
		err = deleteAll(ctx, p.store, []string{p.inTimeline(p.earlier[0])})
		p.earlier = p.earlier[1:]
	}
	return err
}
