package history

import (
	"encoding/binary"
	"iter"
)

// PackedStats is Stats in a fraction of the memory of a StatsList, for a version that adds very many files.
type PackedStats struct {
	// keys is shared among files.
	keys   []string
	packed string
}

// PackStats packs a column for each of the keys.
func PackStats(keys []string, column func(i int) ColumnStats) *PackedStats {
	var room [1024]byte
	packed := room[:0]
	for i := range keys {
		packed = packColumn(packed, column(i))
	}
	return &PackedStats{keys, string(packed)}
}

// AppendTo implements Stats.
func (p *PackedStats) AppendTo(dst []ColumnStats) []ColumnStats {
	rest := unpacker{packed: p.packed}
	for _, key := range p.keys {
		dst = append(dst, ColumnStats{Key: key, Lower: rest.value(), Upper: rest.value(), Nulls: rest.number(), NaNs: rest.number()})
	}
	return dst
}

// ColumnSizes implements Stats.
func (*PackedStats) ColumnSizes() iter.Seq2[string, int64] { return nil }

func packColumn(dst []byte, stats ColumnStats) []byte {
	dst = packValue(packValue(dst, stats.Lower), stats.Upper)
	return binary.AppendVarint(binary.AppendVarint(dst, stats.Nulls), stats.NaNs)
}

func packValue(dst []byte, value Value) []byte {
	return packText(binary.AppendVarint(append(dst, byte(value.class)), value.num), value.text)
}

func packText[T string | []byte](dst []byte, text T) []byte {
	return append(binary.AppendVarint(dst, int64(len(text))), text...)
}

// unpacker takes apart what this package packed. Its texts are parts of that.
type unpacker struct {
	packed string
	at     int
}

func (u *unpacker) byte() byte {
	u.at++
	return u.packed[u.at-1]
}

// number reads what binary.AppendVarint wrote.
func (u *unpacker) number() int64 {
	var zigzag uint64
	for shift := 0; ; shift += 7 {
		next := u.byte()
		zigzag |= uint64(next&0x7f) << shift
		if next < 0x80 {
			return int64(zigzag>>1) ^ -int64(zigzag&1)
		}
	}
}

func (u *unpacker) text() string {
	length := int(u.number())
	u.at += length
	return u.packed[u.at-length : u.at]
}

func (u *unpacker) value() Value {
	return Value{class: valueClass(u.byte()), num: u.number(), text: u.text()}
}
