package translate_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

var (
	exhaustive = flag.Bool("exhaustive", false, "fail every operation, not a sample, and run more races")
	readStride = flag.Int("stride", 1, "with -exhaustive, try only every nth operation for the failures that can strike reads")
)

// eachPoint tries a failure at operations 1, 2, ... until a run has no more of
// them, and returns how many it tried.
func eachPoint(t *testing.T, f failure, try func(*fault)) (points int) {
	stride := map[bool]int{false: 19, true: 1}[*exhaustive]
	if f.on&reading != 0 {
		stride = map[bool]int{false: 97, true: *readStride}[*exhaustive]
	}
	for n := 1 + spread(t.Name()+f.name)%min(stride, 23); !t.Failed(); n, points = n+stride, points+1 {
		at := &fault{failure: f, n: n}
		if try(at); at.struck == "" {
			break
		}
	}
	return points
}

// expectCause checks an error that came of a fault.
func expectCause(t *testing.T, f *fault, err error) {
	t.Helper()
	if f.absorbed || f.struck == "" {
		t.Errorf("%s: the run failed: %v", f, err)
	} else if !f.silent && !isInjected(err) {
		t.Errorf("%s: the error hides its cause: %v", f, err)
	}
}

func TestFaultsWhileApplying(t *testing.T) {
	eachScenario(t, allSites, planKinds, func(t *testing.T, s *scenario) {
		// Many points leave the same bytes, from which a new run can only do the same.
		points, recovered := 0, map[string]bool{}
		for _, failure := range slices.Concat(s.readFailures, s.writeFailures) {
			points += eachPoint(t, failure, func(f *fault) {
				s.restore(s.before)
				var result *translate.Result
				var err error
				s.under(f, func(ctx context.Context) { result, err = translate.Apply(ctx, s.plan) })
				left := s.image()
				s.expectSourceIntact(t, f.String(), left)
				if err == nil {
					s.expectFinished(t, f.String()+", which reported success", result, isTemporary)
				} else {
					expectCause(t, f, err)
				}
				if !recovered[left.digest()] {
					recovered[left.digest()] = true
					s.expectRecovery(t, f.String(), left)
				}
			})
		}
		if points == 0 && *exhaustive {
			t.Error("no operation was made to fail")
		}
		t.Logf("%d points, %d states", points, len(recovered))
	})
}

// A file that cannot be read just now must not be planned around as a lost one.
func TestFaultsWhilePlanning(t *testing.T) {
	eachScenario(t, allSites, withoutResumed, func(t *testing.T, s *scenario) {
		want := must(s.replan(s.ctx))(t)
		points := 0
		for _, failure := range s.readFailures {
			points += eachPoint(t, failure, func(f *fault) {
				var plan *plans.Plan
				var err error
				s.under(f, func(ctx context.Context) { plan, err = s.replan(ctx) })
				if changed := s.before.differences(s.image()); len(changed) > 0 {
					t.Errorf("%s: planning changed %v", f, changed)
				}
				switch {
				case err != nil:
					expectCause(t, f, err)
				case plan.Kind == plans.KindRevert && codesOf(plan, plans.Decision) == "only-copy revert":
					// A revert goes on without its source, and asks one more question.
					expect(t, f.String(), *plan.Revert, *want.Revert)
				case plan.ID() == want.ID():
				case !f.silent:
					t.Errorf("%s: the plan changed, and has the findings %+v", f, plan.Findings)
				case len(plan.Blockers()) == 0 && slices.Equal(plans.Codes(plan.OpenDecisions()), plans.Codes(want.OpenDecisions())):
					// Wrong bytes cannot be told from a damaged file, but they must not pass unseen.
					if _, err := translate.Apply(s.ctx, accepted(t, plan)); err == nil {
						s.expectWholeVersions(t, f.String()+", then its plan", s.image(), plan.Kind != plans.KindRevert)
					}
					s.restore(s.before)
				}
			})
		}
		t.Logf("%d points", points)
	})
}

// A version that could not be read just now must not pass for identical, nor for retired.
func TestFaultsWhileVerifying(t *testing.T) {
	eachScenario(t, allSites, []string{"incremental"}, func(t *testing.T, s *scenario) {
		s.restore(s.after)
		options := verify.Options{Depth: verify.Rows}
		want := must(verify.Plan(s.ctx, s.plan, options))(t)
		points := 0
		for _, failure := range s.readFailures {
			points += eachPoint(t, failure, func(f *fault) {
				var result *verify.Result
				var err error
				s.under(f, func(ctx context.Context) { result, err = verify.Plan(ctx, s.plan, options) })
				switch {
				case err != nil:
					expectCause(t, f, err)
				case f.silent && result.Verdict != verify.Identical:
				case result.Verdict != verify.Identical || !reflect.DeepEqual(result.Versions, want.Versions):
					t.Errorf("%s: %s over %d versions: %+v, uncompared %+v", f, result.Verdict, result.VersionsCompared, result.Differences, result.Uncompared)
				}
			})
		}
		if changed := s.after.differences(s.image()); len(changed) > 0 {
			t.Errorf("verifying changed %v", changed)
		}
		t.Logf("%d points", points)
	})
}

