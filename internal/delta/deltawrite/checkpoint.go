package deltawrite

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/parquetfile/parquetwrite"
	"github.com/xlate-tables/xlate/internal/storage"
)

const (
	// headCheckpointInterval is how many commits a run may leave after the last checkpoint.
	headCheckpointInterval = 10
	// filesPerPart is the most files in one part of a checkpoint.
	filesPerPart = 100_000
)

// checkpointIsDue is true once replaying the log costs a reader more than a
// checkpoint would. A fixed interval would be quadratic on a growing table.
func (w *writer) checkpointIsDue() bool {
	const actionsPerFileOpened, least = 10, 1000
	return w.files.base == nil && w.actionsSinceCheckpoint+actionsPerFileOpened*w.commitsSinceCheckpoint > len(w.files.records)+least
}

type checkpointRow struct {
	Add      *addRow      `parquet:"add"`
	Remove   *removeRow   `parquet:"remove"`
	Metadata *metadataRow `parquet:"metaData"`
	Protocol *protocolRow `parquet:"protocol"`
	Txn      *txnRow      `parquet:"txn"`
}

// addRow gives only the schema. addColumns writes the values.
type addRow struct {
	Path             string             `parquet:"path"`
	PartitionValues  map[string]*string `parquet:"partitionValues"`
	Size             int64              `parquet:"size"`
	ModificationTime int64              `parquet:"modificationTime"`
	DataChange       bool               `parquet:"dataChange"`
	Stats            []byte             `parquet:"stats,optional,string"`
	DeletionVector   *vectorRow         `parquet:"deletionVector"`
}

type vectorRow struct {
	StorageType    string `parquet:"storageType"`
	PathOrInlineDv string `parquet:"pathOrInlineDv"`
	Offset         int32  `parquet:"offset,optional"`
	SizeInBytes    int32  `parquet:"sizeInBytes"`
	Cardinality    int64  `parquet:"cardinality"`
}

// removeRow and txnRow are always null. Some readers need their columns.
type removeRow struct {
	Path              string `parquet:"path"`
	DeletionTimestamp int64  `parquet:"deletionTimestamp,optional"`
	DataChange        bool   `parquet:"dataChange"`
}

type txnRow struct {
	AppID   string `parquet:"appId"`
	Version int64  `parquet:"version"`
}

type metadataRow struct {
	ID          string `parquet:"id" json:"id"`
	Name        string `parquet:"name,optional" json:"name,omitempty"`
	Description string `parquet:"description,optional" json:"description,omitempty"`
	Format      struct {
		Provider string            `parquet:"provider" json:"provider"`
		Options  map[string]string `parquet:"options" json:"options"`
	} `parquet:"format" json:"format"`
	SchemaString     string            `parquet:"schemaString" json:"schemaString"`
	PartitionColumns []string          `parquet:"partitionColumns,list" json:"partitionColumns"`
	Configuration    map[string]string `parquet:"configuration" json:"configuration"`
	CreatedTime      int64             `parquet:"createdTime" json:"createdTime"`
}

func metadataRowOf(m *delta.Metadata) *metadataRow {
	row := &metadataRow{ID: m.ID, SchemaString: m.SchemaString, PartitionColumns: m.PartitionColumns, Configuration: m.Configuration, CreatedTime: m.CreatedTime}
	row.Name, row.Description = m.Name, m.Description
	row.Format.Provider, row.Format.Options = m.Format.Provider, map[string]string{}
	if row.PartitionColumns == nil {
		row.PartitionColumns = []string{}
	}
	return row
}

type protocolRow struct {
	MinReaderVersion int32    `parquet:"minReaderVersion"`
	MinWriterVersion int32    `parquet:"minWriterVersion"`
	ReaderFeatures   []string `parquet:"readerFeatures,optional,list"`
	WriterFeatures   []string `parquet:"writerFeatures,optional,list"`
}

// checkpoint queues a checkpoint of the last version written. It holds no
// tombstones, which under a century's retention would be every file ever removed.
func (w *writer) checkpoint(ctx context.Context) error {
	if err := w.loadFiles(ctx); err != nil {
		return err
	}
	records, version, partSize := w.files.inOrder(), w.version-1, w.partSize
	parts := max((len(records)+partSize-1)/partSize, 1)
	p := w.protocol
	first := []checkpointRow{
		{Protocol: &protocolRow{int32(p.MinReaderVersion), int32(p.MinWriterVersion), p.ReaderFeatures, p.WriterFeatures}},
		{Metadata: metadataRowOf(w.metadata)},
	}
	pointer := pointerTo(version, int64(len(records)+len(first)), parts)
	for part := range parts {
		file, err := w.encodeCheckpoint(first, records[part*partSize:min((part+1)*partSize, len(records))])
		if err != nil {
			return fmt.Errorf("%s: checkpoint of version %d: %w", w.root, version, err)
		}
		name := fmt.Sprintf("%020d.checkpoint.parquet", version)
		if parts > 1 {
			name = fmt.Sprintf("%020d.checkpoint.%010d.%010d.parquet", version, part+1, parts)
		}
		w.queue(storage.Outgoing{File: storage.File{Location: storage.Join(w.root, delta.LogFolder, name), Modified: w.time}, Stream: streamOf(file), Size: file.Size})
		if err := w.flushIfFull(ctx); err != nil {
			return err
		}
		first = nil
	}
	w.pointer, w.checkpointed, w.commitsSinceCheckpoint, w.actionsSinceCheckpoint = pointer, true, 0, 0
	return nil
}

func streamOf(file *parquetwrite.File) func(io.Writer) error {
	return func(to io.Writer) error {
		err := file.Write(to)
		if errors.Is(err, parquetwrite.ErrPageLost) {
			return lostStats(err)
		}
		return err
	}
}

// encodeCheckpoint leaves the schema and the table's own rows to the Parquet library.
func (w *writer) encodeCheckpoint(first []checkpointRow, records []*record) (*parquetwrite.File, error) {
	var start bytes.Buffer
	library := parquet.NewGenericWriter[checkpointRow](&start, parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1),
		parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain), parquet.PageBufferSize(4<<10), parquet.WriteBufferSize(0))
	_, err := library.Write(first)
	if err = cmp.Or(err, library.Close()); err != nil {
		return nil, err
	}
	stats, err := w.files.stats.reader()
	if err != nil {
		return nil, err
	}
	file, err := parquetwrite.Extend(start.Bytes())
	if err != nil {
		return nil, err
	}
	if err := (&addColumns{w, stats, map[string][]partitionValue{}}).write(file, records); err != nil {
		return nil, err
	}
	return file.Finish()
}
