package migrate

import (
	"context"
	"fmt"
	"strings"

	"github.com/xlate-tables/xlate/internal/audit"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

func auditTarget(ctx context.Context, job Job, owner bool) (*audit.Report, error) {
	target, store, err := job.ReadTarget(ctx)
	if err != nil {
		return nil, err
	}
	return audit.Read(ctx, store, target, audit.Scope{Owner: owner, SourceRoot: job.SourceRoot, SourceLastColumnID: job.Source.Table().LastColumnID})
}

// mend plans the steps that a target of an earlier release needs. It reads the
// whole target, until a version records that this found nothing to do.
func (p *planner) mend(ctx context.Context) error {
	base := p.survey.Base
	if base == nil || base.Head.Stamps[history.StampAudited] != "" && !cutOver(base) {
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

func (p *planner) planMends(report *audit.Report) {
	mends, steps := report.Mends, len(p.plan.Writes)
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
		p.plan.Writes = append(p.plan.Writes, fmt.Sprintf("%s%s: %s %s", plans.MendStep, flaw.Kind, validText(flaw.Detail), flaw.Step))
		if flaw.Kind == audit.HiddenColumns {
			p.survey.Issues = append(p.survey.Issues, history.Issue{Code: finding.ProtocolUpgrade, Subject: "columnMapping",
				Detail: "The target needs Delta reader version 2 and the feature columnMapping. " + flaw.Detail})
		}
	}
	if len(p.plan.Writes) > steps {
		p.plan.Target.Mends = new(plans.Mends(mends))
	}
}

// askAbout makes a decision of a flaw that no commit mends, unless the target records one.
func (p *planner) askAbout(flaw audit.Flaw, mends *history.Mends) {
	if flaw.Accepted {
		return
	}
	p.survey.Issues = append(p.survey.Issues, history.Issue{Code: finding.FlawRemains, Subject: flaw.Kind, Detail: flaw.Detail})
	step := fmt.Sprintf("Records that a flaw (%s) was accepted.", flaw.Kind)
	if flaw.Kind == audit.Placement && p.job.To == history.Delta && cutOver(p.survey.Base) {
		mends.StopCollection = true
		step += " Sets both of Delta's retentions to a century and turns log clean-up off, so that a default VACUUM deletes nothing."
	}
	p.plan.Writes = append(p.plan.Writes, step)
}

// mendOwner is all that a plan can do for a target that was cut over.
func (p *planner) mendOwner(ctx context.Context) error {
	base := p.survey.Base
	p.survey.Issues = nil // the source's no longer matter
	if p.job.Window != (Window{}) {
		p.report(finding.SyncEnded, "%s was cut over, so its own snapshot expiry, removal of orphan files or VACUUM takes the place of --prune, --since and --last.", p.job.Target.Ref())
		return nil
	}
	if !p.refuseContinued() {
		if err := p.mend(ctx); err != nil {
			return err
		}
	}
	if p.plan.Target.Mends == nil {
		p.report(finding.SyncEnded, "%s was cut over by the plan %s.", p.job.Target.Ref(), base.Properties[history.PropertyCutover])
		return nil
	}
	p.plan.Target.Protocol, p.plan.Target.Base = plans.Protocol(base.Protocol), &plans.Base{Token: base.Token}
	return nil
}

// refuseContinued blocks a commit to a path that a catalog has left behind.
func (p *planner) refuseContinued() bool {
	for _, issue := range p.survey.Base.Issues {
		if issue.Code == finding.TargetContinued {
			p.survey.Issues = append(p.survey.Issues, issue)
		}
	}
	return p.blocked()
}

func placeOf(job Job, exists bool) audit.Place {
	return audit.Place{Format: job.To, Folder: storage.Canonical(job.Target.Folder()), SourceRoot: job.SourceRoot, Exists: exists}
}

// checkPlacement blocks a target that would harm, or be harmed by, what lies around it.
func (p *planner) checkPlacement(ctx context.Context) error {
	danger, err := placementDanger(ctx, p.job, p.survey.Base != nil)
	if danger != "" {
		p.report(finding.PlacementUnsafe, "%s", danger)
	}
	return err
}

// placementDanger leaves an Iceberg target that exists to the audit, whose
// flaw can be accepted: a cutover does not make it worse.
func placementDanger(ctx context.Context, job Job, exists bool) (string, error) {
	if exists && job.To == history.Iceberg {
		return "", nil
	}
	return audit.CheckPlacement(ctx, job.Everywhere, placeOf(job, exists))
}

// noteExposure says which commands harm a new target, or its source, although no default does.
func (p *planner) noteExposure() {
	note := func(subject, detail string) {
		p.survey.Issues = append(p.survey.Issues, history.Issue{Code: finding.Unprotected, Subject: subject, Detail: detail})
	}
	place := placeOf(p.job, false)
	_, inside := storage.Relative(place.SourceRoot, storage.Join(place.Folder, "log"))
	switch source := p.survey.Table.Format; {
	case inside && source == history.Iceberg:
		note("log", "On the source, Trino's DROP TABLE deletes the Delta log, and from release 479 so does its remove_orphan_files. No rows are lost, and the next plan rebuilds the log.")
	case inside && source == history.Delta:
		note("folder", "On the source, Trino's vacuum deletes the target's older files. No rows are lost: delete the target and plan again.")
	}
	if p.job.To == history.Iceberg && p.job.TargetCatalog == "" {
		note("purge", "If someone registers the target in a catalog by hand, PyIceberg's purge_table and Athena's DROP TABLE delete the source's data files.")
	}
}

func refuseUnsafePlace(ctx context.Context, job Job, exists bool) error {
	danger, err := placementDanger(ctx, job, exists)
	if danger != "" {
		return stale("%s", strings.TrimSuffix(danger, "."))
	}
	return err
}

// askAboutCatalog names what a new entry in a catalog exposes the source to.
func (p *planner) askAboutCatalog() {
	if p.job.TargetCatalog == "" || p.job.To != history.Iceberg {
		return
	}
	p.report(finding.PurgeDeletesSource, "PyIceberg's purge_table and Athena's DROP TABLE on %s would delete the data files of %s, and no property stops them.",
		p.job.Target.Ref(), p.plan.Source.Table)
	if p.job.Options.CatalogLocation == plans.CatalogLocationSource {
		p.askAboutLocation()
	}
}

func (p *planner) askAboutLocation() {
	p.report(finding.LocationShared, "The location of %s is %s. Trino's DROP TABLE would delete all of it, the source's own metadata included.",
		p.job.Target.Ref(), p.job.SourceRoot)
}
