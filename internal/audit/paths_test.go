package audit_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/xlate-tables/xlate/internal/audit"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

const firstCommit = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"t","schemaString":"{\"type\":\"struct\",\"fields\":[]}"}}
{"add":{"path":%q,"size":1}}`

func TestPathsThatSomeEngineMistakesAreReportedToTheirOwner(t *testing.T) {
	for _, c := range []struct {
		path, logged, flaws string
		contested           bool
	}{
		{"data/city=New+York/a.parquet", "data/city=New+York/a.parquet", "[]", false},
		{"data/city=New+York/a.parquet", "data/city=New%2BYork/a.parquet", "[paths]", false},
		{"data/t=10:30/a.parquet", "data/t=10:30/a.parquet", "[]", false},
		{"t=10:30/a.parquet", "t=10%3A30/a.parquet", "[leading-colon]", false},
		{"data/city=Orléans/a.parquet", "data/city=Orléans/a.parquet", "[]", true},
	} {
		root := t.TempDir()
		commit := filepath.Join(root, "_delta_log", fmt.Sprintf("%020d.json", 0))
		if err := os.Mkdir(filepath.Dir(commit), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(commit, fmt.Appendf(nil, firstCommit, c.logged), 0o666); err != nil {
			t.Fatal(err)
		}
		a := audit.New(history.Table{Format: history.Delta, Location: root})
		a.See(&history.Version{Schema: &history.Schema{}, Added: []*history.File{{Path: storage.Join(root, c.path)}}})
		report, err := a.Report(t.Context(), storage.New(), audit.Scope{Owner: true, SourceRoot: root})
		if err != nil {
			t.Fatal(err)
		}
		var kinds []string
		for _, flaw := range report.Flaws {
			kinds = append(kinds, flaw.Kind)
		}
		if fmt.Sprint(kinds) != c.flaws || (report.ContestedPath != "") != c.contested {
			t.Errorf("%s: got %v and the contested path %q, want %s and %v", c.logged, kinds, report.ContestedPath, c.flaws, c.contested)
		}
	}
}
