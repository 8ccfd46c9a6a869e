package migrate

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/plans"
)

// origin is where in the source a run starts.
type origin struct {
	// from is the source version that the target holds, with its stamps there.
	// It is zero for a new target.
	from   history.Mark
	stamps map[string]string
	// jump means that the source no longer has that version.
	jump bool
}

var errDiverged = errors.New("the source no longer holds what was translated from it")

// step is a source version that the target does not have yet.
type step struct {
	*history.Version
	line plans.Version
	data plans.Data
}

// cursor reads the source's versions after an origin.
type cursor struct {
	source history.Source
	origin origin
	// onBase, if set, is given the version that the target holds, once
	// onBaseFile has been given the path of each of its files.
	onBase     func(*history.Version)
	onBaseFile func(path string)
}

func (c cursor) steps(ctx context.Context) iter.Seq2[step, error] {
	return func(yield func(step, error) bool) {
		var scan history.Scan
		state := tally{root: c.source.Table().Location}
		if c.origin.from.ID != "" && !c.origin.jump {
			scan = history.Scan{From: c.origin.from, Stamps: c.origin.stamps, Visit: func(file *history.File) {
				if state.add(file); c.onBaseFile != nil {
					c.onBaseFile(file.Path)
				}
			}}
		}
		var older history.Change
		atBase := scan.From.ID != ""
		for v, err := range c.source.Versions(ctx, scan) {
			if err != nil {
				yield(step{}, err)
				return
			}
			previous := state.schema
			digest := state.advance(v)
			switch {
			case atBase && (v.ID != scan.From.ID || digest != scan.Stamps[history.StampSourceDigest]):
				yield(step{}, fmt.Errorf("version %s: %w", scan.From.ID, errDiverged))
				return
			case atBase:
				if atBase = false; c.onBase != nil {
					c.onBase(v)
				}
			case c.origin.jump && !v.Time.After(c.origin.from.Time) && (v.Whole || older.Pending()):
				older.Fold(v)
			default:
				if v = older.Take(v); v.Whole && c.origin.jump {
					replacement := *v
					replacement.Operation, v = history.Overwrite, &replacement
				}
				changed := previous != nil && previous != v.Schema && previous.Fingerprint() != v.Schema.Fingerprint()
				if !yield(step{v, lineOf(v, digest, changed), state.data}, nil) {
					return
				}
			}
		}
	}
}

// chosen yields the steps with these marks. Each carries the changes of the
// steps left out before it.
func (c cursor) chosen(ctx context.Context, marks []history.Mark) iter.Seq2[step, error] {
	return func(yield func(step, error) bool) {
		var skipped history.Change
		schemaChanged := false
		for s, err := range c.steps(ctx) {
			if err != nil {
				yield(s, err)
				return
			}
			if schemaChanged = schemaChanged || s.line.SchemaChanged; !s.Same(marks[0]) {
				skipped.Fold(s.Version)
				continue
			}
			if skipped.Pending() {
				s.Version = skipped.Take(s.Version)
				if s.Operation = history.NetOperation(s.Removed, s.Added); s.Whole && c.origin.jump {
					s.Operation = history.Overwrite
				}
				s.line = lineOf(s.Version, s.line.Digest, schemaChanged && !s.Whole)
			}
			if marks, schemaChanged = marks[1:], false; !yield(s, nil) || len(marks) == 0 {
				return
			}
		}
		yield(step{}, fmt.Errorf("version %s of %s: %w", marks[0].ID, marks[0].Time.Format(history.TimeLayout), history.ErrVersionGone))
	}
}

const (
	// A batch ends at about this many added files, or this many versions.
	batchFiles    = 2048
	batchVersions = 256
)

// batches groups steps, so that small commits' files are still read in
// parallel, and reads the next batch meanwhile. Until more than held files
// have passed, only the count of versions ends a batch.
func batches(ctx context.Context, held int, steps func(context.Context) iter.Seq2[step, error]) iter.Seq2[[]step, error] {
	return parallel.Ahead(ctx, func(ctx context.Context) iter.Seq2[[]step, error] {
		return func(yield func([]step, error) bool) {
			var batch []step
			files := 0
			for s, err := range steps(ctx) {
				if err != nil {
					yield(nil, err)
					return
				}
				batch, files, held = append(batch, s), files+len(s.Added), held-len(s.Added)
				if len(batch) == batchVersions || files >= batchFiles && held < 0 {
					if !yield(batch, nil) {
						return
					}
					batch, files = nil, 0
				}
			}
			if len(batch) > 0 {
				yield(batch, nil)
			}
		}
	})
}

func addedIn(batch []step) (files int) {
	for _, s := range batch {
		files += len(s.Added)
	}
	return files
}
