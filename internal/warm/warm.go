// Package warm keeps what a long-running process has decoded of files that never change.
package warm

import (
	"context"
	"sync"
)

// Cache holds one value for each key, within a budget.
type Cache struct {
	mu      sync.Mutex
	room    int
	entries map[any]entry
}

type entry struct {
	owner *Memory
	value any
	size  int
}

// New returns a cache of at most so many bytes.
func New(budget int) *Cache { return &Cache{room: budget, entries: map[any]entry{}} }

// Memory sees only what was put into a cache through it. A nil one holds nothing.
type Memory struct{ cache *Cache }

// Memory returns an empty one.
func (c *Cache) Memory() *Memory { return &Memory{c} }

type contextKey struct{}

// With lets readers use a memory.
func With(ctx context.Context, m *Memory) context.Context {
	return context.WithValue(ctx, contextKey{}, m)
}

// From returns the context's memory, or nil.
func From(ctx context.Context) *Memory {
	m, _ := ctx.Value(contextKey{}).(*Memory)
	return m
}

// Get returns a key's value, or nil.
func (m *Memory) Get(key any) any {
	if m == nil {
		return nil
	}
	m.cache.mu.Lock()
	defer m.cache.mu.Unlock()
	if found := m.cache.entries[key]; found.owner == m {
		return found.value
	}
	return nil
}

// Put replaces a key's value, or forgets it if there is no room. Tables take turns, so evicting others would leave each with nothing.
func (m *Memory) Put(key, value any, size int) {
	c := m.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	c.room += c.entries[key].size
	delete(c.entries, key)
	if size <= c.room {
		c.room -= size
		c.entries[key] = entry{m, value, size}
	}
}
