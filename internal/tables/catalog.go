package tables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

func openCatalog(ctx context.Context, name catalog.Name) (*catalog.Opened, error) {
	opened, err := catalog.Open(ctx, name.Catalog)
	if errors.Is(err, catalog.ErrConfig) {
		return nil, fmt.Errorf("%w: %w", plans.ErrUsage, err)
	}
	return opened, err
}

// Catalog opens the catalog that the reference names, and returns the table's name there.
func (r Ref) Catalog(ctx context.Context) (*catalog.Opened, catalog.Name, error) {
	name, err := catalog.ParseName(r.Location)
	if err != nil {
		return nil, name, err
	}
	opened, err := openCatalog(ctx, name)
	return opened, name, err
}

// Locate admits a reference's location to the store, after asking the catalog
// if it names one. Opening the result reads the table as it stands now.
func Locate(ctx context.Context, store storage.Store, ref Ref) (Ref, error) {
	if !IsCatalog(ref.Location) {
		store.Admit(tableFolder(ref.Location), storage.Access{})
		return ref, nil
	}
	if ref.entry != nil {
		return ref, nil
	}
	opened, name, err := ref.Catalog(ctx)
	if err != nil {
		return ref, err
	}
	entry, err := opened.Load(ctx, name)
	switch {
	case errors.Is(err, catalog.ErrNoTable):
		return ref, fmt.Errorf("%w; xlate discover %s lists the namespace", err, name.Named(""))
	case err != nil:
		return ref, err
	case entry.Computed != "":
		return ref, fmt.Errorf("%s is a %s according to its catalog, so any files that it has need not hold the rows that it shows; "+
			"copy the rows to a table, and translate that", name, entry.Computed)
	case entry.Format == "" || !storage.IsAbsolute(cmp.Or(entry.Metadata, entry.Location)):
		return ref, fmt.Errorf("%s is not a %s table according to its catalog; if it is one, give its location", name, Titles("or"))
	case ref.Format != "" && ref.Format != entry.Format:
		return ref, fmt.Errorf(
			"%w: %s is a %s table according to its catalog; leave out the prefix %s:, or correct it",
			plans.ErrUsage, name, entry.Format, ref.Format)
	}
	access := opened.Access
	if entry.Vended.Renew != nil {
		access = entry.Vended
	}
	if access.Renew != nil && access.Settings == nil {
		access.Settings, err = access.Renew(ctx)
		if err != nil {
			return ref, err
		}
	}
	ref.entry = entry
	ref.spelling = cmp.Or(entry.Location, entry.Metadata)
	store.Admit(entry.Location, access)
	store.Admit(tableFolder(entry.Metadata), access)
	if entry.Definition != nil {
		for _, partition := range entry.Definition.Partitions {
			if _, inside := storage.Relative(entry.Location, partition.Location); !inside {
				store.Admit(partition.Location, access)
			}
		}
	}
	return ref, nil
}

// served returns the metadata that a catalog hands to its clients, or nil if they read its file.
func (r Ref) served(ctx context.Context) ([]byte, error) {
	opened, name, err := r.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	return opened.Served(ctx, name)
}

// tableFolder is the location, or the table's root if it is a metadata file.
func tableFolder(location string) string {
	if dir := storage.Dir(location); formatOfFile(location) != "" {
		return strings.TrimSuffix(dir, "/metadata")
	}
	return location
}

// ShareAccess lets a source that is named by its location use the storage
// settings of the target's catalog, which has to reach the same files.
func ShareAccess(ctx context.Context, store storage.Store, source, target Ref) error {
	if !IsCatalog(target.Location) || IsCatalog(source.Location) {
		return nil
	}
	opened, _, err := target.Catalog(ctx)
	if err == nil {
		store.Admit(tableFolder(source.Location), opened.Access)
	}
	return err
}

// Listed is a table of a namespace.
type Listed struct {
	// Ref opens the table, and Table is its own name.
	Ref, Table string
	// Format is empty for a view, or a table of no lake format.
	Format history.Format
	// Location is empty where the catalog's listing does not give it.
	Location string
}

// ListNamespace lists catalog://NAME/namespace, in the order of names.
func ListNamespace(ctx context.Context, text string) ([]Listed, error) {
	namespace, err := catalog.ParseNamespace(text)
	if err != nil {
		return nil, fmt.Errorf("%w: %s does not have the form catalog://NAME/namespace", plans.ErrUsage, storage.Redact(text))
	}
	opened, err := openCatalog(ctx, namespace)
	if err != nil {
		return nil, err
	}
	entries, err := opened.List(ctx, namespace)
	var listed []Listed
	for _, entry := range entries {
		listed = append(listed, Listed{entry.Name.String(), entry.Name.Table, entry.Format, storage.Redact(entry.Location)})
	}
	slices.SortFunc(listed, func(a, b Listed) int { return strings.Compare(a.Table, b.Table) })
	return listed, err
}
