package batch_test

import (
	"cmp"
	"crypto/sha256"
	"flag"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/batch"
	"github.com/xlate-tables/xlate/translate/report"
)

var warehouseSize = flag.Int("tables", 24, "how many tables TestAWarehouse migrates; 24 has one of each kind")

// warehouse is a lake of mixed tables, each with a known outcome at every step.
type warehouse struct {
	*lake
	members map[string]member
	// sources holds the tables' own files and folders.
	sources image
}

func TestAWarehouse(t *testing.T) {
	w := &warehouse{lake: emptyLake(t)}
	w.members = w.fill(*warehouseSize)
	w.discover()
	w.sources = w.image()
	w.translate()
	translated := w.image()
	w.growSources(translated)
	w.sync()
	synced := w.image()
	w.cutOver()

	w.revert("-final", synced, func(member) bool { return true })
	w.revert("-synced", translated, func(m member) bool { return m.grow != nil })
	w.revert("", w.sources, func(member) bool { return true })
}

func (w *warehouse) discover() {
	found, err := batch.Discover(w.ctx(), []string{w.root}, "")
	w.check(err)
	if len(found.Tables) != len(w.members) {
		w.Fatalf("%d of %d tables were found", len(found.Tables), len(w.members))
	}
	for i, table := range found.Tables {
		if m := w.memberOf(table.Source); m.to != "" {
			found.Tables[i].To = m.to
		}
	}
	text, err := found.YAML()
	w.check(err)
	w.write(w.config, string(text))
	for dir, m := range w.members {
		if m.damage != nil {
			w.damage(dir, *m.damage)
		}
	}
}

func (w *warehouse) translate() {
	planned := func(m member) batch.Status {
		if m.decision != "" {
			return batch.NeedsDecision
		}
		return m.first(batch.Ready)
	}
	w.unchanged(w.root, func() { w.inShards(func(l *lake) { l.plan() }) })
	shown := w.wantEach(w.show(), planned)
	var page strings.Builder
	w.check(report.Batch(&page, shown, report.HTML))
	for _, table := range shown.Tables {
		m := w.memberOf(table.Source)
		asks := func(f batch.Finding) bool { return f.Code == m.decision && f.Severity == plans.Decision }
		if m.decision != "" && !slices.ContainsFunc(table.Findings, asks) || !strings.Contains(page.String(), table.Source) {
			w.Fatalf("the report lacks %s, or its decision %q: %v", table.Source, m.decision, table.Findings)
		}
	}

	w.accept(plans.CodeProtocolUpgrade, plans.CodeKeysMerged, plans.CodePartitionZoneAssumed)
	w.wantEach(w.apply(), func(m member) batch.Status { return m.first(batch.Applied) })
	w.unchanged(w.root, func() {
		w.wantEach(w.verify(), func(m member) batch.Status { return m.first(batch.Identical) })
		w.wantEach(w.apply(), func(m member) batch.Status { return m.first(batch.Current) })
	})
	w.wantSourcesIntact()
}

// growSources adds a version to most tables, and their new files to the images.
func (w *warehouse) growSources(translated image) {
	for _, m := range w.members {
		if m.migrates() && m.grow != nil {
			m.grow()
		}
	}
	for path, content := range w.image() {
		if before, known := translated[path]; !known || before != content {
			translated[path] = content
			w.sources[path] = content
		}
	}
}

func (w *warehouse) sync() {
	syncer, err := batch.NewSyncer(w.ctx(), batch.Config{File: w.config}, translate.SyncOptions{Plans: w.plans + "-synced"}, w.options)
	w.check(err)
	round := syncer.Round(w.ctx())
	if len(round.Tables) != len(w.members) {
		w.Fatalf("%d of %d tables were synced", len(round.Tables), len(w.members))
	}
	for _, table := range round.Tables {
		m := w.memberOf(table.Source)
		state := translate.Current
		written := 0
		switch {
		case m.first(batch.Ready) == batch.Failed:
			state = translate.Failed
		case !m.migrates():
			state = translate.Absent
		case m.grow != nil:
			written = 1
		}
		if table.State != state || table.Written != written {
			w.Errorf("sync: %s is %s with %d written (%s), want %s with %d",
				table.Source, table.State, table.Written, table.Detail, state, written)
		}
	}
	w.wantSourcesIntact()
}

