package toiceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/iceberg/icebergwrite"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/plans"
)

// Open implements targets.Format.
func (f Format) Open(ctx context.Context, place tables.Place) (history.Target, error) {
	if tables.IsCatalog(place.Ref.Location) {
		return f.openInCatalog(ctx, place)
	}
	location := place.Ref.Location
	sourceRoot := storage.Canonical(place.SourceRoot)
	root := location
	if location == storage.Join(sourceRoot, defaultFolder) {
		root = sourceRoot // nobody named the folders below it
	}
	if err := place.Confine(root, icebergwrite.Folders(location)...); err != nil {
		return nil, err
	}
	return icebergwrite.NewSpelledTarget(place.Store, place.Ref.Spell(location), place.SourceRoot), nil
}

func (f Format) openInCatalog(ctx context.Context, place tables.Place) (history.Target, error) {
	var homes []string
	for _, folder := range f.Info().CatalogFolders {
		homes = append(homes, storage.Join(place.SourceRoot, folder))
	}
	if err := place.Confine(place.SourceRoot, homes...); err != nil {
		return nil, err
	}
	opened, name, err := place.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	identity, err := opened.Identity(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, home := range homes {
		place.Store.Admit(home, opened.Access)
	}
	files := icebergwrite.CatalogPlace{
		Root: place.SourceRoot, Homes: homes, Catalog: identity, AtRoot: place.Options.CatalogLocation == plans.CatalogLocationSource,
	}
	return catalogTable{icebergwrite.NewCatalogTarget(place.Store, opened, name, files), place.Store, opened, name, files}, nil
}

// catalogTable is a catalog's table, whose files stay where they are when it is renamed.
type catalogTable struct {
	*icebergwrite.CatalogTarget
	store   storage.Store
	catalog *catalog.Opened
	name    catalog.Name
	place   icebergwrite.CatalogPlace
}

// Revert implements history.Target. Where the name is free, the plan's files
// look like those of a run that failed, but may be a live table's.
func (t catalogTable) Revert(ctx context.Context, revert history.Revert) (history.Reverted, error) {
	_, err := t.catalog.Load(ctx, t.name)
	if errors.Is(err, catalog.ErrNoTable) {
		err = t.refuseRenamed(ctx, revert.Plan)
	}
	if err != nil {
		return history.Reverted{}, err
	}
	return t.CatalogTarget.Revert(ctx, revert)
}

func (t catalogTable) refuseRenamed(ctx context.Context, plan string) error {
	entries, err := t.catalog.List(ctx, t.name.Named(""))
	if errors.Is(err, catalog.ErrNoNamespace) {
		return nil
	} else if err != nil {
		return err
	}
	return parallel.Each(ctx, t.store.Parallelism(t.place.Root), len(entries), func(ctx context.Context, i int) (err error) {
		entry := &entries[i]
		if entry.Format == history.Iceberg && entry.Metadata == "" {
			entry, err = t.catalog.Load(ctx, entry.Name)
			if errors.Is(err, catalog.ErrNoTable) || errors.Is(err, storage.ErrDenied) {
				return nil
			} else if err != nil {
				return err
			}
		}
		file := storage.Canonical(entry.Metadata)
		if !t.place.Holds(file) {
			return nil
		}
		data, err := t.store.Read(ctx, file)
		if bytes.Contains(data, []byte(plan)) {
			return fmt.Errorf("%s is now called %s: %w", t.name, entry.Name, history.ErrBuiltOn)
		}
		return err
	})
}
