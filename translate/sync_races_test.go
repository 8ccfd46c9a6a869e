package translate_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

// A Hudi target's files are rewritten and deleted as it goes, so a round that stalls finds those that it listed gone.
func TestRacesOfASyncToHudiWithATwinThatRunsAhead(t *testing.T) {
	syncs := func(twin *followed) {
		for range 2 {
			twin.commit(1)
			expect(twin, "the twin", must(translate.Sync(twin.ctx, twin.request, twin.options))(twin).State, translate.Current)
		}
	}
	prunes := func(twin *followed) {
		twin.commit(1)
		twin.request.Last = 1
		_, err := translate.Apply(twin.ctx, accepted(twin.T, twin.plan()))
		if errors.Is(err, plans.ErrStale) { // it has finished the stalled round's journal instead
			_, err = translate.Apply(twin.ctx, accepted(twin.T, twin.plan()))
		}
		check(twin, err)
	}
	for name, act := range map[string]func(*followed){"two rounds": syncs, "a prune": prunes} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFollowed(t, synth.Spec{Format: history.Delta, Commits: 2, FilesPerCommit: 1}, "hudi")
			f.applyByHand(f.plan())
			f.commit(2)
			folder := filepath.Dir(f.dir)
			before := imageOf(t, folder)
			ahead := failure{name: name, on: anyOperation, instead: func() {
				twin := *f
				twin.options.Plans += "-of-the-twin" // the stalled round may hold its folder's lock
				act(&twin)
			}}
			eachPoint(t, ahead, func(at *fault) {
				before.restore(t, folder)
				underFaultyStore(t, t.Context(), at, func(ctx context.Context) {
					status, err := translate.Sync(ctx, f.request, f.options)
					if err != nil || status.State != translate.Current || status.VerificationFailed() {
						t.Errorf("%s: %s %s %s: %v", at, status.State, status.Detail, status.VerificationDetail, err)
					}
				})
				result := must(verify.Tables(f.ctx, f.dir, "hudi:"+f.dir, verify.Options{RequireCurrent: true}))(t)
				if result.Verdict != verify.Identical {
					t.Errorf("%s: %s, with %+v", at, result.Verdict, result.Differences)
				}
			})
		})
	}
}

// The record is made to start elsewhere, so that the stalled round compares the whole history.
func TestRacesOfAVerificationWithATwinThatPrunes(t *testing.T) {
	for to, from := range map[string]history.Format{"iceberg": history.Delta, "delta": history.Iceberg, "hudi": history.Delta} {
		t.Run(to, func(t *testing.T) {
			t.Parallel()
			f := newFollowed(t, synth.Spec{Format: from, Commits: 10, FilesPerCommit: 2, Churn: true}, to)
			f.request.Options.Repair = to == "hudi"
			f.applyByHand(f.plan())
			f.commit(1)
			f.round(translate.Current, 1)
			f.vacuum()
			edit(t, firstMatch(t, f.options.Plans, "state", "*.verified"), func(record []byte) []byte {
				return append(bytes.TrimRight(record, "}\n"), `, "start": "elsewhere"}`...)
			})
			folder := filepath.Dir(f.dir)
			before := imageOf(t, folder)
			prunes := failure{name: "a prune", on: reading | lookingUp, instead: func() {
				twin := *f
				twin.request.Prune = true
				plan := twin.plan()
				expect(t, "the twin retires versions", len(plan.Target.Retire) > 0, true)
				twin.applyByHand(plan)
			}}
			stride := map[bool]int{false: 13, true: 1}[*exhaustive]
			for n := 1; !t.Failed(); n += stride {
				before.restore(t, folder)
				at := &fault{failure: prunes, n: n}
				underFaultyStore(t, t.Context(), at, func(ctx context.Context) {
					status, err := translate.Sync(ctx, f.request, f.options)
					if err != nil || status.State != translate.Current || status.Verification != verify.Identical {
						t.Errorf("%s: %s %s %s: %v", at, status.State, status.Verification, status.VerificationDetail, err)
					}
				})
				if at.struck == "" {
					break
				}
			}
		})
	}
}

// vacuum deletes the data files that the source has removed.
func (f *followed) vacuum() {
	source := must(tables.Open(f.ctx, f.store, must(tables.ParseRef(f.request.Source))(f), tables.Options{}))(f)
	for v, err := range source.Versions(f.ctx, history.Scan{}) {
		for _, file := range must(v, err)(f).Removed {
			if !slices.ContainsFunc(v.Added, func(added *history.File) bool { return added.Path == file.Path }) {
				check(f, os.Remove(file.Path))
			}
		}
	}
}
