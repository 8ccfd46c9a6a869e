package batch_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/batch"
)

// kind is one sort of table in the warehouse.
type kind struct {
	name string
	// create writes the table, and returns what adds a version to it, or nil.
	create func(l *lake, dir string) (grow func())
	// to replaces the format that discovery proposes.
	to string
	// decision is open in its first plan. Refused means that nobody accepts it.
	decision string
	refused  bool
	// damage, if set, strikes after discovery.
	damage *breakage
}

var soundKinds = []kind{
	{name: "delta", create: generated(history.Delta, false)},
	{name: "iceberg", create: generated(history.Iceberg, false)},
	{name: "hudi", create: generated(history.Hudi, false)},
	{name: "hudi-to-delta", create: generated(history.Hudi, false), to: plans.FormatDelta},
	{name: "paimon", create: paimonAppends},
	{name: "parquet", create: plainFolder},
	{name: "idle", create: copied("delta/orders")},
	{name: "delta-deletes", create: generated(history.Delta, true)},
	{name: "iceberg-deletes", create: generated(history.Iceberg, true), decision: plans.CodeProtocolUpgrade},
	{name: "paimon-keys", create: copied("paimon/py_upserts"), decision: plans.CodeKeysMerged},
	{name: "parquet-times", create: copied("parquet/inferred_types"), decision: plans.CodePartitionZoneAssumed},
	{name: "hudi-logs", create: copied("hudi/merge_on_read_v9"), decision: plans.CodeLogFilesSkipped, refused: true},
}

// kindOf breaks one table in every so many, in each way in turn.
func kindOf(i, every int) kind {
	if i%every != 0 {
		return soundKinds[(i-i/every-1)%len(soundKinds)]
	}
	b := breakages[i/every%len(breakages)]
	return kind{name: "broken", create: generated(b.format, false), damage: &b}
}

func generated(format history.Format, deletes bool) func(*lake, string) func() {
	return func(l *lake, dir string) func() {
		spec := smallTable(format, 3)
		if deletes {
			spec.Churn = true
			spec.Commits = 6
		}
		_, err := synth.Generate(l.Context(), dir, spec)
		l.check(err)
		return func() {
			spec.Commits++
			_, err := synth.Extend(l.Context(), dir, spec, spec.Commits-1)
			l.check(err)
		}
	}
}

func copied(name string) func(*lake, string) func() {
	return func(l *lake, dir string) func() {
		l.check(os.MkdirAll(filepath.Dir(dir), 0o777))
		l.check(os.Rename(fixture.Extract(l.T, name).Dir, dir))
		return nil
	}
}

// withhold takes a file or folder away, and returns what puts it back.
func (l *lake) withhold(path string) func() {
	aside := filepath.Join(l.TempDir(), "withheld")
	l.check(os.Rename(path, aside))
	return func() { l.check(os.Rename(aside, path)) }
}

func paimonAppends(l *lake, dir string) func() {
	copied("paimon/py_appends")(l, dir)
	l.write(dir+"/snapshot/LATEST", "2")
	restore := l.withhold(dir + "/snapshot/snapshot-3")
	return func() {
		restore()
		l.write(dir+"/snapshot/LATEST", "3")
	}
}

func plainFolder(l *lake, dir string) func() {
	copied("parquet/appends")(l, dir)
	return l.withhold(dir + "/region=us")
}

// breakage is one way to break a table of some format, and the status that it must lead to.
type breakage struct {
	format  history.Format
	pattern string // the last file that matches is changed
	content string // an empty one removes it
	status  batch.Status
}

const novelFeature = `{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["novel"],"writerFeatures":["novel"]}}`

var breakages = []breakage{
	{history.Delta, "_delta_log/*.json", `{"add": {"path"`, batch.Failed},
	{history.Delta, "_delta_log/*.json", novelFeature, batch.Blocked},
	{history.Delta, "*/*.parquet", "", batch.Failed},
	{history.Delta, "*/*.parquet", "not Parquet", batch.Failed},
	{history.Delta, "_delta_log", "", batch.Failed},
	{history.Iceberg, "metadata/*.metadata.json", "{", batch.Failed},
	{history.Iceberg, "metadata", "", batch.Failed},
	{history.Iceberg, "data/*/*.parquet", "", batch.Failed},
	{history.Hudi, ".hoodie/hoodie.properties", "", batch.Failed},
	{history.Hudi, "*/*.parquet", "not Parquet", batch.Failed},
}

func (l *lake) damage(dir string, b breakage) {
	files, _ := filepath.Glob(dir + "/" + b.pattern)
	if len(files) == 0 {
		l.Fatalf("no file matches %s/%s", dir, b.pattern)
	}
	l.check(os.RemoveAll(slices.Max(files)))
	if b.content != "" {
		l.write(slices.Max(files), b.content)
	}
}

// member is one table of the warehouse.
type member struct {
	kind
	grow func()
}

// fill writes so many tables, in namespaces of ten, and returns them by their folders.
func (l *lake) fill(count int) map[string]member {
	const brokenEvery = 20
	every := min(max(count/len(breakages), 2), brokenEvery)
	members := map[string]member{}
	for i := range count {
		k := kindOf(i, every)
		dir := fmt.Sprintf("%s/team%03d/%s-%d", l.root, i/10, k.name, i%10)
		members[dir] = member{k, k.create(l, dir)}
	}
	return members
}
