package measurecache

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
)

var checksum = strings.Repeat("a", checksumLength)

var schema = new(history.Schema)

func versionOf(id string, files int) *history.Version {
	v := &history.Version{Mark: history.Mark{ID: id}, Schema: schema}
	for i := range files {
		v.Added = append(v.Added, &history.File{Path: fmt.Sprint(id, "/", i), Size: 10, Rows: 1})
	}
	return v
}

// written takes each file's path for its measures.
func written(versions ...*history.Version) *Writer {
	w := NewWriter("target")
	for _, v := range versions {
		w.AddVersion(v, func(i int) parquetfile.Measures { return []byte(v.Added[i].Path) })
	}
	return w
}

func reopened(t *testing.T, versions ...*history.Version) *Reader {
	w := written(versions...)
	w.Keep(checksum)
	w.Reset()
	r := Open("target", checksum)
	t.Cleanup(r.Close)
	return r
}

func TestAVersionOfSeveralPartsComesBackWhole(t *testing.T) {
	fixture.UseOwnCache(t)
	v := versionOf("7", 2*filesPerPart+1)
	r := reopened(t, v)
	sound := len(v.Added)
	v.Added = append(v.Added, &history.File{Path: "7/0", Size: 11, Rows: 1}, &history.File{Path: "7/0", Size: 10, Rows: 2})
	for i, got := range r.Advance(v) {
		if i < sound && string(got) != v.Added[i].Path || i >= sound && got != nil {
			t.Fatalf("%+v has %q", v.Added[i], got)
		}
	}
	v.ID = "8"
	if r.Advance(v)[0] != nil {
		t.Error("a version that the plan never saw has measures")
	}
}

func heldBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestTheFilesOfVersionsPassedOverAreNotHeld(t *testing.T) {
	fixture.UseOwnCache(t)
	last := versionOf("2", 1)
	r := reopened(t, versionOf("1", 100_000), last)
	last.Added = append(last.Added, versionOf("1", 1).Added...)
	before := heldBytes()
	if got := fmt.Sprintf("%s", r.Advance(last)); got != "[2/0 1/0]" {
		t.Errorf("the measures are %s", got)
	}
	if held := heldBytes() - before; held > 1<<20 {
		t.Errorf("it holds %d bytes for two files", held)
	}
}

func TestAPlanThatNeverEndsLeavesNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file keeps its name")
	}
	fixture.UseOwnCache(t)
	defer written(versionOf("1", fewestFiles)).Reset()
	path, _ := pathOf("target")
	if left, err := os.ReadDir(filepath.Dir(path)); err != nil || len(left) > 0 {
		t.Errorf("a kill would leave %v (%v)", left, err)
	}
}

func TestANewPlanDoesNotDisturbARunningApply(t *testing.T) {
	fixture.UseOwnCache(t)
	v := versionOf("1", fewestFiles)
	running := reopened(t, v)
	reopened(t, versionOf("2", fewestFiles))
	if got := running.Advance(v)[0]; string(got) != "1/0" {
		t.Errorf("the first file has %q", got)
	}
}

func TestSweepsRecurAndRemoveOnlyOldFiles(t *testing.T) {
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
	lastSweep.Store(new(time.Now()))
	sweep(dir)
	if left, _ := os.ReadDir(dir); len(left) != 2 {
		t.Errorf("straight after another sweep, it left %v", left)
	}
	lastSweep.Store(new(time.Now().Add(-sweepEvery)))
	sweep(dir)
	if left, _ := os.ReadDir(dir); len(left) != 1 || left[0].Name() != "recent" {
		t.Errorf("it left %v", left)
	}
}
