package migrate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/audit"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

// Cutover is a request to hand the data files to the target.
type Cutover struct {
	Retain        time.Duration // or history.Forever
	OpenToWriters bool
	Now           time.Time
	// Verify compares the two tables, and returns why they are not identical, or "".
	Verify func(ctx context.Context) (string, error)
}

// PlanCutover returns the last plan of a migration.
func PlanCutover(ctx context.Context, job Job, base *history.TargetState, cutover Cutover) (*plans.Plan, error) {
	p := newPlanner(job, base)
	p.survey.Issues = nil
	p.plan.Kind = plans.KindCutover
	p.plan.Cutover = &plans.Cutover{Retain: plans.RetainForever, OpenToWriters: cutover.OpenToWriters}
	if cutover.Retain < history.Forever {
		p.plan.Cutover.Retain = cutover.Retain.String()
	}
	err := p.checkCutover(ctx, cutover)
	if err == nil && !p.survey.Blocked() {
		err = p.describeCutover(ctx, cutover)
	}
	if err == nil && !p.survey.Blocked() {
		err = p.checkStore(ctx, job.Target, storage.Writing)
	}
	if err != nil {
		return nil, err
	}
	p.judgeReaders()
	p.listFindings()
	if err := p.plan.Seal(); err != nil {
		return nil, err
	}
	return p.plan, carryApprovals(ctx, p.plan, base)
}

func (p *planner) checkCutover(ctx context.Context, cutover Cutover) error {
	if reason := p.job.To.Info().NoCutover; reason != "" {
		p.survey.Report(finding.TargetUnsupported,
			"A %s target is read-only, and cannot take over the data files. %s", p.survey.TargetTitle, reason)
		return nil
	}
	base := p.survey.Base
	if p.refuseManagedFiles() || p.refuseTakenBack() {
		return nil
	}
	if base == nil || base.Remnant {
		p.survey.Report(finding.TargetNotCurrent, "There is no whole table at %s yet.", p.job.Target.Ref())
		return nil
	}
	p.plan.Target.Protocol = plans.Protocol(base.Protocol)
	p.plan.Target.Base = &plans.Base{Token: base.Token}
	if err := p.checkPlacement(ctx); err != nil || p.refuseContinued() {
		return err
	}
	if base.IsCutOver() {
		return nil // the target no longer follows the source, so only its retention can change
	}
	if err := p.checkSoleOwner(ctx); err != nil {
		return err
	}
	issues, err := cutoverIssues(ctx, p.job.Source)
	p.survey.Issues = append(p.survey.Issues, issues...)
	if err != nil {
		return err
	}
	start, err := p.findOrigin(ctx)
	if err != nil || p.survey.Blocked() {
		return err
	}
	p.plan.Target.Base.Source = start.From.ID
	p.plan.Target.Base.SourceTime = start.From.Time
	p.startFeatures(base.Protocol)
	if head := p.sourceHead(start); head.ID != start.From.ID || len(p.plan.Target.Drop) > 0 {
		p.survey.Report(finding.TargetNotCurrent,
			"The source is at version %s, and the target at %s.",
			head.ID, base.Head.Stamps[history.StampSourceVersion])
		return nil
	}
	if view := start.Stamps[history.StampView]; view != "" {
		p.survey.Report(finding.TargetNotCurrent,
			"The target's head is the %s view, which lacks the changes in the source's log files. Compact the source first.",
			view)
		return nil
	}
	difference, err := cutover.Verify(ctx)
	if difference != "" {
		p.survey.Report(finding.VerificationFailed, "%s", difference)
	}
	return err
}

