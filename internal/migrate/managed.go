package migrate

import "github.com/xlate-tables/xlate/internal/finding"

// noteManagedFiles says what a new target of a managed table depends on.
func (p *planner) noteManagedFiles() {
	if p.survey.Table.CatalogOwnsFiles {
		p.survey.Report(finding.CatalogOwnsFiles,
			"The files of %s belong to Unity Catalog, which deletes them once the table is dropped. "+
				"The target's readers need their own credentials for %s, and the catalog's grants do not bind them.",
			p.plan.Source.Table, p.job.SourceRoot)
	}
}

// refuseManagedFiles blocks a cutover that the source's catalog would know nothing of.
func (p *planner) refuseManagedFiles() bool {
	refused := p.survey.Table.CatalogOwnsFiles && !p.survey.Base.IsCutOver()
	if refused {
		p.survey.Report(finding.TargetUnsupported,
			"The files of %s belong to Unity Catalog, which may vacuum them and deletes them with the table, "+
				"so no target can take them over. Copy the table to an external one, and translate that.", p.plan.Source.Table)
	}
	return refused
}
