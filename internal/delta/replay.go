package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strconv"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/parallel"
)

// replay is one pass over a log.
type replay struct {
	*Source
	state
	// first is the first version to yield; earlier ones are folded into it.
	first int64
	// resumed means that the caller has the first version's files already.
	resumed bool
	visit   func(*history.File) // see history.Scan
	// touched is set for a partial scan. With appended, that reads no file of the first version.
	touched  pathSet
	appended *history.Extent
	// start holds the files of the first version that was replayed, and
	// earlier the changes since, until a version is yielded.
	start   []*history.File
	started bool
	earlier history.Change
	yielded *history.Version
	// checkBudget is what comparing checkpoints may still cost.
	checkBudget int
	// disputed holds the compacted commits so far that contradict the commits.
	disputed []compaction
	yield    func(*history.Version, error) bool
}

var errStopped = errors.New("the caller stopped reading")

// Versions implements history.Source.
func (s *Source) Versions(ctx context.Context, scan history.Scan) iter.Seq2[*history.Version, error] {
	return func(yield func(*history.Version, error) bool) {
		r := &replay{Source: s, first: s.firstVersion(), yield: yield, state: s.newState()}
		r.share = scan.Share
		if scan.From.ID != "" {
			from, err := strconv.ParseInt(scan.From.ID, 10, 64)
			if err != nil || from > s.log.Head() || from < r.first && s.log.CheckpointAtOrBefore(from) == nil {
				yield(nil, fmt.Errorf("%s: version %s: %w", s.log.Root, scan.From.ID, history.ErrVersionGone))
				return
			}
			r.first = from
			r.resumed = true
			r.visit = scan.Visit
			r.quiet = scan.Visit != nil
			if scan.Partial {
				r.startPartial(ctx, scan.Appended)
			}
		}
		if err := r.run(ctx); err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}

func (s *Source) newState() state {
	return state{
		locator:  &locator{s.log.store, s.log.Root, s.options.Rewriter},
		zone:     s.options.Zone,
		allStats: s.options.AllStats,
		settled:  s.settled,
		live:     map[string]liveFile{},
	}
}

func (r *replay) run(ctx context.Context) error {
	checkpoint := r.log.CheckpointAtOrBefore(r.first)
	if _, ok := r.log.commitIndex(0); ok && r.first == 0 {
		checkpoint = nil
	}
	for next := int64(0); ; {
		if checkpoint != nil {
			if err := r.restartAt(ctx, checkpoint); err != nil {
				return err
			}
			next = checkpoint.Version + 1
		}
		failed, err := r.replayCommits(ctx, next)
		var damage *DamageError
		if !errors.As(err, &damage) || r.touched != nil {
			return err
		}
		// A later checkpoint saves the rest of the history.
		checkpoint = r.log.checkpointAtOrAfter(failed)
		if checkpoint == nil {
			return err
		}
		if err := r.skipDamage(failed, checkpoint.Version, damage); err != nil {
			return err
		}
	}
}

func (r *replay) detail(version int64) Detail {
	switch {
	case !r.resumed || version > r.first:
		return WithStats
	case r.appended != nil:
		return NoFiles
	default:
		return WithoutStats
	}
}

// replayCommits runs to the head, or returns the version that failed.
func (r *replay) replayCommits(ctx context.Context, next int64) (int64, error) {
	start := next
	end := r.log.Head() + 1
	missing, hasGap := r.log.firstMissing(start, end-1)
	if hasGap {
		end = missing
	}
	read := func(ctx context.Context, i int) (checkedCommit, error) { return r.readChecked(ctx, start+int64(i)) }
	for commit, err := range parallel.Ordered(ctx, 2*r.store.Parallelism(r.root), int(end-start), read) {
		if errors.Is(err, fs.ErrNotExist) {
			return next, fmt.Errorf("%w: the log was cleaned up while it was being read; run the command again", err)
		} else if err != nil {
			return next, err
		}
		v, err := r.apply(commit.Actions)
		if err != nil {
			// The state is half changed, so no checkpoint can be compared with it.
			return r.log.Head() + 1, &DamageError{r.log.commitLocation(next), err}
		}
		if err := r.crossCheck(ctx, next, commit); err != nil {
			return r.log.Head() + 1, err
		}
		if err := r.emit(next, v, commit.Actions); err != nil {
			return next, err
		}
		next++
	}
	if hasGap {
		return missing, r.log.gap(missing)
	}
	return next, nil
}

func (r *replay) restartAt(ctx context.Context, checkpoint *Checkpoint) error {
	v, err := r.loadCheckpoint(ctx, checkpoint)
	if err != nil {
		return err
	}
	v.Imported = true
	commit := &Actions{}
	if _, ok := r.log.commitIndex(checkpoint.Version); ok && checkpoint.Version >= r.first {
		var damage *DamageError
		if read, err := r.log.ReadCommit(ctx, checkpoint.Version, NoFiles); err == nil {
			commit = read
		} else if !errors.As(err, &damage) {
			return err
		} else {
			v.Issues = []history.Issue{damageIssue(damage)}
		}
	}
	return r.emit(checkpoint.Version, v, commit)
}

func (r *replay) loadCheckpoint(ctx context.Context, checkpoint *Checkpoint) (*history.Version, error) {
	damaged := func(err error) error {
		if err == nil {
			return nil
		}
		return &DamageError{checkpoint.Parts[0].Location, err}
	}
	if r.touched != nil {
		return r.loadTouched(ctx, checkpoint)
	}
	how := reading{detail: r.detail(checkpoint.Version)}
	inParts := r.quiet && len(checkpoint.Parts) > 1
	first := how
	if inParts {
		first.detail = NoFiles // the files are not listed, so each part's can be freed in turn
	}
	actions, err := r.log.readCheckpoint(ctx, checkpoint, first)
	if err != nil {
		return nil, err
	}
	v, err := r.restart(actions)
	if err != nil || !inParts {
		return v, damaged(err)
	}
	how.take = func(files []FileAction) error {
		_, err := r.apply(&Actions{Files: files})
		return damaged(err)
	}
	_, err = r.log.readCheckpoint(ctx, checkpoint, how)
	return v, err
}

// skipDamage yields, as blocked, the versions that cannot be rebuilt.
func (r *replay) skipDamage(failed, recovered int64, damage *DamageError) error {
	if r.resumed && r.yielded == nil {
		return fmt.Errorf("%w: %w", history.ErrVersionGone, damage)
	}
	for version := failed; version < recovered; {
		v := &history.Version{Schema: r.schema.Schema, Issues: []history.Issue{damageIssue(damage)}}
		if v.Schema == nil {
			v.Schema = &history.Schema{Lookup: history.ByName}
		}
		if err := r.emit(version, v, &Actions{}); err != nil {
			return err
		}
		at, _ := r.log.commitIndex(version + 1)
		if at == len(r.log.Commits) {
			break
		}
		version = r.log.Commits[at].Version
	}
	return nil
}

func damageIssue(damage *DamageError) history.Issue {
	detail := fmt.Sprintf("%s: %v.", damage.Location, damage.Cause)
	if limit.Refused(damage.Cause) {
		detail = damage.Error() + "." // the finding's own next step is for damage
	}
	return history.Issue{Code: finding.LogDamaged, Subject: damage.Location, Detail: detail}
}

func (r *replay) emit(version int64, v *history.Version, commit *Actions) error {
	switch {
	case version >= r.first:
	case !r.started:
		r.start = v.Added
		r.started = true
		return nil
	default:
		r.earlier.Fold(v)
		return nil
	}
	r.describe(v, version, commit)
	if r.yielded == nil {
		v = r.whole(r.earlier.Take(v))
		v.Partial = r.touched != nil
		if version > 0 {
			v.Operation = history.Append
			v.Imported = true
		}
		if r.quiet {
			r.visitLive(r.visit)
			v.Added = nil
			r.quiet = false
		}
	}
	r.yielded = &history.Version{Mark: v.Mark}
	if !r.yield(v, nil) {
		return errStopped
	}
	return nil
}

// whole turns the net change since the start into the entire live set.
func (r *replay) whole(v *history.Version) *history.Version {
	if len(v.Removed) > 0 {
		gone := make(map[string]bool, len(v.Removed))
		for _, file := range v.Removed {
			gone[file.Path] = true
		}
		r.start = slices.DeleteFunc(r.start, func(file *history.File) bool { return gone[file.Path] })
	}
	if len(r.start) > 0 {
		v.Added = append(r.start, v.Added...)
	}
	v.Whole = true
	v.Removed = nil
	r.start = nil
	return v
}
