package batch_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/fixtures"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/translate/batch"
	"github.com/xlate-tables/xlate/verify"
)

type counts = map[batch.Status]int

// lake is some tables, their config and their folder of plans.
type lake struct {
	*testing.T
	root, config, plans string
	options             batch.Options
	store               storage.Store
}

func emptyLake(t *testing.T) *lake {
	dir := t.TempDir()
	return &lake{T: t, root: dir + "/lake", config: dir + "/tables.yaml", plans: dir + "/plans", options: batch.Options{Jobs: 8}, store: storage.New()}
}

// newLake has a copy of the demo's Delta table under each name.
func newLake(t *testing.T, names ...string) *lake {
	l := emptyLake(t)
	for _, name := range names {
		l.check(fixtures.Delta(l.root + "/" + name))
	}
	l.list(names...)
	return l
}

func (l *lake) generate(name string, format history.Format) string {
	dir := l.root + "/" + name
	_, err := synth.Generate(l.Context(), dir, smallTable(format, 3))
	l.check(err)
	return dir
}

// extend adds a commit to a generated table that has so many.
func (l *lake) extend(name string, format history.Format, done int) {
	_, err := synth.Extend(l.Context(), l.root+"/"+name, smallTable(format, done+1), done)
	l.check(err)
}

func smallTable(format history.Format, commits int) synth.Spec {
	return synth.Spec{Format: format, Commits: commits, FilesPerCommit: 1, Partitions: 2, NoCheckpoint: true}
}

func (l *lake) check(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lake) write(file, text string) {
	l.Helper()
	l.check(os.WriteFile(file, []byte(text), 0o666))
}

// list writes the config. An entry is a table's name, and may go on with ", key: value".
func (l *lake) list(entries ...string) {
	l.Helper()
	l.write(l.config, "defaults: {to: iceberg}\ntables:\n  - {source: lake/"+strings.Join(entries, "}\n  - {source: lake/")+"}\n")
}

// ctx leaves the store to the environment if the lake has none.
func (l *lake) ctx() context.Context {
	if l.store == nil {
		return l.Context()
	}
	return storage.With(l.Context(), l.store)
}

func (l *lake) plan() *batch.Report {
	l.Helper()
	report, err := batch.Plan(l.ctx(), batch.Config{File: l.config}, l.plans, l.options)
	l.check(err)
	return report
}

func (l *lake) folder() *batch.Folder {
	l.Helper()
	folder, err := batch.Open(l.ctx(), l.plans)
	l.check(err)
	return folder
}

func (l *lake) show() *batch.Report { return l.folder().Show(l.ctx(), l.options) }

func (l *lake) apply() *batch.Report {
	l.Helper()
	report, err := l.folder().Apply(l.ctx(), l.options)
	l.check(err)
	return report
}

func (l *lake) verify() *batch.Report {
	l.Helper()
	report, err := l.folder().Verify(l.ctx(), verify.Options{Depth: verify.Rows}, l.options)
	l.check(err)
	return report
}

func (l *lake) want(report *batch.Report, want counts) *batch.Report {
	l.Helper()
	if !maps.Equal(report.Counts, want) {
		var details strings.Builder
		for _, table := range report.Tables {
			if table.Detail != "" && details.Len() < 5000 {
				fmt.Fprintf(&details, "\n%s %s: %s", table.Name, table.Status, table.Detail)
			}
		}
		l.Fatalf("%s: got %v, want %v%s", report.Command, report.Counts, want, &details)
	}
	return report
}

// unchanged fails if work adds, removes or touches anything below dir.
func (l *lake) unchanged(dir string, work func()) {
	l.Helper()
	snapshot := func() map[string]int64 {
		times := map[string]int64{}
		l.check(filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			if err == nil {
				times[path] = info.ModTime().UnixNano()
			}
			return err
		}))
		return times
	}
	before := snapshot()
	work()
	after := snapshot()
	for path, time := range after {
		if before[path] != time {
			l.Fatalf("%s was written", path)
		}
	}
	if len(after) != len(before) {
		l.Fatalf("%d files were removed", len(before)-len(after))
	}
}

// hookedStore lets a test act before each whole file is read.
type hookedStore struct {
	storage.Store
	onRead func(location string) error
}

func (s hookedStore) Read(ctx context.Context, location string) ([]byte, error) {
	if err := s.onRead(location); err != nil {
		return nil, err
	}
	return s.Store.Read(ctx, location)
}
