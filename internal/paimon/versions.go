package paimon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
)

// operationSchema is the NativeOperation of a version that has no snapshot of its own.
const operationSchema = "ALTER"

// Versions implements history.Source. There is one for each snapshot that survives, if only
// as a tag, and one more if the schema has changed since the last.
func (s *Source) Versions(ctx context.Context, scan history.Scan) iter.Seq2[*history.Version, error] {
	return func(yield func(*history.Version, error) bool) {
		if err := s.scan(ctx, scan, func(v *history.Version) bool { return yield(v, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

func (s *Source) scan(ctx context.Context, scan history.Scan, yield func(*history.Version) bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	route, err := s.routeFrom(ctx, scan.From)
	if err != nil {
		return err
	}
	r := &replay{source: s, live: newLiveFiles(s), inherited: inheritanceFrom(route.first, scan)}
	fetch := func(ctx context.Context, i int) (*fetched, error) {
		st, err := route.step(ctx, i)
		if err != nil || st.schema == nil {
			return nil, err
		}
		return s.fetch(ctx, st, i == 0 && r.inherited != nil)
	}
	for f, err := range parallel.Ordered(ctx, s.store.Parallelism(s.root), route.length(), fetch) {
		if err != nil {
			return err
		}
		if f == nil {
			continue
		}
		v, err := r.version(ctx, f)
		if err != nil {
			return err
		}
		if v.Whole && scan.From.ID != "" {
			if err := resumeAt(v, f, scan); err != nil {
				return err
			}
		}
		if !yield(v) {
			break
		}
	}
	return nil
}

func resumeAt(v *history.Version, f *fetched, scan history.Scan) error {
	if f.fault != nil {
		return fmt.Errorf("%w: %w", history.ErrVersionGone, f.fault)
	}
	if scan.Visit != nil {
		for _, file := range v.Added {
			scan.Visit(file)
		}
		v.Added = nil
	}
	return nil
}

// fetched is a step with the metadata that has been read for it.
type fetched struct {
	step
	// refs lists all its manifests, of which manifests holds some.
	refs      []manifestRef
	manifests map[manifestRef][]entry
	// vectors is nil if they are those of the step before.
	vectors map[fileID]vectorRef
	// blockers say why the step was not read, and fault why it could not be.
	blockers []history.Issue
	fault    error
}

// fetch reads what does not depend on the steps before: the manifest lists, and the manifests that the snapshot wrote.
func (s *Source) fetch(ctx context.Context, st step, onlyLists bool) (*fetched, error) {
	f := &fetched{step: st, manifests: map[manifestRef][]entry{}, blockers: st.schema.unsupported(s.options.Ref)}
	made := st.snapshot
	if made != nil && made.Version > newestVersion {
		f.blockers = append(f.blockers, survey.SubjectIssue(finding.FeatureUnsupported, "snapshot version",
			"Snapshots are in version %d of Paimon's format.", made.Version))
	}
	if made == nil || len(f.blockers) > 0 {
		return f, nil
	}
	base, err := readAvro(ctx, s, "manifest list", made.BaseManifestList, made.BaseManifestListSize, parseManifestList)
	if err != nil {
		return f, f.absorb(err)
	}
	delta, err := readAvro(ctx, s, "manifest list", made.DeltaManifestList, made.DeltaManifestListSize, parseManifestList)
	if err != nil {
		return f, f.absorb(err)
	}
	f.refs = slices.Concat(base, delta)
	mentions := make(map[string]int, len(f.refs))
	for i := range f.refs {
		f.refs[i].repeat = mentions[f.refs[i].name]
		mentions[f.refs[i].name]++
	}
	if onlyLists {
		return f, nil
	}
	return f, f.absorb(s.readManifests(ctx, f, f.refs[len(base):]))
}

func (f *fetched) isReadable() bool { return f.fault == nil && len(f.blockers) == 0 }

// absorb keeps an error that condemns only this snapshot, and returns any other.
func (f *fetched) absorb(err error) error {
	if history.IsLost(err) {
		f.fault = err
		return nil
	}
	return err
}

func (s *Source) readManifests(ctx context.Context, f *fetched, refs []manifestRef) error {
	read := func(ctx context.Context, i int) ([]entry, error) {
		return readAvro(ctx, s, "manifest", refs[i].name, refs[i].size, func(data []byte) ([]entry, error) {
			entries, err := parseManifest(data, s.schemas)
			if err == nil && int64(len(entries)) != refs[i].entries {
				err = fmt.Errorf("it has %d entries where the table records %d", len(entries), refs[i].entries)
			}
			return entries, err
		})
	}
	next := 0
	for entries, err := range parallel.Ordered(ctx, s.store.Parallelism(s.root), len(refs), read) {
		if err != nil {
			return err
		}
		f.manifests[refs[next]] = entries
		next++
	}
	return nil
}

// replay turns the steps of one scan into versions.
type replay struct {
	source *Source
	live   *liveFiles
	// previous is the last step that was yielded, and applied the last that could be read.
	previous, applied step
	// inherited is nil unless the scan is partial.
	inherited *inheritance
	// bounded says of each live manifest that has been checked whether its bounds hold.
	bounded map[manifestRef]bool
}

// complete reads the rest of what a step does not share with the one before.
func (r *replay) complete(ctx context.Context, f *fetched) error {
	lacking := slices.DeleteFunc(slices.Clone(f.refs), func(ref manifestRef) bool {
		_, read := f.manifests[ref]
		return read || r.live.holds(ref)
	})
	err := r.source.readManifests(ctx, f, lacking)
	switch index := f.indexManifest(); {
	case err != nil || index == r.applied.indexManifest():
	case index == "":
		f.vectors = map[fileID]vectorRef{}
	default:
		f.vectors, err = readAvro(ctx, r.source, "index manifest", index, unknownSize, parseIndexManifest)
	}
	return f.absorb(err)
}

// indexManifest is empty if the step's readers apply no vectors.
func (st step) indexManifest() string {
	if st.snapshot == nil || !st.schema.rules.vectors {
		return ""
	}
	return st.snapshot.IndexManifest
}

func (r *replay) version(ctx context.Context, f *fetched) (*history.Version, error) {
	s := r.source
	var err error
	switch {
	case r.inherited != nil:
		err = r.completeInPart(ctx, f)
	case f.isReadable():
		err = r.complete(ctx, f)
	}
	if err != nil {
		return nil, err
	}
	v := &history.Version{Mark: f.Mark, Schema: f.schema.model(), Whole: r.previous.schema == nil, Operation: history.Append}
	v.Anchor = f.anchor()
	v.Partial = v.Whole && r.inherited != nil
	v.AfterGap = !v.Whole && f.number() > r.previous.number()+1
	r.previous = f.step
	s.attribute(v, f.step)
	switch {
	case len(f.blockers) > 0:
		v.Issues = f.blockers
	case f.fault != nil && f.number() == s.headStep().number():
		return nil, storage.AdviseIfMissing(f.fault)
	case errors.Is(f.fault, fs.ErrNotExist):
		v.Issues = []history.Issue{{Code: finding.HistoryVacuumed, Detail: sentence(f.fault), Omit: true}}
	case f.fault != nil:
		v.Issues = []history.Issue{{Code: finding.SnapshotDamaged, Detail: sentence(f.fault)}}
	default:
		return v, r.apply(ctx, f, v)
	}
	return v, nil
}

func sentence(fault error) string { return "A snapshot cannot be read: " + fault.Error() + "." }

func (r *replay) apply(ctx context.Context, f *fetched, v *history.Version) error {
	c, err := r.live.advance(ctx, f)
	if err != nil {
		return err
	}
	if r.inherited != nil && r.live.strayFiles > 0 {
		return errNeedsWhole
	}
	v.Removed = c.removed
	v.Added = c.added
	if !v.Whole {
		v.Operation = c.operation(f.step, !f.isSchemaOnly() && f.number() == r.applied.number()+1)
	}
	v.Carry = r.stamps(f)
	r.applied = f.step
	v.Issues = r.live.issues()
	if !f.schema.rules.readsAlike(r.source.newest.rules) {
		v.Issues = append(v.Issues, history.Issue{Code: finding.ReadOptionsChanged, Detail: fmt.Sprintf(
			"The options on merging and deletion vectors differ between schema %d and the newest.", f.schema.id)})
	}
	if f.Same(r.source.table.Head) && r.live.unseenFiles > 0 {
		v.Issues = append(v.Issues, history.Issue{Code: finding.RowsAwaitCompaction, Detail: fmt.Sprintf(
			"Files that no compaction has reached hold %s, which a batch read of the newest snapshot passes over.",
			english.Plural(int(r.live.unseenRows), "record", ""))})
	}
	return nil
}

// attribute says who made a version, and how.
func (s *Source) attribute(v *history.Version, st step) {
	if st.isSchemaOnly() {
		v.NativeOperation = operationSchema
		return
	}
	v.NativeOperation = st.snapshot.nativeOperation()
	v.Author = cmp.Or(st.snapshot.Properties[s.options.AuthorKey], st.snapshot.CommitUser)
	v.Engine = st.snapshot.WriterVersion
	v.Info = st.snapshot.info()
}
