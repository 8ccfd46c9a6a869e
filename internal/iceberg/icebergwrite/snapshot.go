package icebergwrite

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
)

// Write implements history.Writer.
func (w *writer) Write(ctx context.Context, v *history.Version) (string, error) {
	if err := w.files.failure(); err != nil {
		return "", err
	}
	if w.schema == nil || w.schema.Schema != v.Schema {
		var err error
		w.schema, err = w.table.addSchema(v.Schema)
		if err != nil {
			return "", err
		}
	}
	s := w.newSnapshot(v)
	change, err := w.fill(ctx, s, w.set.nextRowID, func() (fileChange, error) { return w.changeFiles(ctx, v) })
	if err != nil {
		return "", err
	}
	if w.unpacked || !w.target.served { // a server's snapshots cannot be changed
		w.shareHeadStamps()
	}
	clear(w.summary)
	maps.Copy(w.summary, v.Stamps)
	w.summary["operation"] = string(v.Operation)
	w.totals.summarise(change, w.summary)
	w.unpacked = true
	w.stageList(s)
	w.table.Snapshots = append(w.table.Snapshots, s)
	w.table.SnapshotLog = append(w.table.SnapshotLog, logEntry{s.Timestamp, s.ID})
	w.head = s
	w.table.LastSequenceNumber = s.SequenceNumber
	w.changed = true
	return formatID(s.ID), nil
}

func (w *writer) newSnapshot(v *history.Version) *snapshot {
	// The id follows from the source's version, so one run and many agree on it.
	hash := sha256.Sum256(fmt.Appendf(nil, "%s %d", v.ID, v.Time.UnixMilli()))
	s := &snapshot{
		SequenceNumber: w.table.LastSequenceNumber + 1,
		ID:             int64(binary.BigEndian.Uint64(hash[:])>>1) | 1,
		Timestamp:      v.Time.UnixMilli(),
		SchemaID:       w.schema.id,
	}
	if w.head != nil {
		s.ParentID = &w.head.ID
		s.Timestamp = history.After(time.UnixMilli(w.head.Timestamp), v.Time).UnixMilli()
	}
	s.ManifestList = w.files.name(s.SequenceNumber, "snap-"+encodingMark+formatID(s.ID)+".avro")
	return s
}

// fill makes the manifests those of a new snapshot, whose rows are numbered from firstRowID.
func (w *writer) fill(ctx context.Context, s *snapshot, firstRowID int64, changeFiles func() (fileChange, error)) (fileChange, error) {
	w.set.begin(w.schema, s.ID, s.SequenceNumber)
	change, err := changeFiles()
	if err == nil {
		err = w.set.merge(ctx)
	}
	if w.table.FormatVersion >= 3 {
		s.FirstRowID = &firstRowID
		s.AddedRows = new(w.set.nextRowID - firstRowID)
	}
	return change, err
}

// fileChange is the entries that a snapshot adds and removes, by content.
type fileChange struct{ added, removed [2][]entry }

func (w *writer) changeFiles(ctx context.Context, v *history.Version) (change fileChange, err error) {
	gone := [2]map[string]bool{{}, {}}
	if v.Whole && len(w.set.list) > 0 {
		if err := w.set.find(ctx, dataContent, nil); err != nil {
			return change, err
		}
		for path := range w.set.holders[dataContent] {
			gone[dataContent][path] = true
			gone[deleteContent][path] = true
		}
	}
	before := make(map[string]*history.File, len(v.Removed))
	for _, file := range v.Removed {
		before[file.Path] = file
		gone[dataContent][file.Path] = true
		gone[deleteContent][file.Path] = true
	}
	if len(v.Removed) > 0 {
		if err := w.set.find(ctx, dataContent, gone[dataContent]); err != nil {
			return change, err
		}
	}
	var filesWithDeletes []*history.File
	change.added[dataContent] = make([]entry, 0, len(v.Added))
	for _, file := range v.Added {
		// A file whose deletes change keeps its entry, and so its row ids.
		if keep, err := w.keepsEntry(before[file.Path], file); err != nil {
			return change, err
		} else if keep {
			delete(gone[dataContent], file.Path)
		} else {
			change.added[dataContent] = append(change.added[dataContent], w.newEntry(file))
		}
		if file.Deletes != nil {
			filesWithDeletes = append(filesWithDeletes, file)
		}
	}
	change.added[deleteContent], err = w.writeDeletes(ctx, filesWithDeletes)
	if err != nil {
		return change, err
	}
	for _, kind := range []content{dataContent, deleteContent} {
		change.removed[kind], err = w.set.remove(ctx, kind, gone[kind])
		if err != nil {
			return change, err
		}
		if err := w.addEntries(ctx, kind, change.added[kind]); err != nil {
			return change, err
		}
	}
	return change, nil
}

// keepsEntry reports whether an updated file's data entry still describes it.
func (w *writer) keepsEntry(old, file *history.File) (bool, error) {
	if old == nil || file.Overwritten || old.Size != file.Size || !slices.Equal(old.Partition, file.Partition) {
		return false, nil
	}
	spec, err := w.specOf(file.Partition)
	holder := w.set.holders[dataContent][file.Path]
	return err == nil && holder != nil && holder.specID == spec.ID, err
}

func (w *writer) specOf(partition []history.PartitionValue) (*spec, error) {
	fields := make([]history.PartitionField, len(partition))
	for i, value := range partition {
		fields[i] = value.PartitionField
	}
	return w.set.specs.of(w.schema, fields)
}

func (w *writer) newEntry(file *history.File) entry {
	return entry{
		status: added, snapshotID: w.set.snapshotID, sequence: w.set.sequence,
		path: file.Path, partition: file.Partition, rows: file.Rows, size: file.Size, stats: file.Stats,
	}
}

// addEntries writes new entries into manifests of their files' own specs.
func (w *writer) addEntries(ctx context.Context, kind content, entries []entry) error {
	sameField := func(a, b history.PartitionValue) bool { return a.PartitionField == b.PartitionField }
	for len(entries) > 0 {
		first := entries[0].partition
		differs := func(e entry) bool { return !slices.EqualFunc(e.partition, first, sameField) }
		alike := entries
		others := []entry(nil)
		if slices.ContainsFunc(entries, differs) {
			alike = slices.DeleteFunc(slices.Clone(entries), differs)
			others = slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !differs(e) })
		}
		spec, err := w.specOf(first)
		if err != nil {
			return err
		}
		if err := w.set.write(ctx, kind, spec, alike, maxEntries); err != nil {
			return err
		}
		entries = others
	}
	return nil
}
