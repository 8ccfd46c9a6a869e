package history

import (
	"iter"
	"unicode/utf8"
)

// Unknown stands for a count that the metadata does not give.
const Unknown = -1

// ColumnStats describes one primitive column, outside any list or map, over
// all rows of a file, deleted ones included. Bounds enclose every value but
// NaN, and need not be attained. A null bound is absent.
type ColumnStats struct {
	Key          string
	Lower, Upper Value
	Nulls, NaNs  int64 // or Unknown
}

// Stats decodes a file's statistics on demand, since few consumers want them.
type Stats interface {
	// AppendTo appends each column's statistics. It is safe for concurrent use.
	AppendTo(dst []ColumnStats) []ColumnStats
	// ColumnSizes yields keys and sizes in bytes, always in the same order. It is nil if they are unknown.
	ColumnSizes() iter.Seq2[string, int64]
}

// StatsList is Stats that are already decoded.
type StatsList []ColumnStats

// AppendTo implements Stats.
func (s StatsList) AppendTo(dst []ColumnStats) []ColumnStats { return append(dst, s...) }

// ColumnSizes implements Stats.
func (StatsList) ColumnSizes() iter.Seq2[string, int64] { return nil }

// Prefix returns the first n code points of s, which sort at or below s.
func Prefix(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for offset := range s {
		if n == 0 {
			return s[:offset]
		}
		n--
	}
	return s
}

// AbovePrefix returns a string above all that start with prefix, or null if
// there is none.
func AbovePrefix(prefix string) Value {
	for prefix != "" {
		last, width := utf8.DecodeLastRuneInString(prefix)
		if last == utf8.RuneError && width == 1 {
			return Value{}
		}
		prefix = prefix[:len(prefix)-width]
		if last == 0xD7FF {
			last = 0xDFFF // the surrogates are not code points
		}
		if last < utf8.MaxRune {
			return BytesValue(prefix + string(last+1))
		}
	}
	return Value{}
}

// ShortenBounds cuts a string column's bounds to n code points, keeping them
// valid UTF-8 and still enclosing.
func (c ColumnStats) ShortenBounds(n int) ColumnStats {
	if !c.Lower.IsNull() {
		c.Lower = BytesValue(Prefix(c.Lower.Bytes(), n))
	}
	if prefix := Prefix(c.Upper.Bytes(), n); len(prefix) < len(c.Upper.Bytes()) {
		c.Upper = AbovePrefix(prefix)
	}
	if !utf8.ValidString(c.Lower.Bytes()) {
		c.Lower = Value{}
	}
	if !utf8.ValidString(c.Upper.Bytes()) {
		c.Upper = Value{}
	}
	return c
}
