package translate_test

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
)

// route is a direction, and a table that takes it.
type route struct {
	from, to, table string
	// rewind hides the table's later versions. Calling the result brings them back.
	rewind func(*testing.T, fixture.Table) func()
	repair bool
}

var routes = []route{
	{from: "delta", to: "iceberg", table: "delta/restore", rewind: rewindLogTo(2)},
	{from: "iceberg", to: "delta", table: "iceberg/position_deletes", rewind: rewindMetadata("[6-9]")},
	{from: "hudi", to: "iceberg", table: "hudi/writes_v9", rewind: rewindTimeline},
	{from: "hudi", to: "delta", table: "hudi/writes_v9", rewind: rewindTimeline},
	{from: "parquet", to: "iceberg", table: "parquet/appends", rewind: rewindFolder},
	{from: "parquet", to: "delta", table: "parquet/appends", rewind: rewindFolder},
	{from: "paimon", to: "iceberg", table: "paimon/py_upserts", rewind: rewindSnapshots},
	{from: "paimon", to: "delta", table: "paimon/py_upserts", rewind: rewindSnapshots},
}

// In each of these, a later version swaps a live file for a copy.
var repairRoutes = []route{
	{from: "delta", to: "iceberg", table: "delta/widening_to_double", rewind: rewindLogTo(1), repair: true},
	{from: "iceberg", to: "delta", table: "iceberg/initial_default", rewind: rewindMetadata("[34]"), repair: true},
}

// No cutover follows these, and no release has written them. In the first two, a later version brings a file back.
var hudiRoutes = []route{
	{from: "iceberg", to: "hudi", table: "iceberg/deletion_vectors", rewind: rewindMetadata("[6-9]"), repair: true},
	{from: "delta", to: "hudi", table: "delta/restore", rewind: rewindLogTo(2), repair: true},
	{from: "parquet", to: "hudi", table: "parquet/appends", rewind: rewindFolder},
}

func rewindLogTo(version int) func(*testing.T, fixture.Table) func() {
	return func(t *testing.T, table fixture.Table) func() {
		advance := rewindLog(t, table, version)
		return func() { advance(len(table.Versions)) }
	}
}

func rewindMetadata(later string) func(*testing.T, fixture.Table) func() {
	return func(t *testing.T, table fixture.Table) func() {
		return setAside(t, table.Dir, "metadata/v"+later+".metadata.json", "metadata/version-hint.text")
	}
}

func rewindTimeline(t *testing.T, table fixture.Table) func() {
	var patterns []string
	for _, v := range table.Versions[3:] {
		patterns = append(patterns, ".hoodie/timeline/"+v.ID+"*", "*/*_"+v.ID+".parquet")
	}
	return setAside(t, table.Dir, patterns...)
}

func rewindFolder(t *testing.T, table fixture.Table) func() {
	return setAside(t, table.Dir, "region=a*/*")
}

func (r route) String() string {
	if r.repair {
		return r.from + "-repaired-to-" + r.to
	}
	return r.from + "-to-" + r.to
}

// ownFolder is where the target's log or metadata goes by default.
func (r route) ownFolder() string {
	return map[string]string{"iceberg": "_iceberg", "delta": "_delta_log", "hudi": ".hoodie"}[r.to]
}

func setAside(t *testing.T, dir string, patterns ...string) (restore func()) {
	aside := t.TempDir()
	var paths []string
	for _, pattern := range patterns {
		paths = append(paths, must(filepath.Glob(filepath.Join(dir, pattern)))(t)...)
	}
	for i, path := range paths {
		check(t, os.Rename(path, filepath.Join(aside, fmt.Sprint(i))))
	}
	return func() {
		for i, path := range paths {
			check(t, os.Rename(filepath.Join(aside, fmt.Sprint(i)), path))
		}
	}
}

// scenario is an approved plan, with the site's content before and after it.
type scenario struct {
	route
	site
	kind                  string
	revertible            bool
	request               translate.Request
	replan                func(context.Context) (*plans.Plan, error)
	plan                  *plans.Plan
	result                *translate.Result
	source, before, after diskImage
}

var planKinds = []string{"first", "resumed", "incremental", "revert-first", "revert-incremental", "cutover"}

// withoutResumed is for tests that make plans of their own.
var withoutResumed = slices.Delete(slices.Clone(planKinds), 1, 2)

// eachScenario runs a test at each site, in each direction that it can hold.
func eachScenario(t *testing.T, sites, kinds []string, test func(*testing.T, *scenario)) {
	for _, name := range sites {
		for _, r := range slices.Concat(routes, repairRoutes, hudiRoutes) {
			for _, kind := range kinds {
				if !holds(name, r, kind) {
					continue
				}
				t.Run(name+"/"+r.String()+"/"+kind, func(t *testing.T) {
					sample(t, cmp.Or(map[string]int{"disk": 2, "gcs": 19, "azure": 19}[name], 7))
					if buckets[name] == "" { // a bucket sets the environment
						t.Parallel()
					}
					test(t, newScenario(t, name, r, kind))
				})
			}
		}
	}
}

// sample skips all but one test in n, unless the run is exhaustive.
func sample(t *testing.T, n int) {
	if !*exhaustive && spread(t.Name())%n > 0 {
		t.Skip("not in the sample")
	}
}

// spread gives each name a number, so that samples differ from test to test.
func spread(name string) int { return int(crc32.ChecksumIEEE([]byte(name)) >> 8) }

