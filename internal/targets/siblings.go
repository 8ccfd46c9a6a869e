package targets

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/source"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
)

// Siblings returns the tables in the default places of a source's root, other
// than the source and one target. They list the same data files.
func Siblings(ctx context.Context, store storage.Store, from history.Table, own tables.Ref) ([]history.Table, error) {
	places, err := placesIn(ctx, store, from.Location)
	if errors.Is(err, storage.ErrNoListing) {
		return nil, nil // no target can lie in such a store
	} else if err != nil {
		return nil, err
	}
	var siblings []history.Table
	for _, place := range places {
		isSource := place.Format == from.Format && place.Location == from.Location
		if isSource || place.Format == own.Format && place.Location == own.Location {
			continue
		}
		table, err := tableAt(ctx, store, place)
		if err != nil && (ctx.Err() != nil || isUsual(place, from.Location)) {
			return nil, err
		}
		if table != nil && (table.Derived || table.TookBackFrom(from)) && table.ID != from.ID {
			siblings = append(siblings, *table)
		}
	}
	return siblings, nil
}

// isUsual reports whether a place is in a format's own folders. Other hidden ones may be anybody's, and closed.
func isUsual(place tables.Ref, root string) bool {
	return strings.HasPrefix(place.Location, Default(root, place.Format).Location)
}

// placesIn lists each format's default place, the hidden folders where a target may lie, and the folders of catalogs' tables.
func placesIn(ctx context.Context, store storage.Store, root string) ([]tables.Ref, error) {
	var places []tables.Ref
	for _, format := range All {
		info := format.Info()
		places = append(places, Default(root, info.Format))
		if info.Folder != "" {
			objects, err := store.List(ctx, root, func(string) storage.Interest { return storage.NotAtAll })
			if err != nil {
				return nil, err
			}
			for _, object := range objects {
				name := storage.Base(object.Location)
				if object.IsDir && mayHoldTarget(name) && name != info.Folder && !slices.Contains(info.CatalogFolders, name) {
					places = append(places, tables.Beside(root, name, info.Format))
				}
			}
		}
		for _, home := range info.CatalogFolders {
			objects, err := store.List(ctx, storage.Join(root, home), storage.Names)
			if err != nil {
				return nil, err
			}
			reader, _ := tables.SourceFormat(info.Format) // every target is a source too
			for _, object := range objects {
				if object.IsDir && storage.Base(object.Location) != reader.Info().Folder {
					places = append(places, tables.Beside(object.Location, "", info.Format))
				}
			}
		}
	}
	return places, nil
}

// mayHoldTarget reports whether a folder in a table's root is hidden from its engines, and neither a log nor a partition.
func mayHoldTarget(name string) bool {
	isLog := slices.ContainsFunc(tables.Sources, func(format source.Format) bool { return format.Info().Folder == name })
	return strings.IndexAny(name, "_.") == 0 && !isLog && !strings.Contains(name, "=")
}

// tableAt returns nil where there is no table, or only the remains of one.
func tableAt(ctx context.Context, store storage.Store, place tables.Ref) (*history.Table, error) {
	reader, _ := tables.SourceFormat(place.Format)
	if present, err := reader.Detect(ctx, store, place.Location); !present {
		return nil, err
	}
	opened, err := reader.Open(ctx, store, place.Location, source.Options{})
	if history.IsLost(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	table := opened.Table()
	table.Ref = place.String()
	return &table, nil
}
