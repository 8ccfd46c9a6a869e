package translate_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
)

type footerCounter struct {
	storage.Store
	footers atomic.Int64
}

func (c *footerCounter) ReadTail(ctx context.Context, location string, length int64) ([]byte, int64, error) {
	if strings.Contains(location, synth.PartitionColumn+"=") {
		c.footers.Add(1)
	}
	return c.Store.ReadTail(ctx, location, length)
}

// cachedTable is a Delta table that is large enough for a plan to keep its measures, in a cache of the test's own.
type cachedTable struct {
	*testing.T
	dir, cache string
	spec       synth.Spec
	request    translate.Request
}

const filesPerCachedCommit = 300

func newCachedTable(t *testing.T, commits int, churn bool) *cachedTable {
	c := &cachedTable{T: t, dir: t.TempDir(), cache: fixture.UseOwnCache(t)}
	c.spec = synth.Spec{
		Format: history.Delta, Commits: commits, FilesPerCommit: filesPerCachedCommit, Partitions: 2, Churn: churn, NoCheckpoint: true,
	}
	must(synth.Generate(t.Context(), c.dir, c.spec))(t)
	c.request = translate.Request{Source: "delta:" + c.dir, To: "iceberg"}
	return c
}

func (c *cachedTable) kept() []string {
	return must(filepath.Glob(filepath.Join(must(os.UserCacheDir())(c), "xlate", "measures", "*")))(c)
}

func (c *cachedTable) plan() *plans.Plan { return accepted(c.T, planned(c, c.request)) }

// applyAnew returns what a plan writes, and how many footers it reads for that. It then removes the target.
func (c *cachedTable) applyAnew(plan *plans.Plan) (written string, footers int64) {
	store := &footerCounter{Store: storage.New()}
	must(translate.Apply(storage.With(c.Context(), store), plan))(c)
	target := filepath.Join(c.dir, "_iceberg")
	written = contents(c, target, "")
	check(c, os.RemoveAll(target))
	return written, store.footers.Load()
}

// addFirstColumn has a commit put a column before the others.
func (c *cachedTable) addFirstColumn(version int) {
	table := fixture.Table{Dir: c.dir}
	metadata := regexp.MustCompile(`\{"metaData".*\n`).Find(must(os.ReadFile(commitPath(table, 0)))(c))
	const fields, column = `\"fields\":[`, `{\"name\":\"first\",\"type\":\"long\",\"nullable\":true,\"metadata\":{}},`
	edit(c, commitPath(table, version), func(commit []byte) []byte {
		return append(commit, bytes.Replace(metadata, []byte(fields), []byte(fields+column), 1)...)
	})
}

func TestKeptMeasuresGiveTheBytesThatFootersGive(t *testing.T) {
	for name, test := range map[string]struct {
		prepare func(*cachedTable)
		footers int64
	}{
		"appends":           {func(*cachedTable) {}, 0},
		"with repair":       {func(c *cachedTable) { c.request.Options.Repair = true }, 0},
		"a new column":      {func(c *cachedTable) { c.addFirstColumn(1) }, 0},
		"versions left out": {func(c *cachedTable) { c.request.Last = 1 }, 0},
		"a new column among those": {func(c *cachedTable) {
			c.addFirstColumn(1)
			c.request.Last = 1
		}, filesPerCachedCommit},
		"a log without null counts": {func(c *cachedTable) {
			edit(c, commitPath(fixture.Table{Dir: c.dir}, 1), func(commit []byte) []byte {
				return bytes.ReplaceAll(commit, []byte("nullCount"), []byte("otherwise"))
			})
		}, 0},
		"a log without statistics": {func(c *cachedTable) {
			edit(c, commitPath(fixture.Table{Dir: c.dir}, 1), func(commit []byte) []byte {
				return bytes.ReplaceAll(commit, []byte(`"stats"`), []byte(`"other"`))
			})
		}, filesPerCachedCommit},
		"a log with wrong statistics": {func(c *cachedTable) {
			edit(c, commitPath(fixture.Table{Dir: c.dir}, 2), func(commit []byte) []byte {
				return bytes.Replace(commit, []byte(`nullCount\":{\"id\":0`), []byte(`nullCount\":{\"id\":3`), 1)
			})
		}, 3 * filesPerCachedCommit},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCachedTable(t, 3, false)
			test.prepare(c)
			plan := c.plan()
			withCache, footers := c.applyAnew(plan)
			expect(t, "footers read", footers, test.footers)
			expect(t, "files left in the cache", len(c.kept()), 0)
			without, footers := c.applyAnew(plan)
			expect(t, "footers read without it", footers, 3*filesPerCachedCommit)
			expect(t, "the same bytes", withCache == without, true)
		})
	}
}

