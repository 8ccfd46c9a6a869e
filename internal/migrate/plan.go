package migrate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/plans"
)

type planner struct {
	job    Job
	survey *Survey
	plan   *plans.Plan
}

func newPlanner(job Job, base *history.TargetState) *planner {
	table := job.Source.Table()
	return &planner{
		job:    job,
		survey: &Survey{Table: table, Options: job.Options, Base: base, Issues: slices.Clone(table.Issues)},
		plan: &plans.Plan{
			Source:  plans.Source{Table: table.Ref, Format: string(table.Format), Location: table.Location, ID: table.ID, Head: table.Head.ID, Catalog: job.SourceCatalog},
			Target:  plans.Target{Table: job.Target.Ref(), Format: string(job.To), Catalog: job.TargetCatalog},
			Options: job.Options,
		},
	}
}

// Plan surveys a source and returns a sealed plan. Base is the target's state.
// It writes nothing.
func Plan(ctx context.Context, job Job, base *history.TargetState) (*plans.Plan, error) {
	p := newPlanner(job, base)
	if base != nil && base.Remnant {
		p.rebuild()
	}
	steps := []func(context.Context) error{p.run, p.retireOld, p.mend}
	switch {
	case cutOver(base):
		steps = []func(context.Context) error{p.mendOwner}
	case p.survey.Base == nil:
		p.askAboutCatalog()
		p.noteExposure()
		steps = []func(context.Context) error{p.checkPlacement, p.run, p.mend, p.askAboutRemnant}
	}
	for _, step := range steps {
		if p.blocked() {
			break
		}
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	if err := p.describeWrites(ctx); err != nil {
		return nil, err
	}
	p.describeRetention()
	p.checkReaders()
	p.survey.Issues = slices.DeleteFunc(p.survey.Issues, func(i history.Issue) bool {
		// How far back the source reaches was settled by the first plan, and
		// there is nothing to decide about a plan that does nothing.
		return p.survey.Base != nil && i.Code == finding.HistoryTruncated ||
			p.plan.Empty() && len(p.plan.Omitted) == 0 && i.Code.Severity() == finding.Decision
	})
	p.plan.Findings = findingsOf(p.survey)
	if err := p.plan.Seal(); err != nil {
		return nil, err
	}
	return p.plan, carryApprovals(p.plan, base)
}

func (p *planner) report(code finding.Code, detail string, args ...any) {
	p.survey.Issues = append(p.survey.Issues, history.Issue{Code: code, Detail: fmt.Sprintf(detail, args...)})
}

func (p *planner) blocked() bool { return slices.ContainsFunc(p.survey.Issues, history.Issue.Blocks) }

func (p *planner) run(ctx context.Context) error {
	if obstacle := p.job.Target.Abilities().Obstacle; obstacle != "" {
		p.report(finding.TargetUnsupported, "%s", obstacle)
		return nil
	}
	start, err := p.findOrigin(ctx)
	if err != nil || p.blocked() {
		return err
	}
	if base := p.survey.Base; base != nil {
		p.plan.Target.Protocol = plans.Protocol(base.Protocol)
		p.plan.Target.Base = &plans.Base{Token: base.Token, Source: start.from.ID, SourceTime: start.from.Time}
		p.plan.Target.Uses = newUsage(base.Protocol, base).list()
		if p.sameTable(start) && start.from.Same(p.sourceHead(start)) {
			return nil
		}
	}
	if start, err = p.surveyFrom(ctx, start); err != nil || p.blocked() || len(p.survey.Versions) == 0 {
		return err
	}
	for _, rewrite := range p.survey.Table.Rewrites {
		p.survey.Issues = append(p.survey.Issues, history.Issue{Code: finding.TableMoved, Subject: rewrite.Old,
			Detail: fmt.Sprintf("The table records its location as %s. The plan reads those paths below %s.", rewrite.Old, rewrite.New)})
	}
	if p.survey.Base == nil {
		p.shortenNew()
	}
	if err := p.settle(); err != nil {
		return err
	}
	return p.listVersions(ctx, start)
}

// surveyFrom falls back to the source's whole state if its history no longer
// reaches the target's head.
func (p *planner) surveyFrom(ctx context.Context, start origin) (origin, error) {
	err := p.runSurveyor(ctx, start)
	if errors.Is(err, history.ErrVersionGone) && p.sameTable(start) {
		start.jump, p.plan.Target.Base.Jump = true, true
		if err = p.runSurveyor(ctx, start); err == nil && len(p.survey.Versions) == 0 {
			err = errDiverged
		} else if err == nil {
			p.survey.Issues = append(p.survey.Issues, history.Issue{Code: finding.HistoryGap, Subject: "after " + start.from.ID, Detail: fmt.Sprintf(
				"The source no longer has version %s, where the target stands. The target jumps to %s, and lacks whatever came between.", start.from.ID, p.survey.Versions[0].ID)})
		}
	}
	if errors.Is(err, history.ErrVersionGone) || errors.Is(err, errDiverged) {
		p.otherSource(start)
		return start, nil
	}
	return start, err
}

func (p *planner) runSurveyor(ctx context.Context, start origin) error {
	s := newSurveyor(p.job, p.survey)
	if err := s.run(ctx, start); err != nil {
		return err
	}
	if p.plan.Footers = s.footers; s.sampled {
		p.report(finding.FootersSampled, "The plan read only a sample of the data files' footers.")
	}
	for _, v := range p.survey.Versions {
		if slices.ContainsFunc(v.Live.Traits, func(e Example[Trait]) bool { return e.Fact.Name == traitOutside }) {
			v.Report(history.Issue{Code: finding.FilesOutsideRoot, Subject: s.outside, Detail: fmt.Sprintf("Data files lie under %s, outside the table.", s.outside)})
		}
	}
	return nil
}

// settle has the direction choose its rules, and proves them on each version.
func (p *planner) settle() error {
	settlement, err := p.job.Direction.Settle(p.survey)
	if err != nil {
		return err
	}
	p.plan.Target.Protocol, p.plan.Target.Properties = plans.Protocol(settlement.Protocol), settlement.Properties
	if p.plan.Rules, err = json.Marshal(settlement.Rules); err != nil || p.blocked() {
		return err
	}
	translator, err := p.job.Direction.Translator(p.plan.Rules, settlement.Protocol)
	if err != nil {
		return err
	}
	proofs := prover{to: p.job.To, proven: map[proofKey][]history.Issue{}}
	var table columnTable
	uses := newUsage(settlement.Protocol, p.survey.Base)
	uses.seePlace(p.plan)
	for _, v := range p.survey.Kept() {
		target, err := translator.Schema(v.Mark, v.Schema)
		if err != nil {
			return err
		}
		proofs.prove(v, target)
		table.see(v.Schema, target)
		uses.see(v, target)
	}
	p.plan.Target.Uses = uses.list()
	p.plan.Columns, p.plan.Source.Partitioning, p.plan.Target.Partitioning = table.columns, partitioningOf(table.source), partitioningOf(table.target)
	return nil
}

func (p *planner) listVersions(ctx context.Context, start origin) error {
	var marks []history.Mark
	for _, v := range p.survey.Kept() {
		p.plan.Versions, p.plan.Data, marks = append(p.plan.Versions, v.line), v.data, append(marks, v.Mark)
	}
	if p.plan.Omitted = omissionsOf(p.survey); len(p.plan.Omitted) == 0 || len(marks) == 0 {
		return nil
	}
	// A version after a gap carries the gap's changes too, and which versions
	// are left out was not known on the first pass.
	p.plan.Versions = p.plan.Versions[:0]
	for s, err := range (cursor{source: p.job.Source, origin: start}).chosen(ctx, marks) {
		if errors.Is(err, history.ErrVersionGone) {
			return stale("the source was cleaned up while it was being read (%v)", err)
		} else if err != nil {
			return err
		}
		p.plan.Versions = append(p.plan.Versions, s.line)
	}
	return nil
}
