package delta

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/harmless"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/source"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/internal/when"
)

// Format is Delta Lake as a source.Format.
type Format struct{}

// Info implements source.Format.
func (Format) Info() history.FormatInfo {
	return history.FormatInfo{
		Format: history.Delta, Title: "Delta", Folder: LogFolder, UsualTarget: history.Iceberg,
		Conversions: history.Conversions{LegacyCalendar: true},
		HeadFiles:   headFiles,
		Retention: []history.RetentionRule{{
			Setting: "delta.deletedFileRetentionDuration", Default: "interval 7 days", FromRemoval: true, Parse: parseInterval,
			Effect: "VACUUM deletes files that were removed longer ago. The versions that held them end on both sides.",
		}, {
			Setting: "delta.logRetentionDuration", Default: "interval 30 days", Parse: parseInterval,
			Effect: "Checkpointing deletes older commits. Those versions end in the source; the target keeps them while their files last.",
		}},
		JobsToStop: "Stop the source's writers, VACUUM, OPTIMIZE and any automatic form of them. " +
			"VACUUM deletes files that only the target lists.",
		Harms: "On the source, VACUUM and DROP TABLE would delete files that the target needs.",
	}
}

func headFiles(table history.Table) (head, next string) {
	version, err := strconv.ParseInt(table.Head.ID, 10, 64)
	if err != nil {
		return "", ""
	}
	return CommitLocation(table.Location, version), CommitLocation(table.Location, version+1)
}

func parseInterval(text string) (time.Duration, error) {
	return when.Duration(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "interval "))
}

// Detect implements source.Format.
func (Format) Detect(ctx context.Context, store storage.Store, location string) (bool, error) {
	return source.HasFiles(ctx, store, storage.Join(location, LogFolder))
}

// IsMetadataFile implements source.Format. A Delta table is named by its folder.
func (Format) IsMetadataFile(string) bool { return false }

// Open implements source.Format.
func (Format) Open(ctx context.Context, store storage.Store, location string, options source.Options) (history.Source, error) {
	table, err := Open(ctx, store, location, Options{
		UseCommitInfoTime: options.CommitInfoTime,
		Zone:              options.Zone,
		AuthorKey:         options.AuthorKey,
		AllStats:          options.Independent,
		Rewriter:          options.Rewriter,
		Ratified:          options.Ratified,
	})
	if err != nil {
		return nil, err
	}
	return table, nil
}

// Check implements source.Format. The model says all there is to say of how Delta reads a file.
func (Format) Check(*survey.Survey) {}

// Carries implements source.Format.
func (Format) Carries(key, _ string) bool { return harmless.DeltaProperty(key) }

// Travel implements source.Format.
func (Format) Travel(version string, _ bool, _ source.Options) source.Travel {
	return source.Travel{Options: []source.SparkOption{{Key: "versionAsOf", Value: version}}}
}