func (p *planner) describeCutover(ctx context.Context, cutover Cutover) error {
	versions, err := p.job.Target.History(ctx)
	if err != nil {
		return err
	}
	if !p.survey.Base.IsCutOver() {
		if err := p.resurvey(ctx, versions); err != nil || p.survey.Blocked() {
			return err
		}
	}
	// The head never expires.
	exposed := versions[:max(len(versions)-1, 0)]
	if at := slices.IndexFunc(exposed, func(v history.Written) bool { return v.Time.After(cutover.Now.Add(-cutover.Retain)) }); at >= 0 {
		exposed = exposed[:at]
	}
	overruled := sentence(p.job.To.Info().RetentionCaveat)
	switch n := len(exposed); {
	case cutover.Retain >= history.Forever:
		p.survey.Report(finding.RetentionSet,
			"The target keeps every version for ever, and with them every row that was deleted.%s",
			overruled)
	case n == 0:
		p.survey.Report(finding.RetentionSet,
			"The target keeps versions for %s. None is that old yet.%s",
			describePeriod(cutover.Retain), overruled)
	default:
		p.plan.Cutover.Exposed = []string{versionRange(exposed[0].SourceID(), exposed[n-1].SourceID())}
		p.survey.Report(finding.RetentionSet, "The target keeps versions for %s. Its next clean-up may expire %d of its %d: %s.%s",
			describePeriod(cutover.Retain), n, len(versions), p.plan.Cutover.Exposed[0], overruled)
	}
	p.survey.Report(finding.MaintenanceMustStop, "%s", p.job.From.Info().JobsToStop)
	p.survey.Report(finding.CleanupCanHarm, "%s", p.job.To.Info().CleanupHarm)
	p.plan.Writes = []string{fmt.Sprintf(
		"One commit to %s that sets its retention and ends syncing. No file is deleted.",
		p.job.Target.Ref())}
	report, err := auditTarget(ctx, p.job, true)
	if err != nil {
		return err
	}
	if report.Mends.Stamps || report.Mends.OwnLocation || report.Mends.DeleteFiles {
		p.survey.Report(finding.TargetNotCurrent, "The target has flaws, which the next plan without --cutover mends.")
		return nil
	}
	// Whether collection is safe is settled below.
	report.Mends.StopCollection = false
	report.Flaws = slices.DeleteFunc(report.Flaws, func(f audit.Flaw) bool { return f.Kind == audit.SharedVectors })
	p.planMends(report)
	p.plan.Target.Audited = true
	p.plan.Target.Properties = map[string]string{}
	p.askAboutCutover(report)
	draft := CutoverDraft{Draft: p.draft(), Versions: versions, Expired: len(exposed), Retain: cutover.Retain, Audit: report}
	err = p.job.To.PlanCutover(ctx, draft)
	p.listProperties(cutover.Retain)
	return err
}

// askAboutCutover names the commands that would harm the new owner.
func (p *planner) askAboutCutover(report *audit.Report) {
	harms := p.job.From.Info().Harms
	if len(report.TakenNames) > 0 {
		harms += " On the target, " + audit.TakenNamesHarm(report.TakenNames)
		p.plan.Target.Properties[audit.TakenNamesProperty] = strings.Join(report.TakenNames, ",")
	}
	if report.ContestedPath != "" {
		harms += " On the target, " + audit.ContestedPathHarm(report.ContestedPath)
	}
	if mayListCopies(p.survey.Base.Head.Stamps) {
		harms += fmt.Sprintf(" The copies in %s become its data files. The originals or logs that they replace are then in no table, "+
			"and hold rows until they are deleted.", p.job.Target.CopyFolder())
	}
	if report.Mended || p.plan.Target.Mends != nil {
		harms += sentence(p.job.To.Info().MendCaveat)
	}
	p.survey.Report(finding.Cutover,
		"%s takes over the data files of %s, and no longer follows it. %s",
		p.job.Target.Ref(), p.plan.Source.Table, harms)
}

// listProperties completes the plan's account of what the commit sets and removes.
func (p *planner) listProperties(retain time.Duration) {
	target := &p.plan.Target
	set, unset := p.job.Target.CutoverProperties(history.Cutover{
		Base: p.survey.Base, Retain: retain, Collect: p.plan.Cutover.Collect, OpenToWriters: p.plan.Cutover.OpenToWriters,
	})
	maps.Copy(target.Properties, set)
	target.Unset = append(target.Unset, unset...)
	var settings []string
	for _, key := range slices.Sorted(maps.Keys(target.Properties)) {
		settings = append(settings, key+"="+target.Properties[key])
	}
	p.plan.Writes = append(p.plan.Writes, fmt.Sprintf("Sets %s, and records the plan in %s, %s, %s and %s.",
		strings.Join(settings, ", "), history.PropertyCutover, history.StampPlan, history.StampApprovals, history.StampRecords))
	if !p.survey.Base.IsCutOver() {
		p.plan.Writes = append(p.plan.Writes, "Records the source's version in "+history.PropertyOriginal+", for a way back.")
	}
	if len(target.Unset) > 0 {
		p.plan.Writes = append(p.plan.Writes, "Removes "+strings.Join(target.Unset, ", ")+".")
	}
}

func describePeriod(period time.Duration) string {
	if day := 24 * time.Hour; period >= 2*day && period%day == 0 {
		return fmt.Sprintf("%d days", period/day)
	}
	return period.String()
}

// sentence prepares an optional sentence for appending to others.
func sentence(text string) string {
	if text == "" {
		return ""
	}
	return " " + text
}
