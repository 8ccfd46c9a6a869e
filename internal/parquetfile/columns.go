package parquetfile

import (
	"slices"
	"sync"

	"github.com/xlate-tables/xlate/internal/history"
)

// Columns gives footers' statistics in the terms of a table's schema. The zero
// value is ready, and safe for concurrent use.
type Columns struct {
	bound    sync.Map // schemaAndLayout to *boundColumns
	stored   sync.Map // schemaAndLayout to []storedColumn
	measured sync.Map // schema to *measuredColumns
}

type schemaAndLayout struct {
	schema *history.Schema
	layout *history.Layout
}

// boundColumns has the leaf for each key.
type boundColumns struct {
	keys   []string
	leaves []int
}

// ColumnStats is a footer's statistics for a column of the table.
type ColumnStats struct {
	history.ColumnStats
	Loose bool // as in Stats
}

// Stats returns the statistics of the schema's primitive columns, outside
// lists and maps, that the file stores in a type that fits.
func (c *Columns) Stats(schema *history.Schema, footer *Footer) ([]ColumnStats, error) {
	return c.AppendStats(nil, schema, footer)
}

// AppendStats is Stats for a caller that has a slice to reuse.
func (c *Columns) AppendStats(stats []ColumnStats, schema *history.Schema, footer *Footer) ([]ColumnStats, error) {
	if footer.malformed {
		return nil, errThrift
	}
	columns := c.columns(schema, footer.Layout)
	start := len(stats)
	stats = slices.Grow(stats, len(columns.keys))[:start+len(columns.keys)]
	for i, key := range columns.keys {
		var leaf Stats
		footer.addChunks(&leaf, columns.leaves[i])
		// Filling it in place spares a copy of each.
		column := &stats[start+i]
		column.Key = key
		column.Lower = leaf.Lower
		column.Upper = leaf.Upper
		column.Nulls = leaf.Nulls
		column.NaNs = history.Unknown
		column.Loose = leaf.Loose
	}
	return stats, nil
}

// Keys returns those of the columns that Stats gives, in its order. The caller must not change them.
func (c *Columns) Keys(schema *history.Schema, layout *history.Layout) []string {
	return c.columns(schema, layout).keys
}

func (c *Columns) columns(schema *history.Schema, layout *history.Layout) *boundColumns {
	if known, ok := c.bound.Load(schemaAndLayout{schema, layout}); ok {
		return known.(*boundColumns)
	}
	columns := &boundColumns{}
	nodes := schema.Bind(layout)
	for column := range schema.Columns() {
		node, kind := nodes[column.Key], column.Type.Kind
		if node == nil || node.Leaf < 0 || column.Repeated || kind == history.Void || !node.Fits(column.Type) {
			continue
		}
		if wantsNanos := kind == history.TimestampNanos || kind == history.TimestampNTZNanos; wantsNanos == (node.Unit == history.Nanos) {
			columns.keys = append(columns.keys, column.Key)
			columns.leaves = append(columns.leaves, node.Leaf)
		}
	}
	c.bound.Store(schemaAndLayout{schema, layout}, columns)
	return columns
}
