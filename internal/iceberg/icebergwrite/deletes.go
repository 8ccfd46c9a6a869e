package icebergwrite

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/iceberg-go/puffin"
	"github.com/parquet-go/parquet-go"

	"github.com/xlate-tables/xlate/internal/deletionvector"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

// The reserved ids of a position delete file's columns, and of a row's position.
const (
	filePathID    = 2147483546
	positionID    = 2147483545
	rowPositionID = 2147483645
)

// deletesFolder holds the delete files. In the metadata folder, Trino's
// remove_orphan_files would take them for orphans.
const deletesFolder = "data"

func deletesBeside(metadataDir string) string {
	return storage.Join(storage.Dir(metadataDir), deletesFolder)
}

// Folders lists the folders in which a path-based target at a location has files.
func Folders(location string) []string {
	return []string{storage.Join(location, "metadata"), storage.Join(location, deletesFolder)}
}

// listOwn lists the folders in which the target has files.
func (t *Target) listOwn(ctx context.Context) ([]storage.Object, error) {
	metadata, err := t.store.List(ctx, t.dir, storage.SizesAndTimes)
	if err != nil {
		return nil, err
	}
	deletes, err := t.store.List(ctx, deletesBeside(t.dir), storage.SizesAndTimes)
	return append(metadata, deletes...), err
}

var positionDeleteSchema = parquet.NewSchema("table", parquet.Group{
	"file_path": parquet.FieldID(parquet.Encoded(parquet.String(), &parquet.RLEDictionary), filePathID),
	"pos":       parquet.FieldID(parquet.Encoded(parquet.Leaf(parquet.Int64Type), &parquet.Plain), positionID),
})

// writeDeletes stores the files' deleted rows, and returns an entry for each.
func (w *writer) writeDeletes(ctx context.Context, files []*history.File) ([]entry, error) {
	if len(files) == 0 {
		return nil, nil
	}
	entries := make([]entry, len(files))
	positions := make([]*roaring64.Bitmap, len(files))
	for i, file := range files {
		var err error
		positions[i], err = file.Deletes.Positions(ctx)
		if err != nil {
			return nil, err
		}
		entries[i] = w.newEntry(file)
		entries[i].dataFile = file.Path
		entries[i].rows = int64(positions[i].GetCardinality())
		entries[i].stats = nil
	}
	write := w.writePositionDeletes
	extension := "parquet"
	if w.table.FormatVersion >= 3 {
		write = w.writeVector
		extension = "puffin"
	}
	return entries, parallel.Each(ctx, runtime.GOMAXPROCS(0), len(files), func(_ context.Context, i int) error {
		name := storage.Base(w.files.name(w.set.sequence, fmt.Sprintf("deletes-%d.%s", i, extension)))
		return write(storage.Join(deletesBeside(w.files.dir), name), &entries[i], positions[i])
	})
}

func (w *writer) writePositionDeletes(location string, e *entry, positions *roaring64.Bitmap) error {
	var file bytes.Buffer
	out := parquet.NewGenericWriter[any](&file, positionDeleteSchema, parquet.Compression(&parquet.Zstd),
		parquet.CreatedBy("xlate", "1", "1"), parquet.WriteBufferSize(0), parquet.PageBufferSize(int(min(16*e.rows+64, 1<<20))))
	path := parquet.ByteArrayValue([]byte(e.dataFile)).Level(0, 0, 0)
	batch := make([]uint64, min(e.rows, 4096))
	rows := make([]parquet.Row, len(batch))
	for iterator := positions.ManyIterator(); ; {
		n := iterator.NextMany(batch)
		if n == 0 {
			break
		}
		for i, position := range batch[:n] {
			rows[i] = append(rows[i][:0], path, parquet.Int64Value(int64(position)).Level(0, 0, 1))
		}
		if _, err := out.WriteRows(rows[:n]); err != nil {
			return err
		}
	}
	if err := out.Close(); err != nil {
		return err
	}
	// Equal bounds on the path tell readers that the file concerns one data file.
	var metrics metricsEncoder
	for which, position := range map[int]uint64{lowerBounds: positions.Minimum(), upperBounds: positions.Maximum()} {
		metrics.bound(which, filePathID, history.BytesValue(e.dataFile), history.String)
		metrics.bound(which, positionID, history.IntValue(int64(position)), history.Long)
	}
	e.path = location
	e.size = int64(file.Len())
	e.metrics = metrics.finish()
	w.files.stage(location, file.Bytes())
	return nil
}

// writeVector gives each vector a Puffin file of its own. Iceberg's expiry
// deletes the whole file of a vector that was replaced.
func (w *writer) writeVector(location string, e *entry, positions *roaring64.Bitmap) error {
	frame, err := deletionvector.Encode(positions)
	if err != nil {
		return err
	}
	file, err := encodePuffin(e, frame)
	if err != nil {
		return err
	}
	e.path = location
	e.metrics = slices.Repeat([]byte{absent}, 4)
	w.files.stage(location, file)
	return nil
}

// encodePuffin returns the file for an entry's framed vector, and notes its place there.
func encodePuffin(e *entry, frame []byte) ([]byte, error) {
	var file bytes.Buffer
	out, err := puffin.NewWriter(&file)
	if err == nil {
		err = out.SetCreatedBy("xlate")
	}
	if err != nil {
		return nil, err
	}
	blob, err := out.AddBlob(puffin.BlobMetadataInput{
		Type: puffin.BlobTypeDeletionVector, SnapshotID: -1, SequenceNumber: -1, Fields: []int32{rowPositionID},
		Properties: map[string]string{"referenced-data-file": e.dataFile, "cardinality": formatID(e.rows)},
	}, frame)
	if err == nil {
		err = out.Finish()
	}
	e.size = int64(file.Len())
	e.offset = blob.Offset
	e.length = blob.Length
	return file.Bytes(), err
}
