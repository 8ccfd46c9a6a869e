package migrate

import (
	"context"
	"strings"

	"github.com/xlate-tables/xlate/internal/audit"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

func placeOf(job Job, exists bool) audit.Place {
	return audit.Place{
		Format: job.To.Info().Format, SourceFormat: job.From.Info().Format,
		Folder: storage.Canonical(job.Target.Folder()), SourceRoot: job.SourceRoot, Exists: exists,
	}
}

// checkPlacement blocks a target that would harm, or be harmed by, what lies around it.
func (p *planner) checkPlacement(ctx context.Context) error {
	danger, err := placementDanger(ctx, p.job, p.survey.Base != nil)
	if danger != "" {
		p.survey.Report(finding.PlacementUnsafe, "%s", danger)
	}
	return err
}

func placementDanger(ctx context.Context, job Job, exists bool) (string, error) {
	if exists && job.To.Info().PlacementIsAFlaw {
		return "", nil
	}
	return audit.CheckPlacement(ctx, job.Everywhere, placeOf(job, exists))
}

func refuseUnsafePlace(ctx context.Context, job Job, exists bool) error {
	danger, err := placementDanger(ctx, job, exists)
	if danger != "" {
		return survey.Stale("%s", strings.TrimSuffix(danger, "."))
	}
	return err
}

func (p *planner) askAboutLocation() {
	p.survey.Report(finding.LocationShared,
		"The location of %s is %s. Trino's DROP TABLE would delete all of it, the source's own metadata included.",
		p.job.Target.Ref(), p.job.SourceRoot)
}

// reportNew says which commands harm a new target, or its source.
func (p *planner) reportNew() {
	p.job.To.ReportNew(p.draft())
	p.noteManagedFiles()
	if p.job.TargetCatalog != "" && p.job.Options.CatalogLocation == plans.CatalogLocationSource {
		p.askAboutLocation()
	}
	if p.survey.Table.Abilities.UndoesCommits && !p.job.Target.Abilities().DropsVersions {
		p.survey.Report(finding.RollbackNeedsRebuild,
			"If the source rolls back or restores past a commit that the target has, the target must be rebuilt: "+
				"a %s table cannot take a version back.",
			p.survey.TargetTitle)
	}
	if note := p.job.Notes.Inside; p.liesInSource() && note.Code != "" {
		p.survey.Issues = append(p.survey.Issues, note)
	}
	if files := p.job.To.Info().ParquetMetadata; files != "" {
		p.askAboutFolderReaders(files)
	} else if p.liesInPlainFolder() {
		p.survey.Report(finding.TargetInFolder,
			"%s lies in the source's folder. A reader that takes every file there, whatever its name, will fail.", p.job.Target.Ref())
	}
}

func (p *planner) liesInSource() bool {
	place := placeOf(p.job, false)
	_, inside := storage.Relative(place.SourceRoot, storage.Join(place.Folder, "log"))
	return inside
}

func (p *planner) liesInPlainFolder() bool {
	return p.survey.Table.Abilities.Unlogged && p.liesInSource()
}

// askAboutFolderReaders asks before Parquet files of some kind join those of a source whose readers go by a listing.
func (p *planner) askAboutFolderReaders(files string) {
	if p.liesInPlainFolder() {
		p.survey.ReportOn(finding.FolderReadersMisled, files,
			"The target's %s are Parquet files below %s. A reader of a pattern such as **/*.parquet takes them for the folder's own, "+
				"and gives wrong rows or fails.", files, p.job.SourceRoot)
	}
}
