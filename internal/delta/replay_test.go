package delta

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/xlate-tables/xlate/internal/deletionvector"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

const creation = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"t","schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"c\",\"type\":\"long\",\"nullable\":true,\"metadata\":{}}]}","partitionColumns":[]}}
`

func writeLog(t *testing.T, commits ...string) string {
	t.Helper()
	root := filepath.ToSlash(t.TempDir())
	for version, text := range commits {
		if err := new(storage.Local).Stage(t.Context(), CommitLocation(root, int64(version)), []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func readAll(t *testing.T, store storage.Store, root string, scan history.Scan) []*history.Version {
	t.Helper()
	source, err := Open(t.Context(), store, root, Options{AuthorKey: "job"})
	if err != nil {
		t.Fatal(err)
	}
	var versions []*history.Version
	for v, err := range source.Versions(t.Context(), scan) {
		if err != nil {
			t.Fatal(err)
		}
		versions = append(versions, v)
	}
	return versions
}

func TestReplayReconcilesActions(t *testing.T) {
	add := func(path string, dataChange bool) string {
		return fmt.Sprintf(`{"add":{"path":%q,"size":1,"dataChange":%t}}`+"\r\n", path, dataChange)
	}
	remove := func(path string, dataChange bool) string {
		return strings.Replace(add(path, dataChange), "add", "remove", 1)
	}
	root := writeLog(t,
		"\ufeff"+creation+add("p=a%252Fb+c/1", true)+add("2", true)+`{"commitInfo":{"userId":"7"}}`,
		remove("2", false)+add("3", false)+`{"commitInfo":{"userId":"7","userName":"optimizer"}}`,
		remove("never-added", true)+remove("3", true)+`{"commitInfo":{"userName":"x","tags":{"job":"nightly"}}}`,
		add("4", true)+remove("4", true)+remove("5", true)+add("5", true))
	var got []string
	for _, v := range readAll(t, new(storage.Local), root, history.Scan{}) {
		line := fmt.Sprintf("%s by %q", v.Operation, v.Author)
		for sign, files := range [][]*history.File{v.Removed, v.Added} {
			for _, file := range files {
				line += " " + "-+"[sign:sign+1] + strings.TrimPrefix(file.Path, root+"/")
			}
		}
		got = append(got, line)
	}
	want := []string{`append by "7" +p=a%2Fb+c/1 +2`, `replace by "optimizer" -2 +3`, `delete by "nightly" -3`, `append by "" +5`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDeletionVectorsInlineAndAbsolute(t *testing.T) {
	want := roaring64.BitmapOf(3, 4, 1<<33)
	frame, err := deletionvector.Encode(want)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "a b.bin")
	if err := os.WriteFile(file, append([]byte{1}, frame...), 0o666); err != nil {
		t.Fatal(err)
	}
	payload := frame[4 : len(frame)-4]
	var inline []byte
	for word := range slices.Chunk(slices.Concat(payload, make([]byte, (4-len(payload)%4)%4)), 4) {
		for unit := uint32(85 * 85 * 85 * 85); unit > 0; unit /= 85 {
			inline = append(inline, Z85Alphabet[binary.BigEndian.Uint32(word)/unit%85])
		}
	}
	for _, vector := range []Vector{
		{StorageType: "i", PathOrInlineDv: string(inline)},
		{StorageType: "p", PathOrInlineDv: "file:" + strings.ReplaceAll(file, " ", "%20"), Offset: 1},
	} {
		vector.SizeInBytes = int64(len(payload))
		vector.Cardinality = 3
		text, _ := json.Marshal(vector)
		root := writeLog(t, creation+`{"add":{"path":"f","size":1,"deletionVector":`+string(text)+`}}`)
		got, err := readAll(t, new(storage.Local), root, history.Scan{})[0].Added[0].Deletes.Positions(t.Context())
		if err != nil || !got.Equals(want) {
			t.Errorf("storage %s: got %v, %v", vector.StorageType, got, err)
		}
	}
}

// checkpointed is a table whose log starts at version 0 and has a checkpoint in the middle.
func checkpointed(t *testing.T) (root string, checkpoint int64) {
	t.Helper()
	for _, name := range fixture.Names(t, "delta") {
		root = fixture.Extract(t, name).Dir
		log, err := ListLog(t.Context(), new(storage.Local), root)
		if err == nil && log.Commits[0].Version == 0 && len(log.Checkpoints) > 0 && log.Checkpoints[0].Version > 1 {
			return root, log.Checkpoints[0].Version
		}
	}
	t.Fatal("no fixture has a whole log and a checkpoint")
	return "", 0
}

type readRecorder struct {
	storage.Store
	read sync.Map
}

func (r *readRecorder) Read(ctx context.Context, location string) ([]byte, error) {
	r.read.Store(location, true)
	return r.Store.Read(ctx, location)
}

func TestResumingReadsOnlyFromTheCheckpointOn(t *testing.T) {
	root, checkpoint := checkpointed(t)
	store := &readRecorder{Store: new(storage.Local)}
	versions := readAll(t, store, root, history.Scan{From: history.Mark{ID: fmt.Sprint(checkpoint)}})
	if versions[0].ID != fmt.Sprint(checkpoint) || !versions[0].Whole {
		t.Errorf("the scan starts with %+v", versions[0])
	}
	for version := range checkpoint {
		if _, read := store.read.Load(CommitLocation(root, version)); read {
			t.Errorf("commit %d was read", version)
		}
	}
}

func TestACheckpointSavesTheHistoryAfterAGap(t *testing.T) {
	root, checkpoint := checkpointed(t)
	liveFiles := func() (blocked []string, live int) {
		for _, v := range readAll(t, new(storage.Local), root, history.Scan{}) {
			live += len(v.Added) - len(v.Removed)
			if len(v.Issues) > 0 && v.Issues[0].Code == finding.LogDamaged {
				blocked = append(blocked, v.ID)
			}
		}
		return blocked, live
	}
	_, want := liveFiles()
	if err := os.Remove(CommitLocation(root, 1)); err != nil {
		t.Fatal(err)
	}
	if blocked, got := liveFiles(); got != want || len(blocked) != int(checkpoint-1) || blocked[0] != "1" {
		t.Errorf("got %d live files for %d, and blocked versions %v before checkpoint %d", got, want, blocked, checkpoint)
	}
}

func TestZ85WordsWrapAroundAsInSpark(t *testing.T) {
	// The specification's example, then 85^5 - 1, which exceeds 32 bits.
	got, err := decodeZ85("HelloWorld#####")
	if want := "864fd26fb559f75b08780ec4"; err != nil || fmt.Sprintf("%x", got) != want {
		t.Errorf("got %x, %v", got, err)
	}
}

func TestCommitReadShortAtALineEndIsRefused(t *testing.T) {
	root := writeLog(t, creation+`{"remove":{"path":"a.parquet"}}`+"\n")
	log, err := ListLog(t.Context(), storage.New(), root)
	if err == nil {
		err = os.Truncate(CommitLocation(root, 0), int64(len(creation)))
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := log.ReadCommit(t.Context(), 0, WithoutStats); err == nil || !strings.Contains(err.Error(), "bytes that it lists") {
		t.Errorf("got %v", err)
	}
}
