package deltawrite_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/delta/deltawrite"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

var start = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func field(name string, t history.Type) history.Field {
	return history.Field{Key: name, Name: name, Physical: name, Type: t}
}

var (
	byP    = history.PartitionField{Key: "p", Transform: history.Identity}
	schema = &history.Schema{
		Fields: []history.Field{field("id", history.Type{Kind: history.Long}), field("p", history.Type{Kind: history.String})},
		Lookup: history.ByName, Partition: []history.PartitionField{byP},
	}
)

type table struct {
	testing.TB
	root   string
	target *deltawrite.Target
}

func newTable(t testing.TB) table {
	root := t.TempDir()
	return table{t, root, deltawrite.New(&storage.Local{}, root)}
}

func (t table) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t table) begin(plan string) history.Writer {
	t.Helper()
	base, err := t.target.State(t.Context())
	t.must(err)
	protocol := history.Protocol{DeltaReader: 3, DeltaWriter: 7, Features: append([]string{"deletionVectors"}, deltawrite.BaseFeatures...)}
	writer, err := t.target.Begin(t.Context(), history.Commit{Base: base, Plan: plan, Protocol: protocol})
	t.must(err)
	return writer
}

func (t table) write(writer history.Writer, versions ...history.Version) error {
	for _, v := range versions {
		v.Time = start
		if v.Schema == nil {
			v.Schema = schema
		}
		if _, err := writer.Write(t.Context(), &v); err != nil {
			return err
		}
	}
	return writer.Publish(t.Context())
}

func (t table) commit(versions ...history.Version) {
	t.Helper()
	t.must(t.write(t.begin("plan"), versions...))
}

func (t table) text(version int64) string {
	t.Helper()
	data, err := os.ReadFile(delta.CommitLocation(t.root, version))
	t.must(err)
	return string(data)
}

func (t table) file(name string, partition history.Value, deleted ...uint64) []*history.File {
	file := &history.File{
		Path:      t.root + "/" + name,
		Size:      1,
		Rows:      9,
		Partition: []history.PartitionValue{{PartitionField: byP, Value: partition}},
	}
	if len(deleted) > 0 {
		file.Deletes = history.LoadedDeletes{Bitmap: roaring64.BitmapOf(deleted...)}
	}
	return []*history.File{file}
}

func TestStatisticsNeverExcludeAValue(t *testing.T) {
	long := strings.Repeat("a", 32)
	for _, c := range []struct {
		t            history.Type
		lower, upper history.Value
		nans         int64
		want         string
	}{
		{
			history.Type{Kind: history.Timestamp},
			history.IntValue(-1),
			history.IntValue(1),
			0,
			`"1969-12-31T23:59:59.999Z" "1970-01-01T00:00:00.001Z"`,
		},
		{
			history.Type{Kind: history.TimestampNTZ},
			history.IntValue(1999),
			history.IntValue(2000),
			0,
			`"1970-01-01T00:00:00.001" "1970-01-01T00:00:00.002"`,
		},
		{history.Type{Kind: history.Date}, history.IntValue(-800_000), history.IntValue(3_000_000), 0, ""},
		{
			history.Type{Kind: history.Float},
			history.FloatValue(0),
			history.FloatValue(float64(float32(0.1))),
			0,
			"-0.0 0.10000000149011612",
		},
		{history.Type{Kind: history.Double}, history.FloatValue(1), history.FloatValue(2), history.Unknown, ""},
		{history.Type{Kind: history.Double}, history.FloatValue(math.Inf(-1)), history.FloatValue(math.Inf(1)), 0, ""},
		{
			history.Type{Kind: history.Decimal, Precision: 20, Scale: 3},
			history.SmallDecimalValue(-5),
			history.SmallDecimalValue(math.MaxInt64),
			0,
			"-0.005 9223372036854775.807",
		},
		{
			history.Type{Kind: history.String},
			history.BytesValue(long + "a"),
			history.BytesValue(long + "z"),
			0,
			`"` + long + `" "` + long[1:] + `b"`,
		},
	} {
		table := newTable(t)
		file := &history.File{Path: "/f", Rows: 2, Stats: history.StatsList{{Key: "c", Lower: c.lower, Upper: c.upper, NaNs: c.nans}}}
		table.commit(history.Version{Schema: &history.Schema{Fields: []history.Field{field("c", c.t)}}, Added: []*history.File{file}})
		want := `{"numRecords":2,"nullCount":{"c":0}}`
		if lower, upper, ok := strings.Cut(c.want, " "); ok {
			want = fmt.Sprintf(`{"numRecords":2,"minValues":{"c":%s},"maxValues":{"c":%s},"nullCount":{"c":0}}`, lower, upper)
		}
		if text := table.text(0); !strings.Contains(text, fmt.Sprintf("%q", want)) {
			t.Errorf("%s: want %s in\n%s", c.t, want, text)
		}
	}
}

