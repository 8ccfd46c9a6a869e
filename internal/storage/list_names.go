package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/parallel"
)

// Interest says how much a caller wants to know of a file.
type Interest int

// The degrees of interest.
const (
	NotAtAll Interest = iota
	OnlyName
	SizeAndTime
)

// sparingLister is a Store to which a file's size and time cost more than its name.
type sparingLister interface {
	listSparingly(ctx context.Context, dir string, interest func(name string) Interest) ([]Object, error)
}

// ListSparingly is List for a caller that needs little of most files. The store
// may leave out what is not wanted of a file, but lists every folder.
func ListSparingly(ctx context.Context, store Store, dir string, interest func(name string) Interest) ([]Object, error) {
	if lister, ok := store.(sparingLister); ok {
		return lister.listSparingly(ctx, dir, interest)
	}
	return store.List(ctx, dir)
}

func (r router) listSparingly(ctx context.Context, dir string, interest func(string) Interest) ([]Object, error) {
	return routed(r, dir, func(s Store) ([]Object, error) { return ListSparingly(ctx, s, dir, interest) })
}

func (c *Confined) listSparingly(ctx context.Context, dir string, interest func(string) Interest) ([]Object, error) {
	return ListSparingly(ctx, c.Store, dir, interest)
}

func (l *Local) listSparingly(ctx context.Context, dir string, interest func(string) Interest) ([]Object, error) {
	entries, err := readFolder(dir)
	if err != nil && !errors.Is(absentIfBelowFile(err), fs.ErrNotExist) {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return entry.Type().IsRegular() && interest(entry.Name()) == NotAtAll })
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	objects := make([]Object, len(entries))
	var described []*Object
	for i, entry := range entries {
		if objects[i].Location = Join(dir, entry.Name()); !entry.Type().IsRegular() || interest(entry.Name()) == SizeAndTime {
			described = append(described, &objects[i])
		}
	}
	err = parallel.Each(ctx, runtime.GOMAXPROCS(0), len(described), func(ctx context.Context, i int) (err error) {
		if *described[i], err = l.Stat(ctx, described[i].Location); errors.Is(err, fs.ErrNotExist) {
			return nil // deleted since the folder was read
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(objects, func(object Object) bool { return object.Location == "" }), ctx.Err()
}

// readFolder is os.ReadDir without the sorting.
func readFolder(dir string) ([]fs.DirEntry, error) {
	folder, err := os.Open(dir + "/.") // a pipe in the folder's place must not block
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, &fs.PathError{Op: failure.Op, Path: dir, Err: failure.Err}
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Close() }()
	return folder.ReadDir(-1)
}
