package hudi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/hudi/filelist"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

const (
	// TranslatedProperty, in hoodie.properties, marks a table that xlate wrote over another format's files.
	TranslatedProperty = "xlate.translation"
	// CommentProperty is the table's description.
	CommentProperty = "comment"
	// JournalPrefix starts the name, in the folder .hoodie, of what a run has yet to publish.
	JournalPrefix = "xlate-journal-"
)

// OperationTypes gives Hudi's word for each operation of a translation. Hudi takes no schema from a commit called CLUSTER.
var OperationTypes = map[history.Operation]string{
	history.Append: "INSERT", history.Overwrite: "UPSERT", history.Delete: "DELETE", history.Replace: "UNKNOWN",
}

// translated is a table whose files only its metadata table lists. Like Hudi's
// readers, it takes from the commits no more than schemas and replaced groups.
type translated struct {
	*Source
	list    filelist.Table
	entries *lazyEntries
}

type lazyEntries struct {
	sync.Mutex
	byInstant map[string][]filelist.Entry
}

func (s *Source) isTranslated() bool { return s.config.values[TranslatedProperty] != "" }

func openTranslated(ctx context.Context, s *Source) (history.Source, error) {
	t := &translated{s, filelist.Table{Store: s.store, Root: s.root}, &lazyEntries{}}
	s.table.Derived = true
	s.table.Abilities = history.SourceAbilities{}
	generations, _, err := t.list.Commits(ctx)
	if err != nil || len(generations) == 0 {
		return t, err
	}
	newest, err := t.list.Generation(ctx, generations[len(generations)-1])
	if errors.Is(err, fs.ErrNotExist) {
		return t, nil // a revert is under way
	}
	s.table.Properties = maps.Clone(s.table.Properties)
	maps.Copy(s.table.Properties, newest.Properties)
	s.table.Comment = newest.Properties[CommentProperty]
	return t, err
}

// DescribeTranslation returns the properties and the newest schema of a table that xlate wrote, without reading its list of files.
func DescribeTranslation(ctx context.Context, store storage.Store, root string) (map[string]string, *history.Schema, error) {
	s, err := Open(ctx, store, root, Options{})
	if err == nil {
		_, err = openTranslated(ctx, s)
	}
	if errors.Is(err, errNoProperties) || err == nil && len(s.commits) == 0 {
		return nil, nil, fmt.Errorf("%s: the commits were reverted meanwhile (%w); run the command again", root, fs.ErrNotExist)
	} else if err != nil {
		return nil, nil, err
	}
	schema, err := (&schemas{source: s, avro: s.newestSchema}).current(&commit{instant: s.commits[len(s.commits)-1]})
	if err != nil {
		return nil, nil, err
	}
	return s.table.Properties, schema.Schema, nil
}

// Follow implements history.Source. The commits were made one at a time.
func (t *translated) Follow([]map[string]string) history.Source { return t }