func (w *warehouse) cutOver() {
	final := w.in(w.plans + "-final")
	config := batch.Config{File: w.config, Defaults: map[string][]string{"cutover": {"true"}, "retain": {"forever"}}}
	final.inShards(func(l *lake) {
		_, err := batch.Plan(l.ctx(), config, l.plans, l.options)
		l.check(err)
	})
	// A cutover looks for the target before it reads any data file.
	wantEach := func(report *batch.Report, status batch.Status) {
		w.Helper()
		w.wantEach(report, func(m member) batch.Status {
			switch {
			case m.migrates():
				return status
			case m.damage != nil && m.damage.unopened():
				return batch.Failed
			default:
				return batch.Blocked
			}
		})
	}
	wantEach(final.show(), batch.NeedsDecision)
	final.accept(plans.CodeCutover, plans.CodeRetentionSet)
	wantEach(final.apply(), batch.Applied)
	wantEach(final.verify(), batch.Identical)

	states, err := batch.ReadStatus(w.ctx(), batch.Config{File: w.config}, "", w.options)
	w.check(err)
	for _, table := range states.Tables {
		if (table.State == translate.CutOver) != w.memberOf(table.Source).migrates() {
			w.Errorf("after the cutover, %s is %s", table.Source, table.State)
		}
	}
	w.wantSourcesIntact()
}

// revert takes back a folder's plans, which must leave the lake byte for byte as it was before them.
func (w *warehouse) revert(suffix string, before image, wrote func(member) bool) {
	undo := w.in(w.plans + suffix + "-undo")
	undo.inShards(func(l *lake) { l.planRevert(w.plans+suffix, l.plans) })
	undo.accept(plans.CodeRevert)
	reverted := map[string]bool{}
	for _, table := range undo.apply().Tables {
		m := w.memberOf(table.Source)
		want := batch.Current
		if m.migrates() && wrote(m) {
			want = batch.Applied
			reverted[table.Source] = true
		}
		if table.Status != want {
			w.Errorf("revert of plans%s: %s is %s (%s), want %s", suffix, table.Source, table.Status, table.Detail, want)
		}
	}
	after := w.image()
	if path := cmp.Or(before.firstMissingFrom(after), after.firstMissingFrom(before)); path != "" {
		w.Fatalf("after %d reverts of plans%s, %s is not as it was", len(reverted), suffix, path)
	}
	w.Logf("reverted %d tables of plans%s", len(reverted), suffix)
}

func (m member) migrates() bool { return m.damage == nil && !m.refused }

// first is the table's status in the first folder, where those that migrate have the given one.
func (m member) first(status batch.Status) batch.Status {
	switch {
	case m.damage != nil:
		return m.damage.status
	case m.refused:
		return batch.NeedsDecision
	default:
		return status
	}
}

func (b breakage) unopened() bool {
	return b.status == batch.Failed && !strings.HasSuffix(b.pattern, ".parquet")
}

func (l *lake) inShards(work func(*lake)) {
	for index := range uint64(shardCount) {
		job := *l
		job.options.Shard = batch.Shard{Index: index, Count: shardCount}
		work(&job)
	}
}

func (w *warehouse) memberOf(source string) member {
	_, dir, _ := strings.Cut(source, ":")
	m, known := w.members[dir]
	if !known {
		w.Fatalf("%s is no table of the warehouse", source)
	}
	return m
}

func (w *warehouse) wantEach(report *batch.Report, want func(member) batch.Status) *batch.Report {
	w.Helper()
	if len(report.Tables) != len(w.members) {
		w.Fatalf("%s: %d of %d tables are reported", report.Command, len(report.Tables), len(w.members))
	}
	for _, table := range report.Tables {
		if status := want(w.memberOf(table.Source)); table.Status != status {
			w.Errorf("%s: %s is %s (%s), want %s", report.Command, table.Source, table.Status, table.Detail, status)
		}
	}
	if w.Failed() {
		w.FailNow()
	}
	w.Logf("%s %s: %v", report.Command, filepath.Base(report.Folder), report.Counts)
	return report
}

func (w *warehouse) wantSourcesIntact() {
	w.Helper()
	if path := w.sources.firstMissingFrom(w.image()); path != "" {
		w.Fatalf("%s, which is a source's, has changed", path)
	}
}

// image has the hash of each file, and zero for each folder.
type image map[string][sha256.Size]byte

func (l *lake) image() image {
	hashes := image{}
	l.check(filepath.WalkDir(l.root, func(path string, entry fs.DirEntry, err error) error {
		hashes[path] = [sha256.Size]byte{}
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		hashes[path] = sha256.Sum256(data)
		return err
	}))
	return hashes
}

// firstMissingFrom returns a path that another image lacks, or has with other content, or "".
func (i image) firstMissingFrom(other image) string {
	for _, path := range slices.Sorted(maps.Keys(i)) {
		if content, present := other[path]; !present || content != i[path] {
			return path
		}
	}
	return ""
}
