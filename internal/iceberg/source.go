// Package iceberg reads the history of an Iceberg table, of format version 1,
// 2 or 3, as it is: right or damaged.
package iceberg

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

const newestFormatVersion = 3

// ErrNoSuchRef means that the table lacks the branch or tag that was asked for.
var ErrNoSuchRef = errors.New("no such branch or tag")

// Options says how to read a table.
type Options struct {
	Ref       string // a branch or tag; main if empty
	EveryRef  bool   // all snapshots, by time, in place of Ref's
	AuthorKey string // the summary key that holds the author
	Rewriter  storage.Rewriter
	// Independent is the verifier's reading. It also yields the ancestors that
	// the snapshot log omits, and files whose statistics alone changed.
	Independent bool
	// Current means that a catalog named the metadata file. Served, if set, is
	// what the catalog gives its clients in the file's place.
	Current bool
	Served  []byte
}

// Source is an Iceberg table as one metadata file describes it.
type Source struct {
	store    storage.Store
	options  Options
	location string // of the metadata file
	metadata *metadata
	table    history.Table
	tags     map[int64][]string
	schemas  *schemas
	steps    []step
	scanner  *keyScanner
	shared   SharedStamps
	decoders libraryDecoders

	manifestShapes, listShapes shapeCache
}

// Open reads the table in a folder, or the one that a metadata file describes.
func Open(ctx context.Context, store storage.Store, location string, options Options) (*Source, error) {
	if _, isFile := metadataStem(location); isFile {
		s, err := OpenMetadata(ctx, store, location, options)
		if err != nil || options.Current {
			return s, err
		}
		s.table.NamedByFile = true
		return s, s.noteSuccessor(ctx)
	}
	head, err := Locate(ctx, store, location)
	if err != nil {
		return nil, err
	}
	s, err := OpenMetadata(ctx, store, head.File, options)
	if err != nil {
		return nil, err
	}
	s.table.Ref = string(history.Iceberg) + ":" + location
	if head.Hinted != "" {
		s.report(finding.HeadInferred, hintName,
			"The version hint leads to %s, but a catalog has written %s since, which is taken as current.",
			storage.Base(head.Hinted), storage.Base(head.File))
	} else if head.Inferred {
		s.report(
			finding.HeadInferred,
			"",
			"The folder has no version hint, so its newest metadata file, %s, is taken as current.",
			storage.Base(head.File),
		)
	}
	return s, nil
}

// noteSuccessor looks past a metadata file that the user named.
func (s *Source) noteSuccessor(ctx context.Context) error {
	candidates, err := listCandidates(ctx, s.store, storage.Dir(s.location))
	if err != nil {
		return err
	}
	s.table.Successor, err = successorOf(ctx, s.store, s.location, candidates)
	if errors.Is(err, errForked) {
		s.report(
			finding.HeadInferred,
			storage.Base(s.location),
			"The table has two heads, and %s is taken as current.",
			storage.Base(s.location),
		)
		return nil
	}
	if s.table.Successor != "" {
		s.report(
			finding.HeadInferred,
			storage.Base(s.location),
			"%s is taken as current, as named, although %s follows it.",
			storage.Base(s.location),
			storage.Base(s.table.Successor),
		)
	}
	return err
}

// OpenMetadata reads the table that a metadata file describes.
func OpenMetadata(ctx context.Context, store storage.Store, location string, options Options) (_ *Source, err error) {
	data := options.Served
	if data == nil {
		data, err = readMetadata(ctx, store, location)
		if err != nil {
			return nil, err
		}
	}
	s := &Source{store: store, options: options, location: location}
	s.table = history.Table{
		Format:   history.Iceberg,
		Location: storage.Dir(storage.Dir(location)),
		Ref:      string(history.Iceberg) + ":" + location,
	}
	s.table.MetadataFile = location
	s.table.Abilities.HidesRepeats = true
	s.table.Served = options.Served != nil
	s.options.Served = nil
	if err := decoding(location, "metadata file", func() error { return s.parse(data) }); err != nil {
		var o outline
		if json.Unmarshal(data, &o) != nil || o.FormatVersion <= newestFormatVersion {
			return nil, err
		}
		s.table.ID = o.UUID
		s.report(finding.FeatureUnsupported, "format-version", "The table has Iceberg format version %d.", o.FormatVersion)
		return s, nil
	}
	if err := s.findRoot(ctx); err != nil {
		return nil, err
	}
	if err := s.planSteps(ctx); err != nil {
		return nil, err
	}
	s.scanner = newKeyScanner(store, s.schemas)
	s.describe()
	return s, nil
}

// CommentProperty is where engines keep a table's comment.
const CommentProperty = "comment"

func (s *Source) parse(data []byte) (err error) {
	s.metadata, err = parseMetadata(data)
	if err != nil {
		return err
	}
	s.table.Properties = s.metadata.Properties
	s.table.Comment = s.metadata.Properties[CommentProperty]
	s.table.Derived = len(markers(maps.All(s.table.Properties))) > 0 || len(markers(summaryOf(s.metadata.current()).all())) > 0
	s.table.Derived = s.table.Derived && !s.table.IsReturned()
	if s.table.Derived && s.metadata.unloadable != nil {
		return s.metadata.unloadable // a translation is for every reader
	}
	s.table.LastColumnID = int32(min(s.metadata.LastColumnID, math.MaxInt32))
	s.schemas, err = newSchemas(s.metadata)
	return err
}

