package verify

import (
	"cmp"
	"context"
	"slices"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
)

// isRetention reports whether an issue means that the table's own retention removed
// the version, so that leaving it out needs no decision.
func isRetention(issue *history.Issue) bool {
	return issue != nil && issue.Code.Severity() == finding.Note
}

func codeOf(issue *history.Issue) finding.Code {
	if issue == nil {
		return ""
	}
	return issue.Code
}

// readExcuses gathers what the plan and the stamps say of unpaired versions.
func (c *comparison) readExcuses(ctx context.Context) error {
	c.omissions = map[int]string{}
	c.planned = map[int]bool{}
	c.plannedOut = map[int]bool{}
	var gap []int
	var targetOnly []history.Mark
	for _, s := range c.steps {
		switch {
		case s.target == none:
			gap = append(gap, s.source)
		case s.source == none:
			targetOnly = append(targetOnly, c.claimOf(s.target))
		default:
			c.markOmitted(gap, c.target.commits[s.target].omitted, s.target == 0 || c.sourceOf[s.target-1] == none)
			gap = nil
		}
	}
	if c.plan != nil {
		c.readPlan()
	}
	targetOnly = slices.DeleteFunc(targetOnly, func(mark history.Mark) bool { return mark.ID == "" })
	if !c.source.Abilities.UndoesCommits || len(targetOnly) == 0 {
		return nil
	}
	undone, err := c.source.reader.Undone(ctx, targetOnly)
	c.undone = map[string]bool{}
	for _, mark := range targetOnly {
		c.undone[mark.ID] = undone[mark.ID]
	}
	return err
}

// markOmitted records the code of each run in a stamp for the source versions in the
// gap that it names. At the start of history, the source may since have dropped a run's first versions.
func (c *comparison) markOmitted(gap []int, runs []history.Omission, atStart bool) {
	for _, run := range runs {
		find := func(id string, from int) int {
			if at := slices.IndexFunc(gap[from:], func(i int) bool { return c.source.commits[i].ID == id }); at >= 0 {
				return from + at
			}
			return none
		}
		first := find(run.First, 0)
		if first == none && !atStart {
			continue
		}
		// Iceberg repeats ids, so the count says which mention of the last is meant.
		last := first + run.Count - 1
		if first == none || last < first || last >= len(gap) || c.source.commits[gap[last]].ID != run.Last {
			last = find(run.Last, max(first, 0))
		}
		if last == none {
			continue
		}
		for _, source := range gap[max(first, 0) : last+1] {
			c.omissions[source] = run.Code
		}
		gap = gap[last+1:]
	}
}

// readPlan notes the versions that the plan writes and leaves out.
func (c *comparison) readPlan() {
	byID := map[string][]int{}
	held := map[string]bool{}
	for i := range c.source.commits {
		byID[c.source.commits[i].ID] = append(byID[c.source.commits[i].ID], i)
	}
	for target := range c.target.commits {
		held[c.claimOf(target).ID] = true
	}
	for _, v := range c.plan.Versions {
		mark := history.Mark{ID: v.Source, Time: v.SourceTime}
		if source := c.source.findCommit(byID[v.Source], mark, none); source != none {
			c.planned[source] = true
		} else if !held[v.Source] && c.ledger.result.Scope == ScopeAll && !c.originalExpired(v.SourceTime) {
			c.ledger.addDifferences(mark, "", []problem{{kind: KindVersionMissing, detail: plannedButMissing}})
		}
	}
	for _, run := range c.plan.Omitted {
		first := c.source.findCommit(byID[run.First], history.Mark{ID: run.First, Time: run.FirstTime}, none)
		last := c.source.findCommit(byID[run.Last], history.Mark{ID: run.Last, Time: run.LastTime}, first-1)
		for source := max(first, 0); source <= last; source++ {
			c.omissions[source], c.plannedOut[source] = run.Code, true
		}
	}
}

const (
	plannedButMissing = "The plan lists this version, and the target lacks it. Run xlate apply."
	vacuumedDetail    = "The source can no longer read this version: files that it needs are gone."
)

