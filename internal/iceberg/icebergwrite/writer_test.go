package icebergwrite_test

import (
	"context"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	iceberggo "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/iceberg/icebergwrite"
	"github.com/xlate-tables/xlate/internal/storage"
)

// These partition names and types are the ones that iceberg-go's own writer fails on.
var awkward = &history.Schema{
	Fields: []history.Field{
		{Key: "a", Name: "1 é-a", ID: 1, Type: history.Type{Kind: history.Decimal, Precision: 30, Scale: 2}},
		{Key: "b", Name: "b.b", ID: 2, Type: history.Type{Kind: history.Decimal, Precision: 4}},
		{Key: "n", Name: "n", ID: 3, Type: history.Type{Kind: history.Long}},
	},
	Mapping:   []history.MappedName{{ID: 3, Names: []string{"n"}}},
	Partition: []history.PartitionField{{Key: "a", Transform: history.Identity}, {Key: "b", Transform: history.Identity}},
}

func dataFile(n int) *history.File {
	return &history.File{
		Path: fmt.Sprintf("/data/%d.parquet", n), Size: 100, Rows: 10,
		Partition: []history.PartitionValue{
			{PartitionField: awkward.Partition[0], Value: history.DecimalValue(big.NewInt(int64(-n)))},
			{PartitionField: awkward.Partition[1]},
		},
		Stats: history.StatsList{{Key: "n", Lower: history.IntValue(int64(n)), Upper: history.IntValue(int64(n))}},
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, target history.Target, formatVersion int, versions []*history.Version) {
	t.Helper()
	base, err := target.State(t.Context())
	check(t, err)
	writer, err := target.Begin(t.Context(), history.Commit{
		Base:     base,
		Plan:     "plan" + versions[0].ID,
		Protocol: history.Protocol{IcebergVersion: formatVersion},
	})
	check(t, err)
	defer writer.Close()
	for _, v := range versions {
		_, err := writer.Write(t.Context(), v)
		check(t, err)
	}
	check(t, writer.Publish(t.Context()))
}

func version(n int) *history.Version {
	return &history.Version{
		Mark:      history.Mark{ID: fmt.Sprint(n), Time: time.UnixMilli(int64(n / 2))},
		Schema:    awkward,
		Operation: history.Overwrite,
	}
}

// churn returns versions, and each one's live files with their deleted row counts.
func churn(count int) (versions []*history.Version, states []map[string]int64) {
	random := rand.New(rand.NewPCG(1, 2))
	live := map[string]*history.File{}
	next := 0
	for n := range count {
		v := version(n)
		if paths := slices.Sorted(maps.Keys(live)); len(paths) > 0 && random.IntN(2) == 0 {
			old := live[paths[random.IntN(len(paths))]]
			v.Removed = append(v.Removed, old)
			delete(live, old.Path)
			if random.IntN(3) > 0 {
				updated := *old
				deleted := roaring64.New()
				deleted.AddRange(0, 1+random.Uint64N(9))
				updated.Deletes = history.LoadedDeletes{Bitmap: deleted}
				v.Added = append(v.Added, &updated)
			}
		}
		for range map[bool]int{true: 700, false: 1}[n == 20] {
			v.Added = append(v.Added, dataFile(next))
			next++
		}
		state := map[string]int64{}
		for _, file := range v.Added {
			live[file.Path] = file
		}
		for path, file := range live {
			state[path] = 0
			if file.Deletes != nil {
				state[path] = int64(file.Deletes.(history.LoadedDeletes).Bitmap.GetCardinality())
			}
		}
		versions = append(versions, v)
		states = append(states, state)
	}
	return versions, states
}

func TestIcebergGoReadsEverySnapshotAcrossRuns(t *testing.T) {
	for _, formatVersion := range []int{2, 3} {
		target := icebergwrite.NewTarget(new(storage.Local), t.TempDir())
		versions, states := churn(60)
		for run := range slices.Chunk(versions, 17) {
			write(t, target, formatVersion, run)
		}
		state, err := target.State(t.Context())
		check(t, err)
		data, err := os.ReadFile(state.MetadataLocation)
		check(t, err)
		metadata, err := table.ParseMetadataBytes(data)
		check(t, err)
		rowIDs := map[string]int64{}
		previous := int64(-1)
		for i, logged := range slices.Collect(metadata.SnapshotLogs()) {
			if logged.TimestampMs <= previous {
				t.Errorf("snapshot %d is not later than the one before", i)
			}
			previous = logged.TimestampMs
			if i%6 != 5 {
				continue
			}
			snapshot := metadata.SnapshotByID(logged.SnapshotID)
			if got := readState(t, snapshot, rowIDs); !maps.Equal(got, states[i]) {
				t.Fatalf("v%d, snapshot %d: got %d files, want %d, or other deletes", formatVersion, i, len(got), len(states[i]))
			}
			if got, want := snapshot.Summary.Properties["total-data-files"], fmt.Sprint(len(states[i])); got != want {
				t.Errorf("snapshot %d counts %s files, want %s", i, got, want)
			}
		}
		if ids := slices.Compact(slices.Sorted(maps.Values(rowIDs))); formatVersion == 3 && (len(ids) != len(rowIDs) || len(ids) < 700) {
			t.Errorf("%d files have %d distinct first row ids", len(rowIDs), len(ids))
		}
	}
}

// readState also checks that each file keeps its bounds and its first row id.
func readState(t *testing.T, snapshot *table.Snapshot, rowIDs map[string]int64) map[string]int64 {
	t.Helper()
	manifests, err := snapshot.Manifests(io.LocalFS{})
	check(t, err)
	state := map[string]int64{}
	for _, manifest := range manifests {
		for entry, err := range manifest.Entries(io.LocalFS{}, true) {
			check(t, err)
			file := entry.DataFile()
			if file.ContentType() != iceberggo.EntryContentData {
				state[*file.ReferencedDataFile()] += file.Count()
				continue
			}
			state[file.FilePath()] += 0
			bound, _ := iceberggo.LiteralFromBytes(iceberggo.PrimitiveTypes.Int64, file.LowerBoundValues()[3])
			if !strings.HasSuffix(file.FilePath(), fmt.Sprintf("/%v.parquet", bound)) {
				t.Fatalf("%s has the bound %v", file.FilePath(), bound)
			}
			if id := file.FirstRowID(); id != nil {
				if known, ok := rowIDs[file.FilePath()]; ok && known != *id {
					t.Fatalf("%s moved from row id %d to %d", file.FilePath(), known, *id)
				}
				rowIDs[file.FilePath()] = *id
			}
		}
	}
	return state
}

// byteCounter is a store that only counts what is staged. Appends never read it back.
type byteCounter struct {
	storage.Local
	staged atomic.Int64
}

func (c *byteCounter) Stage(_ context.Context, _ string, data []byte) error {
	c.staged.Add(int64(len(data)))
	return nil
}

func TestBytesWrittenGrowInLineWithVersions(t *testing.T) {
	bytesFor := func(count int) float64 {
		versions := make([]*history.Version, count)
		for n := range versions {
			versions[n] = version(n)
			versions[n].Added = []*history.File{dataFile(n)}
		}
		store := &byteCounter{}
		write(t, icebergwrite.NewTarget(store, t.TempDir()), 2, versions)
		return float64(store.staged.Load())
	}
	if ratio := bytesFor(3000) / bytesFor(300); ratio > 12 {
		t.Errorf("ten times the versions wrote %.1f times the bytes", ratio)
	}
}
