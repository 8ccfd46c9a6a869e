package cloud

import (
	"fmt"
	"io"

	"github.com/xlate-tables/xlate/internal/storage"
)

// tailByStart serves a negative offset, which asks for a file's last bytes,
// with plain ranges. The file's start tells its size, and is all there is of a small one.
func tailByStart(offset, length int64, read func(offset int64) ([]byte, int64, error)) ([]byte, int64, error) {
	data, size, err := read(max(offset, 0))
	if offset >= 0 || err != nil || size <= length {
		return data, size, err
	}
	return read(size - length)
}

// readBody reads the answer to a request for up to length bytes, all if it is
// negative, of a file of the given size.
func readBody(body io.Reader, location string, offset, length, size int64) ([]byte, error) {
	wanted := max(size-offset, 0)
	if length >= 0 {
		wanted = min(wanted, length)
	}
	if err := storage.CheckRange(location, offset, wanted, size); err != nil {
		return nil, final{err}
	}
	data := make([]byte, wanted)
	if _, err := io.ReadFull(body, data); err != nil {
		return nil, err
	}
	// Reading to the end also frees the connection for the next request.
	extra, err := io.Copy(io.Discard, io.LimitReader(body, 1))
	if extra > 0 {
		return nil, otherRange(location)
	}
	return data, err
}

func otherRange(location string) error {
	return final{fmt.Errorf("%s: the store sent other bytes than the range that was asked for", location)}
}