// Table implements history.Source.
func (s *Source) Table() history.Table { return s.table }

// Follow implements history.Source. Commits complete in their order.
func (s *Source) Follow([]map[string]string) history.Source { return s }

// Undone implements history.Source. A rollback is a commit of its own.
func (s *Source) Undone(context.Context, []history.Mark) (map[string]bool, error) { return nil, nil }

// Checkpointed implements history.Source. The format has no checkpoints.
func (s *Source) Checkpointed(context.Context, func(*history.Version) error) error { return nil }

func (s *Source) report(code finding.Code, subject, format string, args ...any) {
	s.table.Issues = append(s.table.Issues, history.Issue{Code: code, Subject: subject, Detail: fmt.Sprintf(format, args...)})
}

func (s *Source) describe() {
	s.table.ID = s.metadata.id()
	if len(s.steps) > 0 {
		s.table.Head = s.steps[len(s.steps)-1].Mark
	}
	s.tags = map[int64][]string{}
	refs := s.metadata.Refs
	var others []string
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		if ref := refs[name]; ref.Type == tagRef {
			s.tags[*ref.SnapshotID] = append(s.tags[*ref.SnapshotID], name)
		}
		if name != s.ref() {
			others = append(others, name)
		}
	}
	if len(others) > 0 {
		s.report(finding.RefsNotCarried, "", "Only %s is read. The table also has %s.", s.ref(), someOf(others))
	}
	if staged := s.stagedSnapshots(); len(staged) > 0 {
		s.report(finding.SnapshotsStaged, "", "No branch, tag or version has the snapshots %s.", someOf(staged))
	}
	if len(s.metadata.sortOrder().Fields) > 0 {
		s.report(finding.RuleNotCarried, "sort order", "The table has a sort order.")
	}
	if len(s.metadata.currentSchema().IdentifierFieldIDs) > 0 {
		s.report(finding.RuleNotCarried, "identifier fields", "The table has identifier fields.")
	}
}

// stagedSnapshots lists those that nothing leads to, such as a write that awaits its audit.
func (s *Source) stagedSnapshots() []string {
	reached := make(map[int64]bool, len(s.metadata.snapshots))
	reach := func(snapshot *snapshot) {
		for ; snapshot != nil && !reached[snapshot.id]; snapshot = s.parent(snapshot) {
			reached[snapshot.id] = true
		}
	}
	for _, st := range s.steps {
		reach(st.snapshot)
	}
	for _, ref := range s.metadata.Refs {
		reach(s.metadata.snapshots[*ref.SnapshotID])
	}
	var staged []string
	for id := range s.metadata.snapshots {
		if !reached[id] {
			staged = append(staged, strconv.FormatInt(id, 10))
		}
	}
	slices.Sort(staged)
	return staged
}

func someOf(names []string) string { return finding.SomeOf(names, 10) }

// resolve turns a recorded path into the location of a real file.
func (s *Source) resolve(recorded string) string {
	location := s.options.Rewriter.Apply(recorded)
	if !storage.IsAbsolute(location) {
		return storage.Canonical(storage.Join(s.table.Location, location))
	}
	return location
}

// findRoot settles the table's folder, and follows a table that was moved.
func (s *Source) findRoot(ctx context.Context) error {
	recorded := s.options.Rewriter.Apply(s.metadata.Location)
	dir := storage.Dir(s.location)
	if recorded == s.table.Location {
		return nil
	}
	moved, err := s.wasMoved(ctx, dir)
	if err != nil {
		return err
	}
	if !moved {
		if storage.IsAbsolute(recorded) {
			s.table.Location = recorded
		}
		return nil
	}
	from := storage.Canonical(s.metadata.Location)
	to := s.table.Location
	switch {
	case storage.Base(to) != "_iceberg":
	case storage.Base(from) == "_iceberg" && storage.Dir(from) != "/":
		// Our own targets lie inside the table whose files they list.
		from, to = storage.Dir(from), storage.Dir(to)
	case s.table.Properties["write.metadata.path"] != "":
		to = storage.Dir(to)
		s.table.Location = to
	}
	s.options.Rewriter = s.options.Rewriter.With(from, to)
	s.table.Rewrites = []history.Rewrite{{Old: from, New: to}}
	return nil
}

// wasMoved tells a table that moved from one that keeps its metadata apart
// from its data: in the first, the head's manifests came along.
func (s *Source) wasMoved(ctx context.Context, dir string) (bool, error) {
	var witness string
	if head := s.metadata.current(); head != nil {
		witness = head.list
		if witness == "" && len(head.manifests) > 0 {
			witness = head.manifests[0]
		}
	}
	if storage.Base(dir) != metadataFolder || s.options.Rewriter.Apply(s.table.Properties["write.metadata.path"]) == dir {
		return false, nil
	}
	if witness == "" {
		return true, nil
	}
	if storage.Dir(s.options.Rewriter.Apply(witness)) == dir {
		return false, nil
	}
	for _, location := range []string{storage.Join(dir, storage.Base(witness)), s.resolve(witness)} {
		if _, err := s.store.Stat(ctx, location); !errors.Is(err, fs.ErrNotExist) {
			return storage.Dir(location) == dir, err
		}
	}
	return true, nil
}
