package iceberg

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
)

// Stamps that the reader adds to those in a snapshot's summary.
const (
	// StampTags lists the tags on the snapshot, joined by commas.
	StampTags = "iceberg.tags"
	// StampUnlogged is "true" on an ancestor that the snapshot log omits.
	StampUnlogged = "iceberg.unlogged"
	// StampDetached is "true", for an independent reading, on a version that was not committed
	// on top of the one before it. Only there can expired snapshots have left the log.
	StampDetached = "iceberg.detached"
)

// The native operations of versions that are not a snapshot's own commit.
const (
	OperationRollback = "rollback"
	OperationSchema   = "update-schema"
)

// fetched is what can be read of a step without knowing the one before.
type fetched struct {
	snapshot  *snapshot
	refs      []manifestRef
	manifests map[manifestKey]*manifest
	// partial means that its data manifests stay unread.
	partial bool
	// fault is why the snapshot cannot be read, now or later.
	fault error
}

// Versions implements history.Source.
func (s *Source) Versions(ctx context.Context, scan history.Scan) iter.Seq2[*history.Version, error] {
	return func(yield func(*history.Version, error) bool) {
		steps, err := s.stepsFrom(ctx, scan.From)
		if err != nil {
			yield(nil, err)
			return
		}
		state := newState(s)
		lists := newListReader(s, steps)
		i := 0
		state.share = scan.Share
		state.trustsBounds = !s.options.Independent && !scan.SkipStats
		if scan.From.ID != "" {
			state.visit = scan.Visit
		}
		fetch := func(ctx context.Context, i int) (*fetched, error) {
			isOrigin := i == 0 && scan.From.ID != ""
			return s.fetch(ctx, lists, i, scan.SkipStats || isOrigin && !s.options.Independent, isOrigin && scan.Partial)
		}
		for f, err := range parallel.Ordered(ctx, 2*s.store.Parallelism(s.location), len(steps), fetch) {
			var v *history.Version
			if err == nil {
				v, err = s.version(ctx, state, steps, i, f)
			}
			if err == nil && i == 0 && scan.From.ID != "" && f.fault != nil {
				v = nil
				err = fmt.Errorf("%w: %w", history.ErrVersionGone, f.fault)
			}
			i++
			if !yield(v, err) || err != nil {
				return
			}
		}
	}
}

// fetch reads a step's manifest list, and the manifests that its snapshot wrote.
func (s *Source) fetch(ctx context.Context, lists *listReader, i int, skipStats, partial bool) (*fetched, error) {
	st := lists.steps[i]
	f := &fetched{snapshot: st.snapshot, manifests: map[manifestKey]*manifest{}}
	if st.kind == expired {
		f.fault = fmt.Errorf("the snapshot log names snapshot %s, which has expired: %w", st.ID, fs.ErrNotExist)
	}
	refs, err := lists.take(ctx, i)
	if err == nil {
		// Engines do not open a manifest that is listed as having no live entries.
		f.refs = numberRepeats(slices.DeleteFunc(refs, func(ref manifestRef) bool { return ref.live == 0 }))
		for i := range f.refs {
			// A delete file's bounds say which data file it concerns.
			f.refs[i].skipStats = skipStats && !f.refs[i].deletes
		}
		f.partial = partial && !slices.ContainsFunc(f.refs, func(ref manifestRef) bool { return s.schemas.specs[ref.spec] == nil })
		err = s.load(ctx, f, st.snapshot, func(ref *manifestRef) bool {
			return !f.partial && ref.addedBy == st.snapshot.id && (st.kind == committed || st.kind == unlogged)
		})
	}
	return f, f.absorb(err)
}

// absorb keeps an error that condemns only this snapshot, and returns any other.
func (f *fetched) absorb(err error) error {
	if history.IsLost(err) {
		f.fault = err
		return nil
	}
	return err
}

func numberRepeats(refs []manifestRef) []manifestRef {
	if !mayRepeat(refs) {
		return refs
	}
	mentions := make(map[string]int, len(refs))
	for i := range refs {
		refs[i].repeat = mentions[refs[i].path]
		mentions[refs[i].path]++
	}
	return refs
}

// mayRepeat clears most lists without building a map.
func mayRepeat(refs []manifestRef) bool {
	hashes := make([]uint64, 0, 128)
	for i := range refs {
		hashes = append(hashes, xxh3.HashString(refs[i].path))
	}
	slices.Sort(hashes)
	return len(slices.Compact(hashes)) < len(refs)
}

