// Package travel finds the version of a table that someone means, with its live files, or says why it cannot be read.
package travel

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/rows"
	"github.com/xlate-tables/xlate/internal/rowtext"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/plans"
)

// Table is a table opened for its rows.
type Table struct {
	history.Source
	Reader *rows.Reader
	store  storage.Store
	// byWritersClock means that the user chose not to go by files' times.
	byWritersClock bool
}

// Open opens a table so that rows which its readers merge from logs come as files with recipes.
func Open(ctx context.Context, store storage.Store, table string, options plans.Options) (*Table, error) {
	ref, err := tables.ParseRef(table)
	if err != nil {
		return nil, err
	}
	opening := tables.Options{Options: options}
	opening.Repair = options.MergeOnRead != plans.MergeOnReadOptimized
	if opening.Repair {
		opening.MergeOnRead = ""
	}
	reading, err := opening.ForSource()
	if err != nil {
		return nil, err
	}
	source, err := tables.Open(ctx, store, ref, opening)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(source.Table().Issues, history.Issue.Blocks); at >= 0 {
		return nil, fmt.Errorf("%s %s", source.Table().Ref, cannotRead(source.Table().Issues[at]))
	}
	t := &Table{Source: source, store: tables.DataStore(store, source.Table(), opening)}
	t.byWritersClock = options.CommitTime == plans.CommitTimeCommitInfo
	t.Reader, err = rows.NewReader(t.store, source.Table().Format, reading.Zone)
	return t, err
}

func cannotRead(issue history.Issue) string {
	return fmt.Sprintf("cannot be read exactly: %s See xlate explain %s", issue.Detail, issue.Code)
}

// Check returns an error unless the metadata gives a version's rows exactly.
func (t *Table) Check(v *history.Version) error {
	for _, issue := range v.Issues {
		switch {
		case issue.Code == finding.HistoryVacuumed:
			return t.vacuumed(v, issue.Detail)
		case issue.RulesOut():
			return fmt.Errorf("%s: version %s %s", t.Table().Ref, v.ID, cannotRead(issue))
		}
	}
	return nil
}

// ErrVacuumed matches the errors about a version whose files are gone.
var ErrVacuumed = errors.New("has been vacuumed")

func (t *Table) vacuumed(v *history.Version, detail string) error {
	const cause = "%s: version %s %w, so its rows are gone: %s; xlate history lists the versions that can be read"
	return fmt.Errorf(cause, t.Table().Ref, v.ID, ErrVacuumed, strings.TrimSuffix(detail, "."))
}

// Explain rewords an error in reading a version's files, if one of them is gone.
func (t *Table) Explain(v *history.Version, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return t.vacuumed(v, err.Error())
	}
	return err
}

// CheckFiles looks for all that reading some of a version's files needs, so that no rows come before an error that could be foreseen.
func (t *Table) CheckFiles(ctx context.Context, v *history.Version, files []*history.File) error {
	var paths []string
	for _, file := range files {
		paths = append(paths, file.Inputs()...)
		if file.Deletes != nil {
			paths = append(paths, file.Deletes.Locations()...)
		}
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	sizes, err := t.store.Sizes(ctx, paths)
	if err != nil {
		return err
	}
	if at := slices.Index(sizes, storage.Missing); at >= 0 {
		return t.vacuumed(v, paths[at]+" is missing")
	}
	for _, file := range files {
		if at, stored := slices.BinarySearch(paths, file.Path); stored && IsOverwritten(v, file, sizes[at]) {
			return t.vacuumed(v, file.Path+" has been overwritten")
		}
	}
	return nil
}

// IsOverwritten reports whether a file's size in storage shows that it is no longer the one that a version lists.
// Only a plain folder's writers use a name again. Other tables may record a size that never was right.
func IsOverwritten(v *history.Version, file *history.File, size int64) bool {
	return v.Stamps[history.StampSourceFormat] == string(history.Parquet) && size != file.Size
}

// Assumptions returns what the reader assumed in reading a version, where that can change its rows or its time.
func (t *Table) Assumptions(v *history.Version, byTime bool) []string {
	var notes []string
	for _, issue := range slices.Concat(t.Table().Issues, v.Issues) {
		matters := slices.Contains(aboutRows, issue.Code) || byTime && slices.Contains(aboutTimes, issue.Code)
		if matters && !slices.Contains(notes, issue.Detail) {
			notes = append(notes, issue.Detail)
		}
	}
	if LacksLogs(v.Stamps) {
		notes = append(notes, WithoutLogs)
	}
	if byTime && t.isMisdated(v) {
		notes = append(notes, Misdated)
	}
	return notes
}

// LacksLogs reports whether a version with these stamps was translated from Hudi's read-optimized view.
func LacksLogs(stamps map[string]string) bool {
	return stamps[history.StampView] != "" && stamps[history.StampSourceVersion] != ""
}

// WithoutLogs is said of such a version.
const WithoutLogs = "This translation has its source's read-optimized view, which lacks the changes in log files, " +
	"so values may be stale. Ask the source for the exact rows."

// Misdated is said of an answer by time where a version's time may be that of a copy.
const Misdated = "Commits are dated by their files, and some writers recorded other times. " +
	"If the table was copied, add --commit-time commit-info."

func (t *Table) isMisdated(v *history.Version) bool {
	return !t.byWritersClock && slices.ContainsFunc(v.Issues, func(i history.Issue) bool { return i.Code == finding.CommitTimesDiverge })
}

var (
	aboutRows = []finding.Code{
		finding.ActionUnknown, finding.PartitionValueAmbiguous, finding.PartitionZoneAssumed, finding.MappingUndeclared,
		finding.HeadInferred, finding.ReadOptimized, finding.ReadOptionsChanged,
	}
	aboutTimes = []finding.Code{finding.InstantZoneAssumed, finding.InstantZoneContradicted}
)

// Key returns the columns that identify a row: those named, or else the table's own if a schema has them all.
func (t *Table) Key(names []string, schemas ...*history.Schema) ([]rowtext.Column, error) {
	named := len(names) > 0
	format, _ := tables.SourceFormat(t.Table().Format) // which has opened it
	if property := format.Info().KeyProperty; !named && property != "" {
		names = []string{t.Table().Properties[property]}
	}
	columns, err := rowtext.FindColumns(names, schemas...)
	if err != nil && named {
		return nil, err
	}
	var key []rowtext.Column
	for _, column := range columns {
		key = append(key, rowtext.Column{Key: column.Key, Name: column.Path})
	}
	return key, nil
}
