package migrate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/measurecache"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

type planner struct {
	job      Job
	survey   *survey.Survey
	plan     *plans.Plan
	features featureLog
	// repair is nil without --repair.
	repair *repairPlanner
	// measured is nil unless an apply will want the measures of the files.
	measured *measurecache.Writer
}

func newPlanner(job Job, base *history.TargetState) *planner {
	table := job.Source.Table()
	return &planner{
		job: job,
		survey: &survey.Survey{
			Table:        table,
			Options:      job.Options,
			TargetTitle:  job.To.Info().Title,
			TargetFolder: job.Target.Folder(),
			Base:         base,
			Issues:       slices.Clone(table.Issues),
		},
		plan: &plans.Plan{
			Source: plans.Source{
				Table:    table.Ref,
				Format:   string(table.Format),
				Location: table.Location,
				ID:       table.ID,
				Head:     table.Head.ID,
				Catalog:  job.SourceCatalog,
			},
			Target:  plans.Target{Table: job.Target.Ref(), Format: string(job.To.Info().Format), Catalog: job.TargetCatalog},
			Options: job.Options,
		},
	}
}

func (p *planner) draft() Draft { return Draft{Job: p.job, Plan: p.plan, Survey: p.survey} }

// Plan surveys a source and returns a sealed plan. Base is the target's state.
// It changes neither table.
func Plan(ctx context.Context, job Job, base *history.TargetState) (*plans.Plan, error) {
	if job.WayBack != nil {
		return planWayBack(ctx, job, base)
	}
	p := newPlanner(job, base)
	if base != nil && base.Head.Stamps[history.StampWayBack] != "" && !base.IsCutOver() {
		// Its stamps would pass for a translation's, whose writer keeps nothing that xlate did not put there.
		p.survey.Report(finding.TargetOccupied, "%s is an original, which only a way back continues.", job.Target.Ref())
	} else if base != nil && base.Remnant {
		p.rebuild()
	}
	if err := p.startRepair(); err != nil {
		return nil, err
	}
	if job.KeepMeasures && job.Target.Abilities().ColumnSizes {
		p.measured = measurecache.NewWriter(job.Target.Ref())
		defer p.measured.Reset()
	}
	p.noteUnrepairedPast()
	steps := []func(context.Context) error{p.run, p.retireOld, p.checkMetadataSize, p.mend}
	switch {
	case base.IsCutOver():
		steps = []func(context.Context) error{p.mendOwner}
	case p.survey.Base == nil:
		p.reportNew()
		steps = []func(context.Context) error{
			p.checkPlacement, p.reportOtherTargets, p.run, p.noteChain, p.checkMetadataSize, p.mend, p.askAboutRemnant,
		}
	}
	for _, step := range steps {
		if p.survey.Blocked() {
			break
		}
		if err := cmp.Or(step(ctx), ctx.Err()); err != nil {
			return nil, err
		}
	}
	if err := p.checkChanges(ctx); err != nil {
		return nil, err
	}
	if err := p.describeWrites(ctx); err != nil {
		return nil, err
	}
	p.describeRetention()
	p.judgeReaders()
	p.survey.Issues = slices.DeleteFunc(p.survey.Issues, func(i history.Issue) bool {
		// How far back the source reaches was settled by the first plan, and
		// there is nothing to decide about a plan that does nothing.
		return p.survey.Base != nil && i.Code == finding.HistoryTruncated ||
			p.plan.Empty() && len(p.plan.Omitted) == 0 && i.Code.Severity() == finding.Decision
	})
	p.plan.Footers = p.survey.Footers
	p.listFindings()
	if err := p.offerRepair(ctx, base); err != nil {
		return nil, err
	}
	if err := p.plan.Seal(); err != nil {
		return nil, err
	}
	writesVersions := len(p.plan.Versions) > 0 && len(p.plan.Blockers()) == 0
	if footers := p.plan.Footers; writesVersions && footers.Read == footers.Files && !footers.Overrule {
		p.measured.Keep(p.plan.Checksum)
	}
	// A rebuild has no base, and inherits nothing: it deletes the record of earlier approvals.
	return p.plan, carryApprovals(ctx, p.plan, p.survey.Base)
}