func (s *scenario) expectRecovery(t *testing.T, where string, left diskImage) {
	t.Helper()
	s.expectWholeVersions(t, where, left, false)
	result, err := translate.Apply(s.ctx, s.plan)
	if err != nil {
		t.Fatalf("%s: the rerun failed: %v", where, err)
	}
	s.expectFinished(t, where+", then a rerun", result, nil)
	if s.plan.Kind == plans.KindCutover {
		s.expectWholeVersions(t, where+", then a rerun", s.image(), true)
	}
	if s.plan.Kind != plans.KindSync || s.kind == "resumed" || !s.revertible {
		return
	}
	// Giving up is the other way out.
	s.restore(left)
	s.mustApply(t, must(translate.PlanRevert(s.ctx, s.plan))(t))
	now := s.image()
	changed := slices.DeleteFunc(s.before.differences(now), func(path string) bool { return now[path].isDir })
	if len(changed) == 1 && strings.HasSuffix(changed[0], ".hfile") && s.before[changed[0]].data != "" {
		s.expectWholeVersions(t, where+", then a revert", now, false) // Hudi's list keeps an entry for a file that returned
	} else if len(changed) > 0 {
		t.Errorf("%s, then a revert: these differ: %v", where, changed)
	}
}

func isTemporary(path string) bool { return strings.HasSuffix(path, storage.TemporarySuffix) }

func (s *scenario) expectSourceIntact(t *testing.T, where string, image diskImage) {
	t.Helper()
	for path, entry := range s.source {
		if image[path] != entry {
			t.Errorf("%s: the source's %s changed", where, path)
		}
	}
}

// expectFinished compares the result and the site with an undisturbed run's,
// but for the files that excused, if set, picks.
func (s *scenario) expectFinished(t *testing.T, where string, result *translate.Result, excused func(path string) bool) {
	t.Helper()
	if !slices.Equal(result.Versions, s.result.Versions) || result.MetadataLocation != s.result.MetadataLocation {
		t.Errorf("%s: got %+v, want %+v", where, result, s.result)
	}
	now := s.image()
	s.expectSourceIntact(t, where, now)
	changed := slices.DeleteFunc(s.after.differences(now), func(path string) bool {
		// Delta's cutover commit holds the time at which it was made.
		timed := s.plan.Kind == plans.KindCutover && s.to == "delta" && s.before[path].data == "" && len(now[path].data) == len(s.after[path].data)
		return timed || excused != nil && excused(path)
	})
	if len(changed) > 0 {
		t.Errorf("%s: these differ from an undisturbed run's: %v", where, changed)
	}
}

// expectWholeVersions checks that the target, if there is one, holds the
// source's rows at each of its versions, and that its pointer leads somewhere.
func (s *scenario) expectWholeVersions(t *testing.T, where string, image diskImage, current bool) {
	t.Helper()
	exists := false
	for path, entry := range image {
		if !strings.Contains(path, s.ownFolder()) {
			continue
		}
		exists = exists || strings.HasSuffix(path, ".json") || strings.HasSuffix(path, ".commit")
		named := path
		switch filepath.Base(path) {
		case "version-hint.text":
			named = filepath.Join(filepath.Dir(path), "v"+entry.data+".metadata.json")
		case "_last_checkpoint":
			var pointer struct{ Version int }
			check(t, json.Unmarshal([]byte(entry.data), &pointer))
			named = filepath.Join(filepath.Dir(path), fmt.Sprintf("%020d.checkpoint.parquet", pointer.Version))
		}
		if _, ok := image[named]; !ok {
			t.Errorf("%s: %s names %s, which is missing", where, path, named)
		}
	}
	target := s.plan.Target.Table
	if entry, inCatalog := image[entryPath]; inCatalog && entry.data == "" && !current {
		// A Delta log can be read before it has a name, and Iceberg's metadata cannot.
		exists, target = exists && s.to == "delta", "delta:"+s.root
	}
	if !exists && !current {
		return
	}
	result, err := verify.Tables(s.ctx, s.plan.Source.Table, target, verify.Options{Depth: verify.Rows, RequireCurrent: current, Read: s.plan.Options})
	if err != nil || result.Verdict != verify.Identical {
		t.Errorf("%s: verify gave %+v, error %v", where, result, err)
	}
}
