package main

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/avrofile"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/jsonwalk"
	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
)

// statisticsOf returns what the source's metadata says of some data files, still encoded, and the last schema.
func statisticsOf(
	ctx context.Context, store storage.Store, t *table, sortedPaths []string,
) (all []history.Stats, schema *history.Schema, err error) {
	source, err := tables.Open(ctx, store, tables.Ref{Format: t.from, Location: t.dir}, tables.Options{})
	if err != nil {
		return nil, nil, err
	}
	for v, err := range source.Versions(ctx, history.Scan{}) {
		if err != nil {
			return nil, nil, err
		}
		schema = v.Schema
		for _, file := range v.Added {
			if _, wanted := slices.BinarySearch(sortedPaths, file.Path); wanted && file.Stats != nil {
				all = append(all, file.Stats)
			}
		}
	}
	return all, schema, nil
}

func decodeAll(ctx context.Context, all []history.Stats) error {
	workers := runtime.GOMAXPROCS(0)
	return parallel.Each(ctx, workers, workers, func(_ context.Context, worker int) error {
		var columns []history.ColumnStats
		for i := worker; i < len(all); i += workers {
			columns = all[i].AppendTo(columns[:0])
		}
		return nil
	})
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

func listAll(ctx context.Context, store storage.Store, folders []string) error {
	return parallel.Each(ctx, runtime.GOMAXPROCS(0), len(folders), func(ctx context.Context, i int) error {
		_, err := store.List(ctx, folders[i], func(string) storage.Interest { return storage.NotAtAll })
		return err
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
