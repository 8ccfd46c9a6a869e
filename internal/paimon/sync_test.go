package paimon_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/paimon"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// manifestMeter notes which manifests are read. Failing the first read of the origin's list makes a scan start again, whole.
type manifestMeter struct {
	storage.Store
	mu       sync.Mutex
	read     map[string]bool
	failOnce string
}

func (m *manifestMeter) Read(ctx context.Context, location string) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	name := storage.Base(location)
	if name == m.failOnce {
		m.failOnce = ""
		return nil, errors.New("refused once")
	}
	if strings.HasPrefix(name, "entries-") {
		m.read[name] = true
	}
	return m.Store.Read(ctx, location)
}

func manifestsRead(t *testing.T, failOnce string, run func(context.Context)) int {
	meter := &manifestMeter{Store: storage.New(), read: map[string]bool{}, failOnce: failOnce}
	run(storage.With(t.Context(), meter))
	return len(meter.read)
}

func approve(plan *plans.Plan) *plans.Plan {
	if open := plans.Codes(plan.OpenDecisions()); len(open) > 0 {
		check(plan.Approve(plans.Approval{By: "reviewer", At: time.Now(), Codes: open}))
	}
	return plan
}

func filesIn(dir string) map[string]string {
	files := map[string]string{}
	check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = string(must(os.ReadFile(path)))
		}
		return err
	}))
	return files
}

// largeTable has a manifest for each day, and enough files for a sync to leave them unread.
type largeTable struct {
	*paimon.Builder
	request translate.Request
	days    [][]paimon.BuiltFile
	// target is the folder of the target's metadata.
	target   string
	verified *verify.Version
}

const days = 11

func newLargeTable(t *testing.T, b *paimon.Builder, firstDay int, to string) *largeTable {
	l := &largeTable{Builder: b, days: make([][]paimon.BuiltFile, days)}
	l.request = translate.Request{Source: "paimon:" + l.Dir, To: to, SampleFooters: true}
	l.target = filepath.Join(l.Dir, map[string]string{"iceberg": "_iceberg", "delta": "_delta_log", "hudi": ".hoodie"}[to])
	for day := range days {
		for i := range 1000 {
			file := paimon.BuiltFile{Day: firstDay + day, Bucket: i % 20, Level: 1, FirstID: i / 20 * 2}
			l.days[day] = append(l.days[day], l.NewFile(file))
		}
		l.Commit("APPEND", nil, l.days[day])
	}
	plan := approve(must(translate.Plan(t.Context(), l.request)))
	must(translate.Apply(t.Context(), plan))
	l.verify(t.Context(), t, plan, verify.Options{Depth: verify.Metadata, From: fmt.Sprint(days)})
	return l
}

func (l *largeTable) verify(ctx context.Context, t *testing.T, plan *plans.Plan, options verify.Options) {
	result := must(verify.Plan(ctx, plan, options))
	if result.Verdict != verify.Identical {
		t.Fatalf("verdict %s: %+v %+v", result.Verdict, result.Differences, result.Uncompared)
	}
	l.verified = &result.Versions[len(result.Versions)-1]
}

// reads counts the manifests that each command read.
type reads struct{ plan, apply, verify, whole int }

// sync translates the new snapshots. If it reads in part, a whole reading must give the same plan and the same target.
func (l *largeTable) sync(t *testing.T) (plan *plans.Plan, n reads) {
	t.Helper()
	n.plan = manifestsRead(t, "", func(ctx context.Context) { plan = must(translate.Plan(ctx, l.request)) })
	apply := func(ctx context.Context) { must(translate.Apply(ctx, approve(plan))) }
	var want map[string]string
	if base := plan.Target.Base; base.Partial {
		l.expectWholePlan(t, plan)
		aside := filepath.Join(t.TempDir(), "target")
		check(os.CopyFS(aside, os.DirFS(l.target)))
		n.whole = manifestsRead(t, l.BaseList(base.Source), apply)
		want = filesIn(l.target)
		check(os.RemoveAll(l.target))
		check(os.Rename(aside, l.target))
	}
	n.apply = manifestsRead(t, "", apply)
	if want != nil && !reflect.DeepEqual(filesIn(l.target), want) {
		t.Errorf("after %s, the target has other bytes than by a whole reading", plan.Target.Base.Source)
	}
	return plan, n
}

func (l *largeTable) expectWholePlan(t *testing.T, plan *plans.Plan) {
	t.Helper()
	var whole *plans.Plan
	manifestsRead(t, l.BaseList(plan.Target.Base.Source), func(ctx context.Context) { whole = must(translate.Plan(ctx, l.request)) })
	if whole.Target.Base.Partial {
		t.Fatal("the plan to compare with was read in part too")
	}
	whole.Target.Base.Partial = true
	partial := *plan
	check(errors.Join(whole.Seal(), partial.Seal()))
	if got, want := string(must(partial.Marshal())), string(must(whole.Marshal())); got != want {
		t.Fatalf("the plan is\n%s\nand not\n%s", got, want)
	}
}

// expectSync makes a snapshot, and expects each command to read so many manifests for it.
func (l *largeTable) expectSync(t *testing.T, what string, manifests int, kind string, removed, added []paimon.BuiltFile) *plans.Plan {
	t.Helper()
	l.Commit(kind, removed, added)
	plan, n := l.sync(t)
	n.verify = manifestsRead(t, "", func(ctx context.Context) { l.verify(ctx, t, plan, verify.Options{After: l.verified}) })
	if n.plan != manifests || n.apply != manifests || n.verify != manifests || n.whole <= days {
		t.Errorf("%s: the manifests read are %+v; want %d, and more than %d for the whole", what, n, manifests, days)
	}
	return plan
}

