package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

// deflatedPayloads returns the manifests' entries. Manifest lists share their blocks, and are left out.
func deflatedPayloads(files []storage.File) (payloads [][]byte, err error) {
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
			return nil, err
		}
	}
	return payloads, nil
}

func deflateAll(ctx context.Context, payloads [][]byte) error {
	workers := min(runtime.GOMAXPROCS(0), len(payloads))
	return parallel.Each(ctx, workers, workers, func(_ context.Context, worker int) error {
		writer, err := flate.NewWriter(io.Discard, flate.BestSpeed)
		for i := worker; err == nil && i < len(payloads); i += workers {
			writer.Reset(io.Discard)
			_, err = writer.Write(payloads[i])
			err = errors.Join(err, writer.Close())
		}
		return err
	})
}

// checkpointPages returns the new commits' statistics in pages, if the run wrote a checkpoint, which holds them all again.
func checkpointPages(files []storage.File) (pages [][]byte, err error) {
	const pageSize = 128 << 10
	if !slices.ContainsFunc(files, func(file storage.File) bool { return strings.Contains(file.Location, ".checkpoint.") }) {
		return nil, nil
	}
	var text []byte
	for _, file := range files {
		if !strings.HasSuffix(file.Location, ".json") {
			continue
		}
		for line := range bytes.Lines(file.Data) {
			var action struct{ Add struct{ Stats string } }
			if err := json.Unmarshal(line, &action); err != nil {
				return nil, err
			}
			text = append(text, action.Add.Stats...)
		}
	}
	return slices.Collect(slices.Chunk(text, pageSize)), nil
}

func snappyAll(ctx context.Context, pages [][]byte) error {
	workers := runtime.GOMAXPROCS(0)
	return parallel.Each(ctx, workers, workers, func(_ context.Context, worker int) error {
		var packed []byte
		for i := worker; i < len(pages); i += workers {
			packed = s2.EncodeSnappy(packed[:cap(packed)], pages[i])
		}
		return nil
	})
}

// decodeAndPrintAll gives each figure to the standard library, with no names, rounding or escapes.
func decodeAndPrintAll(ctx context.Context, all []history.Stats, schema *history.Schema) error {
	var kinds history.Keyed[history.Kind]
	for column := range schema.Columns() {
		kinds.Add(column.Key, column.Type.Kind)
	}
	workers := runtime.GOMAXPROCS(0)
	return parallel.Each(ctx, workers, workers, func(_ context.Context, worker int) error {
		var columns []history.ColumnStats
		var text []byte
		for i := worker; i < len(all); i += workers {
			columns = all[i].AppendTo(columns[:0])
			text = text[:0]
			for c, at := 0, -1; c < len(columns); c++ {
				at = kinds.Find(columns[c].Key, at)
				text = appendFigure(text, columns[c].Lower, kinds.Values[at])
				text = appendFigure(text, columns[c].Upper, kinds.Values[at])
				text = strconv.AppendInt(text, columns[c].Nulls, 10)
			}
		}
		return nil
	})
}

func appendFigure(text []byte, value history.Value, kind history.Kind) []byte {
	const secondsPerDay = 86_400
	switch kind {
	case history.String:
		return append(text, value.Bytes()...)
	case history.Double:
		return strconv.AppendFloat(text, value.Float(), 'g', -1, 64)
	case history.Date:
		return time.Unix(value.Int()*secondsPerDay, 0).UTC().AppendFormat(text, time.RFC3339)
	case history.Timestamp:
		return time.UnixMicro(value.Int()).UTC().AppendFormat(text, time.RFC3339)
	default:
		return strconv.AppendInt(text, value.Int(), 10)
	}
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
