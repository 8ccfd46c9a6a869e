package toiceberg

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/xlate-tables/xlate/internal/audit"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/iceberg/icebergwrite"
	"github.com/xlate-tables/xlate/internal/migrate"
	"github.com/xlate-tables/xlate/plans"
)

// PlanCutover implements migrate.TargetFormat.
func (Format) PlanCutover(ctx context.Context, d migrate.CutoverDraft) error {
	if err := decideCollection(ctx, d); err != nil {
		return err
	}
	return resumeBounds(ctx, d.Draft)
}

// decideCollection turns Iceberg's garbage collection on only where it is
// safe. Its expiry deletes a file that an expired snapshot removed, even if a
// later one brought the file back; a snapshot that xlate retires deletes nothing.
func decideCollection(ctx context.Context, d migrate.CutoverDraft) error {
	versions := d.Versions
	hazard, outside, err := d.Job.Target.ExpiryHazards(ctx, d.Plan.Source.Location)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(versions, func(v history.Written) bool { return v.ID == hazard })
	cause := "it precedes a restore, or a retired version"
	if shared := slices.IndexFunc(versions, func(v history.Written) bool { return v.ID == d.Audit.LastSharedVectors }); shared > at {
		at = shared
		cause = "its deletion vectors share a file, until rewrite_position_delete_files replaces them"
	}
	pinned := slices.IndexFunc(versions[:at+1], func(v history.Written) bool { return v.Stamps[history.StampRefs] != "" })
	switch {
	case pinned >= 0:
		d.Survey.Report(finding.CollectionOff,
			"Versions up to %s must be retired before expiry is safe, and %s keeps one of them.",
			versions[at].SourceID(), versions[pinned].Stamps[history.StampRefs])
	case outside != "":
		d.Survey.Report(finding.CollectionOff,
			"The target lists files outside the source, such as %s, which are not its to delete.",
			outside)
	case at >= d.Expired && d.Retain >= history.Forever:
		d.Survey.Report(finding.CollectionOff,
			"Expiring version %s could delete a file that is still needed: %s.",
			versions[at].SourceID(), cause)
	case at >= d.Expired:
		d.Survey.Report(finding.CollectionOff,
			"Expiring version %s could delete a file that is still needed: %s. "+
				"From %s, once a later version exists, another cutover plan can retire it safely.",
			versions[at].SourceID(), cause, versions[at].Time.Add(d.Retain).Format(time.RFC3339))
	case at >= 0 && d.Job.Target.Abilities().OnlyAppends:
		d.Survey.Report(finding.CollectionOff,
			"Versions up to %s must be retired before expiry is safe, and a REST catalog does not let xlate do that.",
			versions[at].SourceID())
	default:
		d.Plan.Cutover.Collect = true
		for _, v := range versions[:at+1] {
			d.Plan.Target.Retire = append(d.Plan.Target.Retire, plans.Retirement{
				Target: v.ID,
				Source: v.SourceID(),
				Code:   string(finding.RetentionSet),
			})
		}
		if at >= 0 {
			d.Plan.Writes = append(d.Plan.Writes, fmt.Sprintf(
				"That commit retires the expired versions up to %s itself: Iceberg's own expiry could delete a file that is still needed.",
				versions[at].SourceID()))
		}
	}
	return nil
}

// Iceberg's settings for the statistics that writers record. Under "counts",
// Spark also stops answering MIN and MAX from bounds.
const (
	defaultMetrics = icebergwrite.MetricsModeProperty
	columnMetrics  = "write.metadata.metrics.column."
	onlyCounts     = "counts"
)

// resumeBounds lets the target's writers record bounds, other than for the
// columns whose translated bounds lie outside their values.
func resumeBounds(ctx context.Context, d migrate.Draft) error {
	target, store, err := d.Job.ReadTarget(ctx)
	if err != nil {
		return err
	}
	rounded, head, err := audit.RoundedBounds(ctx, store, target)
	if err != nil || head == nil {
		return err
	}
	properties := d.Survey.Base.Properties
	if properties[defaultMetrics] == onlyCounts {
		d.Plan.Target.Unset = append(d.Plan.Target.Unset, defaultMetrics)
	}
	for column := range head.Columns() {
		key := columnMetrics + column.Path
		switch {
		case rounded[column.Key]:
			d.Plan.Target.Properties[key] = onlyCounts
			d.Survey.ReportColumn(finding.BoundsNotKept, column, "has rounded bounds, so the plan sets %s=%s.", key, onlyCounts)
		case audit.MayBeRounded(column) && properties[key] == onlyCounts && d.Survey.Base.IsCutOver():
			d.Plan.Target.Unset = append(d.Plan.Target.Unset, key)
		}
	}
	return nil
}
