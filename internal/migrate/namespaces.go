package migrate

import (
	"slices"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

// planNamespaces lists the namespaces that the target's catalog lacks as steps, and asks whether they are meant.
func (p *planner) planNamespaces() {
	abilities := p.job.Target.Abilities()
	missing := abilities.NewNamespaces
	if len(missing) == 0 {
		return
	}
	p.plan.Target.NewNamespaces = missing
	for _, namespace := range missing {
		p.plan.Writes = append(p.plan.Writes, "Creates the namespace "+namespace+", unless it exists by then. A revert leaves it.")
	}
	own := missing[len(missing)-1]
	p.survey.ReportOn(finding.NamespaceCreated, own, "The namespace %s does not exist, so the plan creates it.", own)
	// This has a code of its own, so that it stands out in a batch that creates many.
	if similar := abilities.SimilarNamespace; similar != "" {
		p.survey.ReportOn(finding.NamespaceSimilar, missing[0],
			"%s is new. Check that you did not mean %s, which exists.", missing[0], similar)
	}
}

// checkNamespaces keeps a target, whose State has been read, from creating a namespace that the plan does not list.
func checkNamespaces(target history.Target, plan *plans.Plan) error {
	for _, namespace := range target.Abilities().NewNamespaces {
		if !slices.Contains(plan.Target.NewNamespaces, namespace) {
			return survey.Stale("the namespace %s is gone", namespace)
		}
	}
	return nil
}

// noteKeptNamespaces says that a revert leaves them. No catalog drops a namespace only if this plan made it,
// and Glue and Hive would take along what others have put there since.
func (p *planner) noteKeptNamespaces(applied *plans.Plan) {
	if len(p.plan.Writes) == 0 {
		return
	}
	for _, namespace := range applied.Target.NewNamespaces {
		p.plan.Writes = append(p.plan.Writes, "Leaves the namespace "+namespace+", which other tables may use.")
	}
}
