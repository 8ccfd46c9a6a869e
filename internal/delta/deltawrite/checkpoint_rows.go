package deltawrite

import "github.com/xlate-tables/xlate/internal/delta"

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
	row := &metadataRow{
		ID:               m.ID,
		SchemaString:     m.SchemaString,
		PartitionColumns: m.PartitionColumns,
		Configuration:    m.Configuration,
		CreatedTime:      m.CreatedTime,
	}
	row.Name, row.Description = m.Name, m.Description
	row.Format.Provider = m.Format.Provider
	row.Format.Options = map[string]string{}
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
