package hudi

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/xlate-tables/xlate/internal/fixture"
)

const usualCommit = `{
  "partitionToWriteStats" : {
    "a=1" : [ { "fileId" : "f", "path" : "a=1/f_1_2.parquet", "prevCommit" : "null", "fileSizeInBytes" : 9, "runtimeStats" : { "n" : 1 } },
              { "fileId" : "g\"", "path" : null, "prevCommit" : "1" } ],
    "" : [ ]
  },
  "compacted" : false, "extraMetadata" : { "schema" : "{\"a\"}", "none" : null }, "operationType" : "UPSERT"
}`

func TestACommitInJSON(t *testing.T) {
	want := &commitRecord{
		Writes: map[string][]writeStat{"a=1": {{"f", "a=1/f_1_2.parquet", "null", 9}, {`g"`, "", "1", 0}}, "": {}},
		Extra:  map[string]string{"schema": `{"a"}`, "none": ""}, Operation: "UPSERT",
	}
	if got, err := decodeCommitJSON([]byte(usualCommit)); err != nil || !cmp.Equal(got, want, cmpopts.EquateEmpty()) {
		t.Errorf("%v\n%s", err, cmp.Diff(want, got))
	}
}

func FuzzWalkedCommitsAgreeWithTheLibrary(f *testing.F) {
	for _, seed := range []string{
		usualCommit, `{"partitionToWriteStats":null}`, `{"partitionToWriteStats":{"a":null}}`, `{"partitionToWriteStats":{"a":[null]}}`,
		`{"partitionToWriteStats":{"a":[{"path":"x"}],"a":[{"fileId":"y"}]}}`, `{"partitionToWriteStats":{"a":[{},]}}`,
		`{"partitionToWriteStats":{"a":[{"path":"x","path":null,"fileSizeInBytes":1e3}]}}`,
		`{"partitionToWriteStats":{},"partitionToWriteStats":{}}`,
		`{"partitionToWriteStats":{"\u00e9":[{"path":"\u00e9/\ud83d\ude00","fileSizeInBytes":null}]},"operationType":null}`,
		`{"partitionToReplaceFileIds":{"a":["b"]},"extraMetadata":{"a":"b"},"extraMetadata":{"c":"d"}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := decodeCommitJSON(data)
		want := &commitRecord{}
		// The walker reads half a surrogate pair as U+FFFD, and the library does so only with this option.
		wantErr := json.Unmarshal(data, want, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(err == nil))
		if string(bytes.TrimSpace(data)) == "null" {
			return
		}
		if (err == nil) != (wantErr == nil) || err == nil && !cmp.Equal(got, want, cmpopts.EquateEmpty()) {
			t.Errorf("errors %v and %v\n%s", err, wantErr, cmp.Diff(want, got))
		}
	})
}

// BenchmarkCommitJSON shows what the walker saves.
func BenchmarkCommitJSON(b *testing.B) {
	names, _ := filepath.Glob(filepath.Join(fixture.Extract(b, "hudi/writes_v6").Dir, ".hoodie/*.commit"))
	data, err := os.ReadFile(names[0])
	if err != nil {
		b.Fatal(err)
	}
	b.Run("walker", func(b *testing.B) {
		for b.Loop() {
			_, _ = decodeCommitJSON(data)
		}
	})
	b.Run("library", func(b *testing.B) {
		for b.Loop() {
			_ = json.Unmarshal(data, &commitRecord{}, jsontext.AllowDuplicateNames(true))
		}
	})
}
