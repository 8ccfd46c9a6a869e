package tables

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
	"github.com/xlate-tables/xlate/plans"
)

func icebergAt(store storage.Store, location, sourceRoot string) history.Target {
	return icebergwrite.NewSpelledTarget(store, location, sourceRoot)
}

func icebergIn(ctx context.Context, store storage.Store, opened *catalog.Opened, name catalog.Name, sourceRoot string, options plans.Options) (history.Target, error) {
	identity, err := opened.Identity(ctx, name)
	if err != nil {
		return nil, err
	}
	place := icebergwrite.CatalogPlace{
		Root: sourceRoot, Homes: catalogHomes(sourceRoot), Catalog: identity, AtRoot: options.CatalogLocation == plans.CatalogLocationSource,
	}
	for _, home := range place.Homes {
		store.Admit(home, opened.Access)
	}
	return namedIceberg{icebergwrite.NewCatalogTarget(store, opened, name, place), store, opened, name, place}, nil
}

// namedIceberg is a catalog's table, whose files stay where they are when it is renamed.
type namedIceberg struct {
	*icebergwrite.CatalogTarget
	store   storage.Store
	catalog *catalog.Opened
	name    catalog.Name
	place   icebergwrite.CatalogPlace
}

// Revert implements history.Target. Where the name is free, the plan's files
// look like those of a run that failed, but may be a live table's.
func (t namedIceberg) Revert(ctx context.Context, revert history.Revert) (history.Reverted, error) {
	_, err := t.catalog.Load(ctx, t.name)
	if errors.Is(err, catalog.ErrNoTable) {
		err = t.refuseRenamed(ctx, revert.Plan)
	}
	if err != nil {
		return history.Reverted{}, err
	}
	return t.CatalogTarget.Revert(ctx, revert)
}

func (t namedIceberg) refuseRenamed(ctx context.Context, plan string) error {
	entries, err := t.catalog.List(ctx, t.name.Named(""))
	if errors.Is(err, catalog.ErrNoNamespace) {
		return nil
	} else if err != nil {
		return err
	}
	return parallel.Each(ctx, t.store.Parallelism(t.place.Root), len(entries), func(ctx context.Context, i int) (err error) {
		entry := &entries[i]
		if entry.Format == history.Iceberg && entry.Metadata == "" {
			if entry, err = t.catalog.Load(ctx, entry.Name); errors.Is(err, catalog.ErrNoTable) || errors.Is(err, storage.ErrDenied) {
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
