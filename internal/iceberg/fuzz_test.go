package iceberg

import (
	"bytes"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/avrofile"
	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/storage"
)

// memoryStore serves metadata from memory, with other bytes for one file.
type memoryStore struct {
	storage.Store
	files    map[string][]byte
	replaced string
	data     []byte
}

func (s memoryStore) Read(ctx context.Context, location string) ([]byte, error) {
	if location == s.replaced {
		return s.data, nil
	} else if data, ok := s.files[location]; ok {
		return data, nil
	}
	return s.Store.Read(ctx, location)
}

// fuzzTable reads whole tables in which one file, of those with a suffix, is the input.
func fuzzTable(f *testing.F, suffix string, seed func([]byte) []byte) {
	type place struct {
		memoryStore
		head string
	}
	var places []place
	for _, name := range []string{"version_1", "deletion_vectors", "transforms", "initial_default"} {
		dir := fixture.Extract(f, "iceberg/"+name).Dir
		store := memoryStore{
			Store: storage.WithoutLocalFiles(storage.New(), dir),
			files: filesIn(f, filepath.Join(dir, metadataFolder), "*"),
		}
		located, err := Locate(f.Context(), store, dir)
		head := located.File
		if err != nil {
			f.Fatal(err)
		}
		for _, store.replaced = range slices.Sorted(maps.Keys(store.files)) {
			if filepath.Ext(store.replaced) == suffix && (suffix == ".avro" || store.replaced == head) {
				f.Add(uint8(len(places)), false, seed(store.files[store.replaced]))
				places = append(places, place{store, head})
			}
		}
	}
	f.Fuzz(func(t *testing.T, at uint8, independent bool, data []byte) {
		p := places[int(at)%len(places)]
		p.data = data
		source, err := Open(t.Context(), p.memoryStore, p.head, Options{Independent: independent})
		if err != nil {
			return
		}
		live := map[string]bool{}
		for v, err := range source.Versions(t.Context(), history.Scan{}) {
			if err != nil && strings.Contains(err.Error(), "internal error") {
				t.Fatal(err)
			} else if err != nil {
				return
			}
			for _, file := range v.Removed {
				if !live[file.Path] {
					t.Errorf("version %s removes %s, which is not live", v.ID, file.Path)
				}
			}
			for _, file := range v.Added {
				live[file.Path] = true
			}
		}
	})
}

func FuzzMetadata(f *testing.F) { fuzzTable(f, ".json", bytes.Clone) }

// FuzzContainer starts from uncompressed files, in which a change reaches the records.
func FuzzContainer(f *testing.F) {
	fuzzTable(f, ".avro", func(data []byte) []byte {
		file, err := parseContainer(data)
		if err != nil {
			f.Fatal(err)
		}
		var stream bytes.Buffer
		file.writeHeader(&stream, map[string][]byte{"format-version": file.version, "partition-spec": file.spec})
		err = file.EachBlock(limit.AvroBlock, func(block avrofile.Block) error {
			writeBlock(&stream, block)
			return nil
		})
		if err != nil {
			f.Fatal(err)
		}
		return stream.Bytes()
	})
}
