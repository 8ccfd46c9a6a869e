package tables

import (
	"context"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

func init() { openers[history.Delta] = openDelta }

func openDelta(ctx context.Context, store storage.Store, location string, options Options) (history.Source, error) {
	zone, err := options.Zone()
	if err != nil {
		return nil, err
	}
	if options.SourceTimezone == "" {
		zone = nil
	}
	source, err := delta.Open(ctx, store, location, delta.Options{
		UseCommitInfoTime: options.CommitTime == "commit-info",
		Zone:              zone,
		AuthorKey:         options.AuthorKey,
		AllStats:          options.Independent,
		Rewriter:          options.Rewriter(),
	})
	if err != nil {
		return nil, err
	}
	return source, nil
}
