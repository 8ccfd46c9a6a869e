package main

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// floorTimes is how long the parts of a translation take that involve no format's rules, each alone on all cores.
// Their sum estimates what better plumbing cannot remove.
type floorTimes struct {
	// scanning reads the source's metadata files, and inflates them or checks their JSON's syntax.
	scanning time.Duration
	// listing reads the names in the touched partitions of a Hudi source, whose readers find files by name. A verifier needs listingAll.
	listing, listingAll time.Duration
	// statistics decodes those that the source's metadata has.
	statistics time.Duration
	footers    time.Duration
	// sizing checks each data file, where its footer is not read.
	sizing time.Duration
	// printing turns the statistics' figures into text, for a Delta target.
	printing             time.Duration
	compressing, writing time.Duration
	// rescanning is scanning for what a running sync wrote.
	rescanning time.Duration
}

// floors gives the time with each input read once, then with what apply must read again
// since only the plan reaches it, and then with what a verifier must read of both tables and the data.
func (r *result) floors() (once, applied, verified time.Duration) {
	f := r.floor
	source := f.scanning + f.statistics
	once = source + f.listing + f.footers + f.printing + f.compressing + f.writing
	applied = once + source + f.sizing
	if r.from == history.Hudi {
		applied = once + source + f.footers // for the statistics
	}
	return once, applied, applied + source + f.listingAll + f.footers + f.rescanning
}

func timed(work func() error) (time.Duration, error) {
	runtime.GC()
	start := time.Now()
	err := work()
	return time.Since(start), err
}

// timeFloor takes the fastest of three tries at each part, for the files that the last run added. It writes below scratch.
func timeFloor(ctx context.Context, t *table, w workload, scratch string) (times floorTimes, err error) {
	store := storage.New()
	added := t.inventory().without(t.beforeStep)
	written, err := readAll(ctx, store, added.target)
	if err != nil {
		return times, err
	}
	payloadsOf, compress, write := deflatedPayloads, deflateAll, stageAll
	if t.to == history.Delta {
		payloadsOf, compress, write = checkpointPages, snappyAll, publishAll
	}
	payloads, err := payloadsOf(written)
	if err != nil {
		return times, err
	}
	statistics, schema, err := statisticsOf(ctx, store, t, added.data)
	if err != nil {
		return times, err
	}
	var partitions, allPartitions, verified []string
	if t.from == history.Hudi {
		partitions = foldersOf(added.data)
		allPartitions = foldersOf(dataFiles(t.dir))
	}
	if w.warm {
		isOther := func(path string) bool { return filepath.Ext(path) != ".avro" && filepath.Ext(path) != ".json" }
		verified = slices.DeleteFunc(added.target, isOther)
	}
	var printed []history.Stats
	if t.to == history.Delta {
		printed = statistics
	}
	for try := range 3 {
		for i, file := range written {
			written[i].Location = filepath.Join(scratch, strconv.Itoa(try), "metadata", filepath.Base(file.Location))
		}
		parts := []struct {
			fastest *time.Duration
			work    func() error
		}{
			{&times.scanning, func() error { return scanAll(ctx, store, added.source) }},
			{&times.listing, func() error { return listAll(ctx, store, partitions) }},
			{&times.listingAll, func() error { return listAll(ctx, store, allPartitions) }},
			{&times.statistics, func() error { return decodeAll(ctx, statistics) }},
			{&times.footers, func() error { return readEach(ctx, added.data, ownReader(ctx)) }},
			{&times.sizing, func() error { _, err := store.Sizes(ctx, added.data); return err }},
			{&times.printing, func() error { return decodeAndPrintAll(ctx, printed, schema) }},
			{&times.compressing, func() error { return compress(ctx, payloads) }},
			{&times.writing, func() error { return write(ctx, store, written) }},
			{&times.rescanning, func() error { return scanAll(ctx, store, verified) }},
		}
		for _, part := range parts {
			syscall.Sync()
			took, err := timed(part.work)
			if err != nil {
				return times, err
			}
			*part.fastest = min(took, cmp.Or(*part.fastest, took))
		}
	}
	times.printing = max(times.printing-times.statistics, 0) // it had to decode them too
	return times, nil
}

func readAll(ctx context.Context, store storage.Store, paths []string) (files []storage.File, err error) {
	files = make([]storage.File, len(paths))
	for i := 0; err == nil && i < len(paths); i++ {
		files[i].Location = paths[i]
		files[i].Data, err = store.Read(ctx, paths[i])
	}
	return files, err
}
