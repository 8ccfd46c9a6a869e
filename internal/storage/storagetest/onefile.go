package storagetest

import (
	"bytes"
	"context"

	"github.com/xlate-tables/xlate/internal/storage"
)

// OneFile returns a store for ranged reads, in which every location holds the same bytes.
func OneFile(data []byte) storage.Store { return oneFile{data: data} }

type oneFile struct {
	storage.Store
	data []byte
}

func (s oneFile) ReadAt(_ context.Context, location string, offset, length int64) ([]byte, error) {
	if err := storage.CheckRange(location, offset, length, int64(len(s.data))); err != nil {
		return nil, err
	}
	return bytes.Clone(s.data[offset : offset+length]), nil
}

func (s oneFile) ReadTail(_ context.Context, _ string, length int64) ([]byte, int64, error) {
	size := int64(len(s.data))
	return bytes.Clone(s.data[max(size-length, 0):]), size, nil
}
