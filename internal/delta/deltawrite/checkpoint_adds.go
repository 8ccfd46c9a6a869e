package deltawrite

import (
	"maps"
	"slices"

	"github.com/xlate-tables/xlate/internal/parquetfile/parquetwrite"
)

// rowsPerGroup is the count from which a checkpoint's row group ends with the next page of statistics.
const rowsPerGroup = 10_000

// addColumns writes live files as a checkpoint's rows, one column at a time.
type addColumns struct {
	*writer
	stats *statsReader
	// partitions holds each record's partition values, in the order of their names.
	partitions map[string][]partitionValue
}

// partitionValue has an empty value for null.
type partitionValue struct{ name, value string }

func (c *addColumns) write(file *parquetwrite.Builder, records []*record) error {
	for len(records) > 0 {
		rows := 0
		for rows < min(rowsPerGroup, len(records)) {
			rows += pageLength(records[rows:])
		}
		if err := file.RowGroup(rows, func(chunk *parquetwrite.Chunk) error { return c.fill(chunk, records[:rows]) }); err != nil {
			return err
		}
		records = records[rows:]
	}
	return nil
}

// pageLength is how many of the records make the next page of statistics.
func pageLength(records []*record) int {
	text := 0
	for i, r := range records {
		text += int(r.stats.end - r.stats.start)
		if endsPage(r.path, text) {
			return i + 1
		}
	}
	return len(records)
}

func (c *addColumns) fill(chunk *parquetwrite.Chunk, records []*record) error {
	if chunk.Path == "add.stats" {
		return c.fillStats(chunk, records)
	}
	if add := c.adder(chunk.Path, chunk.Page); add != nil {
		for _, r := range records {
			add(r)
		}
	}
	return nil
}

// adder returns nil for a column of another action.
func (c *addColumns) adder(column string, page *parquetwrite.Page) func(*record) {
	ofVector := func(add func(*vector)) func(*record) {
		return func(r *record) {
			if r.vector == nil {
				page.Null(0, addLevel)
			} else {
				add(r.vector)
			}
		}
	}
	switch column {
	case "add.path":
		return func(r *record) { parquetwrite.AddText(page, 0, r.path) }
	case "add.partitionValues.key_value.key":
		return c.ofPartition(page, func(p partitionValue) string { return p.name })
	case "add.partitionValues.key_value.value":
		return c.ofPartition(page, func(p partitionValue) string { return p.value })
	case "add.size":
		return func(r *record) { page.Int64(r.size) }
	case "add.modificationTime":
		// A resumed run does not know when each file was added, yet must write
		// the same bytes, or it could not complete a checkpoint of several parts.
		millis := c.time.UnixMilli()
		return func(*record) { page.Int64(millis) }
	case "add.dataChange":
		return func(*record) { page.False() }
	case "add.deletionVector.storageType":
		return ofVector(func(v *vector) { parquetwrite.AddText(page, 0, v.StorageType) })
	case "add.deletionVector.pathOrInlineDv":
		return ofVector(func(v *vector) { parquetwrite.AddText(page, 0, v.PathOrInlineDv) })
	case "add.deletionVector.offset":
		return ofVector(func(v *vector) {
			if v.Offset == 0 { // an inline vector has none
				page.Null(0, page.MaxDefinition-1)
			} else {
				page.Int32(int32(v.Offset))
			}
		})
	case "add.deletionVector.sizeInBytes":
		return ofVector(func(v *vector) { page.Int32(int32(v.SizeInBytes)) })
	case "add.deletionVector.cardinality":
		return ofVector(func(v *vector) { page.Int64(v.Cardinality) })
	}
	return nil
}

func (c *addColumns) ofPartition(page *parquetwrite.Page, textOf func(partitionValue) string) func(*record) {
	const entryLevel = addLevel + 1
	return func(r *record) {
		values := c.partitionOf(r)
		if len(values) == 0 {
			page.Null(0, addLevel)
		}
		for i, value := range values {
			if text, repetition := textOf(value), byte(min(i, 1)); text == "" && page.MaxDefinition > entryLevel {
				page.Null(repetition, entryLevel)
			} else {
				parquetwrite.AddText(page, repetition, text)
			}
		}
	}
}

func (c *addColumns) partitionOf(r *record) []partitionValue {
	values, known := c.partitions[r.partition]
	if !known {
		// Restating brings back the nulls that an earlier checkpoint's reader left out.
		byName := parsePartition(c.encoder.restate(parsePartition(r.partition)))
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			values = append(values, partitionValue{name, byName[name]})
		}
		c.partitions[r.partition] = values
	}
	return values
}

func (c *addColumns) fillStats(chunk *parquetwrite.Chunk, records []*record) error {
	for len(records) > 0 {
		length := pageLength(records)
		if err := c.addStatsPage(chunk, records[:length]); err != nil {
			return err
		}
		records = records[length:]
	}
	return nil
}

// addStatsPage gives the same bytes whether or not it can copy a stored page.
func (c *addColumns) addStatsPage(chunk *parquetwrite.Chunk, records []*record) error {
	if page := c.stats.wholePage(records); page != nil {
		return chunk.AddPage(page)
	}
	for _, r := range records {
		text, err := c.stats.read(r.stats)
		if err != nil {
			return err
		}
		addStats(chunk.Page, text)
	}
	return chunk.Flush()
}
