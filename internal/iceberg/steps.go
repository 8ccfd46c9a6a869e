package iceberg

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
)

const (
	schemaInfix = "+schema-"
	// noSnapshot stands for the snapshot of a table that has none yet.
	noSnapshot = "empty"
)

type stepKind uint8

const (
	committed  stepKind = iota
	rolledBack          // an older snapshot became current again
	unlogged            // an ancestor that was never current
	schemaOnly          // the schema changed after the snapshot
	expired             // logged, but the snapshot is gone
)

// step is one version, before any manifest is read.
type step struct {
	history.Mark
	kind     stepKind
	snapshot *snapshot // nil if the table has no files at all
	schemaID int
}

func mark(id string, millis int64) history.Mark {
	return history.Mark{ID: id, Time: time.UnixMilli(millis).UTC()}
}

func (s *Source) ref() string { return cmp.Or(s.options.Ref, mainBranch) }

func (s *Source) stepAt(snapshot *snapshot, millis int64, kind stepKind) step {
	st := step{mark(strconv.FormatInt(snapshot.id, 10), millis), kind, snapshot, s.schemas.current}
	if snapshot.schemaID.set {
		st.schemaID = int(snapshot.schemaID.value)
	}
	return st
}

func (s *Source) planSteps(ctx context.Context) error {
	refs := s.metadata.Refs
	ref, found := refs[s.ref()]
	switch {
	case s.options.EveryRef:
		for _, snapshot := range s.metadata.snapshots {
			s.steps = append(s.steps, s.stepAt(snapshot, snapshot.millis, committed))
		}
		slices.SortFunc(s.steps, func(a, b step) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) })
		return nil
	case !found && s.ref() != mainBranch:
		return fmt.Errorf("%s: %w: %q; the table has [%s]", s.location, ErrNoSuchRef, s.ref(), someOf(slices.Sorted(maps.Keys(refs))))
	case s.ref() == mainBranch:
		s.steps = s.loggedSteps(s.metadata.current())
	default:
		// The log records main alone.
		s.steps = s.ancestry(s.metadata.snapshots[*ref.SnapshotID], map[int64]bool{}, committed)
	}
	if len(s.steps) > 0 && s.steps[0].snapshot != nil && s.metadata.hadEarlier(s.steps[0].snapshot) {
		s.report(
			finding.HistoryTruncated,
			"",
			"The history starts at snapshot %s; earlier ones have expired or were never current.",
			s.steps[0].ID,
		)
	}
	if ref.Type == tagRef {
		return nil
	}
	return s.addSchemaStep(ctx, found)
}

// ancestry returns a snapshot and its ancestors, oldest first, back to one that is taken.
func (s *Source) ancestry(snapshot *snapshot, taken map[int64]bool, kind stepKind) []step {
	var steps []step
	for ; snapshot != nil && !taken[snapshot.id]; snapshot = s.parent(snapshot) {
		taken[snapshot.id] = true
		steps = append(steps, s.stepAt(snapshot, snapshot.millis, kind))
	}
	slices.Reverse(steps)
	return steps
}

func (s *Source) parent(snapshot *snapshot) *snapshot {
	if !snapshot.parent.set {
		return nil
	}
	return s.metadata.snapshots[snapshot.parent.value]
}

func (s *Source) loggedSteps(current *snapshot) []step {
	log := slices.Clip(s.metadata.log)
	// A translation promises travel by time, which an empty log does not give.
	promised := s.options.Independent && summaryOf(current).get(history.StampSourceVersion) != ""
	if len(log) == 0 && promised {
		log = append(log, logEntry{current.id, current.millis})
	} else if len(log) == 0 {
		return s.ancestry(current, map[int64]bool{}, committed)
	}
	if last := log[len(log)-1]; current != nil && last.snapshot != current.id {
		log = append(log, logEntry{current.id, max(current.millis, last.millis+1)})
	}
	taken := make(map[int64]bool, len(log))
	seen := make(map[int64]bool, len(log))
	for _, entry := range log {
		taken[entry.snapshot] = true
	}
	steps := make([]step, 0, len(log)+1)
	skipped := 0
	var previous *snapshot
	for _, entry := range log {
		snapshot := s.metadata.snapshots[entry.snapshot]
		if snapshot == nil {
			if len(steps) > 0 {
				steps = append(steps, step{mark(strconv.FormatInt(entry.snapshot, 10), entry.millis), expired, nil, s.schemas.current})
			}
			continue
		}
		if hidden := s.ancestry(s.parent(snapshot), taken, unlogged); s.options.Independent {
			steps = insertByTime(steps, hidden)
		} else {
			skipped += len(hidden)
		}
		kind := committed
		wentBack := previous != nil && s.parent(snapshot) != previous && snapshot.millis < min(previous.millis, entry.millis)
		if seen[entry.snapshot] || wentBack {
			kind = rolledBack
		}
		steps = append(steps, s.stepAt(snapshot, entry.millis, kind))
		seen[entry.snapshot] = true
		previous = snapshot
	}
	if skipped > 0 {
		s.report(finding.SnapshotsUnlogged, "", "The snapshot log omits %d of the ancestors of its snapshots.", skipped)
	}
	return steps
}

