package hudiwrite

import (
	"context"
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/internal/hudi/filelist"
)

// extend reads a generation's list, and returns the entries that the journal adds to it. Where a file returns,
// the commit that took it out is restated so that it can.
func (p *publication) extend(ctx context.Context, generation int) (list filelist.List, added []filelist.Entry, err error) {
	later := map[filelist.GroupID]bool{}
	for _, c := range slices.Backward(p.Commits) {
		c.letReturn(later)
		for _, entry := range c.entries() {
			later[entry.GroupID] = true
			added = append(added, entry)
		}
	}
	list, entries, err := p.listUpTo(ctx, generation, p.After, func(e filelist.Entry) bool { return later[e.GroupID] || e.Size == 0 })
	if err != nil {
		return list, nil, err
	}
	p.emptied = emptiedBy(entries)
	needed, _ := asOf(entries, p.After)
	returned := emptiedBy(needed)
	// Only a commit after a file's first listing can have replaced it. Retiring may have dropped that listing.
	oldest := p.After
	for _, entry := range entries {
		if later[entry.GroupID] {
			oldest = min(oldest, entry.Instant)
		}
	}
	if p.RetireThrough != "" {
		oldest = ""
	}
	suspects := slices.DeleteFunc(replacing(p.earlier), func(name string) bool { return instantOf(name) <= oldest })
	for c, err := range p.readCommits(ctx, suspects) {
		if err != nil {
			return list, nil, err
		}
		// A twin may have restated the commit already, and a revert may undo that. So the run does the same either way.
		changes := c.letReturn(later)
		for _, entry := range c.entries() {
			if entry.Size == 0 && later[entry.GroupID] && !returned[entry.Instant][entry.GroupID] {
				added = append(added, entry)
				changes = true
			}
		}
		if changes {
			p.restate(c)
		}
	}
	filelist.Sort(added)
	return list, slices.Compact(added), nil
}

// restate has a commit rewritten, in only the last of the forms that it is given.
func (p *publication) restate(c *namedCommit) {
	p.restated = slices.DeleteFunc(p.restated, func(other *namedCommit) bool { return other.Name == c.Name })
	p.restated = append(p.restated, c)
	if p.emptied[instantOf(c.Name)] != nil && !slices.Contains(p.reworked, c.Name) {
		p.reworked = append(p.reworked, c.Name)
	}
}

// encodeList returns the HFile of the journal's generation. Only retiring has it decode the earlier entries.
func (p *publication) encodeList(ctx context.Context, list filelist.List, added []filelist.Entry, first string) (data []byte, err error) {
	if p.RetireThrough != "" {
		entries, err := list.Select(func(entry filelist.Entry) bool { return entry.Instant <= p.After })
		if err != nil {
			return nil, p.list.Damaged(p.list.FileOf(p.Generation-1), err)
		}
		entries = append(entries, added...)
		filelist.Sort(entries)
		added, err = p.withoutRetired(ctx, slices.Compact(entries), first)
		if err != nil {
			return nil, err
		}
		list = filelist.List{}
	}
	data, err = list.Extend(p.After, added)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; partition the source, or plan with --prune", p.list.FileOf(p.Generation), err)
	}
	return data, nil
}

// withoutRetired drops the files that only retired commits had, and lists the others from the first commit that stays.
func (p *publication) withoutRetired(ctx context.Context, entries []filelist.Entry, first string) ([]filelist.Entry, error) {
	replaced, err := p.replacedBy(ctx, p.earlier[:p.retired()+1], entries)
	if err != nil {
		return nil, err
	}
	var kept []filelist.Entry
	for i, entry := range entries {
		followed := i+1 < len(entries) && entries[i+1].GroupID == entry.GroupID
		superseded := followed && entries[i+1].Instant <= first
		if replaced[entry.GroupID] || superseded || entry.Instant <= first && entry.Size == 0 {
			continue
		}
		entry.Instant = max(entry.Instant, first)
		kept = append(kept, entry)
	}
	return kept, nil
}

// replacedBy returns the groups that some commits end for good. One that the entries list again is not among them:
// its commit is yet to be restated, or a run that stalled has just undone that.
func (t *Target) replacedBy(ctx context.Context, names []string, entries []filelist.Entry) (map[filelist.GroupID]bool, error) {
	endedAt := map[filelist.GroupID]string{}
	for c, err := range t.readCommits(ctx, replacing(names)) {
		if err != nil {
			return nil, err
		}
		for id := range c.replacedGroups() {
			endedAt[id] = instantOf(c.Name)
		}
	}
	replaced := make(map[filelist.GroupID]bool, len(endedAt))
	for _, entry := range entries {
		if instant, ended := endedAt[entry.GroupID]; ended {
			replaced[entry.GroupID] = entry.Instant < instant // a group's newest entry comes last
		}
	}
	return replaced, nil
}

// restateFirst has the first commit that stays say nothing of the files that it took out, which the list no longer has.
func (p *publication) restateFirst(ctx context.Context) error {
	first, err := p.readCommit(ctx, p.earlier[p.retired()])
	if err == nil {
		first.forgetRemovals()
		p.restate(first)
	}
	return err
}

// asOf returns the entries as they were when head was the newest instant, and those of size 0 that only a later return called for.
func asOf(entries []filelist.Entry, head string) (kept, needless []filelist.Entry) {
	for i, entry := range entries {
		returns := i+1 < len(entries) && entries[i+1].GroupID == entry.GroupID && entries[i+1].Instant <= head
		switch {
		case entry.Instant > head:
		case entry.Size == 0 && !returns:
			needless = append(needless, entry)
		default:
			kept = append(kept, entry)
		}
	}
	return kept, needless
}
