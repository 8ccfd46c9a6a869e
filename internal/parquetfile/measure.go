package parquetfile

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
)

// Measures is a footer's column sizes and null counts: two varints for each primitive column of a schema.
// A version can add millions of files, so they stay packed until a writer asks.
type Measures []byte

// absent is the size of a column that a file lacks.
const absent = -1

// measuredColumns lists a schema's primitive columns.
type measuredColumns = history.Keyed[history.Column]

// storedColumn is where the files of one layout hold one of those.
type storedColumn struct {
	present bool
	// leaves has several for a variant.
	leaves []*history.Node
	// counted means that the footer's null count is one of rows.
	counted bool
}

// Measure reads the sizes and null counts of a schema's columns.
func (c *Columns) Measure(schema *history.Schema, footer *Footer) (Measures, error) {
	if footer.malformed {
		return nil, errThrift
	}
	columns := c.storedColumns(schema, footer)
	packed := make(Measures, 0, 4*len(columns))
	for _, column := range columns {
		var size, nulls int64
		for _, node := range column.leaves {
			for i := node.Leaf; i < len(footer.chunks); i += len(footer.parsed.leaves) {
				size += footer.chunks[i].size
				nulls = addCounts(nulls, footer.chunks[i].nullCount(node))
			}
		}
		if !column.counted {
			nulls = history.Unknown
		}
		size = max(size, 0)
		if !column.present {
			size = absent
		}
		packed = binary.AppendVarint(binary.AppendVarint(packed, size), nulls)
	}
	return packed, nil
}

// WithMeasures returns stats with the sizes of the file's columns, and with the null counts that they lack.
func (c *Columns) WithMeasures(stats history.Stats, schema *history.Schema, measures Measures) history.Stats {
	return &measured{stats, c.measuredColumns(schema), measures}
}

func (c *Columns) measuredColumns(schema *history.Schema) *measuredColumns {
	if known, ok := c.measured.Load(schema); ok {
		return known.(*measuredColumns)
	}
	columns := new(measuredColumns)
	for column := range schema.Columns() {
		if !column.Type.Kind.Nested() && column.Type.Kind != history.Void {
			columns.Add(column.Key, column)
		}
	}
	c.measured.Store(schema, columns)
	return columns
}

func (c *Columns) storedColumns(schema *history.Schema, footer *Footer) []storedColumn {
	if known, ok := c.stored.Load(schemaAndLayout{schema, footer.Layout}); ok {
		return known.([]storedColumn)
	}
	nodes := footer.Bind(schema)
	measured := c.measuredColumns(schema).Values
	columns := make([]storedColumn, len(measured))
	for i, column := range measured {
		if node := nodes[column.Key]; node != nil {
			columns[i] = storedColumn{present: true, leaves: appendLeaves(nil, []history.Node{*node}), counted: node.Leaf >= 0 && !column.Repeated}
		}
	}
	c.stored.Store(schemaAndLayout{schema, footer.Layout}, columns)
	return columns
}

// measured adds a footer's measures to other statistics.
type measured struct {
	history.Stats
	columns *measuredColumns
	packed  Measures
}

// unpack returns the first column's figures, and the rest.
func unpack(packed Measures) (size, nulls int64, rest Measures) {
	size, width := binary.Varint(packed)
	packed = packed[width:]
	nulls, width = binary.Varint(packed)
	return size, nulls, packed[width:]
}

// ColumnSizes implements history.Stats.
func (m *measured) ColumnSizes() iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		rest := m.packed
		for _, key := range m.columns.Keys {
			var size int64
			size, _, rest = unpack(rest)
			if size != absent && !yield(key, size) {
				return
			}
		}
	}
}

// AppendTo implements history.Stats.
func (m *measured) AppendTo(dst []history.ColumnStats) []history.ColumnStats {
	start := len(dst)
	dst = m.Stats.AppendTo(dst)
	// The counts that are still to be given. Most tables' fit on the stack.
	counts := slices.Grow(make([]int64, 0, 128), len(m.columns.Values))
	for rest := m.packed; len(rest) > 0; {
		var nulls int64
		_, nulls, rest = unpack(rest)
		counts = append(counts, nulls)
	}
	for i, at := start, -1; i < len(dst); i++ {
		at = m.columns.Find(dst[i].Key, at)
		if at < 0 {
			continue
		}
		if dst[i].Nulls == history.Unknown {
			dst[i].Nulls = counts[at]
		}
		counts[at] = history.Unknown
	}
	for at, nulls := range counts {
		if nulls != history.Unknown {
			dst = append(dst, history.ColumnStats{Key: m.columns.Keys[at], Nulls: nulls, NaNs: history.Unknown})
		}
	}
	return dst
}
