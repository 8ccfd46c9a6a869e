package migrate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/xlate-tables/xlate/internal/audit"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/plans"
)

// decideCollection turns Iceberg's garbage collection on only where it is
// safe. Its expiry deletes a file that an expired snapshot removed, even if a
// later one brought the file back; a snapshot that xlate retires deletes nothing.
func (p *planner) decideCollection(ctx context.Context, versions []history.Written, exposed int, retain time.Duration, sharedVectors string) error {
	hazard, outside, err := p.job.Target.ExpiryHazards(ctx, p.plan.Source.Location)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(versions, func(v history.Written) bool { return v.ID == hazard })
	cause := "it precedes a restore, or a retired version"
	if shared := slices.IndexFunc(versions, func(v history.Written) bool { return v.ID == sharedVectors }); shared > at {
		at, cause = shared, "its deletion vectors share a file, until rewrite_position_delete_files replaces them"
	}
	pinned := slices.IndexFunc(versions[:at+1], func(v history.Written) bool { return v.Stamps[history.StampRefs] != "" })
	switch {
	case pinned >= 0:
		p.report(finding.CollectionOff, "Versions up to %s must be retired before expiry is safe, and %s keeps one of them.", sourceID(versions[at]), versions[pinned].Stamps[history.StampRefs])
	case outside != "":
		p.report(finding.CollectionOff, "The target lists files outside the source, such as %s, which are not its to delete.", outside)
	case at >= exposed && retain >= history.Forever:
		p.report(finding.CollectionOff, "Expiring version %s could delete a file that is still needed: %s.", sourceID(versions[at]), cause)
	case at >= exposed:
		p.report(finding.CollectionOff, "Expiring version %s could delete a file that is still needed: %s. From %s, once a later version exists, another cutover plan can retire it safely.",
			sourceID(versions[at]), cause, versions[at].Time.Add(retain).Format(time.RFC3339))
	case at >= 0 && p.job.Target.Abilities().OnlyAppends:
		p.report(finding.CollectionOff, "Versions up to %s must be retired before expiry is safe, and a REST catalog does not let xlate do that.", sourceID(versions[at]))
	default:
		p.plan.Cutover.Collect = true
		for _, v := range versions[:at+1] {
			p.plan.Target.Retire = append(p.plan.Target.Retire, plans.Retirement{Target: v.ID, Source: sourceID(v), Code: string(finding.RetentionSet)})
		}
		if at >= 0 {
			p.plan.Writes = append(p.plan.Writes, fmt.Sprintf("That commit retires the expired versions up to %s itself: Iceberg's own expiry could delete a file that is still needed.", sourceID(versions[at])))
		}
	}
	return nil
}

// Iceberg's settings for the statistics that writers record. Under "counts",
// Spark also stops answering MIN and MAX from bounds.
const (
	defaultMetrics = "write.metadata.metrics.default"
	columnMetrics  = "write.metadata.metrics.column."
	onlyCounts     = "counts"
)

// resumeBounds lets the target's writers record bounds, other than for the
// columns whose translated bounds lie outside their values.
func (p *planner) resumeBounds(ctx context.Context) error {
	target, store, err := p.job.ReadTarget(ctx)
	if err != nil {
		return err
	}
	rounded, head, err := audit.RoundedBounds(ctx, store, target)
	if err != nil || head == nil {
		return err
	}
	properties := p.survey.Base.Properties
	if properties[defaultMetrics] == onlyCounts {
		p.plan.Target.Unset = append(p.plan.Target.Unset, defaultMetrics)
	}
	for column := range head.Columns() {
		key := columnMetrics + column.Path
		switch {
		case rounded[column.Key]:
			p.plan.Target.Properties[key] = onlyCounts
			p.survey.Issues = append(p.survey.Issues, ColumnIssue(finding.BoundsNotKept, column, "has rounded bounds, so the plan sets %s=%s.", key, onlyCounts))
		case audit.MayBeRounded(column) && properties[key] == onlyCounts && cutOver(p.survey.Base):
			p.plan.Target.Unset = append(p.plan.Target.Unset, key)
		}
	}
	return nil
}