func TestPathsAreEscapedOnce(t *testing.T) {
	table := newTable(t)
	outside := table.file("", history.Value{})
	outside[0].Path = "/else where/f"
	table.commit(history.Version{Added: append(table.file("p=a%2Fb c+d#?/é:", history.Value{}), outside...)})
	for _, want := range []string{`"p=a%252Fb%20c+d%23%3F/é:"`, `"file:/else%20where/f"`, `{"p":null}`} {
		if !strings.Contains(table.text(0), want) {
			t.Errorf("want %s in\n%s", want, table.text(0))
		}
	}
}

func TestOnlyChangedVectorsAreRewritten(t *testing.T) {
	table := newTable(t)
	first, second := table.file("f", history.Value{}, 1), table.file("f", history.Value{}, 2)
	table.commit(history.Version{Added: first})
	table.commit(history.Version{Removed: first, Added: first}, history.Version{Removed: first, Added: second})
	table.commit(history.Version{Operation: history.Replace, Removed: second, Added: second})
	for version, want := range [][2]int{{0, 1}, {0, 0}, {1, 1}, {0, 1}} {
		text := table.text(int64(version))
		if got := [2]int{strings.Count(text, `{"remove"`), strings.Count(text, `{"add"`)}; got != want {
			t.Errorf("version %d has %v removes and adds, want %v", version, got, want)
		}
		info, err := os.Stat(delta.CommitLocation(table.root, int64(version)))
		if at := start.Add(time.Duration(version) * time.Millisecond); err != nil || !info.ModTime().Equal(at) ||
			!strings.Contains(text, fmt.Sprint(at.UnixMilli())) {
			t.Errorf("version %d is not dated %s: %v", version, at, err)
		}
	}
	if !strings.Contains(table.text(3), `"dataChange":false`) {
		t.Errorf("a replace changes data:\n%s", table.text(3))
	}
}

