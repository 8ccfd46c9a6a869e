package deltawrite

import (
	"cmp"
	"context"
	"slices"

	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

// A batch of commits shares one flush to disk.
const (
	batchBytes = 4 << 20
	batchFiles = 1000
)

// outbox holds the files that are written but not yet visible.
type outbox struct {
	pending      []storage.File
	pendingBytes int
	// pointer is the content of _last_checkpoint, once pending is published.
	pointer []byte
	// Two batches are under way at most: the last is written out while the one before is published.
	beforeLast, last *batch
	spare            chan []byte
}

// batch is files on their way. It fails if any before it did.
type batch struct {
	done chan struct{}
	err  error
}

func (b *batch) wait() error {
	if b == nil {
		return nil
	}
	<-b.done
	return b.err
}

func (w *writer) queue(file storage.File) {
	w.pending = append(w.pending, file)
	w.pendingBytes += len(file.Data) + int(file.Size)
}

func (w *writer) flushIfFull(ctx context.Context) error {
	if w.pendingBytes < batchBytes && len(w.pending) < batchFiles {
		return nil
	}
	return w.flush(ctx)
}

// flush starts to publish the pending files, which appear after those before them.
func (w *writer) flush(ctx context.Context) error {
	if err := w.beforeLast.wait(); err != nil {
		return err
	}
	files := w.pending
	pointer := w.pointer
	previous := w.last
	next := &batch{done: make(chan struct{})}
	w.pending = nil
	w.pendingBytes = 0
	w.pointer = nil
	w.beforeLast = previous
	w.last = next
	go func() {
		defer close(next.done)
		err := parallel.Guard(func() error { return w.publishBatch(ctx, previous.wait, files, pointer) })
		next.err = cmp.Or(previous.wait(), err)
		w.recycle(files)
	}()
	return nil
}

// worthReusing is the size from which a commit's buffer is used again.
const worthReusing = 256 << 10

// withRoom returns data with room for more, in a published commit's buffer if one is free.
func (w *writer) withRoom(data []byte, more int) []byte {
	if more < worthReusing {
		return slices.Grow(data, more)
	}
	select {
	case buffer := <-w.spare:
		if cap(buffer) >= len(data)+more {
			return append(buffer[:0], data...)
		}
	default:
	}
	return slices.Grow(data, more+more/16)
}

// recycle leaves an object store's files alone: a request that timed out may still be reading them.
func (w *writer) recycle(published []storage.File) {
	for _, file := range published {
		if size := cap(file.Data); size >= worthReusing && size <= 2*batchBytes && storage.IsLocal(w.root) {
			select {
			case w.spare <- file.Data:
			default:
			}
		}
	}
}

func (t *Target) publishBatch(ctx context.Context, turn storage.Turn, files []storage.File, pointer []byte) error {
	if err := t.store.Publish(ctx, turn, files...); err != nil || pointer == nil {
		return err
	}
	return t.store.Replace(ctx, t.pointerLocation(), pointer)
}

// settle waits for the batches that are under way.
func (w *writer) settle() error { return w.last.wait() }
