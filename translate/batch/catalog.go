package batch

import (
	"cmp"
	"context"
	"fmt"

	"github.com/xlate-tables/xlate/internal/config"
	"github.com/xlate-tables/xlate/internal/connect"
	"github.com/xlate-tables/xlate/internal/option"
)

// reachTables returns the context in which the folder's tables can be opened.
func (f *Folder) reachTables(ctx context.Context, options Options) (context.Context, error) {
	ctx, _, err := config.WithCatalog(connect.Ensure(ctx), cmp.Or(options.CatalogFile, f.index.CatalogConfig))
	if err != nil && options.CatalogFile == "" {
		err = fmt.Errorf("%w. The folder was planned with that file; give its place with --iceberg-catalog-config", err)
	}
	return ctx, option.Reword(ctx, err)
}
