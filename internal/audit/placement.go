package audit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/audit/facts"
	"github.com/xlate-tables/xlate/internal/copyname"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/iceberg"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

// Place is where a target is, or would be. Its locations are canonical.
type Place struct {
	Format history.Format
	// SourceFormat is empty if it is not known, as for a target that has outlived its source.
	SourceFormat       history.Format
	Folder, SourceRoot string
	// Exists means that the target is there, and may have data files of its own.
	Exists bool
}

// CheckPlacement says how the maintenance of the target, or of a table around
// it, would delete what is not its own. It returns "" if none would.
func CheckPlacement(ctx context.Context, store storage.Store, place Place) (string, error) {
	format, err := facts.OfTarget(place.Format)
	if err != nil {
		return "", fmt.Errorf("%s: %w", place.Folder, err)
	}
	place.Folder = storage.Resolve(place.Folder)
	place.SourceRoot = storage.Resolve(place.SourceRoot)
	command, sharesRoot := format.Target.CleanUp, format.Target.SharesRoot
	atRoot := place.Folder == place.SourceRoot
	if _, above := storage.Relative(place.Folder, place.SourceRoot); above || atRoot && !sharesRoot {
		return fmt.Sprintf("%s holds the source, so %s would delete whatever else lies there.", place.Folder, command), nil
	}
	if showsInListing(place) {
		const danger = "%s lies among the files of %s, whose readers would take the target's for data. " +
			"They skip folders that start with an underscore."
		return fmt.Sprintf(danger, place.Folder, place.SourceRoot), nil
	}
	if !atRoot {
		root, err := tableAbove(ctx, store, place.Folder, format.Log.Folder)
		if err != nil {
			return "", err
		}
		if root != "" && (!sharesRoot || root != place.SourceRoot) {
			const danger = "%s lies in the table %s, whose VACUUM or removal of orphan files would delete from it. " +
				"They spare folders that start with an underscore."
			return fmt.Sprintf(danger, place.Folder, root), nil
		}
	}
	search := contentSearch{root: place.Folder, target: format, anyFile: !atRoot && !place.Exists}
	if search.ownMetadata, err = ownsMetadata(place, format); err != nil {
		return "", fmt.Errorf("%s: %w", place.SourceRoot, err)
	}
	other, err := search.find(ctx, store)
	if other == "" || err != nil {
		return "", err
	}
	return fmt.Sprintf("%s holds %s, which %s would delete.", place.Folder, other, command), nil
}

// showsInListing reports whether a source that has no log would count the target's files as its own.
func showsInListing(place Place) bool {
	source, err := facts.Of(place.SourceFormat)
	path, inside := storage.Relative(place.SourceRoot, place.Folder)
	return err == nil && source.Log.Folder == "" && inside && !slices.ContainsFunc(strings.Split(path, "/"), cleanUpSkips)
}

// The folders by which other tables are recognised.
const (
	deltaLog        = "_delta_log"
	icebergMetadata = "metadata"
	hudiTimeline    = ".hoodie"
	paimonSchema    = "/schema/schema-0"
)

// ownsMetadata reports whether Iceberg metadata in the target's folder can be
// the target's or the source's. Otherwise it is a third table's.
func ownsMetadata(place Place, target *facts.Format) (bool, error) {
	if target.Log.Folder == icebergMetadata {
		return true, nil
	}
	if place.Folder != place.SourceRoot {
		return false, nil
	}
	if place.SourceFormat == "" || place.SourceFormat == place.Format {
		return true, nil // the source is gone, and may have left it behind
	}
	source, err := facts.Of(place.SourceFormat)
	return err == nil && source.Log.Folder == icebergMetadata, err
}

// cleanUpSkips reports whether vacuums and the removal of orphan files pass over a
// name. They enter partition folders, and Delta's two folders of data, whatever they start with.
func cleanUpSkips(name string) bool {
	hidden := strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
	return hidden && !strings.Contains(name, "=") && !strings.HasPrefix(name, "_change_data") && !strings.HasPrefix(name, "_delta_index")
}

// tableAbove returns the root of a Delta or Iceberg table whose clean-up reaches
// a folder. The log called ownLog, in that folder itself, is not another table's.
func tableAbove(ctx context.Context, store storage.Store, folder, ownLog string) (string, error) {
	for dir := folder; ; dir = storage.Dir(dir) {
		log, err := store.List(ctx, storage.Join(dir, deltaLog), storage.SizesAndTimes)
		found := len(log) > 0 && (dir != folder || ownLog != deltaLog)
		if err == nil && !found && (dir != folder || ownLog != icebergMetadata) {
			found, err = holdsIcebergMetadata(ctx, store, storage.Join(dir, icebergMetadata))
		}
		switch {
		case errors.Is(err, storage.ErrDenied), errors.Is(err, fs.ErrPermission):
			return "", nil // access to a table need not reach the folders above it
		case err != nil:
			return "", err
		case found:
			return dir, nil
		case cleanUpSkips(storage.Base(dir)) || dir == storage.Dir(dir) || strings.HasSuffix(storage.Dir(dir), ":/"):
			return "", nil
		case storage.IsAboveTables(storage.Dir(dir)):
			return "", nil
		}
	}
}

func holdsIcebergMetadata(ctx context.Context, store storage.Store, dir string) (bool, error) {
	objects, err := store.List(ctx, dir, storage.Names)
	return slices.ContainsFunc(objects, isIcebergMetadata), err
}

func isIcebergMetadata(object storage.Object) bool {
	return iceberg.Format{}.IsMetadataFile(object.Location)
}

// contentSearch looks below a target's folder for what is not the target's.
type contentSearch struct {
	root   string
	target *facts.Format
	// anyFile means that every file counts, and not only other tables.
	anyFile bool
	// ownMetadata means that the root's folder metadata is not another table's.
	ownMetadata bool
}

// find describes the first thing that it finds, or returns "".
func (s contentSearch) find(ctx context.Context, store storage.Store) (string, error) {
	root := s.root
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
				dir := storage.Dir(object.Location)
				name := storage.Base(object.Location)
				switch {
				case dir != root && (name == deltaLog || name == hudiTimeline):
					return "the table " + dir, nil
				case storage.Base(dir) == icebergMetadata && isIcebergMetadata(object), s.isOtherPaimonTable(object):
					return "the table " + storage.Dir(dir), nil
				case cleanUpSkips(name), dir == root && name == icebergMetadata && s.ownMetadata && !s.anyFile:
				case !object.IsDir && s.anyFile && !s.isLeftover(object):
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

// isOtherPaimonTable recognises the first schema of a Paimon table below the root. A branch has a copy of its table's.
func (s contentSearch) isOtherPaimonTable(object storage.Object) bool {
	table, isSchema := strings.CutSuffix(object.Location, paimonSchema)
	return isSchema && table != s.root && storage.Dir(table) != storage.Join(s.root, "branch")
}

// isLeftover recognises what a run that failed has left of the target.
func (s contentSearch) isLeftover(object storage.Object) bool {
	dir := storage.Dir(object.Location)
	name := storage.Base(object.Location)
	isDeleteFile := s.target.Target.DeleteFiles && dir == storage.Join(s.root, "data") && strings.Contains(name, "-deletes-")
	_, isCopy := copyname.Parse(storage.Join(s.root, s.target.Target.CopyFolder), object.Location)
	return isDeleteFile || isCopy || dir == storage.Join(s.root, s.target.Log.Folder)
}
