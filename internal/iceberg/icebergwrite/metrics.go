package icebergwrite

import (
	"bytes"
	"encoding/binary"
	"sync"

	"github.com/xlate-tables/xlate/internal/history"
)

// Iceberg's own default for the length of string bounds.
const boundLength = 16

// meteredColumns is a schema's columns, in the form in which every file's statistics look them up.
type meteredColumns struct {
	history.Keyed[*history.Field]
	// neverNull lists the primitive ones that are required, in structs that are too.
	// The plan makes a column optional if a file holds nulls in it.
	neverNull []int
}

func meteredColumnsOf(schema *history.Schema) (columns meteredColumns) {
	inRequired := map[*history.Field]bool{nil: true}
	for column := range schema.Columns() {
		required := column.Required && inRequired[column.Parent]
		if required && column.Type.Kind == history.Struct {
			inRequired[column.Field] = true
		} else if required && !column.Type.Kind.Nested() {
			columns.neverNull = append(columns.neverNull, len(columns.Keys))
		}
		columns.Add(column.Key, column.Field)
	}
	return columns
}

// metricsEncoder builds the four maps side by side.
type metricsEncoder struct {
	maps   [4][]byte
	counts [4]int64
	stats  []history.ColumnStats
	output []byte
	// columns is the file's schema. Counted lists the indexes of those that have counts, and isCounted marks them.
	columns   *meteredColumns
	counted   []int
	isCounted []bool
}

// The maps, in the order of the schema.
const (
	valueCounts = iota
	nullCounts
	lowerBounds
	upperBounds
)

var metricsEncoders = sync.Pool{New: func() any { return new(metricsEncoder) }}

func (m *metricsEncoder) key(which int, id int32) []byte {
	m.counts[which]++
	return appendLong(m.maps[which], int64(id))
}

func (m *metricsEncoder) bound(which int, id int32, value history.Value, kind history.Kind) {
	if !value.IsNull() && !value.IsNaN() {
		m.maps[which] = appendBound(m.key(which, id), value, kind)
	}
}

func (m *metricsEncoder) count(column int, rows, nulls int64) {
	if !m.isCounted[column] {
		m.isCounted[column] = true
		m.counted = append(m.counted, column)
		id := m.columns.Values[column].ID
		m.maps[valueCounts] = appendLong(m.key(valueCounts, id), rows)
		m.maps[nullCounts] = appendLong(m.key(nullCounts, id), nulls)
	}
}

// finish returns the four maps. XTable takes value counts to mean that none of the others is null.
func (m *metricsEncoder) finish() []byte {
	m.output = m.output[:0]
	for which, pairs := range m.maps {
		switch {
		case m.counts[which] > 0:
			m.output = append(append(appendLong(append(m.output, present), m.counts[which]), pairs...), 0)
		case len(m.counted) > 0:
			m.output = append(m.output, present, 0)
		default:
			m.output = append(m.output, absent)
		}
		m.maps[which] = pairs[:0]
		m.counts[which] = 0
	}
	return bytes.Clone(m.output)
}

// encodeMetrics converts a file's statistics. Sizes is nil unless they give those of its columns.
func encodeMetrics(e *entry, kind content, schema *tableSchema) (metrics, sizes []byte) {
	m := metricsEncoders.Get().(*metricsEncoder)
	defer metricsEncoders.Put(m)
	m.columns = &schema.metered
	m.counted = m.counted[:0]
	m.isCounted = append(m.isCounted[:0], make([]bool, len(m.columns.Keys))...)
	if e.stats != nil {
		m.addStats(e)
	}
	if kind == dataContent {
		m.addImpliedCounts(e)
	}
	if e.sized() {
		sizes = m.encodeSizes(e)
	}
	return m.finish(), sizes
}

func (m *metricsEncoder) addStats(e *entry) {
	m.stats = e.stats.AppendTo(m.stats[:0])
	constants := history.File{Partition: e.partition}
	at := -1
	for i := range m.stats {
		stats := &m.stats[i]
		at = m.columns.Find(stats.Key, at)
		// What a file stores for a partition column is never read.
		if _, constant := constants.Constant(stats.Key); at < 0 || constant {
			continue
		}
		column := m.columns.Values[at]
		kind := column.Type.Kind
		if stats.Nulls >= 0 && stats.Nulls <= e.rows {
			m.count(at, e.rows, stats.Nulls)
		}
		if kind == history.String {
			*stats = stats.ShortenBounds(boundLength)
		} else if len(stats.Lower.Bytes())+len(stats.Upper.Bytes()) > 4*boundLength {
			continue
		}
		// Some readers take a lone bound to mean that both are there.
		if lower, upper := widenZeros(stats.Lower, stats.Upper, kind); !lower.IsNull() && !upper.IsNull() {
			m.bound(lowerBounds, column.ID, lower, kind)
			m.bound(upperBounds, column.ID, upper, kind)
		}
	}
}

// addImpliedCounts adds the null counts that follow from the partition values and
// from the schema. Snowflake refuses a file that has none for a required column.
func (m *metricsEncoder) addImpliedCounts(e *entry) {
	for _, partition := range e.partition {
		switch at := m.columns.Find(partition.Key, -1); {
		case at < 0 || partition.Transform != history.Identity:
		case partition.Value.IsNull():
			m.count(at, e.rows, e.rows)
		default:
			m.count(at, e.rows, 0)
		}
	}
	for _, at := range m.columns.neverNull {
		m.count(at, e.rows, 0)
	}
}

// encodeSizes gives zero for a column that is counted but not stored, because XTable wants a size for each count.
func (m *metricsEncoder) encodeSizes(e *entry) []byte {
	pairs := m.output[:0]
	var count int64
	at := -1
	for key, size := range e.stats.ColumnSizes() {
		at = m.columns.Find(key, at)
		if at >= 0 {
			pairs = appendLong(appendLong(pairs, int64(m.columns.Values[at].ID)), size)
			count++
			m.isCounted[at] = false
		}
	}
	for _, unsized := range m.counted {
		if m.isCounted[unsized] {
			pairs = appendLong(appendLong(pairs, int64(m.columns.Values[unsized].ID)), 0)
			count++
		}
	}
	m.output = pairs
	if count == 0 {
		return nil
	}
	sizes := make([]byte, 0, len(pairs)+binary.MaxVarintLen32)
	return append(append(appendLong(append(sizes, present), count), pairs...), 0)
}
