package tables

import (
	"context"
	"errors"
	"fmt"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/iceberg"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

func init() { openers[history.Iceberg] = openIceberg }

func openIceberg(ctx context.Context, store storage.Store, location string, options Options) (history.Source, error) {
	source, err := iceberg.Open(ctx, store, location, iceberg.Options{
		Ref: options.Ref, AuthorKey: options.AuthorKey, Rewriter: options.Rewriter(), Independent: options.Independent,
		Current: options.inCatalog, Served: options.served,
	})
	if errors.Is(err, iceberg.ErrNoSuchRef) {
		return nil, fmt.Errorf("%w: --ref: %w", plans.ErrUsage, err)
	} else if err != nil {
		return nil, err
	}
	return source, nil
}
