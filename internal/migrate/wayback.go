package migrate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/harmless"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

// WayBack makes a Job's target the table that its source was translated from. The
// job's To and Target then keep all that the table has, and write nothing of their own accord.
type WayBack struct {
	// Heritage is the source's. Only planning needs it.
	Heritage *Heritage
	// Original is the target as its readers see it. It is nil if there is an Obstacle.
	Original history.Source
	// Obstacle says why the target cannot be continued.
	Obstacle string
	// Store reaches the original's data files.
	Store storage.Store
	// Siblings finds the original's translations, of which the source is one, and ReadSibling opens one.
	Siblings    func(context.Context) ([]history.Table, error)
	ReadSibling func(context.Context, history.Table) (history.Source, error)
}

// IsDone reports whether the original has taken the data files back. The way back may be nil.
func (w *WayBack) IsDone() bool {
	return w != nil && w.Original != nil && w.Original.Table().TookBack(w.Heritage.Cutover)
}

// planWayBack is Plan for an original.
func planWayBack(ctx context.Context, job Job, base *history.TargetState) (*plans.Plan, error) {
	if job.Window != (history.Window{}) {
		return nil, fmt.Errorf("%w: a way back takes no version out of %s; leave out --prune, --since and --last",
			plans.ErrUsage, job.Target.Ref())
	}
	job.SampleFooters = false
	job.CheckInherited = true
	job.Notes = survey.Notes{} // they speak of a translation's place and protections
	p := newPlanner(job, base)
	p.survey.Issues = nil
	if err := p.runWayBack(ctx); err != nil {
		return nil, err
	}
	if err := p.checkChanges(ctx); err != nil {
		return nil, err
	}
	p.judgeReaders()
	p.plan.Footers = p.survey.Footers
	p.listFindings()
	if err := p.offerRepair(ctx, base); err != nil {
		return nil, err
	}
	return p.plan, p.plan.Seal()
}

func (p *planner) runWayBack(ctx context.Context) error {
	if err := p.checkOriginal(ctx); err != nil || p.survey.Blocked() {
		return err
	}
	past, err := readPast(ctx, p.job.WayBack.Original)
	if err != nil {
		return err
	}
	start, err := p.findJunction(ctx, past)
	if err != nil || p.survey.Blocked() {
		return err
	}
	if p.survey.Table.Head.Same(start.From) {
		return nil
	}
	if lost, err := past.firstLostDeletes(ctx, p.job.Everywhere); err != nil {
		return err
	} else if lost != "" {
		p.survey.Report(finding.WayBackUnsupported,
			"The original has lost the record of the rows deleted from %s, perhaps through the source's clean-up. Restore it from a backup.", lost)
	}
	issues, err := cutoverIssues(ctx, p.job.Source)
	p.survey.Issues = append(p.survey.Issues, issues...)
	if err != nil || p.survey.Blocked() {
		return err
	}
	if err := p.startRepair(); err != nil {
		return err
	}
	if p.repair != nil {
		p.repair.inherited = true
	}
	start, err = p.surveyFrom(ctx, start)
	if err != nil || p.survey.Blocked() || len(p.survey.Versions) == 0 {
		return err
	}
	return p.settleWayBack(ctx, start, past)
}

func (p *planner) settleWayBack(ctx context.Context, start survey.Origin, past *pastFiles) (err error) {
	last := p.job.WayBack.Heritage.last
	if p.survey.BaseSchema == nil && last != nil && (last.Same(start.From) || last.Same(p.survey.Table.Head)) {
		p.survey.BaseSchema = last.Schema
	}
	p.survey.Revived, err = past.firstRevived(ctx, survey.Cursor{Source: p.job.Source, Origin: start})
	if err != nil {
		return err
	}
	p.askAboutMoves()
	p.excuseOriginalsFolder()
	if err := p.settle(ctx); err != nil {
		return err
	}
	p.keepOwnProperties()
	if err := p.listVersions(ctx, start); err != nil {
		return err
	}
	if err := p.planCopies(ctx, start); err != nil {
		return err
	}
	p.describeWayBack()
	return nil
}

// checkOriginal blocks a target that cannot be continued, whatever its versions are.
func (p *planner) checkOriginal(ctx context.Context) error {
	way := p.job.WayBack
	if way.Obstacle != "" {
		p.survey.Report(finding.WayBackUnsupported, "%s", way.Obstacle)
		return nil
	}
	original := way.Original.Table()
	p.survey.Issues = append(p.survey.Issues, p.survey.Base.Issues...)
	for _, issue := range original.Issues {
		if issue.Blocks() {
			p.survey.ReportOn(finding.WayBackUnsupported, issue.Subject, "In %s: %s", original.Ref, issue.Detail)
		}
	}
	p.plan.WayBack = &plans.WayBack{Original: original.ID, Head: original.Head.ID, Cutover: way.Heritage.Cutover}
	owner, err := otherOwner(ctx, p.job, way.Heritage.Cutover)
	if owner != "" {
		p.survey.Report(finding.OwnerExists, secondOwner+".", owner)
	}
	return err
}

// otherOwner names a table to which the source or the original has handed the data files on.
func otherOwner(ctx context.Context, job Job, cutover string) (string, error) {
	ofSource, err := job.Siblings(ctx)
	if err != nil {
		return "", err
	}
	ofOriginal, err := job.WayBack.Siblings(ctx)
	original := job.WayBack.Original.Table()
	others := slices.DeleteFunc(slices.Concat(ofSource, ofOriginal), func(t history.Table) bool {
		return t.ID == original.ID || t.Properties[history.PropertyCutover] == cutover
	})
	return ownerAmong(others, original), err
}

