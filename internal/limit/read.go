package limit

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"
)

// ErrPast means that an input is larger than its limit.
var ErrPast = errors.New("past the limit")

// PastBytes returns an error that reads "past the limit of 64 MiB".
func PastBytes(maxSize int64) error {
	unit := "MiB"
	size := maxSize >> 20
	if maxSize >= 1<<30 {
		unit = "GiB"
		size = maxSize >> 30
	}
	return fmt.Errorf("%w of %d %s", ErrPast, size, unit)
}

// PastCount returns an error that reads "past the limit of 1,024 things".
func PastCount(maxCount int64, things string) error {
	return fmt.Errorf("%w of %s %s", ErrPast, humanize.Comma(maxCount), things)
}

// ReadFile reads a local file, which may be a pipe or a device without end.
func ReadFile(path string, maxSize int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() <= maxSize {
		data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
		if err != nil || int64(len(data)) <= maxSize {
			return data, err
		}
	}
	return nil, fmt.Errorf("%s is %w", path, PastBytes(maxSize))
}

// Decompress returns what a stream holds. A large one is measured first, and
// then opened again, so that one past the limit costs little memory.
func Decompress(open func() (io.Reader, error), maxSize int64) ([]byte, error) {
	const small = 8 << 20
	stream, err := open()
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(stream, min(small, maxSize)))
	if err != nil || int64(len(data)) < min(small, maxSize) {
		return data, err
	}
	size := int64(len(data))
	rest, err := io.Copy(io.Discard, io.LimitReader(stream, maxSize-size+1))
	size += rest
	if err != nil {
		return nil, err
	} else if size > maxSize {
		return nil, fmt.Errorf("decompressed, it is %w", PastBytes(maxSize))
	}
	stream, err = open()
	if err != nil {
		return nil, err
	}
	data = make([]byte, size)
	_, err = io.ReadFull(stream, data)
	return data, err
}
