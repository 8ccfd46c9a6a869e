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
	return &Reader{file: file, decoder: gob.NewDecoder(frames)}
}

// Advance moves on to a version, and returns the measures of each file that it adds, or nil for that file.
// It may add the files of the versions that were passed over, so their parts count too.
func (r *Reader) Advance(v *history.Version) []parquetfile.Measures {
	measures := make([]parquetfile.Measures, len(v.Added))
	if r == nil || r.decoder == nil {
		return measures
	}
	wanted := make(map[key]int, len(v.Added))
	for i, file := range v.Added {
		wanted[keyOf(file)] = i
	}
	for {
		var p part
		if r.decoder.Decode(&p) != nil || len(p.Keys) != len(p.Measures) {
			// The schema may have changed in what cannot be read.
			clear(measures)
			r.decoder = nil
			return measures
		}
		if p.NewSchema {
			clear(measures)
		}
		for i, key := range p.Keys {
			if at, found := wanted[key]; found {
				measures[at] = p.Measures[i]
			}
		}
		if p.Ends == v.ID {
			return measures
		}
	}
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
