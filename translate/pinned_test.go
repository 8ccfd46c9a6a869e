package translate_test

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
)

var updatePins = flag.Bool("update-pins", false, "rewrite testdata/pinned.txt, after a change that is meant to alter plans or targets")

// A change that is not meant to alter what users get must leave every hash as it is.
func TestPlansAndTargetsKeepTheirBytes(t *testing.T) {
	file := filepath.Join("testdata", "pinned.txt")
	var mu sync.Mutex
	var lines []string
	t.Run("fixtures", func(t *testing.T) {
		for _, r := range slices.Concat(routes, hudiRoutes) {
			for _, name := range fixture.Names(t, r.from) {
				t.Run(name+"/"+r.to, func(t *testing.T) {
					t.Parallel()
					line := name + " " + r.to + " " + hashesOf(t, name, r)
					mu.Lock()
					defer mu.Unlock()
					lines = append(lines, line)
				})
			}
		}
	})
	slices.Sort(lines)
	if *updatePins {
		check(t, os.WriteFile(file, []byte(strings.Join(lines, "\n")+"\n"), 0o666))
	}
	pinned := strings.Split(strings.TrimSpace(string(must(os.ReadFile(file))(t))), "\n")
	for _, line := range lines {
		if !slices.Contains(pinned, line) {
			t.Errorf("not in %s: %s", file, line)
		}
	}
}

// hashesOf covers a fixture's plan, the files that it writes, and the plans that could follow it.
func hashesOf(t *testing.T, name string, r route) string {
	table := fixture.Extract(t, name)
	ctx := storage.With(t.Context(), mountedStore{storage.New(), table.Root, table.RecordedRoot})
	request := translate.Request{Source: r.from + ":" + table.RecordedDir, To: r.to, Options: plans.Options{Repair: r.repair}}
	plan := must(translate.Plan(ctx, request))(t)
	if len(plan.Blockers()) > 0 {
		return "plan=" + plan.ID() + " blocked"
	}
	if open := plans.Codes(plan.OpenDecisions()); len(open) > 0 {
		check(t, plan.Approve(plans.Approval{By: "reviewer", At: time.Unix(1_700_000_000, 0), Codes: open}))
	}
	must(translate.Apply(ctx, plan))(t)

	files, image := sha256.New(), imageOf(t, table.Root)
	for _, path := range slices.Sorted(maps.Keys(image)) {
		files.Write(fmt.Appendf(nil, "%s %d %s", strings.TrimPrefix(path, table.Root), len(image[path].data), image[path].data))
	}
	next := must(translate.Plan(ctx, request))(t)
	revert := forAnyRun(t, must(translate.PlanRevert(ctx, plan))(t))
	cutover := must(translate.PlanCutover(ctx, request, translate.Cutover{Retain: translate.Forever}))(t)
	return fmt.Sprintf("plan=%s files=%.8x next=%s revert=%s cutover=%s", plan.ID(), files.Sum(nil), next.ID(), revert.ID(), cutover.ID())
}
