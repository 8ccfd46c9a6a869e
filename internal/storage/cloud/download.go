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

// rangeHeader asks for what Bucket.Get is given. It is empty for a whole file.
func rangeHeader(offset, length int64) string {
	switch {
	case offset < 0:
		return fmt.Sprintf("bytes=-%d", length)
	case length >= 0:
		return fmt.Sprintf("bytes=%d-%d", offset, offset+max(length, 1)-1) // no range is empty
	case offset > 0:
		return fmt.Sprintf("bytes=%d-", offset)
	default:
		return ""
	}
}

// download is a store's answer to a request for a file's bytes.
type download struct {
	body          io.ReadCloser
	contentLength int64
	contentRange  string
}

// read returns the bytes and the file's size, provided that the store sent the
// range that was asked for. It closes the body.
func (d download) read(location string, offset, length int64) (data []byte, size int64, err error) {
	defer func() { _ = d.body.Close() }()
	var start, last int64
	size = d.contentLength
	if d.contentRange != "" {
		if _, err := fmt.Sscanf(d.contentRange, "bytes %d-%d/%d", &start, &last, &size); err != nil {
			return nil, 0, otherRange(location)
		}
	}
	if offset < 0 {
		offset = max(size-length, 0)
	}
	if start != offset || size < 0 {
		return nil, 0, otherRange(location)
	}
	if length == 0 {
		return []byte{}, size, nil
	}
	wanted := max(size-offset, 0)
	if length > 0 {
		wanted = min(wanted, length)
	}
	if err := storage.CheckRange(location, offset, wanted, size); err != nil {
		return nil, 0, permanent{err}
	}
	data = make([]byte, wanted)
	if _, err := io.ReadFull(d.body, data); err != nil {
		return nil, 0, err
	}
	// Reading to the end also frees the connection for the next request.
	extra, err := io.Copy(io.Discard, io.LimitReader(d.body, 1))
	if extra > 0 {
		return nil, 0, otherRange(location)
	}
	return data, size, err
}

func otherRange(location string) error {
	return permanent{fmt.Errorf("%s: the store sent other bytes than the range that was asked for", location)}
}
