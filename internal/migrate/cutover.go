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
	"github.com/xlate-tables/xlate/plans"
)

const retainForever = "forever"

// Cutover is a request to hand the data files to the target.
type Cutover struct {
	Retain        time.Duration // or history.Forever
	OpenToWriters bool
	Now           time.Time
	// Verify compares the two tables, and returns why they are not identical, or "".
	Verify func(ctx context.Context) (string, error)
}

// sourceHarms names the commands on a source that no setting of the target stops.
var sourceHarms = map[history.Format]string{
	history.Delta:   "On the source, VACUUM and DROP TABLE would delete files that the target needs.",
	history.Iceberg: "On the source, expire_snapshots, expireSnapshots(), remove_orphan_files, DROP TABLE (in Trino, or in a Hadoop catalog), DROP TABLE PURGE and PyIceberg's purge_table would delete files that the target needs, or its log.",
	history.Hudi:    "On the source, cleaning (run_clean), rollbacks, restores, DROP TABLE PURGE and the drop of a managed table would delete files that the target needs.",
}

var sourceJobs = map[history.Format]string{
	history.Delta:   "Stop the source's writers, VACUUM, OPTIMIZE and any automatic form of them. VACUUM deletes files that only the target lists.",
	history.Iceberg: "Stop the source's writers, expire_snapshots, remove_orphan_files and compaction, a catalog's automatic maintenance included. Never drop the source with PURGE.",
	history.Hudi:    "Stop the source's writers and table services: cleaning, compaction, clustering and rollback all delete files that the target lists.",
}

var targetCleanup = map[history.Format]string{
	history.Iceberg: "Once snapshots expire, the source's versions that share their files break. remove_orphan_files deletes xlate's older metadata files, after which no plan can be reverted.",
	history.Delta:   "VACUUM deletes every file below the table that the Delta log does not list, the source's metadata and delete files included, and the source is then gone. Log clean-up deletes the old commits, with their authors and stamps.",
}

// PlanCutover returns the last plan of a migration.
func PlanCutover(ctx context.Context, job Job, base *history.TargetState, cutover Cutover) (*plans.Plan, error) {
	p := newPlanner(job, base)
	p.survey.Issues = nil
	p.plan.Kind, p.plan.Cutover = plans.KindCutover, &plans.Cutover{Retain: retainForever, OpenToWriters: cutover.OpenToWriters}
	if cutover.Retain < history.Forever {
		p.plan.Cutover.Retain = cutover.Retain.String()
	}
	err := p.checkCutover(ctx, cutover)
	if err == nil && !p.blocked() {
		err = p.describeCutover(ctx, cutover)
	}
	if err != nil {
		return nil, err
	}
	p.checkReaders()
	p.plan.Findings = findingsOf(p.survey)
	if err := p.plan.Seal(); err != nil {
		return nil, err
	}
	return p.plan, carryApprovals(p.plan, base)
}

func cutOver(state *history.TargetState) bool {
	return state != nil && state.Properties[history.PropertyCutover] != ""
}

func (p *planner) checkCutover(ctx context.Context, cutover Cutover) error {
	base := p.survey.Base
	if base == nil || base.Remnant {
		p.report(finding.TargetNotCurrent, "There is no whole table at %s yet.", p.job.Target.Ref())
		return nil
	}
	p.plan.Target.Protocol, p.plan.Target.Base = plans.Protocol(base.Protocol), &plans.Base{Token: base.Token}
	if err := p.checkPlacement(ctx); err != nil || p.refuseContinued() {
		return err
	}
	if cutOver(base) {
		return nil // the target has its own life now; only its retention is at stake
	}
	issues, err := cutoverIssues(ctx, p.job.Source)
	if p.survey.Issues = append(p.survey.Issues, issues...); err != nil {
		return err
	}
	start, err := p.findOrigin(ctx)
	if err != nil || p.blocked() {
		return err
	}
	p.plan.Target.Base.Source, p.plan.Target.Base.SourceTime = start.from.ID, start.from.Time
	p.plan.Target.Uses = newUsage(base.Protocol, base).list()
	if head := p.sourceHead(start); head.ID != start.from.ID || len(p.plan.Target.Drop) > 0 {
		p.report(finding.TargetNotCurrent, "The source is at version %s, and the target at %s.", head.ID, base.Head.Stamps[history.StampSourceVersion])
		return nil
	}
	if view := start.stamps[history.StampView]; view != "" {
		p.report(finding.TargetNotCurrent, "The target's head is the %s view, which lacks the changes in the source's log files. Compact the source first.", view)
		return nil
	}
	difference, err := cutover.Verify(ctx)
	if difference != "" {
		p.report(finding.VerificationFailed, "%s", difference)
	}
	return err
}

