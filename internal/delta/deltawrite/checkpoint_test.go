package deltawrite_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

var (
	byQ           = history.PartitionField{Key: "q", Transform: history.Identity}
	twoPartitions = &history.Schema{
		Fields: append(slices.Clip(schema.Fields), field("q", history.Type{Kind: history.Long})),
		Lookup: history.ByName, Partition: []history.PartitionField{byP, byQ},
	}
)

// numbered has deletes if n is a multiple of 1000, and a null p if it is one of 3.
func (t table) numbered(n int64) *history.File {
	p := history.BytesValue(fmt.Sprint("p", n%5))
	deleted := []uint64(nil)
	if n%3 == 0 {
		p = history.Value{}
	}
	if n%1000 == 0 {
		deleted = []uint64{1, 2}
	}
	file := t.file(fmt.Sprint("f", n), p, deleted...)[0]
	file.Size = n + 1
	file.Partition = append(file.Partition, history.PartitionValue{PartitionField: byQ, Value: history.IntValue(n % 2)})
	file.Stats = history.StatsList{{Key: "id", Lower: history.IntValue(n), Upper: history.IntValue(n), Nulls: 0}}
	return file
}

// manyPages has 12 versions that add 1000 files each, and 12 that remove one.
func (t table) manyPages() (versions []history.Version, live []int64) {
	for i := range int64(12) {
		v := history.Version{Schema: twoPartitions}
		for n := i * 1000; n < (i+1)*1000; n++ {
			v.Added = append(v.Added, t.numbered(n))
			if n%1000 != 77 {
				live = append(live, n)
			}
		}
		versions = append(versions, v, history.Version{Schema: twoPartitions, Removed: []*history.File{t.numbered(i*1000 + 77)}})
	}
	return versions, live
}

func (t table) lastCheckpoint() []byte {
	log, err := delta.ListLog(t.Context(), &storage.Local{}, t.root)
	t.must(err)
	checkpoint := log.CheckpointAtOrBefore(log.Head())
	if checkpoint.Version != log.Head() {
		t.Fatalf("the last checkpoint is of version %d, not %d", checkpoint.Version, log.Head())
	}
	data, err := os.ReadFile(checkpoint.Parts[0].Location)
	t.must(err)
	return data
}

func TestTheLibraryReadsEveryColumnOfACheckpoint(t *testing.T) {
	type vector struct {
		Cardinality int64 `parquet:"cardinality"`
	}
	type add struct {
		Path       string             `parquet:"path"`
		Partition  map[string]*string `parquet:"partitionValues"`
		Size       int64              `parquet:"size"`
		Modified   int64              `parquet:"modificationTime"`
		DataChange bool               `parquet:"dataChange"`
		Stats      string             `parquet:"stats,optional"`
		Vector     *vector            `parquet:"deletionVector"`
	}
	type row struct {
		Add *add `parquet:"add"`
	}
	table := newTable(t)
	table.target.SetStatsBudget(20 << 10)
	versions, live := table.manyPages()
	table.commit(versions...)
	want := []row{{}, {}} // the protocol and the metadata
	for _, n := range live {
		a := &add{
			Path:      fmt.Sprint("f", n),
			Size:      n + 1,
			Modified:  start.UnixMilli() + 23,
			Partition: map[string]*string{"p": nil, "q": new(fmt.Sprint(n % 2))},
			Stats:     fmt.Sprintf(`{"numRecords":9,"minValues":{"id":%d},"maxValues":{"id":%[1]d},"nullCount":{"id":0}}`, n),
		}
		if n%3 != 0 {
			a.Partition["p"] = new(fmt.Sprint("p", n%5))
		}
		if n%1000 == 0 {
			a.Vector = &vector{2}
			a.Stats = a.Stats[:len(a.Stats)-1] + `,"tightBounds":false}`
		}
		want = append(want, row{a})
	}
	data := table.lastCheckpoint()
	got, err := parquet.Read[row](bytes.NewReader(data), int64(len(data)))
	table.must(err)
	if len(got) != len(want) {
		t.Fatalf("%d rows, want %d", len(got), len(want))
	}
	for i := range want {
		if difference := cmp.Diff(want[i], got[i]); difference != "" {
			t.Fatalf("row %d: %s", i, difference)
		}
	}
}

// A run that completes another's checkpoint of several parts depends on this.
func TestACheckpointDoesNotDependOnHowTheRunsWereCut(t *testing.T) {
	checkpoint := func(cut int) []byte {
		table := newTable(t)
		versions, _ := table.manyPages()
		for i := range versions {
			for _, file := range versions[i].Added {
				file.Deletes = nil // a vector's file is named by its run
			}
		}
		if cut > 0 {
			table.commit(versions[:cut]...)
		}
		table.commit(versions[cut:]...)
		return table.lastCheckpoint()
	}
	whole := checkpoint(0)
	for _, cut := range []int{1, 4, 13} {
		if !bytes.Equal(checkpoint(cut), whole) {
			t.Errorf("a second run from version %d writes another checkpoint", cut)
		}
	}
}

func TestARerunCompletesACheckpointInParts(t *testing.T) {
	for _, c := range []struct {
		begun       string // the part that was left, if it is not this release's
		left, parts int
	}{{"", 0, 3}, {"other bytes", 0, 4}, {"other bytes", 2, 4}} {
		table := newTable(t)
		table.target.SetPartSize(2)
		var files []*history.File
		for i := range 5 {
			files = append(files, table.file(fmt.Sprint("f", i), history.BytesValue("a"))...)
		}
		table.commit(history.Version{Whole: true, Added: files, Stamps: map[string]string{history.StampPlan: "plan"}})
		written, _ := filepath.Glob(table.root + "/_delta_log/*checkpoint*")
		for _, lost := range slices.Delete(slices.Clone(written), c.left, c.left+1) {
			table.must(os.Remove(lost))
		}
		if c.begun != "" {
			table.must(os.WriteFile(written[c.left], []byte(c.begun), 0o600))
		}
		table.commit()
		log, err := delta.ListLog(t.Context(), &storage.Local{}, table.root)
		table.must(err)
		if len(log.Checkpoints) != 1 || len(log.Checkpoints[0].Parts) != c.parts {
			t.Fatalf("after %q, the checkpoints are %v", c.begun, log.Checkpoints)
		}
		actions, err := log.ReadCheckpoint(t.Context(), &log.Checkpoints[0], delta.WithoutStats)
		table.must(err)
		if len(actions.Files) != len(files) {
			t.Errorf("after %q, the checkpoint has %d files", c.begun, len(actions.Files))
		}
	}
}
