package verify

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
)

// errNeedsWhole means that the changes alone cannot show that the tables still agree.
var errNeedsWhole = errors.New("every live file must be compared")

// changesFirst tries the cheap proof for Options.After: tables that agreed, and then changed
// in the same way, still agree. Any other outcome is left to the comparison of whole versions.
func changesFirst(open opener, options Options, compare func(opener) (*Result, error)) (*Result, error) {
	if options.After == nil {
		return compare(open)
	}
	result, err := compare(changesOpener(open, options.After, options.Depth))
	if err != nil || result.Verdict != Identical {
		result, err = compare(open)
	}
	if err != nil {
		return nil, err
	}
	for i := range result.Versions {
		line := &result.Versions[i]
		line.Digest, line.SourceRows, line.TargetRows = "", nil, nil
	}
	return result, nil
}

// changesOpener opens a target and then its source, each cut down to its changes.
func changesOpener(open opener, after *Version, depth Depth) opener {
	var target *changesOnly
	return func(ctx context.Context, ref string, options tables.Options) (history.Source, error) {
		// A source without a log takes its past from the target, which it needs whole.
		options.Translation = func(context.Context, string) (history.Source, error) { return nil, errNeedsWhole }
		table, err := open(ctx, ref, options)
		switch {
		case err != nil:
			return nil, err
		case target == nil:
			target = &changesOnly{Source: table, isTarget: true, base: history.Mark{ID: after.Target, Time: after.TargetTime}}
			return target, nil
		}
		base, _ := history.SourceMark(target.stamps)
		if table.Table().Ref == target.Table().Ref || !base.Same(history.Mark{ID: after.Source, Time: after.SourceTime}) {
			return nil, errNeedsWhole
		}
		source := &changesOnly{Source: table, base: base, stamps: target.stamps, claims: target.claims}
		if depth != Metadata {
			source.targetTouched = target.touched
			source.data = tables.DataStore(storage.From(ctx), table.Table(), options)
		}
		return source, nil
	}
}

// changesOnly is a table's history from a base version on, without the files that stay as they were there.
type changesOnly struct {
	history.Source
	isTarget bool
	base     history.Mark
	// stamps are those of the target's base version.
	stamps   map[string]string
	versions []*history.Version
	// claims are the source's versions that the target's stand for, in the target's order.
	claims []history.Mark
	// touched has the paths that the versions change. A source has the target's too, if it may read data files.
	touched, targetTouched map[string]bool
	// data is nil unless the table is a source whose data files may be read.
	data storage.Store
}

func (o *outline) onlyChanges() bool {
	_, only := o.reader.(*changesOnly)
	return only
}

// Table hides the checkpoint, which says nothing that the base or the commits do not.
func (c *changesOnly) Table() history.Table {
	table := c.Source.Table()
	table.Abilities.Checkpoints = false
	return table
}

func (c *changesOnly) Follow(stamps []map[string]string) history.Source {
	return &changesOnly{
		Source: c.Source.Follow(stamps), base: c.base, stamps: c.stamps, claims: c.claims, targetTouched: c.targetTouched, data: c.data,
	}
}

func (c *changesOnly) Versions(ctx context.Context, scan history.Scan) iter.Seq2[*history.Version, error] {
	return func(yield func(*history.Version, error) bool) {
		if c.versions == nil {
			if err := c.read(ctx, scan.SkipStats); err != nil {
				yield(nil, err)
				return
			}
		}
		for _, v := range c.versions {
			if !yield(v, nil) {
				return
			}
		}
	}
}

