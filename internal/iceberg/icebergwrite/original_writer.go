package icebergwrite

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// originalWriter adds snapshots to an Original.
type originalWriter struct {
	*writer
	original *Original
	document *originalDocument
	spell    func(string) string
	time     time.Time

	// live holds the table's files by location. It is nil until the first version.
	live map[string]*originalFile
	// inheritedDeletes are the manifests of deletes from before this run, of any kind and scope. They stay in the
	// lists until a version changes a file that has some. Each such file then gets its deleted rows in a file of its own.
	inheritedDeletes []*manifest
	inheritedTotals  totals
	equalityDeletes  int64
}

// Begin implements history.Target.
func (o *Original) Begin(ctx context.Context, commit history.Commit) (history.Writer, error) {
	if err := commit.CheckOnlyAdds(); err != nil {
		return nil, err
	}
	w := &originalWriter{writer: &writer{target: o.Target, commit: commit, summary: map[string]string{}}, original: o}
	if err := w.loadBase(ctx); err != nil {
		return nil, err
	}
	var err error
	w.document, err = readOriginalDocument(ctx, o.store, w.base, w.table)
	if err != nil {
		return nil, err
	}
	w.spell = storage.Speller(w.table.Location, o.location)
	w.files = newFileWriter(ctx, o.store, w.spell(storage.Canonical(o.dir)), commit.Plan)
	w.listSchema = listSchema(w.table.FormatVersion)
	if err := w.startAtHead(); err != nil {
		w.Close()
		return nil, err
	}
	w.time = commit.Base.Head.Time
	return w, nil
}

// Write implements history.Writer.
func (w *originalWriter) Write(ctx context.Context, v *history.Version) (string, error) {
	firstRowID := w.set.nextRowID // before adopting, which may number older rows
	err := w.files.failure()
	if err == nil && w.live == nil {
		err = w.adopt(ctx)
	}
	if err == nil && (w.schema == nil || w.schema.Schema != v.Schema) {
		w.schema, err = w.document.addSchema(w.table, v.Schema)
	}
	if err != nil {
		return "", err
	}
	s := w.newSnapshot(v)
	w.time = history.After(w.time, v.Time)
	s.Timestamp = w.time.UnixMilli()
	change, err := w.fill(ctx, s, firstRowID, func() (fileChange, error) { return w.changeOriginal(ctx, v) })
	if err != nil {
		return "", err
	}
	s.Summary = summaryText{data: appendSummaryJSON(nil, w.summarise(v, change))}
	own := w.set.list
	w.set.list = slices.Concat(w.inheritedDeletes, own)
	w.stageList(s)
	w.set.list = own
	w.head = s
	w.table.LastSequenceNumber = s.SequenceNumber
	w.document.snapshots = append(w.document.snapshots, s)
	if cutovers := v.Stamps[history.PropertyTookBack]; cutovers != "" {
		w.document.properties[history.PropertyTookBack] = cutovers
	}
	return formatID(s.ID), nil
}

func (w *originalWriter) summarise(v *history.Version, change fileChange) map[string]string {
	summary := maps.Clone(v.Stamps)
	summary["operation"] = string(v.Operation)
	w.totals.summarise(change, summary)
	for i, keys := range summaryKeys {
		summary[keys.total] = formatID(w.totals[i] + w.inheritedTotals[i])
	}
	summary["total-equality-deletes"] = formatID(w.equalityDeletes)
	return summary
}

