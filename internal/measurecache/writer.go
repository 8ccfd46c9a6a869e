package measurecache

import (
	"cmp"
	"encoding/gob"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/s2"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/tempfile"
)

// Writer takes the measures of a plan's files, version by version. A nil one drops them.
type Writer struct {
	target string
	schema *history.Schema
	files  int
	// waiting holds the parts that are not yet written.
	waiting []part

	// file has no name, so that a killed plan leaves nothing.
	file    *tempfile.File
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
	if w.err != nil {
		w.file.Discard() // the plan may need the room on a full disk
	}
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
	sweep(dir)
	w.file, err = tempfile.CreateIn(dir, "measures")
	if err != nil {
		return err
	}
	w.frames = s2.NewWriter(w.file, s2.WriterConcurrency(1), s2.WriterBlockSize(frameSize))
	w.encoder = gob.NewEncoder(w.frames)
	return nil
}

// Keep leaves what was added for the apply of the plan with this checksum.
// An apply that comes before the copy is whole finds a file that ends early.
func (w *Writer) Keep(plan string) {
	if w == nil || w.file == nil || w.err != nil {
		return
	}
	path, pathErr := pathOf(w.target)
	closeErr := w.frames.Close()
	if _, err := w.file.Seek(0, io.SeekStart); cmp.Or(pathErr, closeErr, err) != nil {
		return
	}
	// Another plan or an apply may have the old file open, so it is never written over.
	_ = os.Remove(path)
	kept, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return
	}
	_, err = kept.WriteString(plan)
	if err == nil {
		_, err = io.Copy(kept, w.file.File)
	}
	if cmp.Or(err, kept.Close()) != nil {
		_ = os.Remove(path)
	}
}

// Reset drops whatever was not kept.
func (w *Writer) Reset() {
	if w != nil {
		w.file.Discard()
		*w = Writer{target: w.target}
	}
}