func TestCheckpointsAloneHoldTheState(t *testing.T) {
	table := newTable(t)
	var want []string
	for run := range 3 {
		var versions []history.Version
		for i := range 120 {
			name := fmt.Sprint(run, "-", i)
			v := history.Version{Added: table.file(name, history.BytesValue(name), uint64(i%9))}
			if run == 2 && i == 5 {
				v.Removed = table.file("0-0", history.Value{})
				want = want[1:]
			}
			versions = append(versions, v)
			want = append(want, fmt.Sprint(name, " ", name, " ", i%9))
		}
		table.commit(versions...)
	}
	checkpoints, _ := filepath.Glob(table.root + "/_delta_log/*.parquet")
	if len(checkpoints) < 4 || len(checkpoints) > 6 {
		t.Errorf("%d checkpoints for 360 commits", len(checkpoints))
	}
	for version := range int64(359) {
		table.must(os.Remove(delta.CommitLocation(table.root, version)))
	}
	for _, path := range checkpoints[:len(checkpoints)-1] {
		table.must(os.Remove(path))
	}
	source, err := delta.Open(t.Context(), &storage.Local{}, table.root, delta.Options{})
	table.must(err)
	var got []string
	for v, err := range source.Versions(t.Context(), history.Scan{}) {
		table.must(err)
		for _, file := range v.Added {
			positions, err := file.Deletes.Positions(t.Context())
			table.must(err)
			if file.Rows == 9 {
				got = append(got, fmt.Sprint(filepath.Base(file.Path), " ", file.Partition[0].Value.Bytes(), " ", positions.Minimum()))
			}
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("files %v, want %v", got, want)
	}
}

func TestCheckpointIsTheSameWhereverStatisticsWait(t *testing.T) {
	checkpoint := func(budget int, temporary string) string {
		table := newTable(t)
		table.target.SetStatsBudget(budget)
		t.Setenv("TMPDIR", temporary)
		wide := &history.Schema{Fields: []history.Field{field(strings.Repeat("c", 100), history.Type{Kind: history.String})}}
		var versions []history.Version
		count := 0
		for _, files := range []int{600, 1, 100, 300, 100, 2} {
			v := history.Version{Schema: wide}
			for range files {
				count++
				bound := history.BytesValue(fmt.Sprint(`"\`, count, "\n"))
				v.Added = append(
					v.Added,
					&history.File{
						Path:  fmt.Sprint("/f", count),
						Rows:  int64(count),
						Stats: history.StatsList{{Key: wide.Fields[0].Key, Lower: bound, Upper: bound}},
					},
				)
			}
			versions = append(versions, v)
		}
		table.commit(versions...)
		log, err := delta.ListLog(t.Context(), &storage.Local{}, table.root)
		table.must(err)
		actions, err := log.ReadCheckpoint(t.Context(), log.CheckpointAtOrBefore(log.Head()), delta.WithStats)
		table.must(err)
		var got, want strings.Builder
		for _, action := range actions.Files {
			fmt.Fprintf(&got, "%s %s\n", action.Path, action.StatsJSON())
		}
		for version := range log.Head() + 1 {
			commit, err := log.ReadCommit(t.Context(), version, delta.WithStats)
			table.must(err)
			for _, action := range commit.Files {
				fmt.Fprintf(&want, "%s %s\n", action.Path, action.StatsJSON())
			}
		}
		if got.String() != want.String() || !strings.Contains(got.String(), `"\"\\1103\n"`) {
			t.Errorf("with a budget of %d, the checkpoint's statistics are not the commits'", budget)
		}
		return got.String()
	}
	temporary := t.TempDir()
	if inMemory := checkpoint(1<<30, temporary); checkpoint(0, temporary) != inMemory ||
		checkpoint(0, filepath.Join(temporary, "absent")) != inMemory {
		t.Error("the checkpoints differ")
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
}

func TestRivalsAndImpossibleVersionsAreRefused(t *testing.T) {
	table := newTable(t)
	unpartitioned := &history.Schema{Fields: schema.Fields, Lookup: history.ByName}
	loser := table.begin("other")
	table.commit(history.Version{Schema: unpartitioned, Added: table.file("f", history.Value{})})
	if err := table.write(loser, history.Version{}); !errors.Is(err, fs.ErrExist) {
		t.Errorf("the loser of a race: %v", err)
	}
	for want, v := range map[string]history.Version{
		"new partition column": {},
		"does not have":        {Schema: unpartitioned, Removed: table.file("g", history.Value{})},
		"that Delta can hold":  {Whole: true, Added: table.file("g", history.BytesValue(""))},
	} {
		if err := table.write(table.begin("plan"), v); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q: %v", want, err)
		}
	}
}

// BenchmarkWide writes 20 commits of 1,000 files with statistics for 20 columns.
func BenchmarkWide(b *testing.B) {
	wide := &history.Schema{Fields: slices.Clone(schema.Fields), Partition: schema.Partition}
	var stats history.StatsList
	for i := range 20 {
		wide.Fields = append(wide.Fields, field(fmt.Sprint("column", i), history.Type{Kind: history.Long}))
		stats = append(stats, history.ColumnStats{
			Key:   fmt.Sprint("column", i),
			Lower: history.IntValue(1),
			Upper: history.IntValue(1 << 40),
		})
	}
	for b.Loop() {
		table := newTable(b)
		versions := make([]history.Version, 20)
		for i := range 20_000 {
			file := table.file(fmt.Sprint(i), history.BytesValue(fmt.Sprint(i%100)))[0]
			file.Stats = stats
			versions[i/1000].Schema = wide
			versions[i/1000].Added = append(versions[i/1000].Added, file)
		}
		table.commit(versions...)
	}
}
