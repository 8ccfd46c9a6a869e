// Package connect puts the clients of object stores and catalogs in a context.
package connect

import (
	"context"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/cloud"
)

// Ensure returns a context that has a store and a set of catalogs. It keeps
// those that ctx has, and otherwise makes new ones that the environment
// configures. Each public function that reaches a table calls it first.
func Ensure(ctx context.Context) context.Context {
	if !storage.In(ctx) {
		ctx = storage.With(ctx, storage.NewPool(storage.Options{Open: cloud.Opener(nil)}).NewStore())
	}
	return catalog.WithSet(ctx, catalog.SetFrom(ctx))
}