func (l *largeTable) expectFinding(t *testing.T, what, code string) {
	t.Helper()
	if findings := must(translate.Plan(t.Context(), l.request)).Findings; !strings.Contains(fmt.Sprint(plans.Codes(findings)), code) {
		t.Errorf("%s gives %+v; want %s", what, findings, code)
	}
}

func (l *largeTable) write(file paimon.BuiltFile) []paimon.BuiltFile {
	return []paimon.BuiltFile{l.NewFile(file)}
}

func TestRandomSyncsOfALargeTableGiveWhatWholeReadingsDo(t *testing.T) {
	t.Parallel()
	for seed, test := range []struct {
		keyed, vectors bool
		to             string
	}{{true, false, "iceberg"}, {true, true, "delta"}, {false, true, "iceberg"}, {false, false, "hudi"}} {
		t.Run(fmt.Sprintf("%+v", test), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			w := &paimon.RandomWriter{Builder: paimon.NewBuilder(t, test.keyed, test.vectors), Random: random, Vectors: test.vectors}
			l := newLargeTable(t, w.Builder, paimon.RandomDays, test.to)
			var plan *plans.Plan
			syncAfter := func(what string, snapshots int, partial bool) {
				for range snapshots {
					w.Write()
				}
				plan, _ = l.sync(t)
				if plan.Target.Base.Partial != partial {
					t.Errorf("%s: read in part: %t", what, !partial)
				}
			}
			syncAfter("writes", 8, true)
			w.Expire(1)
			syncAfter("the expiry of all before the target's head", 6, true)
			if test.to == "iceberg" {
				syncAfter("writes to be undone", 2, true)
				w.RollBack(2)
				w.Millis++
				syncAfter("a rollback", 3, true)
			}
			w.AddColumn()
			syncAfter("a new schema", 0, false)
			syncAfter("writes under it", 6, true)
			w.Write()
			w.Write()
			w.Expire(1)
			syncAfter("the expiry of the target's head", 1, false)
			syncAfter("writes after the gap", 6, true)
			l.verify(t.Context(), t, plan, verify.Options{Latest: true})
		})
	}
}

func TestSyncsOfALargeAppendTableReadTheTouchedPartitionsManifests(t *testing.T) {
	t.Parallel()
	l := newLargeTable(t, paimon.NewBuilder(t, false, true), 0, "iceberg")
	l.expectSync(t, "a new day", 1, "APPEND", nil, l.write(paimon.BuiltFile{Day: days}))
	l.expectSync(t, "a compaction", 2, "COMPACT", l.days[2][:1], l.write(paimon.BuiltFile{Day: 2}))
	l.DeleteRow(l.days[5][7], 1)
	l.expectSync(t, "a deleted row", 1, "OVERWRITE", nil, nil)
	l.MergeManifests(2)
	l.expectSync(t, "merged manifests", 5, "APPEND", nil, l.write(paimon.BuiltFile{Day: days}))

	l.Commit("APPEND", nil, l.write(paimon.BuiltFile{Day: days, External: l.PathOf(l.days[3][0])}))
	if _, err := translate.Plan(t.Context(), l.request); !strings.Contains(fmt.Sprint(err), "twice") {
		t.Errorf("a live file that another bucket lists too gives %v", err)
	}
	l.RollBack(1)

	l.Commit("APPEND", nil, l.days[3][:1])
	l.expectFinding(t, "a live file that is added again", plans.CodeFileListedTwice)

	l.RollBack(2)
	l.Commit("APPEND", nil, l.write(paimon.BuiltFile{Day: days}))
	l.Commit("APPEND", nil, l.write(paimon.BuiltFile{Day: days}))
	l.expectFinding(t, "another snapshot with the id and time of the target's head", plans.CodeRebuildRequired)
}

func TestSyncsOfALargeKeyedTableReadTheTouchedBucketsManifests(t *testing.T) {
	t.Parallel()
	l := newLargeTable(t, paimon.NewBuilder(t, true, false), 0, "delta")
	l.expectSync(t, "an upsert", 2, "APPEND", nil, l.write(paimon.BuiltFile{Day: 4, FirstID: 1}))
	l.expectSync(t, "a new bucket, while another is merged", 1, "APPEND", nil, l.write(paimon.BuiltFile{Day: 4, Bucket: 20}))
	before := l.verified
	plan := l.expectSync(t, "another upsert", 3, "APPEND", nil, l.write(paimon.BuiltFile{Day: 4, FirstID: 2}))

	l.Commit("APPEND", nil, l.write(paimon.BuiltFile{Day: 6, FirstID: 1}))
	lagging := must(verify.Plan(t.Context(), plan, verify.Options{After: before}))
	if lagging.Verdict != verify.Identical || lagging.VersionsBehind != 1 || lagging.FootersRead > 10 {
		t.Errorf("with lag: %s, %d behind, %d footers read", lagging.Verdict, lagging.VersionsBehind, lagging.FootersRead)
	}

	// The target loses what the upsert did to the inherited files.
	commit := filepath.Join(l.target, fmt.Sprintf("%020s.json", l.verified.Target))
	var kept string
	for line := range strings.Lines(string(must(os.ReadFile(commit)))) {
		if !strings.HasPrefix(line, `{"remove"`) && !strings.Contains(line, `"deletionVector":`) {
			kept += line
		}
	}
	check(os.WriteFile(commit, []byte(kept), 0o666))
	if result := must(verify.Plan(t.Context(), plan, verify.Options{After: before})); result.Verdict != verify.Different {
		t.Errorf("with replaced rows left in the target, the verdict is %s", result.Verdict)
	}
}