func (p *planner) run(ctx context.Context) error {
	if obstacle := p.job.Target.Abilities().Obstacle; obstacle != "" {
		p.survey.Report(finding.TargetUnsupported, "%s", obstacle)
		return nil
	}
	start, err := p.findOrigin(ctx)
	if err != nil || p.survey.Blocked() {
		return err
	}
	if base := p.survey.Base; base != nil {
		p.plan.Target.Protocol = plans.Protocol(base.Protocol)
		p.plan.Target.Base = &plans.Base{Token: base.Token, Source: start.From.ID, SourceTime: start.From.Time}
		p.startFeatures(base.Protocol)
		if p.sameTable(start) && start.From.Same(p.sourceHead(start)) {
			return nil
		}
	}
	start, err = p.surveyFrom(ctx, start)
	if err != nil || p.survey.Blocked() || len(p.survey.Versions) == 0 {
		return err
	}
	p.askAboutMoves()
	if p.survey.Base == nil {
		p.shortenNew()
	}
	if err := p.settle(ctx); err != nil {
		return err
	}
	if err := p.listVersions(ctx, start); err != nil {
		return err
	}
	return p.planCopies(ctx, start)
}

func (p *planner) askAboutMoves() {
	for _, rewrite := range p.survey.Table.Rewrites {
		p.survey.ReportOn(finding.TableMoved, rewrite.Old,
			"The table records its location as %s. The plan reads those paths below %s.", rewrite.Old, rewrite.New)
	}
}

// surveyFrom falls back to the source's whole state if its history no longer
// reaches the target's head.
func (p *planner) surveyFrom(ctx context.Context, start survey.Origin) (survey.Origin, error) {
	start.Partial = p.mayReadInPart(start)
	scope := p.scope()
	scope.Measured = p.measured
	err := p.survey.Run(ctx, scope, start)
	start.Partial = p.survey.Partial
	if start.Partial {
		p.plan.Target.Base.Partial = true
	}
	if errors.Is(err, history.ErrVersionGone) && p.sameTable(start) {
		start.Jump = true
		p.plan.Target.Base.Jump = true
		err = p.survey.Run(ctx, scope, start)
		if err == nil && len(p.survey.Versions) == 0 {
			err = survey.ErrDiverged
		} else if err == nil && p.survey.Versions[0].ErasedParent != start.From.ID {
			p.survey.ReportOn(finding.HistoryGap, "after "+start.From.ID,
				"The source no longer has version %s, where the target stands. The target jumps to %s, and lacks whatever came between.",
				start.From.ID, p.survey.Versions[0].ID)
		}
	}
	if errors.Is(err, history.ErrVersionGone) || errors.Is(err, survey.ErrDiverged) {
		p.otherSource(start)
		return start, nil
	}
	return start, err
}

func (p *planner) listVersions(ctx context.Context, start survey.Origin) error {
	var marks []history.Mark
	for _, v := range p.survey.Kept() {
		p.plan.Versions = append(p.plan.Versions, v.Line)
		p.plan.Data = v.Data
		marks = append(marks, v.Mark)
	}
	p.plan.Omitted = omissionsOf(p.survey)
	if len(p.plan.Omitted) == 0 || len(marks) == 0 {
		return nil
	}
	// A version after a gap carries the gap's changes too, and which versions
	// are left out was not known on the first pass.
	p.plan.Versions = p.plan.Versions[:0]
	for s, err := range (survey.Cursor{Source: p.job.Source, Origin: start}).Chosen(ctx, marks) {
		if errors.Is(err, history.ErrVersionGone) {
			return survey.Stale("the source was cleaned up while it was being read (%v)", err)
		} else if err != nil {
			return err
		}
		p.plan.Versions = append(p.plan.Versions, s.Line)
	}
	return nil
}
