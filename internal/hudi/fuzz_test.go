package hudi

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
)

func seed(f *testing.F, table, pattern string) {
	names, _ := filepath.Glob(filepath.Join(fixture.Extract(f, table).Dir, pattern))
	if len(names) == 0 {
		f.Fatalf("%s has no %s", table, pattern)
	}
	data, err := os.ReadFile(names[0])
	if err != nil {
		f.Fatal(err)
	}
	f.Add(data)
}

func FuzzProperties(f *testing.F) {
	seed(f, "hudi/timestamp_partitions_v6", ".hoodie/hoodie.properties")
	f.Fuzz(func(t *testing.T, data []byte) {
		if cfg, err := parseConfig(data); err == nil {
			cfg.partitionColumns()
			if folder := cfg.timelineFolder("/t"); !strings.HasPrefix(filepath.ToSlash(filepath.Clean(folder)), "/t/.hoodie") {
				t.Errorf("the timeline is at %s", folder)
			}
		}
	})
}

func FuzzCommit(f *testing.F) {
	seed(f, "hudi/writes_v6", ".hoodie/*.replacecommit")
	seed(f, "hudi/writes_v9", ".hoodie/timeline/*.replacecommit")
	seed(f, "hudi/restored_v8", ".hoodie/timeline/*.restore")
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = parseUndone(data)
		record, err := parseCommit(data)
		if err != nil {
			return
		}
		c, err := newCommit("/table", &instant{requested: at(1)}, record)
		for i := 0; err == nil && i < len(c.files); i++ {
			if _, inside := storage.Relative("/t", storage.Canonical("/t/"+c.files[i].path())); !inside {
				t.Errorf("a file is at %s", c.files[i].path())
			}
		}
	})
}

func FuzzSchema(f *testing.F) {
	f.Add(plainSchema)
	f.Add(commitSchema)
	f.Fuzz(func(t *testing.T, text string) {
		columns, _ := parseAvroSchema(text)
		keys := map[string]bool{}
		for column := range (&history.Schema{Fields: columns.fields}).Columns() {
			if keys[column.Key] {
				t.Errorf("two columns have the key %q", column.Key)
			}
			keys[column.Key] = true
		}
	})
}

func FuzzNames(f *testing.F) {
	for _, name := range []string{at(1) + "_" + at(2) + ".commit", baseName("a", 1), logName("a", 1, 1), "a=1E+2/b=%41"} {
		f.Add(name)
	}
	folders := folderValues{columns: []partitionColumn{{name: "a"}, {name: "b"}}}
	f.Fuzz(func(t *testing.T, name string) {
		if found, ok := parseInstantName(name); ok {
			_, _ = instantTime(found.requested, time.UTC)
		}
		if fileID, _, _, ok := parseFileName(name); ok && fileID == "" {
			t.Errorf("%q has no file id", name)
		}
		for _, part := range folders.split(name) {
			for _, kind := range folderKinds {
				parseFolderValue(part, history.Type{Kind: kind, Precision: 9, Scale: 2}, time.UTC)
			}
		}
	})
}

func FuzzArchive(f *testing.F) {
	seed(f, "hudi/archived_v6", ".hoodie/archived/.commits*")
	seed(f, "hudi/archived_v9", ".hoodie/timeline/history/2*.parquet")
	f.Fuzz(func(t *testing.T, data []byte) {
		visit := func(entry archivedEntry) {
			if !isInstant(entry.requested) {
				t.Errorf("an entry has the instant %q", entry.requested)
			}
		}
		_ = logFile{storagetest.OneFile(data), "file", int64(len(data))}.readArchived(t.Context(), true, visit)
		_ = lsmFile{storagetest.OneFile(data), "file"}.read(t.Context(), true, visit)
	})
}
