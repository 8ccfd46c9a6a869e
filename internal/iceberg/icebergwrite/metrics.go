package icebergwrite

import (
	"bytes"
	"sync"

	"github.com/xlate-tables/xlate/internal/history"
)

// Iceberg's own default for the length of string bounds.
const boundLength = 16

// metricsEncoder builds the four maps side by side.
type metricsEncoder struct {
	maps   [4][]byte
	counts [4]int64
	stats  []history.ColumnStats
	output []byte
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

func (m *metricsEncoder) finish() []byte {
	m.output = m.output[:0]
	for which, pairs := range m.maps {
		if m.counts[which] == 0 {
			m.output = append(m.output, absent)
		} else {
			m.output = append(append(appendLong(append(m.output, present), m.counts[which]), pairs...), 0)
		}
		m.maps[which] = pairs[:0]
		m.counts[which] = 0
	}
	return bytes.Clone(m.output)
}

// encodeMetrics converts a data file's statistics.
func encodeMetrics(e *entry, schema *tableSchema) []byte {
	m := metricsEncoders.Get().(*metricsEncoder)
	defer metricsEncoders.Put(m)
	m.stats = m.stats[:0]
	if e.stats != nil {
		m.stats = e.stats.AppendTo(m.stats)
	}
	constants := history.File{Partition: e.partition}
	for _, stats := range m.stats {
		column, ok := schema.columns[stats.Key]
		// What a file stores for a partition column is never read.
		if _, constant := constants.Constant(stats.Key); !ok || constant {
			continue
		}
		kind := column.Type.Kind
		if stats.Nulls >= 0 && stats.Nulls <= e.rows {
			m.maps[valueCounts] = appendLong(m.key(valueCounts, column.ID), e.rows)
			m.maps[nullCounts] = appendLong(m.key(nullCounts, column.ID), stats.Nulls)
		}
		if kind == history.String {
			stats = stats.ShortenBounds(boundLength)
		} else if len(stats.Lower.Bytes())+len(stats.Upper.Bytes()) > 4*boundLength {
			continue
		}
		// Some readers take a lone bound to mean that both are there.
		if lower, upper := widenZeros(stats.Lower, stats.Upper, kind); !lower.IsNull() && !upper.IsNull() {
			m.bound(lowerBounds, column.ID, lower, kind)
			m.bound(upperBounds, column.ID, upper, kind)
		}
	}
	return m.finish()
}

// encodeSizes returns nil unless the file's statistics give its columns' sizes.
func encodeSizes(e *entry, schema *tableSchema) []byte {
	if e.stats == nil || e.stats.ColumnSizes() == nil {
		return nil
	}
	var pairs []byte
	var count int64
	for key, size := range e.stats.ColumnSizes() {
		if column, ok := schema.columns[key]; ok {
			pairs = appendLong(appendLong(pairs, int64(column.ID)), size)
			count++
		}
	}
	if count == 0 {
		return nil
	}
	return append(append(appendLong([]byte{present}, count), pairs...), 0)
}
