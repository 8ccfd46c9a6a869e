package migrate

import (
	"context"
	"fmt"

	"github.com/xlate-tables/xlate/internal/audit"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

func auditTarget(ctx context.Context, job Job, owner bool) (*audit.Report, error) {
	target, store, err := job.ReadTarget(ctx)
	if err != nil {
		return nil, err
	}
	scope := audit.Scope{Owner: owner, SourceRoot: job.SourceRoot, SourceLastColumnID: job.Source.Table().LastColumnID}
	return audit.Read(ctx, store, target, scope)
}

// mend plans the steps that a target of an earlier release needs. It reads the
// whole target, until a version records that this found nothing to do.
func (p *planner) mend(ctx context.Context) error {
	base := p.survey.Base
	if base == nil || p.isAudited(base) {
		p.plan.Target.Audited = true
		return nil
	}
	report, err := auditTarget(ctx, p.job, false)
	if err != nil {
		return err
	}
	p.planMends(report)
	p.plan.Target.Audited = p.plan.Target.Mends == nil
	return nil
}

func (p *planner) isAudited(base *history.TargetState) bool {
	if base.Head.Stamps[history.StampAudited] == "" || base.IsCutOver() || audit.ListsUnchecked(base.Schema, base.Properties) {
		return false
	}
	// A plan that sampled the footers may have missed a form of list.
	return !p.job.CheckInherited || base.Properties[audit.ListsProperty] == ""
}

func (p *planner) planMends(report *audit.Report) {
	mends := report.Mends
	steps := len(p.plan.Writes)
	for _, flaw := range report.Flaws {
		if flaw.Kind == audit.Location && p.job.Options.CatalogLocation == plans.CatalogLocationSource {
			mends.OwnLocation = false
			p.askAboutLocation()
			p.plan.Writes = append(p.plan.Writes, "Records that the source's root was accepted as the location.")
			continue
		}
		if flaw.Step == "" {
			p.askAbout(flaw, &mends)
			continue
		}
		step := fmt.Sprintf("%s%s: %s %s", plans.MendStep, flaw.Kind, survey.ValidText(flaw.Detail), flaw.Step)
		p.plan.Writes = append(p.plan.Writes, step)
	}
	p.job.To.ReportMends(p.draft(), report.Flaws)
	if len(p.plan.Writes) > steps {
		p.plan.Target.Mends = new(plans.Mends(mends))
	}
}

// askAbout asks for a decision on a flaw that no commit mends, unless the target records one.
func (p *planner) askAbout(flaw audit.Flaw, mends *history.Mends) {
	if flaw.Accepted {
		return
	}
	p.survey.ReportOn(finding.FlawRemains, flaw.Kind, "%s", flaw.Detail)
	step := fmt.Sprintf("Records that a flaw (%s) was accepted.", flaw.Kind)
	if stop := p.job.To.Info().StopCleanup; stop != "" && flaw.Kind == audit.Placement && p.survey.Base.IsCutOver() {
		mends.StopCollection = true
		step += sentence(stop)
	}
	p.plan.Writes = append(p.plan.Writes, step)
}

// mendOwner is all that a plan can do for a target that was cut over.
func (p *planner) mendOwner(ctx context.Context) error {
	base := p.survey.Base
	p.survey.Issues = nil // the source's issues no longer matter
	if p.refuseTakenBack() {
		return nil
	}
	if p.job.Window != (history.Window{}) {
		p.survey.Report(finding.SyncEnded,
			"%s was cut over, so its own snapshot expiry, removal of orphan files or VACUUM takes the place of --prune, "+
				"--since and --last.",
			p.job.Target.Ref())
		return nil
	}
	if !p.refuseContinued() {
		if err := p.mend(ctx); err != nil {
			return err
		}
	}
	if p.plan.Target.Mends == nil {
		p.survey.Report(finding.SyncEnded, "%s was cut over by the plan %s.", p.job.Target.Ref(), base.Properties[history.PropertyCutover])
		return nil
	}
	p.plan.Target.Protocol = plans.Protocol(base.Protocol)
	p.plan.Target.Base = &plans.Base{Token: base.Token}
	return nil
}

// refuseContinued blocks a commit to a path that a catalog has left behind.
func (p *planner) refuseContinued() bool {
	for _, issue := range p.survey.Base.Issues {
		if issue.Code == finding.TargetContinued {
			p.survey.Issues = append(p.survey.Issues, issue)
		}
	}
	return p.survey.Blocked()
}
