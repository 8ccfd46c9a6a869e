package icebergwrite

import (
	"bytes"
	"context"
	"errors"
	"io/fs"

	"github.com/klauspost/compress/gzip"

	"github.com/xlate-tables/xlate/internal/harmless"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/iceberg"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

func (w *writer) mend(mends history.Mends) error {
	m := w.table
	if mends.OwnLocation {
		m.Location = storage.Respell(storage.Canonical(w.target.Folder()), m.Location)
	}
	if mends.StopCollection {
		m.Properties[gcProperty] = "false"
	}
	if mends.LastColumnID > 0 {
		m.LastColumnID = mends.LastColumnID
	}
	w.changed = true
	if len(mends.ElementNames) > 0 {
		return w.nameElements(mends.ElementNames)
	}
	return nil
}

// blankStamps rewrites the metadata files whose stamps expose sensitive values. The old ones
// stay, since a catalog entry that someone made by hand may name one.
func (t *Target) blankStamps(ctx context.Context) error {
	files, err := t.metadataFiles(ctx)
	if err != nil {
		return err
	}
	const atOnce = 4 // each may be as large as the whole history
	return parallel.Each(ctx, atOnce, len(files), func(ctx context.Context, i int) error {
		data, err := storage.ReadWhole(ctx, t.store, files[i])
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		blanked, err := blankFile(data)
		if err != nil {
			return damaged(files[i], err)
		} else if blanked == nil {
			return nil
		}
		return t.store.Replace(ctx, files[i], blanked)
	})
}

// blankFile is harmless.Blank for a file that an engine may have compressed.
func blankFile(data []byte) ([]byte, error) {
	text, err := iceberg.Inflate(data)
	blanked := harmless.Blank(text)
	if blanked == nil || !iceberg.IsCompressed(data) {
		return blanked, err
	}
	var packed bytes.Buffer
	out := gzip.NewWriter(&packed)
	_, err = out.Write(blanked)
	err = errors.Join(err, out.Close())
	return packed.Bytes(), err
}

func (t *Target) metadataFiles(ctx context.Context) ([]string, error) {
	objects, err := t.store.List(ctx, t.dir, func(name string) storage.Interest {
		if isMetadataFile(name) {
			return storage.OnlyName
		}
		return storage.NotAtAll
	})
	var files []string
	for _, object := range objects {
		if isMetadataFile(object.Location) {
			files = append(files, object.Location)
		}
	}
	return files, err
}
