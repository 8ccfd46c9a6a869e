package batch_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/translate/batch"
)

var batchSize = flag.Int("tables", 25, "how many tables TestALargeBatch migrates, ten of them broken")

// breakage is one way to break a table of some format, and the status that it must lead to.
type breakage struct {
	format  history.Format
	pattern string // the last file that matches is changed
	content string // an empty one removes it
	status  batch.Status
}

var breakages = []breakage{
	{history.Delta, "_delta_log/*.json", `{"add": {"path"`, batch.Failed},
	{history.Delta, "_delta_log/*.json", `{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["novel"],"writerFeatures":["novel"]}}`, batch.Blocked},
	{history.Delta, "*/*.parquet", "", batch.Failed},
	{history.Delta, "*/*.parquet", "not Parquet", batch.Failed},
	{history.Delta, "_delta_log", "", batch.Failed},
	{history.Iceberg, "metadata/*.metadata.json", "{", batch.Failed},
	{history.Iceberg, "metadata", "", batch.Failed},
	{history.Iceberg, "data/*/*.parquet", "", batch.Failed},
	{history.Hudi, ".hoodie/hoodie.properties", "", batch.Failed},
	{history.Hudi, "*/*.parquet", "not Parquet", batch.Failed},
}

func (l *lake) generate(name string, format history.Format) string {
	dir := l.root + "/" + name
	_, err := synth.Generate(l.Context(), dir, synth.Spec{Format: format, Commits: 3, FilesPerCommit: 1, Partitions: 2, NoCheckpoint: true})
	l.check(err)
	return dir
}

func (l *lake) damage(dir string, b breakage) {
	files, _ := filepath.Glob(dir + "/" + b.pattern)
	if len(files) == 0 {
		l.Fatalf("no file matches %s/%s", dir, b.pattern)
	}
	if l.check(os.RemoveAll(slices.Max(files))); b.content != "" {
		l.write(slices.Max(files), b.content)
	}
}

func TestALargeBatch(t *testing.T) {
	l, broken := emptyLake(t), map[string]breakage{}
	good, spacing := *batchSize-len(breakages), *batchSize/len(breakages)
	for i := range *batchSize {
		format := []history.Format{history.Delta, history.Iceberg, history.Hudi}[i%3]
		if i%spacing == 0 && len(broken) < len(breakages) {
			b := breakages[len(broken)]
			broken[l.generate(fmt.Sprintf("t%04d", i), b.format)] = b
		} else {
			l.generate(fmt.Sprintf("t%04d", i), format)
		}
	}
	found, err := batch.Discover(l.ctx(), []string{l.root}, "")
	l.check(err)
	text, err := found.YAML()
	l.check(err)
	l.write(l.config, string(text))
	for dir, b := range broken {
		l.damage(dir, b)
	}
	want := func(report *batch.Report, status batch.Status) {
		t.Helper()
		all := counts{status: good}
		for _, b := range broken {
			all[b.status]++
		}
		for _, table := range l.want(report, all).Tables {
			if _, isBroken := broken[storage.Join(l.root, storage.Base(table.Source))]; isBroken != (table.Detail != "") {
				t.Fatalf("%s: %s is %s (%q), and broken is %v", report.Command, table.Source, table.Status, table.Detail, isBroken)
			}
		}
	}
	everything := filepath.Dir(l.root)

	l.unchanged(l.root, func() { want(l.plan(), batch.Ready) })
	l.unchanged(everything, func() { want(l.plan(), batch.Ready); want(l.show(), batch.Ready) })
	want(l.apply(), batch.Applied)
	l.unchanged(everything, func() { want(l.verify(), batch.Identical); want(l.apply(), batch.Current) })
	l.unchanged(l.root, func() { want(l.plan(), batch.Current) })
	l.unchanged(everything, func() {
		want(l.plan(), batch.Current)
		want(l.apply(), batch.Current)
		want(l.verify(), batch.Identical)
	})
}
