// Package survey reads a source's versions and footers, and gathers the facts
// from which a target makes its table-wide choices. It names no format.
package survey

import (
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/internal/features"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/plans"
)

// Survey is the source's history, reduced to what table-wide choices need.
type Survey struct {
	Table   history.Table
	Options plans.Options
	// TargetTitle is the name of the target's format, for messages.
	TargetTitle string
	// TargetFolder is the one that the target's engines take for their own.
	TargetFolder string
	// Base is the target's head, or nil for a new target.
	Base *history.TargetState
	// BaseSchema is the source's schema at the version that Base holds. It is
	// nil for a new target, and when the source no longer has that version.
	BaseSchema *history.Schema
	// Partial means that, of that version's files, the source read only those that Versions touch.
	Partial bool
	// Versions are those to translate, oldest first. There is at least one,
	// unless the plan only drops versions.
	Versions []*Version
	// Issues concern the whole plan. A blocker here blocks it.
	Issues []history.Issue
	// Revived, on a way back, is a file that some version lists again after an earlier one, of either table, removed it.
	Revived string
	// Uses are features that only the history as a whole shows.
	Uses []features.Use
	// Footers counts the Parquet footers that were read.
	Footers plans.Footers
	// Done, once closed, cuts the checks short. What they then find is incomplete, and must be dropped.
	Done <-chan struct{}
}

// Version is one version of the source.
type Version struct {
	history.Mark
	Schema *history.Schema
	// Live describes the live files. In an incremental plan it covers those
	// that the target already has only if the schema changes, or the source
	// no longer has the target's head.
	Live *Live
	// Inherits means that some live files are left out of Live for that reason.
	Inherits bool
	// AfterGap means that the source has erased versions between the one before and this one.
	AfterGap bool
	// ErasedParent is as in history.Version.
	ErasedParent string
	// Issues starts with those that the source's reader found. A blocker, or Omit, leaves the version
	// out; on the head, a blocker blocks the plan.
	Issues []history.Issue

	// Line describes the version for a plan, and Data measures its live files.
	Line plans.Version
	Data plans.Data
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

// Trait is a fact about a file. One that bears the name of a feature, in package compat, is that feature.
type Trait struct {
	Name string
	Key  string // of the column concerned, if any
	// Transform is that of the partition field concerned, if any.
	Transform string
}

// The traits that every survey finds.
const (
	// TraitOutside marks a file that is not below the source's root.
	TraitOutside = "outside-root"
	// TraitDeletes marks a file with deleted rows.
	TraitDeletes = "deletes"
	// TraitRecipe marks a file that no storage holds yet, and that has no layout.
	TraitRecipe = "recipe"
	// TraitNulls marks a file with nulls in a required column.
	TraitNulls = "nulls-in-required"
	// TraitLegacyCalendar marks a file that may hold, in the column, a day
	// that Spark's legacy calendar stores differently.
	TraitLegacyCalendar = "legacy-calendar"
)

// Report adds an issue to the version.
func (v *Version) Report(issue history.Issue) { v.Issues = append(v.Issues, issue) }

// Omitted reports whether the issues so far leave the version out.
func (v *Version) Omitted() bool { return v.ReasonOmitted() != nil }

// ReasonOmitted returns the first issue that leaves the version out, or nil.
func (v *Version) ReasonOmitted() *history.Issue {
	for i, issue := range v.Issues {
		if issue.RulesOut() {
			return &v.Issues[i]
		}
	}
	return nil
}

// Kept returns the versions that the issues so far leave in.
func (s *Survey) Kept() []*Version {
	kept := make([]*Version, 0, len(s.Versions))
	for _, v := range s.Versions {
		if !v.Omitted() {
			kept = append(kept, v)
		}
	}
	return kept
}

// Vacuumed reports whether files that the version needs are gone.
func (v *Version) Vacuumed() bool {
	return slices.ContainsFunc(v.Issues, func(i history.Issue) bool { return i.Code == finding.HistoryVacuumed })
}

// Has reports whether any live file has a trait of that name.
func (l *Live) Has(name string) bool {
	return slices.ContainsFunc(l.Traits, func(e Example[Trait]) bool { return e.Fact.Name == name })
}

// Report adds an issue that concerns the whole plan.
func (s *Survey) Report(code finding.Code, detail string, args ...any) {
	s.ReportOn(code, "", detail, args...)
}

// ReportOn is Report for an issue with a subject.
func (s *Survey) ReportOn(code finding.Code, subject, detail string, args ...any) {
	s.Issues = append(s.Issues, SubjectIssue(code, subject, detail, args...))
}

// ReportColumn is Report for a ColumnIssue.
func (s *Survey) ReportColumn(code finding.Code, column history.Column, detail string, args ...any) {
	s.Issues = append(s.Issues, ColumnIssue(code, column, detail, args...))
}

// Interrupted reports whether Done is closed.
func (s *Survey) Interrupted() bool {
	select {
	case <-s.Done:
		return true
	default:
		return false
	}
}

// Blocked reports whether an issue blocks the whole plan.
func (s *Survey) Blocked() bool { return slices.ContainsFunc(s.Issues, history.Issue.Blocks) }

// SubjectIssue makes an issue about a subject other than a column.
func SubjectIssue(code finding.Code, subject, detail string, args ...any) history.Issue {
	return history.Issue{Code: code, Subject: subject, Detail: fmt.Sprintf(detail, args...)}
}

// ColumnIssue makes an issue about a column. The detail continues "Column NAME ".
func ColumnIssue(code finding.Code, column history.Column, detail string, args ...any) history.Issue {
	return history.Issue{
		Code:    code,
		Subject: column.Path,
		Column:  true,
		Detail:  "Column " + column.Path + " " + fmt.Sprintf(detail, args...),
	}
}

// Stale is the error for tables that have changed under a plan.
func Stale(cause string, args ...any) error {
	return fmt.Errorf("the plan is %w: %s; run xlate plan again", plans.ErrStale, fmt.Sprintf(cause, args...))
}
