package hudi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/xlate-tables/xlate/internal/hudi/hudilog"
	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/storage"
)

// logEntry is a record of the older archive, which has one for each state.
type logEntry struct {
	Requested string        `avro:"commitTime"`
	Action    string        `avro:"actionType"`
	State     string        `avro:"actionState"`
	Commit    *commitRecord `avro:"hoodieCommitMetadata"`
	Replace   *commitRecord `avro:"hoodieReplaceCommitMetadata"`
	Rollback  *undoRecord   `avro:"hoodieRollbackMetadata"`
}

var logEntryProjection = newProjection(`{"type":"record","name":"HoodieArchivedMetaEntry",
"namespace":"org.apache.hudi.avro.model","fields":[
 {"name":"commitTime","default":null,"type":["null","string"]},
 {"name":"actionType","default":null,"type":["null","string"]},
 {"name":"actionState","default":null,"type":["null","string"]},
 {"name":"hoodieCommitMetadata","default":null,"type":["null",` + commitSchema + `]},
 {"name":"hoodieReplaceCommitMetadata","default":null,"type":["null","HoodieCommitMetadata"]},
 {"name":"hoodieRollbackMetadata","default":null,"type":["null",` + undoSchema + `]}]}`)

var logSegmentName = regexp.MustCompile(`^\.commits_\.archive\.\d+(_[\d-]+)?$`)

// logSegments lists the archive of table versions up to 6.
func logSegments(ctx context.Context, store storage.Store, folder string) ([]segment, error) {
	objects, err := store.List(ctx, folder, storage.SizesAndTimes)
	var segments []segment
	for _, object := range objects {
		if logSegmentName.MatchString(storage.Base(object.Location)) {
			file := logArchive{&hudilog.File{Store: store, Location: object.Location, Size: object.Size}}
			segments = append(segments, segment{object.Location, object.Size, file.read})
		}
	}
	slices.SortStableFunc(segments, func(a, b segment) int { return cmp.Compare(logVersion(a.location), logVersion(b.location)) })
	return segments, err
}

type logArchive struct{ *hudilog.File }

func (f logArchive) read(ctx context.Context, _ bool, visit func(archivedEntry)) error {
	for block, err := range f.Blocks(ctx) {
		if err != nil {
			return err
		}
		// An archiver that dies leaves a torn block, and its instants active.
		// Commits lost in any other way are made up for from the listing.
		if block.Kind != hudilog.AvroData {
			continue
		}
		records, err := f.records(ctx, block)
		if err != nil {
			return err
		}
		if err := decodeLogEntries(f.Location, block.Schema.Value(), records, visit); err != nil {
			return unreadableArchive(f.Location, err)
		}
	}
	return nil
}

func (f logArchive) records(ctx context.Context, block *hudilog.Block) (records [][]byte, err error) {
	if size := block.Content.Length; size > maxMetadataSize {
		past := fmt.Errorf("a block of %d bytes is %w", size, limit.PastBytes(maxMetadataSize))
		return nil, unreadableArchive(f.Location, limit.WithNextStep(past, "check that Hudi wrote it"))
	}
	for record, err := range block.Records(ctx) {
		if fault, ok := errors.AsType[*hudilog.Fault](err); ok {
			return nil, unreadableArchive(f.Location, fault.Cause)
		} else if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

func decodeLogEntries(location, writerSchema string, records [][]byte, visit func(archivedEntry)) error {
	schema, err := logEntryProjection.resolve(writerSchema)
	if err != nil {
		return err
	}
	for _, record := range records {
		var e logEntry
		if _, err := schema.Decode(record, &e); err != nil {
			return err
		}
		if e.State != "COMPLETED" && e.State != "" { // early releases archived no other state, and named none
			continue
		}
		if !isInstant(e.Requested) {
			return fmt.Errorf("an entry has the instant %q", e.Requested)
		}
		entry := archivedEntry{
			instant: instant{requested: e.Requested, action: e.Action, location: location},
			commit:  cmp.Or(e.Replace, e.Commit),
		}
		if e.Rollback != nil {
			entry.undone = e.Rollback.RolledBack
		}
		visit(entry)
	}
	return nil
}
