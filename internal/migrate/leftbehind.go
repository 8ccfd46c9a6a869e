package migrate

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

// leftBehind are the notes about what the source holds beside its line of versions.
var leftBehind = []finding.Code{
	finding.WritePending, finding.RefsNotCarried, finding.SnapshotsStaged, finding.SnapshotsUnlogged, finding.RowsAwaitCompaction,
	finding.CatalogBehind,
}

// asLeftBehind turns such a note into the cutover's decision.
func asLeftBehind(issue history.Issue) history.Issue {
	if slices.Contains(leftBehind, issue.Code) {
		issue.Subject = string(issue.Code) + " " + issue.Subject
		issue.Code = finding.SourceLeftBehind
	}
	return issue
}

// cutoverIssues keeps the source's blockers and decisions, and asks about what it would leave behind.
func cutoverIssues(ctx context.Context, source history.Source) (kept []history.Issue, err error) {
	kept, err = ownershipIssues(ctx, source)
	if err != nil {
		return nil, err
	}
	table := source.Table()
	for _, issue := range table.Issues {
		issue = asLeftBehind(issue)
		if issue.Code.Severity() != finding.Note {
			kept = append(kept, issue)
		}
	}
	if table.NamedByFile {
		kept = append(kept, history.Issue{
			Code:    finding.HeadInferred,
			Subject: "named file",
			Detail: "The source is named by a metadata file. " +
				"Nothing shows that its catalog took that commit, or has none after it in another folder.",
		})
	}
	if table.Successor != "" {
		kept = append(kept, history.Issue{Code: finding.TargetNotCurrent, Detail: fmt.Sprintf(
			"%s follows the metadata file by which the source is named. Name the source by its catalog, or by its current file.",
			table.Successor)})
	}
	rivals, err := source.Rivals(ctx)
	if n := len(rivals); n > 0 {
		kept = append(kept, history.Issue{Code: finding.SourceLeftBehind, Subject: "metadata files", Detail: fmt.Sprintf(
			"The source's folder holds %s outside its history, such as %s: a commit that failed, or another table with the same location.",
			english.Plural(n, "metadata file", ""), rivals[0])})
	}
	return kept, err
}

// checkNothingNew refuses a cutover whose source has gained something, short of
// a version, that its plan does not report.
func checkNothingNew(ctx context.Context, source history.Source, plan *plans.Plan) error {
	issues, err := cutoverIssues(ctx, source)
	for _, issue := range issues {
		// The source's clock is a matter for the plans that translate.
		reported := issue.Code == finding.InstantZoneContradicted || slices.ContainsFunc(plan.Findings, func(f plans.Finding) bool {
			return f.Code == string(issue.Code) && f.Message == survey.ValidText(issue.Detail)
		})
		if !reported {
			return survey.Stale("it does not report this of the source (%s): %s", issue.Code, issue.Detail)
		}
	}
	return err
}

// askedOfEveryFile are the decisions that a sample, or the first release, may have missed.
var askedOfEveryFile = []finding.Code{
	finding.ColumnUnreadable,
	finding.FiltersLoseRows,
	finding.ReaderMisreads,
	finding.PartitionValueDiffers,
	finding.PartitionZoneAssumed,
}

// resurvey applies the plan's rules to every file of the versions that the
// target has, and reports the source's others, whose files it may then delete.
func (p *planner) resurvey(ctx context.Context, versions []history.Written) error {
	whole := newPlanner(p.job, nil)
	whole.job.SampleFooters = false
	whole.survey.Issues = nil
	if err := whole.startRepair(); err != nil {
		return err
	}
	if err := whole.survey.Run(ctx, whole.job.scope(), survey.Origin{}); err != nil {
		return err
	}
	held := make(map[string]bool, len(versions))
	for _, v := range versions {
		held[v.SourceID()] = true
	}
	var lacking []string
	var translated []*survey.Version
	for _, v := range whole.survey.Versions {
		switch {
		case v.Vacuumed():
		case held[v.ID]:
			translated = append(translated, v)
		default:
			lacking = append(lacking, v.ID)
		}
	}
	if n := len(lacking); n > 0 {
		p.survey.ReportOn(finding.SourceLeftBehind, "versions",
			"The target lacks %d of the versions that the source can read, from %s to %s.", n, lacking[0], lacking[n-1])
	}
	whole.survey.Versions = translated
	if len(translated) == 0 {
		return nil
	}
	if err := whole.settle(ctx); err != nil {
		return err
	}
	p.features.adopt(whole.features, string(p.job.To.Info().Format))
	for _, v := range translated {
		for _, issue := range v.Issues {
			if issue.Blocks() || slices.Contains(askedOfEveryFile, issue.Code) || slices.Contains(leftBehind, issue.Code) {
				p.survey.Issues = append(p.survey.Issues, asLeftBehind(issue))
			}
		}
	}
	return nil
}