// load reads the wanted manifests that f lacks.
func (s *Source) load(ctx context.Context, f *fetched, snapshot *snapshot, wanted func(*manifestRef) bool) error {
	var refs []manifestRef
	for i := range f.refs {
		if ref := &f.refs[i]; wanted(ref) && f.manifests[ref.manifestKey] == nil {
			refs = append(refs, *ref)
		}
	}
	if len(refs) == 0 {
		return nil
	}
	manifests := make([]*manifest, len(refs))
	faults := make([]error, len(refs))
	read := func(ctx context.Context, i int) error {
		// Waiting for all keeps the fault that is reported the same on every run.
		manifests[i], faults[i] = s.readManifest(ctx, refs[i], snapshot)
		if history.IsLost(faults[i]) {
			return nil
		}
		return faults[i]
	}
	if err := parallel.Each(ctx, s.store.Parallelism(s.location), len(refs), read); err != nil {
		return err
	}
	for i, ref := range refs {
		f.manifests[ref.manifestKey] = manifests[i]
	}
	return cmp.Or(faults...)
}

// admitInTurn takes in the manifests of a resumed scan's first step as they are
// read, so that their entries are never all in memory. A fault leaves the state
// half changed, but it ends such a scan.
func (s *Source) admitInTurn(ctx context.Context, state *state, f *fetched, snapshot *snapshot) error {
	var entries int64
	for i := range f.refs {
		const minBytesPerEntry = 16 // a list may claim any count
		entries += max(min(f.refs[i].live, f.refs[i].length/minBytesPerEntry, maxPreallocated), 0)
	}
	state.makeRoom(int(min(entries, 100*maxPreallocated)))
	read := func(ctx context.Context, i int) (*manifest, error) {
		if m := f.manifests[f.refs[i].manifestKey]; m != nil {
			return m, nil
		}
		return s.readManifest(ctx, f.refs[i], snapshot)
	}
	known := make([]*liveManifest, 0, len(f.refs))
	for m, err := range parallel.Ordered(ctx, s.store.Parallelism(s.location)+1, len(f.refs), read) {
		if err != nil {
			return err
		}
		known = append(known, state.admit(&f.refs[len(known)], m))
	}
	for i := range f.refs {
		f.refs[i].known = known[i]
	}
	f.manifests = nil
	return nil
}

func (s *Source) version(ctx context.Context, state *state, steps []step, i int, f *fetched) (*history.Version, error) {
	st := steps[i]
	state.isLast = i == len(steps)-1
	if f.fault == nil {
		state.recognise(f.refs)
		var err error
		switch {
		case f.partial:
			err = s.load(ctx, f, st.snapshot, func(ref *manifestRef) bool { return ref.deletes })
			state.leaveUnread(f, st.snapshot)
			if err == nil && s.options.Independent {
				err = state.checkUnreadExist(ctx)
			}
		case state.visit != nil:
			err = s.admitInTurn(ctx, state, f, st.snapshot)
		default:
			err = s.load(ctx, f, st.snapshot, func(ref *manifestRef) bool { return ref.known == nil })
		}
		if err := f.absorb(err); err != nil {
			return nil, err
		}
	}
	if f.fault != nil && i == len(steps)-1 {
		return nil, f.fault
	}
	schema, err := s.schemas.at(st.schemaID, state.specsAfter(f))
	if err != nil {
		return nil, damaged(s.location, "metadata file", err)
	}
	v := &history.Version{Mark: st.Mark, Schema: &schema.Schema, Whole: i == 0, Partial: f.partial}
	if st.snapshot != nil {
		v.Anchor = xxh3.HashString(st.snapshot.list)
	}
	v.AfterGap = s.followsErased(steps[:i], st)
	if v.AfterGap && st.kind == committed {
		v.ErasedParent = erasedParent(st.snapshot, f.refs)
	}
	switch {
	case errors.Is(f.fault, fs.ErrNotExist):
		v.Issues = []history.Issue{{Code: finding.HistoryVacuumed, Detail: sentence(f.fault), Omit: true}}
	case f.fault != nil:
		v.Issues = []history.Issue{{Code: finding.SnapshotDamaged, Detail: sentence(f.fault)}}
	default:
		if err := state.advance(ctx, f, schema, v); err != nil {
			return nil, err
		}
		v.Issues = state.issues()
		if !s.options.Independent { // the verifier counts listings
			state.repeats.settle(v, s.resolve)
		}
	}
	s.describeVersion(v, st, i > 0 && st.snapshot != nil && s.parent(st.snapshot) == steps[i-1].snapshot)
	return v, nil
}

