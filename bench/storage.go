package main

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

// storageTimes is how long a translation's calls to the file system take with
// nothing decoded or encoded. Their sum estimates what tuning the formats' code cannot
// remove; a real run overlaps some of the waiting.
type storageTimes struct {
	// reading and sizing are one pass over the source's metadata and data files. Plan and apply each make one.
	reading, sizing time.Duration
	writing         time.Duration
}

func (s storageTimes) total() time.Duration { return 2*(s.reading+s.sizing) + s.writing }

func timed(work func() error) (time.Duration, error) {
	runtime.GC()
	start := time.Now()
	err := work()
	return time.Since(start), err
}

// timeStorage writes its copy of the target's metadata below scratch.
func timeStorage(ctx context.Context, t *table, scratch string) (times storageTimes, err error) {
	store := storage.New()
	// The patterns are not malformed, and Glob has no other error.
	source, _ := filepath.Glob(filepath.Join(t.dir, sourceMetadata[t.from]))
	data := dataFiles(t.dir)
	_, folder := t.target(xlateRoot)
	written, _ := filepath.Glob(filepath.Join(folder, "*"))
	copies := make([]storage.File, len(written))
	for i, path := range written {
		copies[i].Data, err = store.Read(ctx, path)
		if err != nil {
			return times, err
		}
		copies[i].Location = filepath.Join(scratch, filepath.Base(folder), filepath.Base(path))
	}
	// Each pass is timed the second time round, when the system has its files in memory.
	for range 2 {
		times.reading, err = timed(func() error { return readAll(ctx, store, source) })
		if err != nil {
			return times, err
		}
		times.sizing, err = timed(func() error { _, err := store.Sizes(ctx, data); return err })
		if err != nil {
			return times, err
		}
	}
	write := stageAll
	if t.to == history.Delta {
		write = publishAll
	}
	times.writing, err = timed(func() error { return write(ctx, store, copies) })
	return times, err
}

var sourceMetadata = map[history.Format]string{history.Delta: "_delta_log/*.json", history.Iceberg: "metadata/*"}

func dataFiles(dir string) []string {
	direct, _ := filepath.Glob(filepath.Join(dir, "region=*", "*.parquet"))
	nested, _ := filepath.Glob(filepath.Join(dir, "data", "region=*", "*.parquet"))
	return slices.Concat(direct, nested)
}

func readAll(ctx context.Context, store storage.Store, paths []string) error {
	return parallel.Each(ctx, runtime.GOMAXPROCS(0), len(paths), func(ctx context.Context, i int) error {
		_, err := store.Read(ctx, paths[i])
		return err
	})
}

// stageAll writes as Iceberg needs: any number of files at once, and then the one that names them.
func stageAll(ctx context.Context, store storage.Store, files []storage.File) error {
	head := slices.IndexFunc(files, func(file storage.File) bool { return strings.HasSuffix(file.Location, ".metadata.json") })
	err := parallel.Each(ctx, runtime.GOMAXPROCS(0), len(files), func(ctx context.Context, i int) error {
		if i == head {
			return nil
		}
		return store.Stage(ctx, files[i].Location, files[i].Data)
	})
	if err != nil {
		return err
	}
	return store.Publish(ctx, storage.AtOnce, files[head])
}

// publishAll writes as Delta needs: each file whole and durable before it appears, and all in order.
func publishAll(ctx context.Context, store storage.Store, files []storage.File) error {
	const filesPerBatch, batchesAtOnce = 1000, 2
	batches := slices.Collect(slices.Chunk(files, filesPerBatch))
	turns := make([]chan struct{}, len(batches)+1)
	for i := range turns {
		turns[i] = make(chan struct{})
	}
	close(turns[0])
	return parallel.Each(ctx, batchesAtOnce, len(batches), func(ctx context.Context, i int) error {
		defer close(turns[i+1])
		return store.Publish(ctx, func() error {
			select {
			case <-turns[i]:
			case <-ctx.Done():
			}
			return ctx.Err()
		}, batches[i]...)
	})
}
