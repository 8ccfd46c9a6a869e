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

// List implements Store.
func (l *Local) List(ctx context.Context, dir string, interest Interests) ([]Object, error) {
	entries, err := readFolder(dir)
	if err != nil && !errors.Is(absentIfBelowFile(err), fs.ErrNotExist) {
		return nil, err
	}
	unwanted := func(entry fs.DirEntry) bool { return entry.Type().IsRegular() && interest(entry.Name()) == NotAtAll }
	entries = slices.DeleteFunc(entries, unwanted)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	objects := make([]Object, len(entries))
	var described []*Object
	for i, entry := range entries {
		objects[i].Location = Join(dir, entry.Name())
		if !entry.Type().IsRegular() || interest(entry.Name()) == SizeAndTime {
			described = append(described, &objects[i])
		}
	}
	err = parallel.Each(ctx, runtime.GOMAXPROCS(0), len(described), func(ctx context.Context, i int) (err error) {
		*described[i], err = l.Stat(ctx, described[i].Location)
		if errors.Is(err, fs.ErrNotExist) {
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
