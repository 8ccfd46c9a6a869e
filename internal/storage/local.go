package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"sync"
	"syscall"

	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/parallel"
)

// Local is the Store for this machine's disks. The zero value is ready to use.
type Local struct {
	mu sync.Mutex
	// unsynced holds the staged files that are not yet durable, by folder.
	unsynced map[string][]string
	// unflushable holds, by folder, a failure that its table has yet to hear of.
	// The system reports a lost write only once, so a second flush would pass.
	unflushable map[string]error
	// ahead is the flush that runs while more files are staged, if there is one.
	ahead *earlyFlush
}

// Read implements Store.
func (l *Local) Read(ctx context.Context, location string) ([]byte, error) {
	data, _, err := readRange(ctx, location, func(size int64) (int64, int64) { return 0, size })
	return data, err
}

// ReadAt implements Store.
func (l *Local) ReadAt(ctx context.Context, location string, offset, length int64) ([]byte, error) {
	data, _, err := readRange(ctx, location, func(int64) (int64, int64) { return offset, length })
	return data, err
}

// ReadTail implements Store.
func (l *Local) ReadTail(ctx context.Context, location string, length int64) ([]byte, int64, error) {
	return readRange(ctx, location, func(size int64) (int64, int64) { return max(size-length, 0), min(size, length) })
}

func readRange(ctx context.Context, location string, choose func(size int64) (offset, length int64)) ([]byte, int64, error) {
	if err := ctx.Err(); err != nil {
		return nil, 0, err
	}
	file, err := openLocal(location)
	if err != nil {
		return nil, 0, absentIfBelowFile(err)
	}
	defer file.close()
	if !file.regular {
		return nil, 0, fmt.Errorf("%s: not a regular file", location)
	}
	offset, length := choose(file.size)
	if err := CheckRange(location, offset, length, file.size); err != nil {
		return nil, 0, err
	}
	data := roomFor(int(length))
	if err := file.fill(data, offset); err != nil {
		return nil, 0, fmt.Errorf("read %s: %w", location, err)
	}
	return data, file.size, nil
}

// CheckRange refuses a read that a file of the given size cannot satisfy, or
// that is past MaxFileSize, before any memory is set aside for it.
func CheckRange(location string, offset, length, size int64) error {
	if err := checkWithin(location, offset, length, size); err != nil {
		return err
	}
	if length > MaxFileSize {
		return fmt.Errorf("%s: %d bytes are %w for one read; check that the file is the table's, and restore it if it is damaged",
			location, length, limit.PastBytes(MaxFileSize))
	}
	return nil
}

func checkWithin(location string, offset, length, size int64) error {
	if offset < 0 || length < 0 || length > size-offset {
		return fmt.Errorf("%s: %d bytes at offset %d are wanted, but the file has %d: %w",
			location, length, offset, size, io.ErrUnexpectedEOF)
	}
	return nil
}

// absentIfBelowFile treats a path that leads through a file as missing.
func absentIfBelowFile(err error) error {
	var failure *fs.PathError
	if errors.Is(err, syscall.ENOTDIR) && errors.As(err, &failure) {
		return &fs.PathError{Op: failure.Op, Path: failure.Path, Err: fs.ErrNotExist}
	}
	return err
}

// Stat implements Store.
func (l *Local) Stat(ctx context.Context, location string) (Object, error) {
	if err := ctx.Err(); err != nil {
		return Object{}, err
	}
	info, err := os.Stat(location)
	if err != nil {
		return Object{}, absentIfBelowFile(err)
	}
	return Object{Location: location, Size: info.Size(), Modified: info.ModTime(), Changed: changeTime(info), IsDir: info.IsDir()}, nil
}

// Sizes implements Store.
func (l *Local) Sizes(ctx context.Context, locations []string) ([]int64, error) {
	sizes := make([]int64, len(locations))
	groups := byFolder(locations)
	return sizes, parallel.Each(ctx, runtime.GOMAXPROCS(0), len(groups), func(_ context.Context, group int) (err error) {
		folder := openFolderSizes(Dir(locations[groups[group][0]]))
		defer folder.close()
		for _, i := range groups[group] {
			sizes[i], err = folder.size(locations[i])
			if errors.Is(absentIfBelowFile(err), fs.ErrNotExist) {
				sizes[i] = Missing
			} else if err != nil {
				return err
			}
		}
		return nil
	})
}

// byFolder groups the indexes of locations. A large folder makes several
// groups, so that all cores share it.
func byFolder(locations []string) (groups [][]int) {
	const largestGroup = 256
	open := map[string]int{}
	for i, location := range locations {
		dir := Dir(location)
		at, ok := open[dir]
		if !ok || len(groups[at]) == largestGroup {
			at = len(groups)
			groups = append(groups, nil)
			open[dir] = at
		}
		groups[at] = append(groups[at], i)
	}
	return groups
}

// Parallelism implements Store.
func (l *Local) Parallelism(string) int { return runtime.GOMAXPROCS(0) }

// Admit implements Store. Local disks need no credentials.
func (l *Local) Admit(string, Access) {}

// Obstacle implements Store.
func (l *Local) Obstacle(_ context.Context, dir string, _ Change) (string, error) {
	for ; IsAbsolute(dir) && !isTop(dir); dir = Dir(dir) {
		if info, err := os.Stat(dir); err == nil && !info.IsDir() {
			return dir + " is a file, so no folder can be made there. Move it, or give another --target.", nil
		} else if err == nil {
			break
		}
	}
	return "", nil
}

// Encryption implements Store.
func (l *Local) Encryption(context.Context, string) (string, error) { return "", nil }