func TestKeptMeasuresServeATableWithDeletes(t *testing.T) {
	c := newCachedTable(t, 10, true)
	plan := c.plan()
	withCache, few := c.applyAnew(plan)
	without, all := c.applyAnew(plan)
	if withCache != without || few*10 > all {
		t.Errorf("it read %d footers of %d; the same bytes: %v", few, all, withCache == without)
	}
}

func TestADamagedCacheOnlyHasFootersRead(t *testing.T) {
	c := newCachedTable(t, 3, false)
	plan := c.plan()
	path := c.kept()[0]
	whole := must(os.ReadFile(path))(t)
	want, _ := c.applyAnew(plan)
	for _, at := range []int{0, 70, len(whole) / 2, len(whole) - 1} {
		flipped := bytes.Clone(whole)
		flipped[at] ^= 1
		for _, damaged := range [][]byte{whole[:at], flipped} {
			check(t, os.WriteFile(path, damaged, 0o600))
			if got, footers := c.applyAnew(plan); got != want || footers == 0 {
				t.Errorf("with damage at %d of %d bytes, it read %d footers; the same bytes: %v", at, len(damaged), footers, got == want)
			}
		}
	}
}

func TestAPlanNeedsNoCacheFolder(t *testing.T) {
	c := newCachedTable(t, 1, false)
	want := c.plan().Checksum
	check(t, os.RemoveAll(c.cache))
	check(t, os.WriteFile(c.cache, nil, 0o600))
	plan := c.plan()
	expect(t, "the checksum", plan.Checksum, want)
	_, footers := c.applyAnew(plan)
	expect(t, "footers read", footers, filesPerCachedCommit)
}

func TestATargetHasOneCacheFileForItsLastPlan(t *testing.T) {
	c := newCachedTable(t, 1, false)
	must(translate.ReadStatus(t.Context(), c.request, ""))(t)
	expect(t, "files after status", len(c.kept()), 0)
	first := c.plan()
	c.spec.Commits++
	must(synth.Extend(t.Context(), c.dir, c.spec, 1))(t)
	second := c.plan()
	expect(t, "files after two plans", len(c.kept()), 1)
	_, footers := c.applyAnew(first)
	expect(t, "footers for the first", footers, filesPerCachedCommit)
	_, footers = c.applyAnew(second)
	expect(t, "footers for the second", footers, 0)
}

func TestABlockedPlanKeepsNothing(t *testing.T) {
	c := newCachedTable(t, 2, false)
	c.addFirstColumn(1)
	edit(c, commitPath(fixture.Table{Dir: c.dir}, 1), func(commit []byte) []byte {
		return bytes.Replace(commit, []byte(`\"first\",\"type\":\"long`), []byte(`\"first\",\"type\":\"interval day`), 1)
	})
	expect(t, "blocked", len(planned(t, c.request).Blockers()) > 0, true)
	expect(t, "files in the cache", len(c.kept()), 0)
}

func TestApplyStillLooksAtEachMeasuredFile(t *testing.T) {
	c := newCachedTable(t, 1, false)
	plan := c.plan()
	file := firstMatch(t, c.dir, "*", "*.parquet")
	check(t, os.Remove(file))
	if _, err := translate.Apply(t.Context(), plan); !errors.Is(err, plans.ErrStale) {
		t.Errorf("with a file gone: %v", err)
	}
	check(t, os.WriteFile(file, []byte("not Parquet"), 0o600))
	if _, err := translate.Apply(t.Context(), plan); err == nil || !strings.Contains(err.Error(), file) {
		t.Errorf("with a file of another size: %v", err)
	}
}
