package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/storage"
)

// footerTimes is how long one parallel read of a table's footers takes.
type footerTimes struct {
	count int
	// read is how many footers plan and apply read.
	read int64
	// library uses parquet-go's full decode, and own uses xlate's reader.
	library, own time.Duration
}

// mostTimed is how many footers are timed. The time for more is scaled from them.
const mostTimed = 100_000

func timeFooters(ctx context.Context, dir string) (times footerTimes, err error) {
	// Neither pattern is malformed, and Glob has no other error.
	direct, _ := filepath.Glob(filepath.Join(dir, "region=*", "*.parquet"))
	nested, _ := filepath.Glob(filepath.Join(dir, "data", "region=*", "*.parquet"))
	paths := slices.Concat(direct, nested)
	times.count, paths = len(paths), paths[:min(len(paths), mostTimed)]
	timed := func(read func(path string) error) (time.Duration, error) {
		runtime.GC()
		start := time.Now()
		err := parallel.Each(ctx, runtime.GOMAXPROCS(0), len(paths), func(_ context.Context, i int) error { return read(paths[i]) })
		return time.Duration(float64(time.Since(start)) * float64(times.count) / float64(max(len(paths), 1))), err
	}
	if times.library, err = timed(readWithLibrary); err != nil {
		return times, err
	}
	footers := parquetfile.NewFooters(storage.New())
	times.own, err = timed(func(path string) error {
		footer, err := footers.Read(ctx, path)
		if err == nil {
			_, err = footer.Stats(nil)
		}
		return err
	})
	return times, err
}

func readWithLibrary(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil {
		_, err = parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.SkipMagicBytes(true))
	}
	return errors.Join(err, file.Close())
}
