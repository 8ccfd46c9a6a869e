package parquetwrite

import (
	"bufio"
	"io"
)

// File is a finished file, of which the pages that were set aside take no memory.
type File struct {
	Size   int64
	pieces []piece
}

// piece is some bytes, then perhaps a page that lies elsewhere.
type piece struct {
	data  []byte
	aside *PackedPage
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
	last.data = append(last.data, data...)
	f.Size += int64(len(data))
}

func (f *File) addLater(page *PackedPage) {
	last := f.last()
	last.aside = page
	f.Size += int64(page.Length)
}

// Write writes the file out. It may be called again.
func (f *File) Write(to io.Writer) (err error) {
	out := bufio.NewWriterSize(to, 256<<10)
	var page []byte
	for _, p := range f.pieces {
		_, _ = out.Write(p.data) // Flush reports a failure
		if p.aside == nil {
			continue
		}
		if page, err = p.aside.ReadBack(page); err != nil {
			return err
		}
		_, _ = out.Write(page)
	}
	return out.Flush()
}
