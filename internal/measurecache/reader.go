package measurecache

import (
	"encoding/gob"
	"io"
	"os"

	"github.com/klauspost/compress/s2"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
)

// Reader gives back what a Writer kept. A nil one has nothing.
type Reader struct {
	file *os.File
	// decoder is nil once the file has ended, or proved damaged.
	decoder *gob.Decoder
	known   map[key]parquetfile.Measures
}

// Open returns nil unless the target's last plan here was the one with this checksum.
func Open(target, plan string) *Reader {
	path, err := pathOf(target)
	if err != nil {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	checksum := make([]byte, checksumLength)
	if _, err := io.ReadFull(file, checksum); err != nil || string(checksum) != plan {
		_ = file.Close()
		return nil
	}
	frames := s2.NewReader(file, s2.ReaderMaxBlockSize(frameSize))
	return &Reader{file: file, decoder: gob.NewDecoder(frames), known: map[key]parquetfile.Measures{}}
}

// Advance moves on to a version. It may list the files of those that were passed over, so theirs are known too.
func (r *Reader) Advance(version string) {
	if r == nil {
		return
	}
	clear(r.known)
	for r.decoder != nil {
		var p part
		if r.decoder.Decode(&p) != nil || len(p.Keys) != len(p.Measures) {
			// The schema may have changed in what cannot be read.
			clear(r.known)
			r.decoder = nil
			return
		}
		if p.NewSchema {
			clear(r.known)
		}
		for i, key := range p.Keys {
			r.known[key] = p.Measures[i]
		}
		if p.Ends == version {
			return
		}
	}
}

// Of returns the measures of a file that the current version adds, or nil.
func (r *Reader) Of(file *history.File) parquetfile.Measures {
	if r == nil {
		return nil
	}
	return r.known[keyOf(file)]
}

// Close ends the reading.
func (r *Reader) Close() {
	if r != nil {
		_ = r.file.Close()
	}
}

// Forget removes what was kept for a plan that has been applied.
func Forget(target, plan string) {
	if r := Open(target, plan); r != nil {
		r.Close()
		_ = os.Remove(r.file.Name())
	}
}
