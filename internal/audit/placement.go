package audit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

// Place is where a target is, or would be. Its locations are canonical.
type Place struct {
	Format             history.Format
	Folder, SourceRoot string
	// Exists means that the target is there, and may have data files of its own.
	Exists bool
}

// CheckPlacement says how the maintenance of the target, or of a table around
// it, would delete what is not its own. It returns "" if none would.
func CheckPlacement(ctx context.Context, store storage.Store, place Place) (string, error) {
	place.Folder, place.SourceRoot = storage.Resolve(place.Folder), storage.Resolve(place.SourceRoot)
	command := "DROP TABLE or remove_orphan_files on the target"
	if place.Format == history.Delta {
		command = "VACUUM on the target, after a cutover,"
	}
	atRoot := place.Folder == place.SourceRoot
	if _, above := storage.Relative(place.Folder, place.SourceRoot); above || atRoot && place.Format != history.Delta {
		return fmt.Sprintf("%s holds the source, so %s would delete whatever else lies there.", place.Folder, command), nil
	}
	if !atRoot {
		root, err := tableAbove(ctx, store, place)
		// The source's clean-up spares a Delta log, which is all that the target has before a cutover.
		if root != "" && (place.Format != history.Delta || root != place.SourceRoot) || err != nil {
			return fmt.Sprintf("%s lies in the table %s, whose VACUUM or removal of orphan files would delete from it. They spare folders that start with an underscore.", place.Folder, root), err
		}
	}
	other, err := otherContent(ctx, store, place.Folder, !atRoot && !place.Exists)
	if other == "" || err != nil {
		return "", err
	}
	return fmt.Sprintf("%s holds %s, which %s would delete.", place.Folder, other, command), nil
}

// spared reports whether vacuums and the removal of orphan files pass over a
// name. They enter partition folders, and Delta's two folders of data, whatever they start with.
func spared(name string) bool {
	hidden := strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
	return hidden && !strings.Contains(name, "=") && !strings.HasPrefix(name, "_change_data") && !strings.HasPrefix(name, "_delta_index")
}

// tableAbove returns the root of a Delta or Iceberg table whose clean-up reaches a folder.
func tableAbove(ctx context.Context, store storage.Store, place Place) (string, error) {
	for dir := place.Folder; ; dir = storage.Dir(dir) {
		log, err := store.List(ctx, storage.Join(dir, "_delta_log"), storage.SizesAndTimes)
		found := len(log) > 0 && (dir != place.Folder || place.Format != history.Delta)
		if err == nil && !found && (dir != place.Folder || place.Format != history.Iceberg) {
			found, err = holdsIcebergMetadata(ctx, store, storage.Join(dir, "metadata"))
		}
		switch {
		case errors.Is(err, storage.ErrDenied), errors.Is(err, fs.ErrPermission):
			return "", nil // access to a table need not reach the folders above it
		case err != nil:
			return "", err
		case found:
			return dir, nil
		case spared(storage.Base(dir)) || dir == storage.Dir(dir) || strings.HasSuffix(storage.Dir(dir), ":/"):
			return "", nil
		}
	}
}

func holdsIcebergMetadata(ctx context.Context, store storage.Store, dir string) (bool, error) {
	objects, err := store.List(ctx, dir, storage.Names)
	return slices.ContainsFunc(objects, isIcebergMetadata), err
}

func isIcebergMetadata(object storage.Object) bool {
	return strings.HasSuffix(strings.TrimSuffix(object.Location, ".gz"), ".metadata.json")
}

// otherContent describes another table below a folder, or if asked, any file at all.
func otherContent(ctx context.Context, store storage.Store, root string, anyFile bool) (string, error) {
	for level := []string{root}; len(level) > 0; {
		var next []string
		list := func(ctx context.Context, i int) ([]storage.Object, error) {
			return store.List(ctx, level[i], storage.Names)
		}
		for objects, err := range parallel.Ordered(ctx, store.Parallelism(root), len(level), list) {
			if err != nil {
				return "", err
			}
			for _, object := range objects {
				dir, name := storage.Dir(object.Location), storage.Base(object.Location)
				switch {
				case dir != root && (name == "_delta_log" || name == ".hoodie"):
					return "the table " + dir, nil
				case storage.Base(dir) == "metadata" && isIcebergMetadata(object):
					return "the table " + storage.Dir(dir), nil
				case spared(name), dir == root && name == "metadata" && !anyFile:
				case !object.IsDir && anyFile && !ownFile(root, object):
					return "the file " + object.Location, nil
				case object.IsDir:
					next = append(next, object.Location)
				}
			}
		}
		level = next
	}
	return "", nil
}

// ownFile recognises what a run that failed has left of an Iceberg target.
func ownFile(root string, object storage.Object) bool {
	dir := storage.Dir(object.Location)
	return dir == storage.Join(root, "metadata") || dir == storage.Join(root, "data") && strings.Contains(storage.Base(object.Location), "-deletes-")
}