// changeOriginal leaves each file that stays in its entry, with its spec, sequence number and row ids.
func (w *originalWriter) changeOriginal(ctx context.Context, v *history.Version) (change fileChange, err error) {
	leaving, err := history.Leaving(w.live, v)
	if err != nil {
		return change, fmt.Errorf("%s: %w", w.base, err)
	}
	gone := [2]map[string]bool{{}, {}}
	deletes := map[string]history.Deletes{}
	touchesInherited := false
	for location, old := range leaving {
		gone[dataContent][old.recorded] = true
		if old.hasDeletes {
			gone[deleteContent][old.recorded] = true
		}
		touchesInherited = touchesInherited || old.inherited != nil
		delete(w.live, location)
	}
	for _, file := range v.Added {
		listed := leaving[file.Path]
		switch {
		case w.live[file.Path] != nil:
			return change, fmt.Errorf("the source lists %s twice; remove one listing from the source", file.Path)
		case listed != nil:
			delete(gone[dataContent], listed.recorded)
		default:
			spec, err := w.specOf(file.Partition)
			if err != nil {
				return change, err
			}
			listed = &originalFile{recorded: w.spell(file.Path), specID: spec.ID, partition: file.Partition}
			e := w.newEntry(file)
			e.path = listed.recorded
			change.added[dataContent] = append(change.added[dataContent], e)
		}
		listed.inherited = nil
		listed.hasDeletes = file.Deletes != nil
		w.live[file.Path] = listed
		if listed.hasDeletes {
			deletes[file.Path] = file.Deletes
		}
	}
	if touchesInherited {
		if err := w.restateInherited(ctx, deletes); err != nil {
			return change, err
		}
	}
	for _, kind := range []content{dataContent, deleteContent} {
		change.removed[kind], err = w.set.remove(ctx, kind, gone[kind])
		if err != nil {
			return change, err
		}
	}
	if err := w.addEntries(ctx, dataContent, change.added[dataContent]); err != nil {
		return change, err
	}
	change.added[deleteContent], err = w.addDeletes(ctx, deletes)
	return change, err
}

// restateInherited lets go of the earlier manifests of deletes, and adds the rows that those still delete.
// Their files are not marked as deleted, so no expiry takes one that another branch shares.
func (w *originalWriter) restateInherited(ctx context.Context, deletes map[string]history.Deletes) error {
	for location, file := range w.live {
		if file.inherited == nil {
			continue
		}
		positions, err := file.inherited.Positions(ctx)
		if err != nil {
			return err
		}
		file.inherited = nil
		file.hasDeletes = !positions.IsEmpty()
		if file.hasDeletes {
			deletes[location] = history.LoadedDeletes{Bitmap: positions}
		}
	}
	w.inheritedDeletes = nil
	w.inheritedTotals = totals{}
	w.equalityDeletes = 0
	return nil
}

// addDeletes lists each file's deletes under that file's own spec and partition, or readers would not apply them.
func (w *originalWriter) addDeletes(ctx context.Context, deletes map[string]history.Deletes) ([]entry, error) {
	locations := slices.Sorted(maps.Keys(deletes))
	files := make([]*history.File, len(locations))
	for i, location := range locations {
		listed := w.live[location]
		files[i] = &history.File{Path: listed.recorded, Partition: listed.partition, Deletes: deletes[location]}
	}
	entries, err := w.writeDeletes(ctx, files)
	if err != nil {
		return nil, err
	}
	bySpec := map[int][]entry{}
	for i, e := range entries {
		id := w.live[locations[i]].specID
		bySpec[id] = append(bySpec[id], e)
	}
	for _, id := range slices.Sorted(maps.Keys(bySpec)) {
		if err := w.set.write(ctx, deleteContent, w.set.specs.byID(id), bySpec[id], maxEntries); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// Publish implements history.Writer.
func (w *originalWriter) Publish(ctx context.Context) error {
	if err := w.files.wait(); err != nil {
		return err
	}
	pointer := w.target.pointer
	if len(w.document.snapshots) == 0 {
		return pointer.Settle(ctx, w.base)
	}
	data, err := w.document.finish(w.writer)
	if err != nil {
		return err
	}
	// A writer that compresses its metadata gives the next file another name, which creating ours would not notice.
	if current, err := pointer.Current(ctx); err != nil {
		return err
	} else if current != w.base {
		return fmt.Errorf("%s was replaced: %w", w.base, fs.ErrExist)
	}
	return pointer.Swap(ctx, w.base, data)
}
