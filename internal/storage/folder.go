package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// DeleteIfEmpty removes a local folder that holds nothing, and reports whether
// it is gone. Object stores have no folders to remove.
func DeleteIfEmpty(ctx context.Context, store Store, dir string) (bool, error) {
	if !IsLocal(dir) {
		return true, nil
	}
	folder, err := store.Stat(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	} else if err != nil || !folder.IsDir {
		return false, err
	}
	if objects, err := store.List(ctx, dir, SizesAndTimes); err != nil || len(objects) > 0 {
		return false, err
	}
	err = store.Delete(ctx, dir)
	return err == nil, err
}

// SyncFolder makes earlier deletions in a local folder durable.
func SyncFolder(dir string) error {
	if !IsLocal(dir) {
		return nil
	}
	return syncDir(dir)
}

// Resolve follows the symbolic links in as much of a local location as exists.
func Resolve(location string) string {
	if !IsLocal(location) || location == Dir(location) {
		return location
	}
	if real, err := filepath.EvalSymlinks(location); err == nil {
		return Canonical(real)
	}
	return Join(Resolve(Dir(location)), Base(location))
}

// Backdate sets the time of a local file, if it is there. Object stores cannot.
func Backdate(location string, modified time.Time) error {
	if !IsLocal(location) {
		return nil
	}
	if err := os.Chtimes(location, modified, modified); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// CountLasting counts the files that are not temporary copies of a pointer
// file. A revert replaces its pointer, so one that died may have left such a
// copy, which its rerun must not take for more work by the reverted plan.
func CountLasting(files []string, pointer string) (count int) {
	for _, file := range files {
		if !strings.HasPrefix(Base(file), "."+pointer+".") || !strings.HasSuffix(file, TemporarySuffix) {
			count++
		}
	}
	return count
}