// enterSourceOnly judges a source version that has no partner.
func (c *comparison) enterSourceOnly(ctx context.Context, e *entry, i int) error {
	if c.targetOf[e.source] == none && c.excuseAroundWayBack(e, i) {
		return nil
	}
	version := &c.source.commits[e.source]
	code := finding.Code(c.omissions[e.source])
	issue := version.omitIssue()
	headOmitted := c.source.commits[len(c.source.commits)-1].omitIssue() != nil
	switch {
	case c.targetOf[e.source] != none:
		e.addProblem(KindOrder, "The target has this version as %s, after a later one.", c.target.commits[c.targetOf[e.source]].ID)
	case c.cutOver() && i < c.firstPair:
		e.markUncompared(ReasonCutover, "The target has expired this version, or never had it. Since the cutover its retention is its own.")
	case c.planned[e.source]:
		e.addProblem(KindVersionMissing, plannedButMissing)
	case version.unlogged:
		e.markUncompared(ReasonRetired, "The source's snapshot log leaves this snapshot out, so it never was the table's state.")
	case isRetention(issue):
		e.markUncompared(ReasonVacuumed, "The source can no longer read this version (%s). %s", issue.Code, issue.Detail)
	case i > c.lastPair && c.cutOver():
		e.addProblem(KindLag, "The source was written after the cutover, and the target will never receive this version.")
	case i > c.lastPair && c.options.RequireCurrent:
		e.addProblem(KindLag, "The target has yet to receive this version.")
	case i > c.lastPair && (c.plannedOut[e.source] || issue != nil && headOmitted):
		e.addProblem(
			KindLag,
			"The target stops before this version, which plans leave out (%s), so its readers get outdated rows.",
			cmp.Or(code, codeOf(issue)),
		)
	case c.omissionHolds(code, version, i) && c.plannedOut[e.source]:
		e.markUncompared(ReasonOmitted, "The plan left this version out (%s).", code)
	case c.omissionHolds(code, version, i):
		e.markUncompared(ReasonOmitted, "The target records that a plan left this version out (%s).", code)
	case i > c.lastPair && code == "" && c.mayLagBehind(version):
		e.markUncompared(ReasonLag, "The target has yet to receive this version.")
	default:
		return c.enterUnexcused(ctx, e, code)
	}
	return nil
}

// enterUnexcused asks storage, not the stamps, whether a version was vacuumed.
func (c *comparison) enterUnexcused(ctx context.Context, e *entry, code finding.Code) error {
	gone, err := c.live.sourceLacksFiles(ctx, c.store)
	switch {
	case err != nil:
		return err
	case gone:
		e.markUncompared(ReasonVacuumed, vacuumedDetail)
	case code != "":
		e.addProblem(
			KindVersionMissing,
			"The target leaves this version out as %s, which nothing bears out: the source still has all of its files.",
			code,
		)
	case c.byXlate():
		e.addProblem(KindVersionMissing, "The target lacks this version, and no plan left it out.")
	case c.source.commits[e.source].noChange:
		e.markUncompared(ReasonNoChange, "Only the source has this version, which changes no rows.")
	default:
		e.markUncompared(ReasonSourceOnly, "Only the source has this version.")
	}
	return nil
}

// enterTargetOnly judges a target version that has no partner.
func (c *comparison) enterTargetOnly(e *entry, i int) {
	version := &c.target.commits[e.target]
	mark := c.claimOf(e.target)
	source := c.sourceOf[e.target]
	if source != none {
		e.at = c.source.commits[source].Mark
	} else if e.at.ID == "" {
		e.at.Time = version.Time
	}
	switch {
	case source != none && c.targetOf[source] == e.target:
		e.disputed = true
	case c.isOwn(e.target) && (i < c.firstPair || i > c.lastPair):
		e.markUncompared(ReasonCutover, "This version is the original's own.")
	case source == none && c.source.Abilities.Unlogged && c.sourceRetired(mark, i):
		e.markUncompared(ReasonRetired, "The source has no log, so nothing but the target says what it held at this version.")
	case source == none && c.sourceRetired(mark, i):
		e.markUncompared(ReasonRetired, "The source no longer keeps this version.")
	case c.cutOver() && mark.ID == "" && i > c.lastPair:
		e.markUncompared(ReasonCutover, "The target got this version at or after the cutover.")
	case !c.byXlate() && version.noChange:
		e.markUncompared(ReasonNoChange, "Only the target has this version, which changes no rows.")
	case !c.byXlate() && (i < c.lastPair || c.lastPair == none):
		e.markUncompared(ReasonTargetOnly, "Only the target has this version.")
	case source == none && mark.ID != "" && i > c.lastPair && c.source.needsCatalog():
		e.markUncompared(ReasonUnreadable,
			"The source's log lacks this version, which its catalog may hold (%s). Name it as catalog://NAME/schema.table.", finding.CatalogManaged)
	case source != none:
		e.addProblem(KindVersionRepeated, "The target has this version a second time, as %s.", version.ID)
	case mark.ID != "":
		e.addProblem(
			KindVersionExtra,
			"The target's version %s stands for %s, which the source does not have: it was rolled back, or never existed.",
			version.ID,
			mark.ID,
		)
	default:
		e.addProblem(
			KindVersionExtra,
			"The target's version %s stands for no source version: something else wrote to the target.",
			version.ID,
		)
	}
}