// findJunction finds the source's version that the original's head stands for.
func (p *planner) findJunction(ctx context.Context, past *pastFiles) (survey.Origin, error) {
	way := p.job.WayBack
	base := p.survey.Base
	original := way.Original.Table()
	heritage := way.Heritage
	var start survey.Origin
	switch from, stamped := history.SourceMark(base.Head.Stamps); {
	case stamped && base.Head.Stamps[history.StampWayBack] == heritage.Cutover:
		start = survey.Origin{From: from, Stamps: base.Head.Stamps}
	case way.IsDone():
		p.survey.Report(finding.OriginalWritten, "%s has taken the data files back already, and has been written since.", original.Ref)
	case original.ID != heritage.Table:
		p.survey.Report(finding.OriginalWritten,
			"%s was recreated: the cutover was from the table %s, and this is %s.", original.Ref, heritage.Table, original.ID)
	case original.Head.ID != heritage.Version:
		p.survey.Report(finding.OriginalWritten,
			"%s was at version %s at the cutover, and is now at %s.", original.Ref, heritage.Version, original.Head.ID)
	case heritage.last == nil:
		start = survey.Origin{From: history.Mark{ID: heritage.Version, Time: time.UnixMilli(heritage.Millis).UTC()}, Jump: true}
		p.survey.ReportOn(finding.HistoryGap, "after "+heritage.Version,
			"The source no longer has the version of the cutover. The original goes from its version %s "+
				"to the oldest that the source has, and lacks whatever came between.", heritage.Version)
	default:
		differing, err := past.firstDiffering(ctx, p.job.Source, heritage.last.Mark)
		if err != nil {
			return start, err
		}
		if differing != "" && !heritage.Options.Repair {
			p.survey.Report(finding.OriginalWritten,
				"Only one of the tables lists %s at the version of the cutover, so the original's history was rewritten.", differing)
		}
		// Where the source lists copies, they take the place of the original's files.
		start = survey.Origin{From: heritage.last.Mark, Jump: differing != ""}
		if start.From.Same(p.survey.Table.Head) {
			// Only a version can hand the files back. With none since the cutover, the original gets that one again.
			start.From.Time = start.From.Time.Add(-time.Millisecond)
			start.Jump = true
		}
		p.plan.WayBack.Digest = heritage.last.Line.Digest
	}
	if p.survey.Blocked() {
		return start, nil
	}
	p.plan.Target.Protocol = plans.Protocol(base.Protocol)
	p.plan.Target.Base = &plans.Base{Token: base.Token, Source: start.From.ID, SourceTime: start.From.Time, Jump: start.Jump}
	p.survey.Base = asContinued(base, p.plan)
	start.Stamps = p.survey.Base.Head.Stamps
	return start, nil
}

// excuseOriginalsFolder takes back what the survey says of files outside the source, if they lie in the original.
func (p *planner) excuseOriginalsFolder() {
	root := storage.Canonical(p.job.Target.Folder())
	inside := func(i history.Issue) bool {
		_, below := storage.Relative(root, storage.Join(i.Subject, "file"))
		return i.Code == finding.FilesOutsideRoot && below
	}
	var excused []*survey.Live
	for _, v := range p.survey.Versions {
		if slices.ContainsFunc(v.Issues, inside) {
			v.Issues = slices.DeleteFunc(slices.Clone(v.Issues), inside)
			excused = append(excused, v.Live)
		}
	}
	for _, live := range excused {
		live.Traits = slices.DeleteFunc(live.Traits, func(e survey.Example[survey.Trait]) bool { return e.Fact.Name == survey.TraitOutside })
	}
}

// keepOwnProperties drops those by which a translation describes its source.
func (p *planner) keepOwnProperties() {
	target := &p.plan.Target
	maps.DeleteFunc(target.Properties, func(key, _ string) bool {
		return strings.HasPrefix(key, harmless.PropertyPrefix) || key == commentDigestProperty
	})
	if target.Comment != nil && (*target.Comment == "" || *target.Comment == p.job.WayBack.Original.Table().Comment) {
		target.Comment = nil
	}
}

func (p *planner) describeWayBack() {
	target := p.job.Target.Ref()
	p.survey.Report(finding.WayBack, "%s goes on after its version %s, and takes the data files back from %s, which stays as it is. %s %s",
		target, p.plan.WayBack.Head, p.plan.Source.Table, p.job.From.Info().Harms, p.job.To.Info().CleanupHarm)
	p.survey.Report(finding.MaintenanceMustStop, "%s", p.job.From.Info().JobsToStop)
	settings := []string{history.PropertyTookBack, history.StampRecords}
	for _, key := range slices.Sorted(maps.Keys(p.plan.Target.Properties)) {
		settings = append(settings, key+"="+p.plan.Target.Properties[key])
	}
	place := strings.TrimPrefix(target, p.plan.Target.Format+":")
	p.plan.Writes = append(p.plan.Writes,
		p.job.To.Writes(len(p.plan.Versions), place),
		"Sets "+strings.Join(settings, ", ")+". None of the table's own versions or files is changed or deleted.")
}

// refuseTakenBack blocks a cutover that would go against a way back.
func (p *planner) refuseTakenBack() bool {
	switch base := p.survey.Base; {
	case p.job.WayBack != nil:
		p.survey.Report(finding.WayBackUnsupported,
			"%s is the source's original. A way back hands it the data files, so plan without --cutover.", p.job.Target.Ref())
	case base != nil && p.survey.Table.TookBack(base.Properties[history.PropertyCutover]):
		p.survey.Report(finding.SyncEnded,
			"%s has taken the data files back from %s. To migrate again, plan with --target at a new location.",
			p.plan.Source.Table, p.job.Target.Ref())
	default:
		return false
	}
	return true
}
