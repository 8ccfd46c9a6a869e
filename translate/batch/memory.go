package batch

import (
	"context"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"time"

	"github.com/xlate-tables/xlate/internal/storage"
)

// gate bounds a batch's memory. A table's size is unknown until it has been
// read, so past the bound every table but the oldest waits before its next
// read. The oldest always runs, so a table larger than the bound still ends.
type gate struct {
	short func() bool

	mu      sync.Mutex
	running []*turn // oldest first
}

// turn is one table's place at the gate.
type turn struct {
	gate *gate
	// oldest is closed once no older table runs.
	oldest chan struct{}
}

func newGate(memory uint64) *gate {
	return &gate{short: func() bool {
		// The collector lets the heap grow to twice what is live.
		return memory > 0 && liveHeap() > memory/2
	}}
}

func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func (g *gate) enter() *turn {
	g.mu.Lock()
	defer g.mu.Unlock()
	t := &turn{gate: g, oldest: make(chan struct{})}
	g.running = append(g.running, t)
	if len(g.running) == 1 {
		close(t.oldest)
	}
	return t
}

func (t *turn) leave() {
	g := t.gate
	if g.short() {
		runtime.GC() // or those who wait would not see what this table has freed
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	at := slices.Index(g.running, t)
	g.running = slices.Delete(g.running, at, at+1)
	if at == 0 && len(g.running) > 0 {
		close(g.running[0].oldest)
	}
}

// wait returns once the table may read, or the context has ended.
func (t *turn) wait(ctx context.Context) {
	const lookAgain = 100 * time.Millisecond
	for t.gate.short() {
		select {
		case <-t.oldest:
			return
		case <-ctx.Done():
			return
		case <-time.After(lookAgain):
		}
	}
}

// gatedStore is one table's view of the batch's store.
type gatedStore struct {
	storage.Store
	turn *turn
}

func (s gatedStore) Read(ctx context.Context, location string) ([]byte, error) {
	s.turn.wait(ctx)
	return s.Store.Read(ctx, location)
}

func (s gatedStore) ReadAt(ctx context.Context, location string, offset, length int64) ([]byte, error) {
	s.turn.wait(ctx)
	return s.Store.ReadAt(ctx, location, offset, length)
}

func (s gatedStore) ReadTail(ctx context.Context, location string, length int64) ([]byte, int64, error) {
	s.turn.wait(ctx)
	return s.Store.ReadTail(ctx, location, length)
}

func (s gatedStore) List(ctx context.Context, dir string, interest storage.Interests) ([]storage.Object, error) {
	s.turn.wait(ctx)
	return s.Store.List(ctx, dir, interest)
}
