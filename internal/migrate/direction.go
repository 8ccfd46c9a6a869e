// Package migrate is what every direction of translation shares: surveying
// the source, pinning both tables in a plan, and writing and publishing it.
package migrate

import (
	"context"
	"encoding/json"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

// Direction holds the rules for one pair of formats. It does no I/O.
type Direction interface {
	// Inspect names the facts about a newly added file that Settle needs, such
	// as "its partition column is not constant". The footer is nil when it was
	// not sampled. It is called concurrently.
	Inspect(schema *history.Schema, file *history.File, footer *parquetfile.Footer) []Trait
	// Settle makes the table-wide choices. It reports findings by adding
	// issues to the survey and its versions.
	Settle(survey *Survey) (Settlement, error)
	// Translator applies the rules that Settle returned.
	Translator(rules json.RawMessage, protocol history.Protocol) (Translator, error)
}

// Settlement is a direction's table-wide choices.
type Settlement struct {
	// Rules is saved in the plan as JSON. It holds no file lists, and no
	// integers beyond 53 bits.
	Rules      any
	Protocol   history.Protocol
	Properties map[string]string // to set on the target
}

// Translator restates versions in the target format's terms. Each one sees the
// plan's versions once, oldest first.
type Translator interface {
	// Schema returns the target's schema at a version, with the source's keys,
	// and the same pointer while nothing changes. The planner proves, for each
	// live layout, that it reads the same columns as the source's schema.
	Schema(at history.Mark, source *history.Schema) (*history.Schema, error)
}

// FileTranslator is a Translator that also changes files.
type FileTranslator interface {
	// File returns an added file as the target lists it, given the schemas at
	// its version. The footer is nil unless the source's metadata was lacking.
	// It is called concurrently, and must not change its arguments.
	File(source, target *history.Schema, file *history.File, footer *parquetfile.Footer) (*history.File, error)
}

// Trait is a fact about a file.
type Trait struct {
	Name string
	Key  string // of the column concerned, if any
}

// Survey is the source's history, reduced to what table-wide choices need.
type Survey struct {
	Table   history.Table
	Options plans.Options
	// Base is the target's head, or nil for a new target.
	Base *history.TargetState
	// BaseSchema is the source's schema at the version that Base holds. It is
	// nil for a new target, and when the source no longer has that version.
	BaseSchema *history.Schema
	// Versions are those to translate, oldest first. There is at least one,
	// unless the plan only drops versions.
	Versions []*Surveyed
	// Issues concern the whole plan. A blocker here blocks it.
	Issues []history.Issue
}

// Surveyed is one version of the source.
type Surveyed struct {
	history.Mark
	Schema *history.Schema
	// Live describes the live files. In an incremental plan it covers those
	// that the target already has only if the schema changes, or the source
	// no longer has the target's head.
	Live *Live
	// Issues starts with the reader's. A blocker, or Omit, leaves the version
	// out; on the head, a blocker blocks the plan.
	Issues []history.Issue

	line plans.Version
	data plans.Data
}

// Live describes a set of live files. Versions share one while it is unchanged.
type Live struct {
	// Layouts and Traits are distinct, in order of first appearance.
	Layouts []Example[*history.Layout]
	Traits  []Example[Trait]
}

// Example is a fact, and a file for which it holds.
type Example[T any] struct {
	Fact T
	Path string
}

// Traits that the survey finds in every direction.
const (
	// TraitDeletes marks a file with deleted rows.
	TraitDeletes = "deletes"
	// TraitNulls marks a file whose footer counts nulls in a required column.
	TraitNulls = "nulls-in-required"
	// TraitLegacyCalendar marks a file that may hold, in the column, a day
	// that Spark's legacy calendar stores differently.
	TraitLegacyCalendar = "legacy-calendar"
)

// Report adds an issue to the version.
func (v *Surveyed) Report(issue history.Issue) { v.Issues = append(v.Issues, issue) }

// Omitted reports whether the issues so far leave the version out.
func (v *Surveyed) Omitted() bool { return v.reasonOmitted() != nil }

func (v *Surveyed) reasonOmitted() *history.Issue {
	for i, issue := range v.Issues {
		if issue.Omit || issue.Blocks() {
			return &v.Issues[i]
		}
	}
	return nil
}

// Kept returns the versions that the issues so far leave in.
func (s *Survey) Kept() []*Surveyed {
	kept := make([]*Surveyed, 0, len(s.Versions))
	for _, v := range s.Versions {
		if !v.Omitted() {
			kept = append(kept, v)
		}
	}
	return kept
}

// Job is one translation's opened parts.
type Job struct {
	// Store reads what the source may name, and Everywhere also the target's surroundings.
	Store, Everywhere storage.Store
	Source            history.Source
	Target            history.Target
	// ReadTarget opens the target as its readers do, with the store for its files.
	ReadTarget func(context.Context) (history.Source, storage.Store, error)
	// SourceRoot is the source's location, even once the target has outlived it.
	SourceRoot string
	// SourceCatalog and TargetCatalog identify the catalogs that name the tables, if any do.
	SourceCatalog, TargetCatalog string
	To                           history.Format
	Direction                    Direction
	Options                      plans.Options
	// SampleFooters reads only some footers of a large table.
	SampleFooters bool
	// CheckInherited looks for every file that the target has already, however many.
	CheckInherited bool
	Window         Window
	// Readers are the engines that must be able to read the target.
	Readers []string
}
