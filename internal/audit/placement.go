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
	command := "Trino's DROP TABLE and remove_orphan_files"
	if place.Format == history.Delta {
		command = "VACUUM after a cutover"
	}
	atRoot := place.Folder == place.SourceRoot
	if _, above := storage.Relative(place.Folder, place.SourceRoot); above || atRoot && place.Format != history.Delta {
		return fmt.Sprintf("%s holds the source, so the target's %s would delete whatever else lies there.", place.Folder, command), nil
	}
	if place.Format == history.Iceberg {
		if root, err := tableAbove(ctx, store, place.Folder); root != "" || err != nil {
			return fmt.Sprintf("%s lies in the table %s, whose VACUUM or removal of orphan files would delete it. They spare folders that start with an underscore.", place.Folder, root), err
		}
	}
	other, err := otherContent(ctx, store, place.Folder, !atRoot && !place.Exists)
	if other == "" || err != nil {
		return "", err
	}
	return fmt.Sprintf("%s holds %s, which the target's %s would delete.", place.Folder, other, command), nil
}

// spared reports whether vacuums and the removal of orphan files pass over a
// name. They enter partition folders, and Delta's two folders of data, whatever they start with.
func spared(name string) bool {
	hidden := strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
	return hidden && !strings.Contains(name, "=") && !strings.HasPrefix(name, "_change_data") && !strings.HasPrefix(name, "_delta_index")
}

// tableAbove returns the root of a Delta or Iceberg table whose clean-up reaches a folder.
func tableAbove(ctx context.Context, store storage.Store, folder string) (string, error) {
	for dir := folder; ; dir = storage.Dir(dir) {
		log, err := store.List(ctx, storage.Join(dir, "_delta_log"))
		found := len(log) > 0
		if err == nil && !found && dir != folder {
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
	objects, err := storage.ListSparingly(ctx, store, dir, onlyNames)
	return slices.ContainsFunc(objects, isIcebergMetadata), err
}

func onlyNames(string) storage.Interest { return storage.OnlyName }

func isIcebergMetadata(object storage.Object) bool {
	return strings.HasSuffix(strings.TrimSuffix(object.Location, ".gz"), ".metadata.json")
}

// otherContent describes another table below a folder, or if asked, any file at all.
func otherContent(ctx context.Context, store storage.Store, root string, anyFile bool) (string, error) {
	for level := []string{root}; len(level) > 0; {
		var next []string
		list := func(ctx context.Context, i int) ([]storage.Object, error) {
			return storage.ListSparingly(ctx, store, level[i], onlyNames)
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
				case object.IsDir && (anyFile || !strings.Contains(name, "=")): // partitions are many, and hold no tables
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
	return storage.Dir(object.Location) == storage.Join(root, "metadata")
}
