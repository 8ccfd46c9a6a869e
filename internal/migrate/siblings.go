package migrate

import (
	"context"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
)

// ownerAmong returns the translation that has taken over the source's data files, or "".
func ownerAmong(siblings []history.Table, source history.Table) string {
	for _, sibling := range siblings {
		if sibling.IsCutOver() && !source.TookBackFrom(sibling) || sibling.TookBackFrom(source) {
			return sibling.Ref
		}
	}
	return ""
}

// reportOtherTargets keeps a new target from being made unawares beside another, or of a source that nobody writes any more.
func (p *planner) reportOtherTargets(ctx context.Context) error {
	others, err := p.job.Siblings(ctx)
	if err != nil {
		return err
	}
	elsewhere, _ := p.job.Elsewhere(ctx, others) // a new target harms none of them, so one that is out of reach need not stop it
	others = append(others, elsewhere...)
	owner := ownerAmong(others, p.survey.Table)
	for _, other := range others {
		if other.Ref == owner {
			p.survey.Report(finding.SourceSuperseded,
				"%s has taken over the data files of %s, which lacks whatever has been written since.", owner, p.plan.Source.Table)
		} else {
			p.survey.ReportOn(finding.OtherTarget, other.Ref, "%s lists the source's data files already.", other.Ref)
		}
	}
	return nil
}

const secondOwner = "%s has taken over the same data files already, and the clean-up of either would delete what the other needs"

// checkSoleOwner blocks a second cutover, and asks about the translations that the first would end.
func (p *planner) checkSoleOwner(ctx context.Context) error {
	siblings, err := p.job.Siblings(ctx)
	if err != nil {
		return err
	}
	elsewhere, err := p.job.Elsewhere(ctx, siblings)
	siblings = append(siblings, elsewhere...)
	if owner := ownerAmong(siblings, p.survey.Table); owner != "" {
		p.survey.Report(finding.OwnerExists, secondOwner+".", owner)
		return nil
	}
	for _, sibling := range siblings {
		p.survey.ReportOn(finding.SourceLeftBehind, sibling.Ref,
			"%s is another translation of the source. It will not follow the new owner, whose clean-up will delete files that it lists.",
			sibling.Ref)
	}
	return err
}

// refuseSecondOwner catches a cutover that was applied after this one was planned.
func refuseSecondOwner(ctx context.Context, job Job) error {
	siblings, err := job.Siblings(ctx)
	if owner := ownerAmong(siblings, job.Source.Table()); owner != "" {
		return survey.Stale(secondOwner, owner)
	}
	return err
}
