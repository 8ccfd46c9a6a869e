package audit_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/audit"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

func TestPlacementDependsOnBothFormats(t *testing.T) {
	const hudi, iceberg = "t/.hoodie/hoodie.properties", "t/metadata/v1.metadata.json"
	for name, c := range map[string]struct {
		from, to history.Format
		folder   string
		files    []string
		danger   string
	}{
		"a log in Hudi's root":    {history.Hudi, history.Delta, "t", []string{hudi, "t/.hoodie/metadata/.hoodie/a", "t/p=1/a"}, ""},
		"beside another target":   {history.Hudi, history.Delta, "t", []string{hudi, "t/_iceberg/metadata/v1.metadata.json"}, ""},
		"over a third table":      {history.Hudi, history.Delta, "t", []string{hudi, iceberg}, "holds the table"},
		"a log in Iceberg's root": {history.Iceberg, history.Delta, "t", []string{iceberg}, ""},
		"a source that is gone":   {"", history.Delta, "t", []string{iceberg}, ""},
		"Iceberg in Hudi's root":  {history.Hudi, history.Iceberg, "t", []string{hudi}, "holds the source"},
		"what a failed run left": {
			history.Hudi,
			history.Iceberg,
			"u",
			[]string{"u/metadata/a.avro", "u/data/a-deletes-1.puffin"},
			"",
		},
		"what another format has left": {history.Hudi, history.Delta, "u", []string{"u/metadata/a.avro"}, "holds the file"},
	} {
		dir := t.TempDir()
		for _, file := range c.files {
			path := filepath.Join(dir, file)
			if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, []byte("x"), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		place := audit.Place{Format: c.to, SourceFormat: c.from, Folder: filepath.Join(dir, c.folder), SourceRoot: filepath.Join(dir, "t")}
		danger, err := audit.CheckPlacement(t.Context(), storage.New(), place)
		if err != nil || (danger == "") != (c.danger == "") || !strings.Contains(danger, c.danger) {
			t.Errorf("%s: got %q and %v, want %q", name, danger, err, c.danger)
		}
	}
}

func TestAnUnknownFormatIsNotTakenForAnother(t *testing.T) {
	root := t.TempDir()
	_, asTarget := audit.CheckPlacement(t.Context(), storage.New(), audit.Place{Format: "lance", Folder: root, SourceRoot: root})
	place := audit.Place{Format: history.Delta, SourceFormat: "lance", Folder: root, SourceRoot: root}
	_, asSource := audit.CheckPlacement(t.Context(), storage.New(), place)
	a := audit.New(history.Table{Format: "lance", Location: root})
	a.See(&history.Version{Schema: &history.Schema{}})
	_, audited := a.Report(t.Context(), storage.New(), audit.Scope{})
	for _, err := range []error{asTarget, asSource, audited} {
		if err == nil || !strings.Contains(err.Error(), `"lance"`) || !strings.Contains(err.Error(), root) {
			t.Errorf("got %v, want an error that names the table and its format", err)
		}
	}
}
