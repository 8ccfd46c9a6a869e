package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"

	"github.com/xlate-tables/xlate/internal/parallel"
)

// sparingLister is a Store to which a file's size and time cost more than its name.
type sparingLister interface {
	listSparingly(ctx context.Context, dir string, describe func(name string) bool) ([]Object, error)
}

// ListSparingly is List for a caller that needs only the names of most files.
// Those that describe refuses may come without their size and time. It is
// called concurrently.
func ListSparingly(ctx context.Context, store Store, dir string, describe func(name string) bool) ([]Object, error) {
	if lister, ok := store.(sparingLister); ok {
		return lister.listSparingly(ctx, dir, describe)
	}
	return store.List(ctx, dir)
}

func (r router) listSparingly(ctx context.Context, dir string, describe func(string) bool) ([]Object, error) {
	return routed(r, dir, func(s Store) ([]Object, error) { return ListSparingly(ctx, s, dir, describe) })
}

func (c *Confined) listSparingly(ctx context.Context, dir string, describe func(string) bool) ([]Object, error) {
	return ListSparingly(ctx, c.Store, dir, describe)
}

func (l *Local) listSparingly(ctx context.Context, dir string, describe func(string) bool) ([]Object, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(absentIfBelowFile(err), fs.ErrNotExist) {
		return nil, err
	}
	objects := make([]Object, len(entries))
	err = parallel.Each(ctx, runtime.GOMAXPROCS(0), len(entries), func(ctx context.Context, i int) (err error) {
		location := Join(dir, entries[i].Name())
		if entries[i].Type().IsRegular() && !describe(entries[i].Name()) {
			objects[i].Location = location
			return nil
		}
		if objects[i], err = l.Stat(ctx, location); errors.Is(err, fs.ErrNotExist) {
			return nil // deleted since the folder was read
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(objects, func(object Object) bool { return object.Location == "" }), ctx.Err()
}
