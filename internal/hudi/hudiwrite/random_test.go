package hudiwrite

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

var seeds = flag.Uint64("seeds", 40, "how many random schedules to try")

const (
	// These stamps say which version a commit is, and which files it should have.
	stampNumber = "xlate.test-number"
	stampFiles  = "xlate.test-files"
)

// randomPlan takes a table from its base through some states, the first of which is the base's.
type randomPlan struct {
	id, base string
	// first numbers the first new version.
	first   int
	states  [][]int
	retire  []history.Retirement
	reverts int
	// applied means that a run which began after the plan's last revert has reported success.
	applied bool
}

// applyOnce resumes or refuses the plan as the engine does.
func (p *randomPlan) applyOnce(t *table, target *Target) error {
	state, err := target.State(t.Context())
	if err != nil {
		return err
	} else if state == nil || state.Remnant {
		return errors.New("the plan is stale")
	}
	done := 0
	if state.Head.Stamps[history.StampPlan] == p.id {
		done = numbersIn(state.Head.Stamps[stampNumber])[0] - p.first + 1
	} else if state.Token != p.base {
		return errors.New("the plan is stale")
	}
	w, err := target.Begin(t.Context(), history.Commit{Plan: p.id, Base: state, Retire: p.retire})
	if err != nil {
		return err
	}
	for i := done; i+1 < len(p.states); i++ {
		before, after := p.states[i], p.states[i+1]
		v := &history.Version{Mark: history.Mark{Time: timeOf(p.first + i)}, Schema: schema}
		v.Stamps = map[string]string{history.StampPlan: p.id, stampNumber: fmt.Sprint(p.first + i), stampFiles: fmt.Sprint(after)}
		for _, n := range slices.Concat(before, after) {
			if !slices.Contains(after, n) {
				v.Removed = append(v.Removed, t.file(n))
			} else if !slices.Contains(before, n) {
				v.Added = append(v.Added, t.file(n))
			}
		}
		if _, err := w.Write(t.Context(), v); err != nil {
			return err
		}
	}
	return w.Publish(t.Context())
}

func numbersIn(text string) (numbers []int) {
	for field := range strings.FieldsSeq(strings.Trim(text, "[]")) {
		var n int
		must(fmt.Sscan(field, &n))
		numbers = append(numbers, n)
	}
	return numbers
}

// stepped is the store of a run that makes only as many requests as it is granted.
type stepped struct {
	pausing
	sync.Mutex
	plan     *randomPlan
	reverts  int
	left     int
	dead     bool
	outlived bool
	grants   chan int
	stopped  chan bool
	err      error
}

func (s *stepped) step(bool) error {
	s.Lock()
	defer s.Unlock()
	if s.left == 0 && !s.dead {
		s.stopped <- false
		s.left = <-s.grants
		s.dead = s.left == 0
	}
	if s.dead {
		return errors.New("the run dies")
	}
	s.left--
	return nil
}

func (s *stepped) Read(ctx context.Context, location string) ([]byte, error) {
	// Commits are read ahead by other goroutines, whose turns would differ from try to try.
	if !commitName.MatchString(storage.Base(location)) {
		if err := s.step(false); err != nil {
			return nil, err
		}
	}
	return s.Store.Read(ctx, location)
}

func (s *stepped) Stat(ctx context.Context, location string) (storage.Object, error) {
	if err := s.step(false); err != nil {
		return storage.Object{}, err
	}
	return s.Store.Stat(ctx, location)
}

// schedule interleaves runs of a few plans.
type schedule struct {
	*table
	random *rand.Rand
	known  []*randomPlan
	runs   []*stepped
	// outlived means that a run was alive during a revert.
	outlived bool
}

func (s *schedule) newPlan(prunes bool) *randomPlan {
	versions := must(s.History(s.Context()))
	head := versions[len(versions)-1]
	p := &randomPlan{id: fmt.Sprintf("%016x", len(s.known)+1), base: must(s.State(s.Context())).Token}
	p.first = numbersIn(head.Stamps[stampNumber])[0] + 1
	p.states = [][]int{numbersIn(head.Stamps[stampFiles])}
	for range 1 + s.random.IntN(2) {
		p.states = append(p.states, s.random.Perm(6)[:s.random.IntN(4)])
	}
	if prunes {
		p.retire = []history.Retirement{{ID: versions[s.random.IntN(len(versions))].ID}}
	}
	s.known = append(s.known, p)
	s.Logf("plan %+v", *p)
	return p
}

func (s *schedule) start(p *randomPlan) *stepped {
	run := &stepped{plan: p, reverts: p.reverts, grants: make(chan int), stopped: make(chan bool)}
	run.pausing = pausing{storage.New(), run.step}
	target := must(New(run, s.root))
	go func() {
		run.err = fs.ErrExist
		for attempt := 0; attempt < 3 && errors.Is(run.err, fs.ErrExist); attempt++ {
			run.err = p.applyOnce(s.table, target)
		}
		run.stopped <- true
	}()
	<-run.stopped
	s.runs = append(s.runs, run)
	return run
}

