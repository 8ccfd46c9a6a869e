// Package tohudi holds the rules of a Hudi target: types, names, partitions, and which files it can list as they are.
package tohudi

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/xlate-tables/xlate/internal/audit"
	"github.com/xlate-tables/xlate/internal/features"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/hudi/hudiwrite"
	"github.com/xlate-tables/xlate/internal/migrate"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/plans"
)

// Format is Hudi as a targets.Format.
type Format struct{}

// Info implements migrate.TargetFormat.
func (Format) Info() migrate.TargetInfo {
	return migrate.TargetInfo{
		Format: history.Hudi, Title: "Hudi", MetadataFolder: hudiwrite.MetadataFolder, PlainFiles: plainFiles{}, NoCatalog: true,
		CopyCaveat: "A partitioned target has its copies in a folder " + hudiwrite.CopyFolder + " of each partition, " +
			"where delta-rs's vacuum with full=True deletes them.",
		NoCutover: "Hudi updates rows by a record key, and by columns of its own in every file, which the source's files lack. " +
			"To move to Hudi, have Hudi write a new table from this one.",
	}
}

// Open implements targets.Format.
func (Format) Open(_ context.Context, place tables.Place) (history.Target, error) {
	if tables.IsCatalog(place.Ref.Location) {
		return nil, fmt.Errorf("%w: xlate does not register Hudi tables in a catalog; leave out --target", plans.ErrUsage)
	}
	return hudiwrite.New(place.Store, place.Ref.Spell(place.Ref.Location))
}

// Rules implements migrate.TargetFormat.
func (Format) Rules(history.FormatInfo) survey.Rules { return rules{} }

// Features implements migrate.TargetFormat.
func (Format) Features(usage migrate.Usage) []features.Use {
	uses := []features.Use{{Feature: string(history.Hudi)}}
	if usage.Schema != nil && len(usage.Schema.Partition) > 0 {
		uses = append(uses, features.Use{Feature: "partition-values-in-folders"})
	}
	return uses
}

// LayoutFeatures implements migrate.TargetFormat. A file that Hudi might misread is never listed.
func (Format) LayoutFeatures(*history.Schema, *history.Layout) []features.Use { return nil }

// Writes implements migrate.TargetFormat.
func (Format) Writes(versions int, place string) string {
	return fmt.Sprintf("%s, and a list of their files in the metadata table, in the folder %s of %s.",
		english.Plural(versions, "commit", ""), hudiwrite.MetadataFolder, place)
}

// ReportNew implements migrate.TargetFormat.
func (Format) ReportNew(d migrate.Draft) {
	d.Survey.Report(finding.MetadataTableRequired,
		"A reader with hoodie.metadata.enable=false, the default of Hudi 0.15, sees an empty table. "+
			"With it on, 0.15 still passes over the files in subfolders of their partition, such as Iceberg's and the copies of --repair.")
	d.Survey.Report(finding.SourceExposed,
		"On the target, Spark's TRUNCATE TABLE, DROP TABLE PURGE and writes in the mode overwrite delete the whole folder, "+
			"with any source in it. A cleaner that runs as a job of its own deletes files that the source needs. "+
			"Hudi refuses other writes and run_clean, but Spark's ALTER TABLE and upgrade_table upgrade the target, "+
			"which must then be rebuilt.")
	if storage.Canonical(d.Survey.TargetFolder) == d.Job.SourceRoot {
		d.Survey.ReportOn(finding.Unprotected, "timeline",
			"On the source, Trino's vacuum, DROP TABLE and, from release 479, remove_orphan_files do not spare hidden folders such as %s. "+
				"No rows are lost, and the next plan rebuilds the target.", hudiwrite.MetadataFolder)
	}
}

// ReportMends implements migrate.TargetFormat. No commit mends a flaw of a Hudi target.
func (Format) ReportMends(migrate.Draft, []audit.Flaw) {}

// PlanCutover implements migrate.TargetFormat.
func (Format) PlanCutover(context.Context, migrate.CutoverDraft) error { return errors.ErrUnsupported }
