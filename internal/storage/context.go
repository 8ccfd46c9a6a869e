package storage

import "context"

type storeKey struct{}

// With returns a context whose work uses store, so that a batch can share one
// and tests can inject faults.
func With(ctx context.Context, store Store) context.Context {
	return context.WithValue(ctx, storeKey{}, store)
}

// In reports whether a context has a store.
func In(ctx context.Context) bool { return ctx.Value(storeKey{}) != nil }

// From returns the context's store, or a new one for local files. A public
// function calls connect.Ensure first, so that it reaches buckets too.
func From(ctx context.Context) Store {
	if store, ok := ctx.Value(storeKey{}).(Store); ok {
		return store
	}
	return New()
}
