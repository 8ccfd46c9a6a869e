package hudi

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

const usualCommit = `{
  "partitionToWriteStats" : {
    "a=1" : [ { "fileId" : "f", "path" : "a=1/f_1_2.parquet", "prevCommit" : "null", "fileSizeInBytes" : 9, "runtimeStats" : { "n" : 1 } },
              { "fileId" : "g\"", "path" : null, "prevCommit" : "1" } ],
    "" : [ ]
  },
  "compacted" : false, "extraMetadata" : { "schema" : "{\"a\"}", "none" : null }, "operationType" : "UPSERT"
}`

func TestTheUsualCommitIsWalked(t *testing.T) {
	want := &commitRecord{
		Writes: map[string][]writeStat{"a=1": {{"f", "a=1/f_1_2.parquet", "null", 9}, {`g"`, "", "1", 0}}, "": {}},
		Extra:  map[string]string{"schema": `{"a"}`, "none": ""}, Operation: "UPSERT",
	}
	if got, ok := walkCommit([]byte(usualCommit)); !ok || !cmp.Equal(got, want) {
		t.Errorf("walked: %v\n%s", ok, cmp.Diff(want, got))
	}
}

func FuzzWalkedCommitsAgreeWithTheLibrary(f *testing.F) {
	for _, seed := range []string{
		usualCommit, `{"partitionToWriteStats":null}`, `{"partitionToWriteStats":{"a":null}}`, `{"partitionToWriteStats":{"a":[null]}}`,
		`{"partitionToWriteStats":{"a":[{"path":"x"}],"a":[{"fileId":"y"}]}}`, `{"partitionToWriteStats":{"a":[{},]}}`,
		`{"partitionToWriteStats":{"a":[{"path":"x","path":null,"fileSizeInBytes":1e3}]}}`, `{"partitionToWriteStats":{},"partitionToWriteStats":{}}`,
		`{"partitionToReplaceFileIds":{"a":["b"]},"extraMetadata":{"a":"b"},"extraMetadata":{"c":"d"}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if walked, ok := walkCommit(data); ok {
			if want, err := unmarshalCommit(data); err != nil || !cmp.Equal(walked, want) {
				t.Errorf("%v\n%s", err, cmp.Diff(want, walked))
			}
		}
	})
}
