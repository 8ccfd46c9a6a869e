package catalog

import (
	"time"

	"github.com/xlate-tables/xlate/internal/history"
)

// The fields of a Table.
const (
	tableName = iota + 1
	tableDatabase
	tableOwner
	tableCreated
	tableAccessed
	tableRetention
	tableDescriptor
	tablePartitionKeys
	tableParameters
	tableViewOriginal
	tableViewExpanded
	tableType
)

// The fields of a StorageDescriptor.
const (
	descriptorColumns = iota + 1
	descriptorLocation
	descriptorInputFormat
	descriptorOutputFormat
	descriptorCompressed
	descriptorBuckets
	descriptorSerde
	descriptorBucketColumns
	descriptorSortColumns
	descriptorParameters
)

// The fields of a SerDeInfo.
const (
	serdeName = iota + 1
	serdeLibrary
	serdeParameters
)

// The fields of a FieldSchema.
const (
	columnName = iota + 1
	columnType
	columnComment
)

// The fields of a Partition.
const (
	partitionValues     = 1
	partitionDescriptor = 6
)

func hiveTable(name Name, entry record) Table {
	return hiveEntry(entry.texts(tableParameters), field[record](entry, tableDescriptor)).table(name)
}

func hiveEntry(parameters map[string]string, descriptor record) metastoreEntry {
	return metastoreEntry{
		parameters:      parameters,
		serdeParameters: field[record](descriptor, descriptorSerde).texts(serdeParameters),
		location:        field[string](descriptor, descriptorLocation),
		inputFormat:     field[string](descriptor, descriptorInputFormat),
	}
}

// newHiveEntry lists no real column. Engines take the schema from the table, and
// a metastore refuses a later writer's columns if they differ from the old in
// type. It has the empty fields too, since a metastore takes absent ones for null.
func newHiveEntry(table Table, owner string) record {
	described := entryOf(table)
	described.parameters["DO_NOT_UPDATE_STATS"] = "true" // or the metastore lists every file
	classes := storageClasses[table.Format]
	columns := listOf[record]()
	if table.Format == history.Delta {
		columns = listOf(record{columnName: "col", columnType: "array<string>", columnComment: ""}) // Spark's own placeholder
	}
	descriptor := record{
		descriptorColumns:       columns,
		descriptorLocation:      described.location,
		descriptorInputFormat:   classes[0],
		descriptorOutputFormat:  classes[1],
		descriptorCompressed:    false,
		descriptorBuckets:       int32(-1),
		descriptorSerde:         record{serdeName: "", serdeLibrary: classes[2], serdeParameters: mapOf(described.serdeParameters)},
		descriptorBucketColumns: listOf[string](),
		descriptorSortColumns:   listOf[record](),
		descriptorParameters:    mapOf(nil),
	}
	return record{
		tableName:          table.Name.Table,
		tableDatabase:      table.Name.database(),
		tableOwner:         owner,
		tableCreated:       int32(time.Now().Unix()),
		tableAccessed:      int32(0),
		tableRetention:     int32(0),
		tableDescriptor:    descriptor,
		tablePartitionKeys: listOf[record](),
		tableParameters:    mapOf(described.parameters),
		tableViewOriginal:  "",
		tableViewExpanded:  "",
		tableType:          externalTable,
	}
}
