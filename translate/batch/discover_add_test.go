package batch_test

import (
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/xlate-tables/xlate/translate/batch"
)

func (l *lake) read(file string) string {
	l.Helper()
	text, err := os.ReadFile(file)
	l.check(err)
	return string(text)
}

func TestDiscoverAddsOnlyWhatAConfigLacks(t *testing.T) {
	l := newLake(t, "relative", "linked", "url", "named", "commented", "tmp/a", "new", "blank ")
	l.check(os.Symlink(l.root+"/linked", l.root+"/../link"))
	metadata := l.root + "/named/metadata/v1.metadata.json"
	_, err := l.withSQLite().Exec("INSERT INTO iceberg_tables VALUES ('c', 'db', 'named', $1, NULL)", metadata)
	l.check(err)
	head := "defaults: {to: hudi}\nnever-add: lake/tmp\ntables:\n  - ./lake/relative/\n  - link\n  - DELTA:file://" + l.root + "/url\n" +
		"  - catalog://c/db.named\n  - catalog://c/db.dropped\n  # - lake/commented\n  # - catalog://gone/db.t\n"
	const tail = "\n# The end.\n"
	l.write(l.config, head+tail)
	l.check(os.Chmod(l.config, 0o600))

	// Of several runs at once, one adds the tables and the others find them there.
	var racers sync.WaitGroup
	found := make([]*batch.Discovery, 3)
	for i := range found {
		racers.Go(func() {
			var err error
			if found[i], err = batch.DiscoverInto(l.ctx(), l.config, []string{l.root}, ""); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	want := head + `  - source: "delta:` + l.root + "/blank /\"\n  - source: delta:" + l.root + "/new\n" + tail
	if got := l.read(l.config); got != want {
		t.Fatalf("got\n%s\nwant\n%s", got, want)
	}
	if added := len(found[0].Tables) + len(found[1].Tables) + len(found[2].Tables); added != 2 || len(found[0].Skipped) != 2 {
		t.Errorf("%d were reported as added, and %v as left out", added, found[0].Skipped)
	}
	if info, err := os.Stat(l.config); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file's mode: %v, %v", info, err)
	}
}

func TestDiscoverAddsNothingWhileACatalogMayHaveTheTable(t *testing.T) {
	l := newLake(t, "orders")
	t.Setenv("PYICEBERG_CATALOG__C__URI", "sqlite:///"+l.root+"/absent.db")
	const text = "defaults: {to: iceberg}\ntables: [catalog://c/db.orders]"
	l.write(l.config, text)
	_, err := batch.DiscoverInto(l.ctx(), l.config, []string{l.root}, "")
	if err == nil || !strings.Contains(err.Error(), "catalog://c/db.orders may be the same table") || l.read(l.config) != text {
		t.Errorf("got %v, and\n%s", err, l.read(l.config))
	}
}
