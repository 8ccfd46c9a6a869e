package delta

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/xlate-tables/xlate/internal/deletionvector"
	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
)

var fuzzedTypes = []string{
	"boolean", "byte", "short", "integer", "long", "float", "double", "decimal(5,2)", "decimal(38,18)",
	"date", "timestamp", "timestamp_ntz", "string", "binary",
}

func FuzzCommit(f *testing.F) {
	const file = `{"path":"a%20b","size":1,"partitionValues":{},"dataChange":true,"stats":"{\"numRecords\":2,\"minValues\":{\"c\":1}}"`
	f.Add(creation)
	f.Add(`{"commitInfo":{"timestamp":1,"operation":"WRITE","tags":{"job":"x"}}}` + "\r\n" + `{"add":` + file + "}}\n" + `{"remove":` + file + "}}")
	f.Add(`{"add":` + file + `,"deletionVector":{"storageType":"i","pathOrInlineDv":"wi5b=000010000siXQKl0rr91000f55c8Xg0D72lkbi5=-{L","sizeInBytes":40,"cardinality":6}}}`)
	f.Add(strings.Replace(creation, "[]}}", `["c"]}}`, 1) + `{"add":{"path":"f","size":1,"partitionValues":{"c":"7"}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		actions, err := parseCommit([]byte(text), WithStats)
		if err != nil {
			return
		}
		if brief, err := parseCommit([]byte(text), WithoutStats); err != nil || len(brief.Files) != len(actions.Files) {
			t.Fatalf("without statistics, the commit reads as %+v, %v", brief, err)
		}
		first, err := parseCommit([]byte(creation), WithStats)
		if err != nil {
			t.Fatal(err)
		}
		s := state{locator: &locator{store: storage.New(), root: "/table"}, zone: time.UTC, live: map[string]liveFile{}}
		if _, err := s.apply(first); err != nil {
			t.Fatal(err)
		}
		v, err := s.apply(actions)
		if err != nil {
			return
		}
		if len(v.Added)-len(v.Removed) != len(s.live) {
			t.Fatalf("%d files added and %d removed leave %d", len(v.Added), len(v.Removed), len(s.live))
		}
		for _, action := range actions.Files {
			if action.Vector != nil {
				_, _ = decodeInline(action.Vector) // it may refuse, but not panic
			}
		}
	})
}

// FuzzStatistics checks that statistics read the same from a commit, which quotes them, and from a checkpoint.
func FuzzStatistics(f *testing.F) {
	for i := range fuzzedTypes {
		for _, bound := range []string{"-1.5e1", "7", `"2024-07-01T10:00:00.001+02:00"`, `"1969-12-31"`} {
			f.Add(
				uint8(i),
				`{"numRecords":2,"minValues":{"c":`+bound+`},"maxValues":{"c":`+bound+`},"nullCount":{"c":0},"tightBounds":true}`,
			)
		}
	}
	f.Fuzz(func(t *testing.T, kind uint8, text string) {
		schema, metadata := oneColumn(t, fuzzedTypes[int(kind)%len(fuzzedTypes)], "", false)
		index := newStatsIndex(schema, metadata, false)
		read := func(action FileAction) string {
			rows, stats := index.statsOf(&action)
			var columns []history.ColumnStats
			if stats != nil {
				columns = stats.AppendTo(nil)
			}
			return fmt.Sprint(rows, columns)
		}
		quoted, err := json.Marshal(text)
		if err != nil {
			t.Fatal(err)
		}
		plain, logged := read(FileAction{stats: []byte(text)}), read(FileAction{stats: quoted, statsQuoted: true})
		if json.Valid([]byte(text)) && strings.ToValidUTF8(text, "") == text && plain != logged {
			t.Fatalf("a checkpoint gives %s, and a commit %s", plain, logged)
		}
	})
}

func FuzzPartitionValues(f *testing.F) {
	for i := range fuzzedTypes {
		for _, value := range []string{"null", `"-7"`, `"1.0E-2"`, `"true"`, `"+10000-01-01"`, `"2024-10-27 02:30:00.5"`} {
			f.Add(uint8(i), `{"c":`+value+`}`)
		}
	}
	f.Fuzz(func(t *testing.T, kind uint8, text string) {
		schema, _ := oneColumn(t, fuzzedTypes[int(kind)%len(fuzzedTypes)], "", true)
		parsed, err := newPartitionParser(schema.Schema, time.UTC).parse(text)
		if err != nil {
			return
		}
		if len(parsed.values) != 1 || parsed.values[0].Value.Format(schema.Fields[0].Type) == "" {
			t.Fatalf("one column has the values %v", parsed.values)
		}
	})
}

// FuzzVector reads a descriptor, with every file holding the same bytes.
func FuzzVector(f *testing.F) {
	frame, err := deletionvector.Encode(roaring64.BitmapOf(3, 4, 7))
	if err != nil {
		f.Fatal(err)
	}
	stored := append([]byte{1}, frame...)
	size := int64(len(frame) - deletionvector.FrameOverhead)
	f.Add("i", "wi5b=000010000siXQKl0rr91000f55c8Xg0D72lkbi5=-{L", int64(0), int64(40), int64(6), []byte{})
	f.Add("u", "ab^-aqEH.-t@S}K{vb[*k^", int64(1), size, int64(3), stored)
	f.Add("p", "file:///table/a%20b.bin", int64(1), size, int64(3), stored)
	f.Fuzz(func(t *testing.T, kind, path string, offset, size, cardinality int64, file []byte) {
		vector := &Vector{kind, path, offset, size, cardinality}
		if positions, err := vector.Positions(t.Context(), storagetest.OneFile(file), "/table"); err == nil &&
			positions.GetCardinality() != uint64(cardinality) {
			t.Fatalf("%d positions pass for %d", positions.GetCardinality(), cardinality)
		}
	})
}

func FuzzCheckpoint(f *testing.F) {
	for _, name := range []string{"delta/checkpoint_multipart", "delta/rs_log_cleanup"} {
		parts, _ := filepath.Glob(filepath.Join(fixture.Extract(f, name).Dir, LogFolder, "*.parquet"))
		data, err := os.ReadFile(parts[0])
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		log := &Log{store: storagetest.OneFile(data)}
		if _, err := log.readParquet(t.Context(), "file", reading{detail: WithStats}); err != nil && !errors.Is(err, history.ErrDamaged) {
			t.Fatalf("damage is reported as %v", err)
		}
	})
}

func FuzzSchema(f *testing.F) {
	const mapped = `"metadata":{"delta.columnMapping.id":1,"delta.columnMapping.physicalName":"p","delta.typeChanges":[{"fromType":"byte","toType":"long"}]}`
	for _, kind := range []string{
		`"decimal(5,2)"`,
		`{"type":"array","elementType":"long","containsNull":true}`,
		`{"type":"map","keyType":"string","valueType":{"type":"struct","fields":[]}}`,
	} {
		f.Add(
			`{"type":"struct","fields":[{"name":"a","type":`+kind+`,"nullable":true,`+mapped+`},{"name":"b","type":"date"}]}`,
			"name",
			"b",
		)
	}
	f.Add(`{"type":"struct","fields":[{"name":"a","type":"long"},{"name":"b","type":"date"}]}`, "none", "b")
	f.Fuzz(func(t *testing.T, text, mode, partition string) {
		schema, err := (&Metadata{
			SchemaString:     text,
			PartitionColumns: strings.Fields(partition),
			Configuration:    map[string]string{ColumnMappingProperty: mode},
		}).Schema()
		if err != nil {
			return
		}
		keys := map[string]bool{}
		for column := range schema.Columns() {
			if keys[column.Key] {
				t.Errorf("two columns have the key %q", column.Key)
			}
			keys[column.Key] = true
		}
	})
}
