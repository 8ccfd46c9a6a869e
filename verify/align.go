package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/plans"
)

// none is the index of a version that a table lacks.
const none = -1

// step is one line of the two timelines, as indexes of commits.
type step struct {
	source, target int
	// skip marks a step out of scope. Its file changes still apply.
	skip bool
}

func (s step) paired() bool { return s.source != none && s.target != none }

// alignment pairs the versions of the two tables.
type alignment struct {
	method string
	steps  []step
	// sourceOf gives the source version that each target version stands for, in
	// order or not, and targetOf the reverse.
	sourceOf, targetOf []int
	// firstPair and lastPair index steps. With no pair, they are len(steps) and none.
	firstPair, lastPair int
}

func align(ctx context.Context, p *pair, options Options) (*alignment, error) {
	a := &alignment{method: AlignmentContent, sourceOf: noneOf(len(p.target.commits)), targetOf: noneOf(len(p.source.commits))}
	if p.marker != nil {
		a.method = p.marker.name
	}
	switch {
	case options.Latest:
		a.method = AlignmentHeads
		if len(a.sourceOf) > 0 {
			a.sourceOf[len(a.sourceOf)-1] = len(a.targetOf) - 1
		}
	case p.byXlate():
		a.method = stampMarker.name
		a.pairByMarker(p)
	default:
		a.pairByMarker(p)
		if err := a.pairByContent(ctx, p, options.Depth); err != nil {
			return nil, err
		}
	}
	a.merge(p)
	return a, a.limit(p.source, options)
}

func noneOf(count int) []int { return slices.Repeat([]int{none}, count) }

func (a *alignment) pairByMarker(p *pair) {
	byID := make(map[string][]int, len(p.source.commits))
	for i := range p.source.commits {
		id := p.source.commits[i].ID
		byID[id] = append(byID[id], i)
	}
	last := none
	for target := range a.sourceOf {
		mark := p.claimOf(target)
		if target > 0 && p.target.commits[target].mend && mark.Same(p.claimOf(target-1)) {
			a.sourceOf[target] = a.sourceOf[target-1]
			continue
		}
		if strings.Contains(mark.ID, schemaInfix) && p.translatesAfter(target) {
			continue // Iceberg lists a schema change only while it is the head, and may later reuse its id
		}
		a.sourceOf[target] = p.source.findCommit(byID[mark.ID], mark, last)
		last = max(last, a.sourceOf[target])
	}
}

// translatesAfter reports whether the target's next version, mends aside, stands for one of the source.
func (p *pair) translatesAfter(target int) bool {
	next := slices.IndexFunc(p.target.commits[target+1:], func(c commit) bool { return !c.mend })
	return next >= 0 && p.claimOf(target+1+next).ID != ""
}

// findCommit picks among commits with the mark's id, which Iceberg repeats after a rollback.
func (o *outline) findCommit(candidates []int, mark history.Mark, last int) int {
	for _, i := range candidates {
		if o.commits[i].Same(mark) {
			return i
		}
	}
	expired := o.facts.Log.Snapshots && !mark.Time.IsZero() && len(candidates) > 0 && mark.Time.Before(o.logStart)
	if len(candidates) == 0 || expired {
		return none
	}
	if before := candidates[0] - 1; strings.Contains(mark.ID, schemaInfix) && before >= 0 && mark.Time.Before(o.commits[before].Time) {
		return none // the same change, before a rollback
	}
	at, _ := slices.BinarySearch(candidates, last+1)
	return candidates[min(at, len(candidates)-1)]
}

// merge lays both timelines out in one list. A target version that names a
// source version already passed stays unpaired.
func (a *alignment) merge(p *pair) {
	// ceilings gives the first source version that a later target version names.
	ceilings := make([]int, len(a.sourceOf))
	ceiling := len(a.targetOf)
	for target, source := range slices.Backward(a.sourceOf) {
		ceilings[target] = ceiling
		if source != none {
			ceiling = min(ceiling, source)
		}
	}
	next := 0
	advanceTo := func(end int) {
		for ; next < end; next++ {
			a.steps = append(a.steps, step{source: next, target: none})
		}
	}
	for target, source := range a.sourceOf {
		if source != none && a.targetOf[source] == none {
			a.targetOf[source] = target
		}
		for source == none && next < ceilings[target] && !p.source.commits[next].Time.After(p.target.commits[target].Time) {
			advanceTo(next + 1)
		}
		if source < next {
			a.steps = append(a.steps, step{source: none, target: target})
			continue
		}
		advanceTo(source)
		a.steps = append(a.steps, step{source: source, target: target})
		next++
	}
	advanceTo(len(a.targetOf))
	a.firstPair = len(a.steps)
	a.lastPair = none
	for i, s := range a.steps {
		if s.paired() {
			a.firstPair = min(a.firstPair, i)
			a.lastPair = i
		}
	}
}

// limit marks the steps that the options leave out of scope.
func (a *alignment) limit(source *outline, options Options) error {
	first, last := none, none
	for i, s := range a.steps {
		if s.source == none {
			continue
		}
		if first == none && source.commits[s.source].ID == options.From {
			first = i
		}
		if source.commits[s.source].ID == options.To {
			last = i
		}
	}
	switch {
	case options.Latest:
		first = len(a.steps) - 1
		last = len(a.steps) - 1
	case options.From != "" && first == none:
		return source.noSuchVersion(options.From)
	case options.To != "" && last == none:
		return source.noSuchVersion(options.To)
	case options.To == "":
		last = len(a.steps) - 1
	case first > last:
		return fmt.Errorf("%w: version %s comes after %s; give the older one first", plans.ErrUsage, options.From, options.To)
	}
	for i := range a.steps {
		a.steps[i].skip = i < first || i > last
	}
	return nil
}

func (o *outline) noSuchVersion(id string) error {
	if len(o.commits) == 0 {
		return fmt.Errorf("%w: %s has no versions, so none is %q", plans.ErrUsage, o.Ref, id)
	}
	return fmt.Errorf("%w: %s has no version %q; its versions run from %s to %s",
		plans.ErrUsage, o.Ref, id, o.commits[0].ID, o.commits[len(o.commits)-1].ID)
}
