package storage

import (
	"bytes"
	"io"
	"time"
)

// File is a file to publish.
type File struct {
	Location string
	Data     []byte
	// Modified back-dates the file, where it is set and the store can.
	Modified time.Time
	// Stream, if set, stands for Data, and may be called again. For a local disk,
	// the file is then never whole in memory.
	Stream func(io.Writer) error
	// Size is how much Stream writes.
	Size int64
}

// Turn waits for the files that must appear first, and may be called again. If
// it fails, nothing is published. A local disk writes out of sight meanwhile.
type Turn func() error

// AtOnce is the turn of files that follow no others.
func AtOnce() error { return nil }

func (f File) writeTo(w io.Writer) error {
	if f.Stream != nil {
		return f.Stream(w)
	}
	_, err := w.Write(f.Data)
	return err
}

// Whole returns the file with its bytes in Data.
func (f File) Whole() (File, error) {
	if f.Stream == nil {
		return f, nil
	}
	data := bytes.NewBuffer(make([]byte, 0, f.Size))
	err := f.Stream(data)
	f.Data = data.Bytes()
	f.Stream = nil
	return f, err
}
