package measurecache

import (
	"cmp"
	"crypto/sha256"
	"encoding/gob"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/s2"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
)

// checksumLength is that of a plan's checksum, for which a file leaves room at its start.
const checksumLength = 2 * sha256.Size

// Writer takes the measures of a plan's files, version by version. A nil one drops them.
type Writer struct {
	target string
	schema *history.Schema
	files  int
	// waiting holds the parts that are not yet written.
	waiting []part

	file    *os.File
	frames  *s2.Writer
	encoder *gob.Encoder
	err     error
}

// NewWriter returns one for a plan of the target.
func NewWriter(target string) *Writer { return &Writer{target: target} }

// AddVersion takes a version's added files, and the measures of each, or nil.
func (w *Writer) AddVersion(v *history.Version, measuresOf func(file int) parquetfile.Measures) {
	if w == nil || w.err != nil {
		return
	}
	current := part{NewSchema: v.Schema != w.schema}
	w.schema = v.Schema
	for i, file := range v.Added {
		measures := measuresOf(i)
		if measures == nil {
			continue
		}
		if len(current.Keys) == filesPerPart {
			w.add(current)
			current = part{}
		}
		current.Keys = append(current.Keys, keyOf(file))
		current.Measures = append(current.Measures, measures)
	}
	current.Ends = v.ID
	w.add(current)
}

func (w *Writer) add(p part) {
	w.waiting = append(w.waiting, p)
	w.files += len(p.Keys)
	if w.files < fewestFiles {
		return
	}
	if w.file == nil && w.err == nil {
		w.err = w.create()
	}
	for i := 0; w.err == nil && i < len(w.waiting); i++ {
		w.err = w.encoder.Encode(&w.waiting[i])
	}
	w.waiting = w.waiting[:0]
}

func (w *Writer) create() error {
	path, err := pathOf(w.target)
	if err != nil {
		return err
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	sweeping.Do(func() { sweep(dir) })
	w.file, err = os.CreateTemp(dir, "unfinished-")
	if err != nil {
		return err
	}
	w.frames = s2.NewWriter(w.file, s2.WriterConcurrency(1), s2.WriterBlockSize(frameSize))
	w.encoder = gob.NewEncoder(w.frames)
	_, err = w.file.Seek(checksumLength, io.SeekStart)
	return err
}

// Keep leaves what was added for the apply of the plan with this checksum.
func (w *Writer) Keep(plan string) {
	if w == nil || w.file == nil || w.err != nil {
		return
	}
	path, pathErr := pathOf(w.target)
	_, err := w.file.WriteAt([]byte(plan), 0)
	if cmp.Or(pathErr, err, w.frames.Close(), w.file.Close()) == nil {
		_ = os.Rename(w.file.Name(), path)
	}
}

// Reset drops whatever was not kept.
func (w *Writer) Reset() {
	if w == nil {
		return
	}
	if w.file != nil {
		_ = w.file.Close() // Keep may have closed it, and moved it
		_ = os.Remove(w.file.Name())
	}
	*w = Writer{target: w.target}
}
