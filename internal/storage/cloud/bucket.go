package cloud

import (
	"bytes"
	"context"
	"strings"

	"gocloud.dev/blob"

	"github.com/xlate-tables/xlate/internal/storage"
)

const contentType = "application/octet-stream"

// bucket is a storage.Bucket on gocloud.dev. The SDKs' retries are off: the store has its own.
type bucket struct {
	blobs   *blob.Bucket
	address storage.Address
	// suffix, if set, turns a read into one of the last bytes.
	suffix func(length int64) *blob.ReaderOptions
	// tune sets the options for an upload of some size. Left alone, the SDKs
	// set aside 8 or 16 MB for a small one, and split a large one.
	tune func(options *blob.WriterOptions, size int)
}

func (b *bucket) Get(ctx context.Context, key string, offset, length int64) ([]byte, int64, error) {
	if offset < 0 && b.suffix != nil {
		return b.read(ctx, key, 0, length, b.suffix(length))
	}
	return tailByStart(offset, length, func(offset int64) ([]byte, int64, error) { return b.read(ctx, key, offset, length, nil) })
}

func (b *bucket) read(ctx context.Context, key string, offset, length int64, options *blob.ReaderOptions) (data []byte, size int64, err error) {
	err = watched(ctx, func(ctx context.Context) error {
		reader, err := b.blobs.NewRangeReader(ctx, key, offset, length, options)
		if err != nil {
			return err
		}
		defer func() { _ = reader.Close() }()
		size = reader.Size()
		data, err = readBody(reader, storage.Join(b.address.String(), key), offset, length, size)
		return err
	})
	return data, size, err
}

func (b *bucket) Head(ctx context.Context, key string) (object storage.Object, err error) {
	err = watched(ctx, func(ctx context.Context) error {
		attributes, err := b.blobs.Attributes(ctx, key)
		if err == nil {
			object = storage.Object{Location: key, Size: attributes.Size, Modified: attributes.ModTime}
		}
		return err
	})
	return object, err
}

func (b *bucket) List(ctx context.Context, query storage.Query) (objects []storage.Object, next string, err error) {
	options, token := &blob.ListOptions{Prefix: query.Prefix, Delimiter: "/"}, []byte(query.Token)
	if query.Recursive {
		options.Delimiter = ""
	}
	if query.Token == "" {
		token = blob.FirstPageToken
	}
	err = watched(ctx, func(ctx context.Context) error {
		page, token, err := b.blobs.ListPage(ctx, token, query.Limit, options)
		for _, entry := range page {
			objects = append(objects, storage.Object{
				Location: entry.Key, Size: entry.Size, Modified: entry.ModTime, IsDir: entry.IsDir || strings.HasSuffix(entry.Key, "/"),
			})
		}
		next = string(token)
		return err
	})
	return objects, next, err
}

func (b *bucket) Put(ctx context.Context, key string, data []byte, ifAbsent bool) error {
	options := &blob.WriterOptions{ContentType: contentType, IfNotExist: ifAbsent}
	b.tune(options, len(data))
	return watched(ctx, func(ctx context.Context) error { return b.blobs.Upload(ctx, key, bytes.NewReader(data), options) })
}

func (b *bucket) Delete(ctx context.Context, key string) error {
	return watched(ctx, func(ctx context.Context) error { return b.blobs.Delete(ctx, key) })
}