// insertByTime matters after a rollback, whose ancestors can be older than all of the log.
func insertByTime(steps, others []step) []step {
	floor := 0
	for _, other := range others {
		at := len(steps)
		for at > floor && steps[at-1].Time.After(other.Time) {
			at--
		}
		steps = slices.Insert(steps, at, other)
		floor = at + 1
	}
	return steps
}

// addSchemaStep adds a version where reading the head differs from travelling
// to the last snapshot.
func (s *Source) addSchemaStep(ctx context.Context, hasSnapshot bool) error {
	next := step{kind: schemaOnly, schemaID: s.schemas.current}
	id := noSnapshot
	after := int64(-1)
	if len(s.steps) > 0 {
		last := s.steps[len(s.steps)-1]
		after = last.Time.UnixMilli()
		if hasSnapshot {
			if last.schemaID == next.schemaID {
				return nil
			}
			id = last.ID
			next.snapshot = last.snapshot
		}
	}
	changed, err := s.schemaChangeTime(ctx, after)
	next.Mark = mark(id+schemaInfix+strconv.Itoa(next.schemaID), max(changed, after+1))
	s.steps = append(s.steps, next)
	return err
}

// schemaChangeTime looks in earlier metadata files for when the current schema
// came, so that later commits such as a new tag leave the version's time alone.
func (s *Source) schemaChangeTime(ctx context.Context, after int64) (int64, error) {
	changed := *s.metadata.Updated
	for _, entry := range slices.Backward(s.metadata.MetadataLog) {
		if entry.Millis < after {
			break
		}
		earlier, err := readOutline(ctx, s.store, s.resolve(entry.File))
		if err != nil && !history.IsLost(err) {
			return 0, err
		}
		if err != nil || earlier.SchemaID != s.schemas.current {
			break
		}
		changed = entry.Millis
	}
	return changed, nil
}

// stepsFrom returns the steps from a mark on.
func (s *Source) stepsFrom(ctx context.Context, from history.Mark) ([]step, error) {
	if from.ID == "" {
		return s.steps, nil
	}
	for i, st := range slices.Backward(s.steps) {
		if st.Same(from) && st.kind != expired {
			return s.steps[i:], nil
		}
	}
	if steps, err := s.stepsFromSchemaChange(ctx, from); steps != nil || err != nil {
		return steps, err
	}
	return nil, fmt.Errorf("%s: snapshot %s: %w", s.location, from.ID, history.ErrVersionGone)
}

// stepsFromSchemaChange rebuilds a schema-only version that a later commit has
// taken out of the history, and follows it with what came since.
func (s *Source) stepsFromSchemaChange(ctx context.Context, from history.Mark) ([]step, error) {
	id, digits, _ := strings.Cut(from.ID, schemaInfix)
	schemaID, err := strconv.Atoi(digits)
	if err != nil || s.schemas.fields[schemaID] == nil {
		return nil, nil
	}
	first := step{Mark: from, kind: schemaOnly, schemaID: schemaID}
	rest := s.steps
	for i, st := range s.steps {
		if st.ID == id && st.snapshot != nil && !st.Time.After(from.Time) {
			first.snapshot = st.snapshot
			rest = s.steps[i+1:]
		}
	}
	if first.snapshot == nil && (id != noSnapshot || len(rest) > 0 && rest[0].snapshot != nil && rest[0].snapshot.parent.set) {
		return nil, nil
	}
	if len(rest) == 1 && rest[0].ID == from.ID {
		rest = nil
	}
	if head := s.steps[len(s.steps)-1]; len(rest) == 0 && head.schemaID != schemaID {
		// The schema went back to the snapshot's own.
		changed, err := s.schemaChangeTime(ctx, from.Time.UnixMilli())
		if err != nil {
			return nil, err
		}
		back := mark(id+schemaInfix+strconv.Itoa(head.schemaID), max(changed, from.Time.UnixMilli()+1))
		rest = []step{{back, schemaOnly, first.snapshot, head.schemaID}}
	}
	return append([]step{first}, rest...), nil
}

// hadEarlier reports whether a snapshot was not the table's first. Nessie serves one alone, and leaves out its parent.
func (m *metadata) hadEarlier(s *snapshot) bool {
	return s.parent.set || len(m.snapshots) == 1 && s.sequence > 1
}
