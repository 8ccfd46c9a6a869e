package iceberg

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/xlate-tables/xlate/internal/history"
)

// metrics holds a file's column statistics compactly until they are wanted.
// Each part is a run of pairs in no order: a field id, then a count, or a
// length and that many bytes. Avro stores them the same way.
type metrics struct{ nulls, nans, lower, upper []byte }

func packCounts(counts map[int]int64) []byte {
	packed := make([]byte, 0, 3*len(counts))
	for id, count := range counts {
		packed = binary.AppendVarint(binary.AppendVarint(packed, int64(id)), count)
	}
	return packed
}

func packBounds(bounds map[int][]byte) []byte {
	packed := make([]byte, 0, 16*len(bounds))
	for id, bound := range bounds {
		packed = binary.AppendVarint(binary.AppendVarint(packed, int64(id)), int64(len(bound)))
		packed = append(packed, bound...)
	}
	return packed
}

func nextPair(packed []byte) (id, n int64, rest []byte) {
	if packed[0]|packed[1] < 0x80 {
		id, n = int64(packed[0]), int64(packed[1])
		return id>>1 ^ -(id & 1), n>>1 ^ -(n & 1), packed[2:]
	}
	id, first := binary.Varint(packed)
	n, second := binary.Varint(packed[first:])
	return id, n, packed[first+second:]
}

func counts(packed []byte) iter.Seq2[int64, int64] {
	return func(yield func(int64, int64) bool) {
		for rest := packed; len(rest) > 0; {
			var id, count int64
			id, count, rest = nextPair(rest)
			if !yield(id, count) {
				return
			}
		}
	}
}

func bounds(packed []byte) iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		for rest := packed; len(rest) > 0; {
			id, length, tail := nextPair(rest)
			rest = tail[length:]
			if !yield(id, tail[:length]) {
				return
			}
		}
	}
}

func boundOf(packed []byte, field int64) (found []byte) {
	for id, bound := range bounds(packed) {
		if id == field {
			found = bound
		}
	}
	return found
}

// detach returns a copy that is in one piece, or nil if there is nothing to copy.
func (m metrics) detach(valueCounts []byte, rows int64) *metrics {
	m.nulls = concludeNulls(m.nulls, valueCounts, rows)
	all := slices.Concat(m.nulls, m.nans, m.lower, m.upper)
	if len(all) == 0 {
		return nil
	}
	for _, part := range [...]*[]byte{&m.nulls, &m.nans, &m.lower, &m.upper} {
		*part, all = all[:len(*part)], all[len(*part):]
	}
	return new(m)
}

// concludeNulls gives what engines conclude: a column with as many nulls as
// values is null in every row, and filters on it skip the file.
func concludeNulls(nulls, valueCounts []byte, rows int64) []byte {
	var unusual map[int64]int64
	for id, values := range counts(valueCounts) {
		if values != rows && unusual == nil {
			unusual = map[int64]int64{}
		}
		if unusual != nil {
			unusual[id] = values
		}
	}
	if unusual == nil {
		return nulls
	}
	var concluded []byte
	for id, count := range counts(nulls) {
		if values, ok := unusual[id]; ok && count == values {
			count = rows
		}
		concluded = binary.AppendVarint(binary.AppendVarint(concluded, id), count)
	}
	return concluded
}

func (m *metrics) hash() (sum uint64) {
	for part, packed := range [][]byte{m.nulls, m.nans} {
		for id, count := range counts(packed) {
			sum += xxh3.HashSeed(binary.AppendVarint(make([]byte, 0, binary.MaxVarintLen64), count), uint64(4*id)+uint64(part))
		}
	}
	for part, packed := range [][]byte{m.lower, m.upper} {
		for id, bound := range bounds(packed) {
			sum += xxh3.HashSeed(bound, uint64(4*id)+uint64(2+part))
		}
	}
	return sum
}

// fileStats implements history.Stats.
type fileStats struct {
	*metrics
	schema *schema
}

func (s *fileStats) AppendTo(dst []history.ColumnStats) []history.ColumnStats {
	start := len(dst)
	measured := s.schema.measured
	dst = slices.Grow(dst, len(measured))[:start+len(measured)]
	columns := dst[start:]
	for i, field := range measured {
		columns[i] = history.ColumnStats{Key: field.Key, Nulls: history.Unknown, NaNs: history.Unknown}
	}
	for id, count := range counts(s.nulls) {
		if i, ok := s.schema.positionOf(id); ok {
			columns[i].Nulls = max(count, history.Unknown)
		}
	}
	for id, count := range counts(s.nans) {
		if i, ok := s.schema.positionOf(id); ok {
			columns[i].NaNs = max(count, history.Unknown)
		}
	}
	for id, bound := range bounds(s.lower) {
		if i, ok := s.schema.positionOf(id); ok {
			columns[i].Lower = boundValue(bound, measured[i].Type.Kind)
		}
	}
	for id, bound := range bounds(s.upper) {
		if i, ok := s.schema.positionOf(id); ok {
			columns[i].Upper = boundValue(bound, measured[i].Type.Kind)
		}
	}
	kept := 0
	for i := range columns {
		if c := &columns[i]; c.Nulls != history.Unknown || c.NaNs != history.Unknown || !c.Lower.IsNull() || !c.Upper.IsNull() {
			if kept < i {
				columns[kept] = *c
			}
			kept++
		}
	}
	return dst[:start+kept]
}

// ColumnSizes implements history.Stats.
func (*fileStats) ColumnSizes() iter.Seq2[string, int64] { return nil }