func (c *changesOnly) read(ctx context.Context, skipStats bool) error {
	var versions []*history.Version
	touched := map[string]bool{}
	// outlived are the target's files that the source has removed since, and so may have vacuumed.
	var outlived []*history.File
	addedSince := map[string]bool{}
	awaited := c.claims
	scan := history.Scan{From: c.base, Stamps: c.stamps, SkipStats: skipStats, Visit: func(*history.File) {}}
	// A partial scan may not see that a new file was live already, so it is kept for tables that the stamps show to be large.
	scan.Partial = c.isTarget || c.stamps[history.StampSourceTally] != ""
	for v, err := range c.Source.Versions(ctx, scan) {
		if err != nil {
			return err
		}
		lagging := !c.isTarget && len(awaited) == 0
		for len(awaited) > 0 && v.Same(awaited[0]) {
			awaited = awaited[1:]
		}
		if versions == nil {
			versions = []*history.Version{new(*v)}
			continue
		}
		base := versions[0]
		// A new schema changes how every file is read.
		newSchema := v.Schema != base.Schema && v.Schema.Fingerprint() != base.Schema.Fingerprint()
		if newSchema || len(touched) > maxHeldChanges {
			return errNeedsWhole
		}
		// The target is right to keep the files that only a version which it has yet to receive changes.
		if lagging {
			isNew := func(file *history.File) bool { return addedSince[file.Path] }
			outlived = append(outlived, slices.DeleteFunc(slices.Clone(v.Removed), isNew)...)
			for _, file := range v.Added {
				addedSince[file.Path] = true
			}
		} else {
			v, err = c.withoutIdleUpdates(ctx, v)
			if err != nil {
				return err
			}
			for _, file := range v.Removed {
				if !touched[file.Path] {
					base.Added = append(base.Added, file)
				}
			}
		}
		for _, file := range slices.Concat(v.Removed, v.Added) {
			touched[file.Path] = true
		}
		versions = append(versions, v)
	}
	if versions == nil || versions[0].ID != c.base.ID {
		return errNeedsWhole
	}
	if err := c.requireStored(ctx, outlived); err != nil {
		return err
	}
	checkpoint := c.Source.Table().Checkpoint
	if c.isTarget && slices.ContainsFunc(versions[1:], func(v *history.Version) bool { return v.ID == checkpoint }) {
		if err := checkpointRestatesCommits(ctx, c.Source); err != nil {
			return err
		}
	}
	c.versions = versions
	c.touched = touched
	if c.isTarget {
		c.stamps = versions[0].Stamps
		for _, v := range versions {
			claim, _ := history.SourceMark(v.Stamps)
			c.claims = append(c.claims, claim)
		}
	}
	return nil
}

// requireStored returns errNeedsWhole if storage has lost any of the files, their inputs or their deletes.
func (c *changesOnly) requireStored(ctx context.Context, files []*history.File) error {
	if c.data == nil || len(files) == 0 {
		return nil
	}
	var locations []string
	for _, file := range files {
		needs, deletesLost := needsOf(ctx, file.Path, file)
		if deletesLost {
			return errNeedsWhole
		}
		locations = append(locations, needs...)
	}
	sizes, err := c.data.Sizes(ctx, locations)
	if err == nil && slices.Contains(sizes, storage.Missing) {
		return errNeedsWhole
	}
	return err
}

// listedAlike reports whether both tables list the same files. A base has only those that its table goes on to remove,
// so a file that one table removes and the other keeps would be in neither afterwards, and no version would differ.
func (l *liveFiles) listedAlike() bool {
	for _, r := range l.records {
		if r.listed[sourceSide] != r.listed[targetSide] {
			return false
		}
	}
	return true
}

// skipThrough leaves a source version and all before it out of scope. It returns the first that is left, for the scope's name.
func (a *alignment) skipThrough(source *outline, last *Version) string {
	mark := history.Mark{ID: last.Source, Time: last.SourceTime}
	at := slices.IndexFunc(a.steps, func(s step) bool { return s.paired() && source.commits[s.source].Same(mark) })
	if at < 0 {
		return ""
	}
	for i := range at + 1 {
		a.steps[i].skip = true
	}
	return source.commits[min(a.steps[at].source+1, len(source.commits)-1)].ID
}
