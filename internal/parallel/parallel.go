// Package parallel runs bounded concurrent work. A panic in a worker becomes
// an error, so that one bad table cannot end a whole batch.
package parallel

import (
	"context"
	"fmt"
	"iter"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Guard runs work, and returns a panic in it as an error.
func Guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, please report it: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

// Each calls work for 0 to count-1 on up to limit goroutines, and stops at the
// first error.
func Each(ctx context.Context, limit, count int, work func(ctx context.Context, i int) error) error {
	if count == 1 && ctx.Err() == nil {
		return Guard(func() error { return work(ctx, 0) }) // a goroutine would cost more than small work
	}
	var next atomic.Int64
	group, groupCtx := errgroup.WithContext(ctx)
	worker := func() error {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			if err := groupCtx.Err(); err != nil {
				return err
			}
			if err := work(groupCtx, i); err != nil {
				return err
			}
		}
		return nil
	}
	for range min(max(limit, 1), count) {
		group.Go(func() error { return Guard(worker) })
	}
	return group.Wait()
}

// Ordered yields work's results for 0 to count-1 in order, while up to ahead
// later ones are being computed. It stops after the first error.
func Ordered[T any](ctx context.Context, ahead, count int, work func(ctx context.Context, i int) (T, error)) iter.Seq2[T, error] {
	type result struct {
		value T
		err   error
	}
	return func(yield func(T, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()
		slots := make([]chan result, min(max(ahead, 1), count))
		for slot := range slots {
			slots[slot] = make(chan result)
			running.Go(func() {
				for i := slot; i < count; i += len(slots) {
					var r result
					r.err = Guard(func() (err error) {
						r.value, err = work(ctx, i)
						return err
					})
					select {
					case slots[slot] <- r:
					case <-ctx.Done():
						return
					}
				}
			})
		}
		for i := range count {
			var r result
			select {
			case r = <-slots[i%len(slots)]:
			case <-ctx.Done():
				r.err = ctx.Err()
			}
			if !yield(r.value, r.err) || r.err != nil {
				return
			}
		}
	}
}

// Ahead yields what a sequence yields, while the sequence goes on to its next
// value on another goroutine. It stops after the first error.
func Ahead[T any](ctx context.Context, sequence func(context.Context) iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		values := make(chan T)
		stopped := make(chan struct{})
		var failure error
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()
		defer close(stopped)
		running.Go(func() {
			defer close(values)
			failure = Guard(func() error { return send(sequence(ctx), values, stopped) })
		})
		for value := range values {
			if !yield(value, nil) {
				return
			}
		}
		if failure != nil {
			var none T
			yield(none, failure)
		}
	}
}

func send[T any](sequence iter.Seq2[T, error], values chan<- T, stopped <-chan struct{}) error {
	for value, err := range sequence {
		if err != nil {
			return err
		}
		select {
		case values <- value:
		case <-stopped:
			return nil
		}
	}
	return nil
}