func sentence(err error) string { return "A snapshot cannot be read: " + err.Error() + "." }

func summaryOf(s *snapshot) summary {
	if s == nil {
		return summary{}
	}
	return s.summary
}

// otherMarkers are the keys by which other tools mark a translation.
var otherMarkers = []string{"XTABLE_METADATA", "ONETABLE_LAST_INSTANT_SYNCED", "delta-version", "delta-timestamp", "snapshot_source"}

func markers(properties iter.Seq2[string, string]) map[string]string {
	found := map[string]string{}
	for key, value := range properties {
		if strings.HasPrefix(key, "xlate.") || slices.Contains(otherMarkers, key) {
			found[key] = value
		}
	}
	return found
}

// describeVersion fills in who made a version, and how. Follows means that the
// version before it is its snapshot's parent.
func (s *Source) describeVersion(v *history.Version, st step, follows bool) {
	v.Operation = history.NetOperation(v.Removed, v.Added)
	if st.kind == schemaOnly || st.snapshot == nil {
		v.NativeOperation = OperationSchema
		return
	}
	properties := st.snapshot.summary
	s.stamp(v, st)
	if s.options.Independent && (!follows || st.kind == rolledBack) {
		v.Stamps[StampDetached] = "true"
	}
	ours := v.Stamps[history.StampSourceVersion] != ""
	if st.kind == rolledBack && (!ours || s.table.IsCutOver()) {
		// The snapshot's author and summary are not those of the rollback.
		v.NativeOperation = OperationRollback
		return
	}
	declared := history.Operation(st.snapshot.operation)
	// Engines name an operation by intent. Ours state the net effect, and a
	// replace is the one thing that the files do not show.
	if ours || declared == history.Replace && follows && len(v.Removed)+len(v.Added) > 0 {
		v.Operation = cmp.Or(declared, v.Operation)
	}
	v.NativeOperation = cmp.Or(properties.get(history.StampSourceOperation), string(declared))
	v.Author = cmp.Or(properties.get(history.StampAuthor), properties.get(s.options.AuthorKey))
	v.Engine = strings.TrimSpace(properties.get("engine-name") + " " + properties.get("engine-version"))
	v.Imported = v.Engine == "" || properties.get("import-partition-count") != ""
	v.Info = infoOf(st.snapshot)
}

// infoOf gives a summary, less our own stamps, as encoding/json would give its map.
func infoOf(s *snapshot) string {
	members := append(make([][2]string, 0, 32), [2]string{"operation", s.operation})
	for key, value := range s.summary.all() {
		if !strings.HasPrefix(key, "xlate.") {
			members = append(members, [2]string{key, value})
		}
	}
	slices.SortStableFunc(members, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
	text := append(make([]byte, 0, 1024), '{')
	for i, member := range members {
		if i+1 == len(members) || members[i+1][0] != member[0] { // the last of a repeated key counts
			text = append(appendJSONString(append(appendJSONString(text, member[0]), ':'), member[1]), ',')
		}
	}
	text[len(text)-1] = '}'
	return string(text)
}

func appendJSONString(text []byte, s string) []byte {
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			quoted, _ := json.Marshal(s) // strings always marshal
			return append(text, quoted...)
		}
	}
	return append(append(append(text, '"'), s...), '"')
}

func (s *Source) stamp(v *history.Version, st step) {
	v.Stamps = markers(st.snapshot.summary.all())
	s.shared.Restore(v.Stamps, s.table.Properties)
	if st.Same(s.table.Head) && len(v.Stamps) == 0 {
		// Some tools mark only the table, and so only its head.
		v.Stamps = markers(maps.All(s.table.Properties))
		maps.DeleteFunc(v.Stamps, func(key, _ string) bool { return strings.HasPrefix(key, "xlate.") })
	}
	if tags := s.tags[st.snapshot.id]; len(tags) > 0 {
		v.Stamps[StampTags] = strings.Join(tags, ",")
	}
	if st.kind == unlogged {
		v.Stamps[StampUnlogged] = "true"
	}
}
