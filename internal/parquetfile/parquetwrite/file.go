package parquetwrite

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
)

// ErrPageLost means that a page that was set aside cannot be had as it was.
var ErrPageLost = errors.New("a page that was set aside cannot be read back")

// File is a finished file, of which the pages that were set aside take no memory.
type File struct {
	Size   int64
	pieces []piece
}

// piece is some bytes, then perhaps a page that lies elsewhere.
type piece struct {
	data     []byte
	aside    *io.SectionReader
	checksum uint32
}

func (f *File) last() *piece {
	const full = 64 << 10
	if n := len(f.pieces); n == 0 || f.pieces[n-1].aside != nil || len(f.pieces[n-1].data) >= full {
		f.pieces = append(f.pieces, piece{})
	}
	return &f.pieces[len(f.pieces)-1]
}

func (f *File) add(data []byte) {
	last := f.last()
	last.data, f.Size = append(last.data, data...), f.Size+int64(len(data))
}

func (f *File) addLater(aside *io.SectionReader, checksum uint32) {
	last := f.last()
	last.aside, last.checksum, f.Size = aside, checksum, f.Size+aside.Size()
}

// Write writes the file out. It may be called again.
func (f *File) Write(to io.Writer) error {
	out := bufio.NewWriterSize(to, 256<<10)
	var page []byte
	for _, p := range f.pieces {
		_, _ = out.Write(p.data) // Flush reports a failure
		if p.aside == nil {
			continue
		}
		page = slices.Grow(page[:0], int(p.aside.Size()))[:p.aside.Size()]
		if _, err := p.aside.ReadAt(page, 0); err != nil {
			return fmt.Errorf("%w: %w", ErrPageLost, err)
		} else if crc32.ChecksumIEEE(page) != p.checksum {
			return fmt.Errorf("%w: it has changed", ErrPageLost)
		}
		_, _ = out.Write(page)
	}
	return out.Flush()
}
