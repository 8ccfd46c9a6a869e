package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
)

// ReadWhole is Read with the length checked by a second request. It is for
// bytes that will replace a file or justify deleting one, where a read that
// ended early without an error would do lasting harm.
func ReadWhole(ctx context.Context, store Store, location string) ([]byte, error) {
	data, err := store.Read(ctx, location)
	if err != nil {
		return nil, err
	}
	object, err := store.Stat(ctx, location)
	if err != nil {
		return nil, err
	}
	if object.Size != int64(len(data)) {
		return nil, ReadInPart(location, len(data), object.Size)
	}
	return data, nil
}

// ReadInPart is the error for a read that gave too few bytes.
func ReadInPart(location string, got int, wanted int64) error {
	return fmt.Errorf("%s: %d of %d bytes were read; run the command again: %w", location, got, wanted, io.ErrUnexpectedEOF)
}

// ReaderAt adapts a stored file of known size for libraries that seek.
func ReaderAt(ctx context.Context, store Store, location string, size int64) io.ReaderAt {
	return readerAtFunc(func(p []byte, offset int64) (int, error) {
		data, err := store.ReadAt(ctx, location, offset, max(min(int64(len(p)), size-offset), 0))
		if errors.Is(err, io.EOF) {
			return 0, cutShort{err}
		} else if err == nil && len(data) < len(p) {
			err = io.EOF
		}
		return copy(p, data), err
	})
}

// cutShort is a read that ended early. Libraries would take io.EOF for the
// end of the rows.
type cutShort struct{ error }

func (c cutShort) Is(target error) bool { return target != io.EOF && errors.Is(c.error, target) }

type readerAtFunc func(p []byte, offset int64) (int, error)

func (f readerAtFunc) ReadAt(p []byte, offset int64) (int, error) { return f(p, offset) }
