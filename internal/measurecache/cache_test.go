package measurecache

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
)

var checksum = strings.Repeat("a", checksumLength)

func useOwnCache(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, dir)
	}
}

func TestAVersionOfSeveralPartsComesBackWhole(t *testing.T) {
	useOwnCache(t)
	v := &history.Version{Mark: history.Mark{ID: "7"}, Schema: new(history.Schema)}
	for i := range 2*filesPerPart + 1 {
		v.Added = append(v.Added, &history.File{Path: fmt.Sprint("file", i), Size: 10, Rows: 1})
	}
	w := NewWriter("target")
	w.AddVersion(v, func(i int) parquetfile.Measures { return []byte(v.Added[i].Path) })
	w.Keep(checksum)
	w.Reset()
	r := Open("target", checksum)
	defer r.Close()
	r.Advance("7")
	for _, file := range v.Added {
		if got := r.Of(file); string(got) != file.Path {
			t.Fatalf("%s has %q", file.Path, got)
		}
	}
	for _, other := range []history.File{{Path: "file0", Size: 11, Rows: 1}, {Path: "file0", Size: 10, Rows: 2}} {
		if r.Of(&other) != nil {
			t.Errorf("%+v was taken for the measured file", other)
		}
	}
	r.Advance("8")
	if r.Of(v.Added[0]) != nil {
		t.Error("a version that the plan never saw has measures")
	}
}

func TestSweepRemovesOnlyOldFiles(t *testing.T) {
	dir := t.TempDir()
	for name, age := range map[string]time.Duration{"old": keptFor + time.Hour, "recent": keptFor - time.Hour} {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
	}
	sweep(dir)
	if left, _ := os.ReadDir(dir); len(left) != 1 || left[0].Name() != "recent" {
		t.Errorf("it left %v", left)
	}
}
