package migrate

import (
	"cmp"
	"slices"
	"time"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

// describeRetention says how far back both sides reach, and what cuts them next.
func (p *planner) describeRetention() {
	if len(p.plan.Versions) == 0 {
		return
	}
	retention := &plans.Retention{}
	oldest := p.survey.Versions[max(slices.IndexFunc(p.survey.Versions, func(v *survey.Version) bool { return !v.Vacuumed() }), 0)].Time
	if p.survey.Base == nil {
		retention.SourceOldest = oldest
		retention.TargetOldest = p.plan.Versions[0].SourceTime
	}
	var firstRemoval time.Time
	for _, v := range p.plan.Versions {
		if v.FilesRemoved+v.FilesUpdated > 0 && firstRemoval.IsZero() {
			firstRemoval = v.SourceTime
		}
		if operation := history.Operation(v.Operation); operation == history.Delete || operation == history.Overwrite {
			p.survey.Report(finding.DeletedDataReachable,
				"Version %s deleted or replaced rows. They can still be read in the versions before it.",
				v.Source)
			break
		}
	}
	for _, rule := range p.job.From.Info().Retention {
		cut := plans.Cut{
			Setting: rule.Setting,
			Value:   survey.ValidText(cmp.Or(p.survey.Table.Properties[rule.Setting], rule.Default)),
			Effect:  rule.Effect,
		}
		start := oldest
		if rule.FromRemoval {
			start = firstRemoval
		}
		if rule.Parse != nil && !start.IsZero() {
			if period, err := rule.Parse(cut.Value); err == nil && start.Add(period).Year() <= 9999 {
				cut.From = start.Add(period)
			}
		}
		retention.Cuts = append(retention.Cuts, cut)
	}
	slices.SortStableFunc(retention.Cuts, func(a, b plans.Cut) int {
		if a.From.IsZero() || b.From.IsZero() {
			return b.From.Compare(a.From) // the undated last
		}
		return a.From.Compare(b.From)
	})
	p.plan.Retention = retention
}
