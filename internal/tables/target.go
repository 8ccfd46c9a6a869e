package tables

import (
	"context"
	"fmt"
	"strings"

	"github.com/xlate-tables/xlate/internal/delta/deltawrite"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/iceberg/icebergwrite"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

func unwritable(format history.Format) error {
	return fmt.Errorf("%w: %q tables cannot be written; use --to iceberg or --to delta", plans.ErrUsage, format)
}

// Target returns the table to write at a location. The reference names its format.
// It admits no store, so the location may come from a table's metadata.
func Target(store storage.Store, ref Ref) (history.Target, error) { return pathTarget(store, ref, "") }

func pathTarget(store storage.Store, ref Ref, sourceRoot string) (history.Target, error) {
	switch location := ref.Spell(ref.Location); ref.Format {
	case history.Iceberg:
		return icebergAt(store, location, sourceRoot), nil
	case history.Delta:
		return deltaAt(store, location, sourceRoot), nil
	default:
		return nil, unwritable(ref.Format)
	}
}

// TargetOf is Target for the translation of the table at sourceRoot, which is
// spelled as its engines spell it. The reference may name a catalog's table.
func TargetOf(ctx context.Context, store storage.Store, ref Ref, sourceRoot string, options plans.Options) (history.Target, error) {
	confined := confine(store, ref, storage.Canonical(sourceRoot))
	if err := confined.CheckFolders(); err != nil {
		return nil, err
	}
	if store = confined; !IsCatalog(ref.Location) {
		store.Admit(ref.Location, storage.Access{})
		return pathTarget(store, ref, sourceRoot)
	}
	opened, name, err := ref.inCatalog(ctx)
	if err != nil {
		return nil, err
	}
	store.Admit(sourceRoot, storage.Access{})
	switch ref.Format {
	case history.Iceberg:
		return icebergIn(ctx, store, opened, name, sourceRoot, options)
	case history.Delta:
		return deltaIn(store, opened, name, sourceRoot)
	default:
		return nil, unwritable(ref.Format)
	}
}

// confine keeps a target's writer to the folders that hold its metadata.
func confine(store storage.Store, ref Ref, sourceRoot string) *storage.Confined {
	root, beside := ref.Location, storage.Join(sourceRoot, icebergFolder)
	if IsCatalog(root) || ref.Format == history.Iceberg && root == beside {
		root = sourceRoot // nobody named the folders below it
	}
	switch {
	case ref.Format == history.Delta:
		return storage.Confine(store, root, deltawrite.Folders(root)...)
	case IsCatalog(ref.Location):
		return storage.Confine(store, root, catalogHomes(root)...)
	default:
		return storage.Confine(store, root, icebergwrite.Folders(ref.Location)...)
	}
}

// icebergFolder starts with an underscore, so vacuums spare it.
const icebergFolder = "_iceberg"

// catalogHomes are the folders that hold catalogs' tables over a source. New
// ones go beside a path-based target's folder, which an engine may drop whole.
func catalogHomes(sourceRoot string) []string {
	return []string{storage.Join(sourceRoot, icebergFolder+"_catalogs"), storage.Join(sourceRoot, icebergFolder)}
}

// RootAround returns the root of the source in which a target at a location lies by default.
func RootAround(location string) string {
	root, _, _ := strings.Cut(location, "/"+icebergFolder)
	return root
}

// DefaultTarget is where a source's translation goes unless the user says otherwise.
func DefaultTarget(source history.Table, to history.Format) Ref {
	ref := Ref{Format: to, Location: storage.Canonical(source.Location), spelling: source.Location}
	if to == history.Iceberg {
		ref.Location = storage.Join(ref.Location, icebergFolder)
	}
	return ref
}