func newScenario(t *testing.T, siteName string, r route, kind string) *scenario {
	table := fixture.Extract(t, r.table)
	s := &scenario{route: r, site: newSite(t, siteName, table.Dir), kind: kind, revertible: holds(siteName, r, "revert-"+kind)}
	s.request = translate.Request{Source: r.from + ":" + s.root, To: r.to, Target: s.target, Options: plans.Options{Repair: r.repair}}
	s.replan = func(ctx context.Context) (*plans.Plan, error) { return translate.Plan(ctx, s.request) }
	if strings.HasSuffix(kind, "incremental") {
		advance := r.rewind(t, table)
		s.upload()
		s.mustApply(t, must(s.replan(s.ctx))(t))
		advance()
	}
	s.upload()
	s.source = s.image()
	maps.DeleteFunc(s.source, func(path string, _ diskEntry) bool { return s.isTargets(path) })
	if kind == "cutover" || strings.HasPrefix(kind, "revert") {
		applied := must(s.replan(s.ctx))(t)
		s.mustApply(t, applied)
		s.replan = func(ctx context.Context) (*plans.Plan, error) {
			if kind == "cutover" {
				return translate.PlanCutover(ctx, s.request, translate.Cutover{Retain: translate.Forever})
			}
			revert, err := translate.PlanRevert(ctx, applied)
			if err != nil {
				return nil, err
			}
			return forAnyRun(t, revert), nil // restoring an image writes the files anew
		}
	}
	if s.plan = must(s.replan(s.ctx))(t); s.plan.Empty() {
		t.Fatal("the plan has nothing to do")
	}
	s.before = s.image()
	s.result = s.mustApply(t, s.plan)
	s.after = s.image()
	s.expectWholeVersions(t, "an undisturbed run", s.after, s.plan.Kind != plans.KindRevert)
	if kind == "resumed" {
		s.stopHalfway(t)
	}
	s.restore(s.before)
	return s
}

func (s *scenario) isTargets(path string) bool {
	besideLog := strings.Contains(path, "/_deletion_vectors") || strings.Contains(path, "/_delta_index_copies")
	isCopy := strings.Contains(path, "/_hudi_copies")
	return path == entryPath || isCopy || strings.Contains(path, "/"+s.ownFolder()) || s.to == "delta" && besideLog
}

// accepted accepts all of a plan's decisions.
func accepted(t *testing.T, plan *plans.Plan) *plans.Plan {
	if open := plans.Codes(plan.OpenDecisions()); len(open) > 0 {
		check(t, plan.Approve(plans.Approval{By: "reviewer", At: time.Now(), Codes: open}))
	}
	return plan
}

func (s *scenario) mustApply(t *testing.T, plan *plans.Plan) *translate.Result {
	t.Helper()
	return must(translate.Apply(s.ctx, accepted(t, plan)))(t)
}

// stopHalfway makes the scenario start where an earlier run died: amid its
// Delta or Hudi commits, or between its Iceberg metadata file and the hint or catalog.
func (s *scenario) stopHalfway(t *testing.T) {
	s.restore(s.before)
	f := &fault{failure: failure{on: writing, lasts: anyOperation}, atFile: "version-hint.text"}
	if s.to == "delta" {
		f.atFile = fmt.Sprintf("%020d.json", min(3, len(s.plan.Versions)-1))
	} else if s.to == "hudi" {
		for path := range s.after {
			if strings.HasPrefix(filepath.Base(path), s.result.Versions[len(s.result.Versions)-1].Target) {
				f.atFile = filepath.Base(path)
			}
		}
	} else if s.target != "" {
		f.atFile = "Register"
	}
	var err error
	if s.under(f, func(ctx context.Context) { _, err = translate.Apply(ctx, s.plan) }); err == nil {
		t.Fatalf("the plan never wrote %s", f.atFile)
	}
	s.before = s.image()
}

// diskImage holds a folder's files and folders, by path.
type diskImage map[string]diskEntry

type diskEntry struct {
	data     string
	modified time.Time
	isDir    bool
}

func imageOf(t *testing.T, dir string) diskImage {
	t.Helper()
	image := diskImage{}
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			image[path] = diskEntry{isDir: true}
			return err
		}
		data, readErr := os.ReadFile(path)
		info, statErr := entry.Info()
		err = cmp.Or(readErr, statErr)
		if errors.Is(err, fs.ErrNotExist) && isTemporary(path) {
			return nil // a run that is held at one write may be finishing another
		} else if err == nil {
			image[path] = diskEntry{data: string(data), modified: info.ModTime()}
		}
		return err
	}))
	return image
}

func (image diskImage) restore(t *testing.T, dir string) {
	t.Helper()
	current := imageOf(t, dir)
	for path := range current {
		if _, ok := image[path]; !ok {
			check(t, os.RemoveAll(path))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(image)) {
		switch entry := image[path]; {
		case entry == current[path]:
		case entry.isDir:
			check(t, os.Mkdir(path, 0o777))
		default:
			check(t, os.WriteFile(path, []byte(entry.data), 0o666))
			check(t, os.Chtimes(path, entry.modified, entry.modified))
		}
	}
}

func (image diskImage) digest() string {
	sum := sha256.New()
	for _, path := range slices.Sorted(maps.Keys(image)) {
		sum.Write(fmt.Appendf(nil, "%s %d %s", path, len(image[path].data), image[path].data))
	}
	return string(sum.Sum(nil))
}

// differences lists the paths whose bytes differ, or that only one image has.
func (image diskImage) differences(other diskImage) (paths []string) {
	for path, entry := range image {
		if twin, ok := other[path]; !ok || twin.data != entry.data {
			paths = append(paths, path)
		}
	}
	for path := range other {
		if _, ok := image[path]; !ok {
			paths = append(paths, path)
		}
	}
	return paths
}
