package migrate

import (
	"context"
	"time"

	"github.com/xlate-tables/xlate/internal/audit"
	"github.com/xlate-tables/xlate/internal/features"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

// TargetFormat is what planning needs of a format that xlate writes.
type TargetFormat interface {
	Info() TargetInfo
	// Rules returns those for a kind of source. They depend on what the source
	// says of itself, never on its name.
	Rules(source history.FormatInfo) survey.Rules
	// Features names what a version's metadata asks of a reader, in the words of package compat. The format comes first.
	Features(usage Usage) []features.Use
	// LayoutFeatures adds to features.OfLayout those that follow from how this format finds columns.
	LayoutFeatures(schema *history.Schema, layout *history.Layout) []features.Use
	// Writes describes the files that a plan's versions become, in a table at a place.
	Writes(versions int, place string) string
	// ReportNew reports what a new table exposes its source to.
	ReportNew(d Draft)
	// ReportMends reports what it costs to mend a table's flaws.
	ReportMends(d Draft, flaws []audit.Flaw)
	// PlanCutover decides how the table's own maintenance is to run from now on.
	PlanCutover(ctx context.Context, d CutoverDraft) error
}

// TargetInfo is what a target format says of itself.
type TargetInfo struct {
	Format history.Format
	// Title is its name in a sentence.
	Title string
	// Folder is where in the source's root a target goes by default, or "" for the root itself.
	Folder string
	// MetadataFolder, in the target's own, holds its metadata.
	MetadataFolder string
	// ParquetMetadata names those of its metadata files that are Parquet, if any are.
	ParquetMetadata string
	// CatalogFolders, in the source's root, hold the files of catalogs' tables. New ones go in the first.
	CatalogFolders []string
	// NoCatalog means that its tables are only named by their folders.
	NoCatalog bool
	// PlacementIsAFlaw means that a cutover makes a badly placed table no
	// worse, so an existing table's bad place is a flaw to accept, and not a blocker.
	PlacementIsAFlaw bool
	// PlainFiles is nil for a format whose metadata gives each file's partition values and deleted rows.
	PlainFiles PlainFiles
	// CopyCaveat says more of where its copies lie, and what deletes them there.
	CopyCaveat string
	// NoCutover, if set, says why its tables cannot take over the data files.
	NoCutover string

	// NewTable is a further step of a table's first plan.
	NewTable string
	// StopCleanup is the step that disarms a badly placed table after its cutover.
	StopCleanup string
	// CleanupHarm says what the table's own clean-up deletes after a cutover.
	CleanupHarm string
	// RetentionCaveat names the engines that ignore its retention.
	RetentionCaveat string
	// MendCaveat says how a mended flaw can come back.
	MendCaveat string
}

// Draft is a plan in the making. A format adds findings to its Survey.
type Draft struct {
	Job    Job
	Plan   *plans.Plan
	Survey *survey.Survey
}

// CutoverDraft is the Draft of a cutover.
type CutoverDraft struct {
	Draft
	// Versions are the target's, of which the first Expired are older than Retain.
	Versions []history.Written
	Expired  int
	Retain   time.Duration
	Audit    *audit.Report
}