// listed reads the newest HFile, which is no older than the timeline. Hudi takes a file from before its first commit as committed.
func (t *translated) listed(ctx context.Context) (map[string][]filelist.Entry, error) {
	t.entries.Lock()
	defer t.entries.Unlock()
	if t.entries.byInstant != nil {
		return t.entries.byInstant, nil
	}
	generations, foreign, err := t.list.Commits(ctx)
	switch {
	case err != nil:
		return nil, err
	case len(foreign) > 0:
		return nil, t.list.Damaged(storage.Join(t.list.Timeline(), foreign[0]), errors.New("another program has written it"))
	case len(generations) == 0:
		return nil, t.list.Damaged(t.list.Timeline(), fmt.Errorf("it has no commit (%w)", fs.ErrNotExist))
	case !slices.Contains(commaList(t.config.get("table.metadata.partitions")), "files"):
		return nil, t.list.Damaged(t.list.Folder(), errors.New("the metadata table is turned off, and nothing else lists the files"))
	}
	properties := storage.Join(t.list.Timeline(), propertiesFile)
	if _, err := readConfigFile(ctx, t.store, properties); errors.Is(err, fs.ErrNotExist) {
		return nil, t.list.Damaged(properties, fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	newest := generations[len(generations)-1]
	entries, err := t.list.Entries(ctx, newest)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, t.list.Damaged(t.list.FileOf(newest), fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	t.entries.byInstant = map[string][]filelist.Entry{}
	for _, entry := range entries {
		if at := max(entry.Instant, t.commits[0].requested); filelist.CanName(entry.Group) {
			t.entries.byInstant[at] = append(t.entries.byInstant[at], entry)
		}
	}
	return t.entries.byInstant, nil
}

// Versions implements history.Source.
func (t *translated) Versions(ctx context.Context, scan history.Scan) iter.Seq2[*history.Version, error] {
	return func(yield func(*history.Version, error) bool) {
		if err := t.replay(ctx, scan, func(v *history.Version) bool { return yield(v, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

func (t *translated) replay(ctx context.Context, scan history.Scan, yield func(*history.Version) bool) error {
	first := slices.IndexFunc(t.commits, func(at *instant) bool { return scan.From.ID == "" || at.requested == scan.From.ID })
	if first < 0 && scan.From.ID != "" {
		return fmt.Errorf("%s: commit %s: %w", t.root, scan.From.ID, history.ErrVersionGone)
	} else if first < 0 {
		return nil
	}
	listed, err := t.listed(ctx)
	if err != nil {
		return err
	}
	read := func(ctx context.Context, i int) (*commit, error) {
		if i < first && t.commits[i].action != actionReplace {
			return &commit{instant: t.commits[i]}, nil
		}
		return t.readCommit(ctx, nil, t.commits[i])
	}
	schemas := &schemas{source: t.Source}
	files := &aliasedFiles{root: t.root, live: map[filelist.GroupID]*history.File{}, replaced: map[filelist.GroupID]bool{}}
	index := -1
	for c, err := range parallel.Ordered(ctx, t.store.Parallelism(t.root), len(t.commits), read) {
		if err != nil {
			return err
		}
		index++
		files.apply(c, listed[c.requested])
		if index < first {
			continue
		}
		v, err := t.version(ctx, c, schemas, files)
		if err != nil {
			return err
		}
		v.Whole = index == first
		if v.Whole && scan.From.ID != "" && scan.Visit != nil {
			for _, file := range v.Added {
				scan.Visit(file)
			}
			v.Added = nil
		}
		if !yield(v) {
			return nil
		}
	}
	return nil
}

func (t *translated) version(ctx context.Context, c *commit, schemas *schemas, files *aliasedFiles) (*history.Version, error) {
	mark, err := t.mark(c.instant)
	if err == nil {
		err = schemas.observe(ctx, c)
	}
	if err != nil {
		return nil, err
	}
	schema, err := schemas.current(c)
	if err != nil {
		return nil, err
	}
	v := &history.Version{Mark: mark, Schema: schema.Schema, Stamps: maps.Clone(c.extra), Issues: slices.Clone(schema.issues)}
	maps.DeleteFunc(v.Stamps, func(key, _ string) bool { return !strings.HasPrefix(key, "xlate.") })
	v.NativeOperation = cmp.Or(v.Stamps[history.StampSourceOperation], c.operation)
	v.Author = v.Stamps[history.StampAuthor]
	files.take(v, schema.folders)
	v.Operation = history.NetOperation(v.Removed, v.Added)
	for operation, name := range OperationTypes {
		if name == c.operation {
			v.Operation = operation
		}
	}
	return v, nil
}

// aliasedFiles follows the file groups through the commits.
type aliasedFiles struct {
	root string
	// live has the files of the last version that was taken, and changed the sizes since then, with 0 for a file that left.
	live    map[filelist.GroupID]*history.File
	changed map[filelist.GroupID]int64
	// replaced holds the groups that a commit has ended. No later entry brings one back.
	replaced map[filelist.GroupID]bool
}

func (f *aliasedFiles) apply(c *commit, entries []filelist.Entry) {
	if f.changed == nil {
		f.changed = map[filelist.GroupID]int64{}
	}
	for _, group := range c.replaced {
		if id := (filelist.GroupID{Partition: group.partition, Group: group.fileID}); c.action == actionReplace {
			f.replaced[id] = true
			f.changed[id] = 0
		}
	}
	for _, entry := range entries {
		if !f.replaced[entry.GroupID] {
			f.changed[entry.GroupID] = entry.Size
		}
	}
}

// take gives a version the changes since the last one.
func (f *aliasedFiles) take(v *history.Version, folders *folderValues) {
	for id, size := range f.changed {
		if file := f.live[id]; file != nil {
			v.Removed = append(v.Removed, file)
			delete(f.live, id)
		}
		if size > 0 {
			values, lost := folders.values(id.Partition)
			f.live[id] = &history.File{Path: storage.Join(f.root, id.Path()), Size: size, Rows: history.Unknown, Partition: values}
			v.Added = append(v.Added, f.live[id])
			v.Issues = append(v.Issues, lost...)
		}
	}
	f.changed = nil
	byPath := func(a, b *history.File) int { return strings.Compare(a.Path, b.Path) }
	slices.SortFunc(v.Removed, byPath)
	slices.SortFunc(v.Added, byPath)
}
