package parquetfile

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
)

// storedColumns lists the columns of a schema that files of one layout hold values for.
type storedColumns = history.Keyed[storedColumn]

type storedColumn struct {
	// leaves has several for a variant.
	leaves []*history.Node
	// counted means that the footer's null count is one of rows.
	counted bool
}

// measured adds a footer's column sizes and null counts to other statistics.
// A version can add millions of files, so they stay packed until a writer asks.
type measured struct {
	history.Stats
	columns *storedColumns
	// packed holds two varints for each column: its size and its null count.
	packed []byte
}

// Measure returns stats with the sizes of the file's columns, and with the null counts that they lack.
func (c *Columns) Measure(stats history.Stats, schema *history.Schema, footer *Footer) (history.Stats, error) {
	columns := c.storedColumns(schema, footer)
	packed := make([]byte, 0, 4*len(columns.Values))
	for _, column := range columns.Values {
		var size int64
		nulls := int64(history.Unknown)
		for _, leaf := range column.leaves {
			totals, err := footer.addChunks(Stats{unbounded: true}, leaf.Leaf)
			if err != nil {
				return nil, err
			}
			size += totals.CompressedSize
			if column.counted {
				nulls = totals.Nulls
			}
		}
		packed = binary.AppendVarint(binary.AppendVarint(packed, max(size, 0)), nulls)
	}
	return &measured{stats, columns, packed}, nil
}

func (c *Columns) storedColumns(schema *history.Schema, footer *Footer) *storedColumns {
	if known, ok := c.stored.Load(schemaAndLayout{schema, footer.Layout}); ok {
		return known.(*storedColumns)
	}
	columns := new(storedColumns)
	nodes := footer.Bind(schema)
	for column := range schema.Columns() {
		node := nodes[column.Key]
		if node == nil || column.Type.Kind.Nested() || column.Type.Kind == history.Void {
			continue
		}
		columns.Add(column.Key, storedColumn{leaves: appendLeaves(nil, []history.Node{*node}), counted: node.Leaf >= 0 && !column.Repeated})
	}
	c.stored.Store(schemaAndLayout{schema, footer.Layout}, columns)
	return columns
}

// unpack returns the first column's figures, and the rest.
func unpack(packed []byte) (size, nulls int64, rest []byte) {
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
			if !yield(key, size) {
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