// grant lets a run make some requests. With none, it dies.
func (s *schedule) grant(run *stepped, requests int) {
	run.grants <- requests
	ended := <-run.stopped
	s.Logf("run %p of %s makes %d requests; ended: %t, %v", run, run.plan.id, requests, ended, run.err)
	if ended {
		s.runs = slices.DeleteFunc(s.runs, func(other *stepped) bool { return other == run })
		run.plan.applied = run.plan.applied || run.err == nil && run.reverts == run.plan.reverts
	}
}

// wrongVersion describes the first whose files are not those of its stamp.
func (s *schedule) wrongVersion() string {
	live := map[string]bool{}
	for v, err := range s.open(s.store).Versions(s.Context(), history.Scan{}) {
		for _, file := range must(v, err).Removed {
			delete(live, file.Path)
		}
		for _, file := range v.Added {
			live[file.Path] = true
		}
		want := map[string]bool{}
		for _, n := range numbersIn(v.Stamps[stampFiles]) {
			want[s.file(n).Path] = true
		}
		if !maps.Equal(live, want) {
			return fmt.Sprintf("version %s has %v, and not %s", v.Stamps[stampNumber], slices.Sorted(maps.Keys(live)), v.Stamps[stampFiles])
		}
	}
	return ""
}

func newSchedule(t *testing.T, seed uint64) *schedule {
	s := &schedule{table: newTable(t), random: rand.New(rand.NewPCG(seed, 2))}
	w := must(s.Begin(t.Context(), history.Commit{Plan: "first"}))
	v := &history.Version{Mark: history.Mark{Time: timeOf(0)}, Schema: schema}
	v.Stamps = map[string]string{history.StampPlan: "first", stampNumber: "0", stampFiles: "0 1 2 3 4 5"}
	for n := range 6 {
		v.Added = append(v.Added, s.file(n))
	}
	must(w.Write(t.Context(), v))
	must(0, w.Publish(t.Context()))
	for range s.random.IntN(4) {
		must(0, s.newPlan(false).applyOnce(s.table, s.Target))
	}
	s.newPlan(false)
	return s
}

// revert takes back the newest plan that can be. No run is made to sleep through two reverts, which is not safe.
func (s *schedule) revert() {
	if slices.ContainsFunc(s.runs, func(run *stepped) bool { return run.outlived }) {
		return
	}
	for _, p := range slices.Backward(s.known) {
		if p.retire != nil {
			return
		}
		removed, err := s.Revert(s.Context(), history.Revert{Plan: p.id, Before: p.base})
		if err == nil && removed.Files > 0 {
			s.Logf("revert of %s: %+v", p.id, removed)
			p.applied = false
			p.reverts++
			for _, run := range s.runs {
				run.outlived = true
				s.outlived = true
			}
			return
		} else if err != nil && !errors.Is(err, history.ErrBuiltOn) {
			s.Fatal(err)
		}
	}
}

func (s *schedule) play(kills, reverts bool) {
	const toTheEnd = 10_000
	for range 25 {
		switch choice := s.random.IntN(10); {
		case choice == 0 && reverts:
			s.revert()
		case choice == 1 && !must(s.State(s.Context())).Remnant:
			s.grant(s.start(s.newPlan(s.random.IntN(4) == 0)), 1+s.random.IntN(60))
		case choice == 2 || len(s.runs) == 0:
			s.grant(s.start(s.known[len(s.known)-1]), 1+s.random.IntN(60))
		case choice == 3 && kills:
			s.grant(s.runs[s.random.IntN(len(s.runs))], 0)
		default:
			s.grant(s.runs[s.random.IntN(len(s.runs))], []int{1, 2, 3, 5, 10, toTheEnd}[s.random.IntN(6)])
		}
	}
	for len(s.runs) > 0 {
		s.grant(s.runs[0], toTheEnd)
	}
}

func TestRandomStallsKillsAndReverts(t *testing.T) {
	for _, kills := range []bool{false, true} {
		for _, reverts := range []bool{false, true} {
			for seed := range *seeds {
				t.Run(fmt.Sprintf("kills=%t,reverts=%t/%d", kills, reverts, seed), func(t *testing.T) {
					s := newSchedule(t, seed)
					s.play(kills, reverts)
					must(s.settled(t.Context()))
					if must(s.State(t.Context())).Remnant {
						if !s.outlived {
							t.Error("FAULT it is a remnant")
						}
						return
					}
					if kills {
						s.syncIdle()
					} else if len(s.Steps()) > 0 {
						t.Error("FAULT it needs mending")
					}
					if wrong := s.wrongVersion(); wrong != "" {
						t.Fatal("FAULT wrong: ", wrong)
					}
					next := s.newPlan(false)
					for _, p := range s.known {
						if p.applied && p.first+len(p.states)-1 > next.first {
							t.Errorf("FAULT lost: the plan %s", p.id)
						}
					}
					must(0, next.applyOnce(s.table, s.Target))
					if wrong := s.wrongVersion(); wrong != "" || must(s.State(t.Context())).Remnant {
						t.Fatal("FAULT wrong after the next plan: ", wrong)
					}
				})
			}
		}
	}
}
