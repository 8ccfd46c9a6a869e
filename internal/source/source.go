// Package source says what a table format must provide to be read as a source.
package source

import (
	"context"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
)

// Format is one entry of the list of sources, in package tables.
type Format interface {
	Info() history.FormatInfo
	// Detect reports whether a location holds a table of the format. Open may still fail.
	Detect(ctx context.Context, store storage.Store, location string) (bool, error)
	// IsMetadataFile reports whether a location is a file by which a table can be named.
	IsMetadataFile(location string) bool
	Open(ctx context.Context, store storage.Store, location string, options Options) (history.Source, error)
	// Check applies the format's own rules to a survey, before the target's.
	Check(s *survey.Survey)
	// Carries reports whether a target should repeat one of the table's properties.
	Carries(key, value string) bool
	// Travel says how Spark reads a version.
	Travel(version string, isHead bool, options Options) Travel
}

// Options say how to read a table. A format ignores those that it has no use for.
type Options struct {
	// Zone is that of times which name none. Nil means that the user named none.
	Zone      *time.Location
	AuthorKey string
	Rewriter  storage.Rewriter
	// Ref is a branch or a tag.
	Ref string
	// EveryRef asks for all the versions that the table keeps, of any branch, tag or none, as if they were one line.
	EveryRef bool
	// CommitInfoTime dates versions by the writer's clock.
	CommitInfoTime bool
	// ReadOptimized exposes the base files of versions that have live log files.
	ReadOptimized   bool
	KeepMetaColumns bool
	// Repair means that the caller takes files that have a Recipe.
	Repair bool
	// Independent asks for the reading that shares least with the
	// translator's, where a format has two. The verifier sets it.
	Independent bool
	// InCatalog means that a catalog named the location. Served, if set, is
	// the metadata that it gives its clients.
	InCatalog bool
	Served    []byte
	// Ratified is set if that catalog decides the table's commits.
	Ratified *history.Ratified

	// The rest is for a format without a log.
	// ColumnTypes is as in plans.Options, and Definition is a catalog's, if one has the table.
	ColumnTypes map[string]string
	Definition  *history.Definition
	// Translation opens the table that has its past versions.
	Translation Translation
	// Planned is the version that a plan saw. What has been added since belongs to the next.
	Planned history.Mark
}

// Translation opens the translation of the table at a root. It returns nil if there is none yet.
type Translation func(ctx context.Context, root string) (history.Source, error)

// Travel is the options of Spark's reader that pick a version.
type Travel struct {
	Options []SparkOption
	// Caveat says how the result falls short of the version, if it does.
	Caveat string
}

// SparkOption is one call of option on Spark's reader.
type SparkOption struct{ Key, Value string }

// HasFiles reports whether a folder exists and holds anything, which gives most formats away.
func HasFiles(ctx context.Context, store storage.Store, folder string) (bool, error) {
	objects, err := store.List(ctx, folder, storage.Names)
	return len(objects) > 0, err
}
