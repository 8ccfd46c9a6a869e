// Package warm keeps what a long-running process has decoded of files that never change.
package warm

import (
	"context"
	"sync"
)

// Cache holds one value for each key, within a budget. A nil one holds nothing.
type Cache struct {
	mu      sync.Mutex
	room    int
	entries map[any]entry
}

type entry struct {
	value any
	size  int
}

// New returns a cache of at most so many bytes.
func New(budget int) *Cache { return &Cache{room: budget, entries: map[any]entry{}} }

type contextKey struct{}

// With lets readers use a cache.
func With(ctx context.Context, c *Cache) context.Context {
	return context.WithValue(ctx, contextKey{}, c)
}

// From returns the context's cache, or nil.
func From(ctx context.Context) *Cache {
	c, _ := ctx.Value(contextKey{}).(*Cache)
	return c
}

// Get returns a key's value, or nil.
func (c *Cache) Get(key any) any {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[key].value
}

// Put replaces a key's value, or forgets it if there is no room. Tables take turns, so evicting others would leave each with nothing.
func (c *Cache) Put(key, value any, size int) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.room += c.entries[key].size
	delete(c.entries, key)
	if size <= c.room {
		c.room -= size
		c.entries[key] = entry{value, size}
	}
}
