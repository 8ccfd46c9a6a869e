package batch

import (
	"cmp"
	"context"
	"fmt"

	"github.com/xlate-tables/xlate/internal/config"
	"github.com/xlate-tables/xlate/internal/connect"
	"github.com/xlate-tables/xlate/internal/option"
)

// withCatalog defines the catalog of an XTable catalog file, if one is given.
func withCatalog(ctx context.Context, file string) (context.Context, *config.Catalog, error) {
	if file == "" {
		return ctx, nil, nil
	}
	defined, err := config.LoadCatalog(file)
	if err != nil {
		return ctx, nil, err
	}
	return defined.Define(ctx), defined, nil
}

// reachTables returns the context in which the folder's tables can be opened.
func (f *Folder) reachTables(ctx context.Context, options Options) (context.Context, error) {
	ctx, _, err := withCatalog(connect.Ensure(ctx), cmp.Or(options.CatalogFile, f.index.CatalogConfig))
	if err != nil && options.CatalogFile == "" {
		err = fmt.Errorf("%w. The folder was planned with that file; give its place with --iceberg-catalog-config", err)
	}
	return ctx, option.Reword(ctx, err)
}
