package catalog

import (
	"context"
	"maps"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
)

// define starts the definition of a plain Parquet table.
func (e metastoreEntry) define() *history.Definition {
	parameters := map[string]string{}
	maps.Copy(parameters, e.serdeParameters)
	maps.Copy(parameters, e.parameters)
	return &history.Definition{Parameters: parameters}
}

func (e metastoreEntry) partition(values []string) history.DefinedPartition {
	partition := history.DefinedPartition{Values: values, Location: e.location}
	// Some writers leave a partition's format to its table.
	if e.inputFormat == "" || e.holdsParquet() {
		partition.Format = history.Parquet
	}
	return partition
}

func (g *glue) define(ctx context.Context, name Name, table glueTable) (*history.Definition, error) {
	defined := table.entry().define()
	defined.Columns = table.StorageDescriptor.Columns
	defined.PartitionKeys = table.PartitionKeys
	if len(defined.PartitionKeys) == 0 {
		return defined, nil
	}
	request := document{"DatabaseName": name.database(), "TableName": name.Table, "ExcludeColumnSchema": true}
	err := eachPage(func(token string) (string, error) {
		var page struct {
			Partitions []struct {
				glueTable
				Values []string
			}
			NextToken string
		}
		err := g.invoke(ctx, "GetPartitions", continuing(request, token), &page)
		for _, partition := range page.Partitions {
			defined.Partitions = append(defined.Partitions, partition.entry().partition(partition.Values))
		}
		return page.NextToken, err
	})
	return defined, err
}

func (c hiveClient) define(ctx context.Context, name Name, table record) (*history.Definition, error) {
	const partitionsPerCall = 500
	descriptor := field[record](table, tableDescriptor)
	defined := hiveEntry(table.texts(tableParameters), descriptor).define()
	defined.Columns = definedColumns(itemsOf[record](descriptor, descriptorColumns))
	defined.PartitionKeys = definedColumns(itemsOf[record](table, tablePartitionKeys))
	if len(defined.PartitionKeys) == 0 {
		return defined, nil
	}
	names, err := c.partitionNames(ctx, name)
	if err != nil {
		return nil, err
	}
	for chunk := range slices.Chunk(names, partitionsPerCall) {
		partitions, err := c.partitions(ctx, name, chunk)
		if err != nil {
			return nil, err
		}
		for _, partition := range partitions {
			entry := hiveEntry(nil, field[record](partition, partitionDescriptor))
			defined.Partitions = append(defined.Partitions, entry.partition(itemsOf[string](partition, partitionValues)))
		}
	}
	return defined, nil
}

func definedColumns(records []record) (columns []history.DefinedColumn) {
	for _, r := range records {
		columns = append(columns, history.DefinedColumn{
			Name: field[string](r, columnName), Type: field[string](r, columnType), Comment: field[string](r, columnComment),
		})
	}
	return columns
}
