package parquetwrite

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/encoding/rle"
)

// Page gathers the values of one data page, in the plain encoding.
type Page struct {
	// MaxRepetition and MaxDefinition are the column's highest levels.
	MaxRepetition, MaxDefinition byte

	repetitions, definitions, values []byte
	nulls, booleans                  int
}

// PackedPage is a finished data page, compressed with Snappy.
type PackedPage struct {
	// Data is nil for a page that lies in Aside. Length is its length either way.
	Data     []byte
	Aside    *io.SectionReader
	Length   int
	Checksum uint32
	// Size is that of the page uncompressed, in which the values start at ValuesAt.
	Size, ValuesAt int
	// Count includes the nulls.
	Count, Nulls int
}

// ErrPageLost means that a page that was set aside cannot be had as it was.
var ErrPageLost = errors.New("a page that was set aside cannot be read back")

// ReadBack returns a page that was set aside, in buffer if that is large enough.
func (p *PackedPage) ReadBack(buffer []byte) ([]byte, error) {
	data := slices.Grow(buffer[:0], p.Length)[:p.Length]
	if _, err := p.Aside.ReadAt(data, 0); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrPageLost, err)
	} else if crc32.ChecksumIEEE(data) != p.Checksum {
		return nil, fmt.Errorf("%w: it has changed", ErrPageLost)
	}
	return data, nil
}

// Count is the number of values so far, nulls included.
func (p *Page) Count() int { return len(p.definitions) }

// Values returns the encoded values so far.
func (p *Page) Values() []byte { return p.values }

// Null adds a value that is defined only down to a level. Repetition is 0 at the start of a row.
func (p *Page) Null(repetition, definition byte) {
	p.levels(repetition, definition)
	p.nulls++
}

func (p *Page) levels(repetition, definition byte) {
	p.definitions = append(p.definitions, definition)
	if p.MaxRepetition > 0 {
		p.repetitions = append(p.repetitions, repetition)
	}
}

// AddText adds a byte array.
func AddText[T string | []byte](p *Page, repetition byte, text T) {
	p.levels(repetition, p.MaxDefinition)
	p.values = append(binary.LittleEndian.AppendUint32(p.values, uint32(len(text))), text...)
}

// Int32 adds a row's only value.
func (p *Page) Int32(n int32) {
	p.levels(0, p.MaxDefinition)
	p.values = binary.LittleEndian.AppendUint32(p.values, uint32(n))
}

// Int64 adds a row's only value.
func (p *Page) Int64(n int64) {
	p.levels(0, p.MaxDefinition)
	p.values = binary.LittleEndian.AppendUint64(p.values, uint64(n))
}

// False adds a row's only value.
func (p *Page) False() {
	p.levels(0, p.MaxDefinition)
	if p.booleans%8 == 0 {
		p.values = append(p.values, 0)
	}
	p.booleans++
}

// Packer finishes pages, and keeps its buffers for the next.
type Packer struct{ body, levels, packed []byte }

// Pack finishes a page and empties it. The result lasts until the next call.
func (k *Packer) Pack(p *Page) (packed PackedPage, err error) {
	k.body = k.body[:0]
	for _, part := range [...]struct {
		maxLevel byte
		levels   []byte
	}{{p.MaxRepetition, p.repetitions}, {p.MaxDefinition, p.definitions}} {
		if part.maxLevel == 0 {
			continue
		}
		if k.levels, err = (&rle.Encoding{BitWidth: bits.Len8(part.maxLevel)}).EncodeLevels(k.levels[:0], part.levels); err != nil {
			return packed, err
		}
		k.body = append(binary.LittleEndian.AppendUint32(k.body, uint32(len(k.levels))), k.levels...)
	}
	packed = PackedPage{ValuesAt: len(k.body), Size: len(k.body) + len(p.values), Count: p.Count(), Nulls: p.nulls}
	k.body = append(k.body, p.values...)
	// This is three times as quick as the usual Snappy encoder, for pages a little larger.
	k.packed = s2.EncodeSnappy(k.packed[:cap(k.packed)], k.body)
	packed.Data = k.packed
	packed.Length = len(k.packed)
	packed.Checksum = crc32.ChecksumIEEE(k.packed)
	p.repetitions, p.definitions, p.values, p.nulls, p.booleans = p.repetitions[:0], p.definitions[:0], p.values[:0], 0, 0
	return packed, nil
}
