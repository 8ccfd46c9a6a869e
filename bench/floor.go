package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"

	"github.com/xlate-tables/xlate/internal/avrofile"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/jsonwalk"
	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

// floorTimes is how long the parts of a translation take that involve no format's rules.
// Their sum estimates what tuning cannot remove; a real run overlaps some of the waiting.
type floorTimes struct {
	// scanning reads the source's metadata files, and inflates them or checks their JSON's syntax.
	scanning time.Duration
	// sizing checks each data file, where its footer is not read.
	sizing               time.Duration
	compressing, writing time.Duration
}

// floors gives the time with each input read once, and with what apply must read again since only the plan reaches it.
func (r *result) floors() (once, twice time.Duration) {
	f := r.floor
	once = f.scanning + r.footers.own + f.compressing + f.writing
	if r.to == history.Iceberg {
		return once, once + f.scanning + r.footers.own
	}
	return once, once + f.scanning + f.sizing
}

func timed(work func() error) (time.Duration, error) {
	runtime.GC()
	start := time.Now()
	err := work()
	return time.Since(start), err
}

// timeFloor writes its copy of the target's metadata below scratch.
func timeFloor(ctx context.Context, t *table, scratch string) (times floorTimes, err error) {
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
		times.scanning, err = timed(func() error { return scanAll(ctx, store, source) })
		if err != nil {
			return times, err
		}
		times.sizing, err = timed(func() error { _, err := store.Sizes(ctx, data); return err })
		if err != nil {
			return times, err
		}
	}
	times.compressing, err = timeCompressing(ctx, copies)
	if err != nil {
		return times, err
	}
	write := stageAll
	if t.to == history.Delta {
		write = publishAll
	}
	times.writing, err = timed(func() error { return write(ctx, store, copies) })
	return times, err
}

var sourceMetadata = map[history.Format]string{
	history.Delta: "_delta_log/*.json", history.Iceberg: "metadata/*", history.Hudi: ".hoodie/*.commit",
}

func dataFiles(dir string) []string {
	direct, _ := filepath.Glob(filepath.Join(dir, "region=*", "*.parquet"))
	nested, _ := filepath.Glob(filepath.Join(dir, "data", "region=*", "*.parquet"))
	return slices.Concat(direct, nested)
}

func scanAll(ctx context.Context, store storage.Store, paths []string) error {
	return parallel.Each(ctx, runtime.GOMAXPROCS(0), len(paths), func(ctx context.Context, i int) error {
		data, err := store.Read(ctx, paths[i])
		if err != nil {
			return err
		}
		defer storage.Recycle(data)
		if strings.HasSuffix(paths[i], ".avro") {
			return eachBlock(data, func(bool, []byte) {})
		}
		text := jsonwalk.New(data)
		for text.Peek() != 0 {
			text.Skip()
		}
		return text.End()
	})
}

func eachBlock(data []byte, visit func(deflated bool, payload []byte)) error {
	file, err := avrofile.Parse(data)
	if err != nil {
		return err
	}
	return file.EachBlock(limit.AvroBlock, func(block avrofile.Block) error {
		visit(string(file.Codec) == "deflate", block.Payload)
		return nil
	})
}

// timeCompressing deflates the manifests' entries again. Manifest lists share their blocks, and are left out.
func timeCompressing(ctx context.Context, files []storage.File) (time.Duration, error) {
	var payloads [][]byte
	for _, file := range files {
		if !strings.HasSuffix(file.Location, ".avro") || !bytes.Contains(file.Data, []byte("manifest_entry")) {
			continue
		}
		err := eachBlock(file.Data, func(deflated bool, payload []byte) {
			if deflated {
				payloads = append(payloads, bytes.Clone(payload))
			}
		})
		if err != nil {
			return 0, err
		}
	}
	workers := runtime.GOMAXPROCS(0)
	return timed(func() error {
		return parallel.Each(ctx, workers, workers, func(_ context.Context, worker int) error {
			writer, err := flate.NewWriter(io.Discard, flate.BestSpeed)
			for i := worker; err == nil && i < len(payloads); i += workers {
				writer.Reset(io.Discard)
				_, err = writer.Write(payloads[i])
				err = errors.Join(err, writer.Close())
			}
			return err
		})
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