func (p *planner) describeCutover(ctx context.Context, cutover Cutover) error {
	versions, err := p.job.Target.History(ctx)
	if err != nil {
		return err
	}
	if !cutOver(p.survey.Base) {
		if err := p.resurvey(ctx, versions); err != nil || p.blocked() {
			return err
		}
	}
	// The head never expires.
	exposed := versions[:max(len(versions)-1, 0)]
	if at := slices.IndexFunc(exposed, func(v history.Written) bool { return v.Time.After(cutover.Now.Add(-cutover.Retain)) }); at >= 0 {
		exposed = exposed[:at]
	}
	overruled := ""
	if p.job.To == history.Iceberg {
		overruled = " Trino's expire_snapshots keeps only 7 days unless it is told otherwise."
	}
	switch n := len(exposed); {
	case cutover.Retain >= history.Forever:
		p.report(finding.RetentionSet, "The target keeps every version for ever, and with them every row that was deleted.%s", overruled)
	case n == 0:
		p.report(finding.RetentionSet, "The target keeps versions for %s. None is that old yet.%s", describePeriod(cutover.Retain), overruled)
	default:
		p.plan.Cutover.Exposed = []string{versionRange(sourceID(exposed[0]), sourceID(exposed[n-1]))}
		p.report(finding.RetentionSet, "The target keeps versions for %s. Its next clean-up may expire %d of its %d: %s.%s",
			describePeriod(cutover.Retain), n, len(versions), p.plan.Cutover.Exposed[0], overruled)
	}
	p.report(finding.MaintenanceMustStop, "%s", sourceJobs[p.survey.Table.Format])
	p.report(finding.CleanupCanHarm, "%s", targetCleanup[p.job.To])
	p.plan.Writes = []string{fmt.Sprintf("One commit to %s that sets its retention and ends syncing. No file is deleted.", p.job.Target.Ref())}
	report, err := auditTarget(ctx, p.job, true)
	if err != nil {
		return err
	}
	if report.Mends.Stamps || report.Mends.OwnLocation || report.Mends.DeleteFiles {
		p.report(finding.TargetNotCurrent, "The target has flaws, which the next plan without --cutover mends.")
		return nil
	}
	// Whether collection is safe is settled below.
	report.Mends.StopCollection = false
	report.Flaws = slices.DeleteFunc(report.Flaws, func(f audit.Flaw) bool { return f.Kind == audit.SharedVectors })
	p.planMends(report)
	p.plan.Target.Audited, p.plan.Target.Properties = true, map[string]string{}
	p.askAboutCutover(report)
	if p.job.To == history.Iceberg {
		if err = p.decideCollection(ctx, versions, len(exposed), cutover.Retain, report.LastSharedVectors); err == nil {
			err = p.resumeBounds(ctx)
		}
	} else {
		p.describeDeltaWriters(cutover.OpenToWriters)
	}
	p.listProperties(cutover.Retain)
	return err
}

// askAboutCutover names the commands that would harm the new owner.
func (p *planner) askAboutCutover(report *audit.Report) {
	harms := sourceHarms[p.survey.Table.Format]
	if len(report.TakenNames) > 0 {
		harms += " On the target, " + audit.TakenNamesHarm(report.TakenNames)
		p.plan.Target.Properties[audit.TakenNamesProperty] = strings.Join(report.TakenNames, ",")
	}
	if report.ContestedPath != "" {
		harms += " On the target, " + audit.ContestedPathHarm(report.ContestedPath)
	}
	if p.job.To == history.Delta && (report.Mended || p.plan.Target.Mends != nil) {
		harms += " A RESTORE to a version from before a mend brings its flaw back, until another plan mends it."
	}
	p.report(finding.Cutover, "%s takes over the data files of %s, and no longer follows it. %s", p.job.Target.Ref(), p.plan.Source.Table, harms)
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
	p.plan.Writes = append(p.plan.Writes, fmt.Sprintf("Sets %s, and records the plan in %s, %s and %s.",
		strings.Join(settings, ", "), history.PropertyCutover, history.StampPlan, history.StampApprovals))
	if len(target.Unset) > 0 {
		p.plan.Writes = append(p.plan.Writes, "Removes "+strings.Join(target.Unset, ", ")+".")
	}
}

func (p *planner) describeDeltaWriters(open bool) {
	p.plan.Cutover.Collect = true // nothing in Delta holds VACUUM back but the retention
	if open {
		p.report(finding.WritersAdmitted, "The target loses the writer feature inCommitTimestamp.")
	} else if slices.Contains(p.plan.Target.Protocol.Features, "inCommitTimestamp") {
		p.report(finding.WritersShutOut, "The target keeps the writer feature inCommitTimestamp.")
	}
}

func sourceID(v history.Written) string {
	if id := v.Stamps[history.StampSourceVersion]; id != "" {
		return id
	}
	return v.ID
}

func describePeriod(period time.Duration) string {
	if day := 24 * time.Hour; period >= 2*day && period%day == 0 {
		return fmt.Sprintf("%d days", period/day)
	}
	return period.String()
}
