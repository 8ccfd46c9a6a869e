package parquetfile

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
)

// Stats is what a footer says of one column over all its row groups.
type Stats struct {
	// Lower and Upper are null when any row group with values lacks a usable
	// bound. Times are in microseconds, unless stored in nanoseconds.
	Lower, Upper history.Value
	// Loose means that a bound may have been cut short, so no value need attain it.
	Loose bool
	// Nulls is history.Unknown when any row group lacks a count. It includes
	// rows whose enclosing struct is null.
	Nulls int64

	unbounded bool
}

// Writers that cut bounds short without saying so cut them to no less than this.
const minSilentTruncation = 16

// Stats decodes the statistics of each primitive column, by Node.Leaf. It reuses buffer if that is large enough.
func (f *Footer) Stats(buffer []Stats) ([]Stats, error) {
	if f.malformed {
		return nil, errThrift
	}
	stats := slices.Grow(buffer[:0], len(f.parsed.leaves))[:len(f.parsed.leaves)]
	clear(stats)
	for leaf := range stats {
		f.addChunks(&stats[leaf], leaf)
	}
	return stats, nil
}

// LeafStats decodes the statistics of the column with one Node.Leaf.
func (f *Footer) LeafStats(leaf int) (stats Stats, err error) {
	if f.malformed {
		return stats, errThrift
	}
	f.addChunks(&stats, leaf)
	return stats, nil
}

// addChunks needs a footer that is not malformed.
func (f *Footer) addChunks(stats *Stats, leaf int) {
	for i := leaf; i < len(f.chunks); i += len(f.parsed.leaves) {
		stats.merge(f.parsed.leaves[leaf], &f.chunks[i], f.data)
	}
}

func appendLeaves(leaves []*history.Node, nodes []history.Node) []*history.Node {
	for i := range nodes {
		if nodes[i].Leaf >= 0 {
			leaves = append(leaves, &nodes[i])
		}
		leaves = appendLeaves(leaves, nodes[i].Children)
	}
	return leaves
}

func (c *chunk) nullCount(node *history.Node) int64 {
	if c.values == 0 || node.Defined == 0 {
		return 0
	}
	return c.nulls
}

func addCounts(a, b int64) int64 {
	if a == history.Unknown || b == history.Unknown {
		return history.Unknown
	}
	return a + b
}

func (s *Stats) merge(node *history.Node, c *chunk, data []byte) {
	nulls := c.nullCount(node)
	s.Nulls = addCounts(s.Nulls, nulls)
	if s.unbounded || nulls == c.values {
		return
	}
	lower, upper := c.bounds(node, data)
	if lower.IsNull() || upper.IsNull() || lower.IsNaN() || upper.IsNaN() || lower.Compare(upper) > 0 {
		s.Lower = history.Value{}
		s.Upper = history.Value{}
		s.unbounded = true
		return
	}
	if s.Lower.IsNull() || lower.Compare(s.Lower) < 0 {
		s.Lower = lower
	}
	if s.Upper.IsNull() || upper.Compare(s.Upper) > 0 {
		s.Upper = upper
	}
	longest := max(len(c.min.of(data)), len(c.max.of(data)))
	mayBeTruncated := !c.exactFlags && node.Physical == history.PhysicalBytes && longest >= minSilentTruncation
	s.Loose = s.Loose || c.inexact || mayBeTruncated
}

func (c *chunk) bounds(node *history.Node, data []byte) (lower, upper history.Value) {
	// The older fields were compared as signed, which is right for numbers only.
	if c.min.end == 0 || c.legacyBounds && node.Physical >= history.PhysicalBytes {
		return lower, upper
	}
	return decodeBound(node, c.min.of(data)), decodeBound(node, c.max.of(data))
}

func decodeBound(node *history.Node, b []byte) history.Value {
	switch physical := node.Physical; {
	case physical == history.PhysicalBoolean && len(b) == 1:
		return history.BoolValue(b[0] != 0)
	case physical == history.PhysicalInt32 && len(b) == 4:
		return integerBound(node, int64(int32(binary.LittleEndian.Uint32(b))))
	case physical == history.PhysicalInt64 && len(b) == 8:
		return integerBound(node, int64(binary.LittleEndian.Uint64(b)))
	case physical == history.PhysicalFloat && len(b) == 4:
		return history.FloatValue(float64(math.Float32frombits(binary.LittleEndian.Uint32(b))))
	case physical == history.PhysicalDouble && len(b) == 8:
		return history.FloatValue(math.Float64frombits(binary.LittleEndian.Uint64(b)))
	case physical >= history.PhysicalBytes && node.Type.Kind == history.Decimal:
		return history.DecimalFromBytes(b)
	case physical >= history.PhysicalBytes && (node.Type.Kind == history.String || node.Fits(history.Type{Kind: history.Binary})):
		return history.BytesValue(string(b))
	default:
		return history.Value{} // INT96 has no defined order
	}
}

func integerBound(node *history.Node, n int64) history.Value {
	switch {
	case node.Type.Kind == history.Decimal:
		return history.SmallDecimalValue(n)
	case node.Unsigned && n < 0, node.Unit == history.Millis && (n > math.MaxInt64/1000 || n < math.MinInt64/1000):
		return history.Value{}
	case node.Unit == history.Millis:
		return history.IntValue(n * 1000)
	default:
		return history.IntValue(n)
	}
}
