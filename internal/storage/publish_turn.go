package storage

import (
	"bytes"
	"context"
	"io"
)

// Outgoing is a file for PublishInTurn.
type Outgoing struct {
	File
	// Stream, if set, stands for Data, and may be called again. For a local disk,
	// the file is then never whole in memory.
	Stream func(io.Writer) error
	// Size is how much Stream writes.
	Size int64
}

func outgoing(files []File) []Outgoing {
	wrapped := make([]Outgoing, len(files))
	for i, file := range files {
		wrapped[i].File = file
	}
	return wrapped
}

func (o Outgoing) writeTo(w io.Writer) error {
	if o.Stream != nil {
		return o.Stream(w)
	}
	_, err := w.Write(o.Data)
	return err
}

func (o Outgoing) whole() (File, error) {
	if o.Stream == nil {
		return o.File, nil
	}
	data := bytes.NewBuffer(make([]byte, 0, o.Size))
	err := o.Stream(data)
	o.Data = data.Bytes()
	return o.File, err
}

// earlyPublisher is a Store that can write files out of sight before it publishes them.
type earlyPublisher interface {
	publishInTurn(ctx context.Context, turn func() error, files []Outgoing) error
}

// PublishInTurn is Publish for files that must follow others, which are still
// on their way. Turn waits for those, and may be called again. If it fails,
// none of the files appears. A local disk writes them out of sight meanwhile.
func PublishInTurn(ctx context.Context, store Store, turn func() error, files ...Outgoing) error {
	if early, ok := store.(earlyPublisher); ok && len(files) > 0 {
		return early.publishInTurn(ctx, turn, files)
	}
	if err := turn(); err != nil || len(files) == 0 {
		return err
	}
	whole := make([]File, len(files))
	for i, file := range files {
		var err error
		if whole[i], err = file.whole(); err != nil {
			return err
		}
	}
	return store.Publish(ctx, whole...)
}

func (r router) publishInTurn(ctx context.Context, turn func() error, files []Outgoing) error {
	return r.run(files[0].Location, func(s Store) error { return PublishInTurn(ctx, s, turn, files...) })
}
