package history

import (
	"context"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/xlate-tables/xlate/internal/finding"
)

// Format names a table format.
type Format string

// The supported formats.
const (
	Delta   Format = "delta"
	Iceberg Format = "iceberg"
	Hudi    Format = "hudi"
	Parquet Format = "parquet"
	Paimon  Format = "paimon"
)

// Operation is a version's net effect, in Iceberg's words.
type Operation string

// The operations.
const (
	Append    Operation = "append"
	Overwrite Operation = "overwrite"
	Delete    Operation = "delete"
	Replace   Operation = "replace" // files changed, rows did not
)

// Mark identifies a version. The ID alone may not: Iceberg's snapshot log
// repeats an id after a rollback.
type Mark struct {
	ID   string
	Time time.Time // as the format's readers see it; UTC, whole milliseconds
}

// Same reports whether both marks name one version.
func (m Mark) Same(other Mark) bool { return m.ID == other.ID && m.Time.Equal(other.Time) }

// Version is one step of a table's history.
type Version struct {
	Mark
	Operation Operation
	// NativeOperation is the format's own word for it, such as "MERGE".
	NativeOperation string
	Author          string // empty when unknown
	Engine          string // the program that wrote it; empty when unknown
	// Info is the format's own commit information, as a JSON object.
	Info string
	// Stamps holds the xlate.* keys, and other tools' markers, found on the
	// version. Writers store all that they are given.
	Stamps map[string]string
	// Carry holds stamps that the reader wants on the translated version, and
	// gets back in Scan.Stamps.
	Carry  map[string]string
	Schema *Schema

	// Whole means that Added is the entire live set, and any other file is gone.
	Whole bool
	// Partial means that the version, which is Scan.From, shows some of its files or none.
	Partial bool
	// Anchor tells the version from another with the same Mark, as a restored or recreated table
	// has, and is known to a partial scan too. It is zero from a reader that makes no such scans.
	Anchor uint64
	// Removed applies before Added. A path in both is an update: new deletes,
	// statistics or partition values. A removed file is as it was added, less
	// its Stats and perhaps its Rows. A path that is added while live, and not
	// removed, is listed twice by the table.
	Removed, Added []*File
	// Recalled means that the source has no log, and knows the version only from its translation.
	Recalled bool
	// Imported marks a commit whose files other programs may have written.
	Imported bool
	// AfterGap means that versions just before this one were erased from the history without trace.
	AfterGap bool
	// ErasedParent is the last of those, if the table still shows which that was.
	ErasedParent string
	// Undated means that the record of its time is lost, so Time only keeps it in order.
	Undated bool

	// Issues are the conditions that hold at this version, not only new ones.
	Issues []Issue
}

// FollowsGap reports whether the table, or the source of a translation, had versions just before this one that it lacks.
func (v *Version) FollowsGap() bool {
	return v.AfterGap || v.Stamps[StampAfterGap] != "" || v.Stamps[StampOmitted] != ""
}

// Issue is something about a version that a plan must report. A version with
// a blocker among its issues cannot be read exactly.
type Issue struct {
	Code finding.Code
	// Subject is the column, feature or prefix concerned. Issues with equal
	// codes and subjects become one finding.
	Subject string
	// Column is set when Subject is a column's display path.
	Column bool
	// Detail is one or more sentences for the finding's message.
	Detail string
	// Feature names the feature, in package compat, from which an issue about readers follows.
	Feature string
	// Omit leaves the version out of the target although Code is no blocker.
	Omit bool
}

// Blocks reports whether the issue rules out an exact reading of the version.
func (i Issue) Blocks() bool { return i.Code.Severity() == finding.Blocker }

// RulesOut reports whether a version with the issue can be neither read nor translated.
func (i Issue) RulesOut() bool { return i.Omit || i.Blocks() }

// IsTruncation reports whether the issue says that the start of the history is gone.
func (i Issue) IsTruncation() bool { return i.Code == finding.HistoryTruncated }

// ListedTwice is the issue of a version that lists a file more than once.
func ListedTwice(path string) Issue {
	return Issue{Code: finding.FileListedTwice, Detail: "The table lists " + path + " twice, so readers disagree on its rows."}
}

// File is a live Parquet data file. It is immutable once yielded.
type File struct {
	Path string // canonical and absolute; see storage.Canonical
	Size int64
	Rows int64 // deleted rows included; or Unknown
	// Partition holds the values that the metadata gives for the whole file.
	// Identity values override whatever the file holds for the column.
	Partition []PartitionValue
	Deletes   Deletes // nil when no row is deleted
	Stats     Stats   // nil when the metadata has none that are safe
	Recipe    Recipe  // nil for a file that storage holds
	// Overwritten marks an update whose bytes are new, so that nothing known of the path still holds.
	Overwritten bool
}

// PartitionValue is a file's value for one partition field.
type PartitionValue struct {
	PartitionField
	Value Value
}

// Constant returns the file's identity partition value for a column.
func (f *File) Constant(key string) (Value, bool) {
	for _, p := range f.Partition {
		if p.Key == key && p.Transform == Identity {
			return p.Value, true
		}
	}
	return Value{}, false
}

// WithoutStats returns the file in the form that is cheap to keep.
func (f *File) WithoutStats() *File {
	if f.Stats == nil {
		return f
	}
	light := *f
	light.Stats = nil
	return &light
}

// Deletes is the set of a file's deleted rows.
type Deletes interface {
	// ID is the same whenever the table's metadata names the same deletes,
	// and changes when they may have changed.
	ID() string
	// Positions loads and checks the deleted row numbers. The caller must not
	// change the result. It is safe for concurrent use, and its error wraps
	// fs.ErrNotExist when a file that it needs is gone.
	Positions(ctx context.Context) (*roaring64.Bitmap, error)
	// NeedsScan reports whether Positions will read data files, as for
	// Iceberg's equality deletes. Planning does not load those.
	NeedsScan() bool
	// Locations lists the delete files that Positions will read, in a format
	// whose metadata lists them as files.
	Locations() []string
}

// PrunedDeletes are Deletes whose ID also covers delete files that are known to remove none of the file's rows.
type PrunedDeletes interface {
	Deletes
	// Effect is the ID without those. It is empty if no others are left.
	Effect() string
}

// DeletesEffect is equal for two listings of a file only if they delete the same rows.
func DeletesEffect(deletes Deletes) string {
	if pruned, ok := deletes.(PrunedDeletes); ok {
		return pruned.Effect()
	}
	return DeletesID(deletes)
}

// DeletesID is empty for no deletes.
func DeletesID(deletes Deletes) string {
	if deletes == nil {
		return ""
	}
	return deletes.ID()
}

// LoadedDeletes are Deletes that are already in memory.
type LoadedDeletes struct {
	Name   string
	Bitmap *roaring64.Bitmap
}

// ID implements Deletes.
func (d LoadedDeletes) ID() string { return d.Name }

// Positions implements Deletes.
func (d LoadedDeletes) Positions(context.Context) (*roaring64.Bitmap, error) { return d.Bitmap, nil }

// NeedsScan implements Deletes.
func (LoadedDeletes) NeedsScan() bool { return false }

// Locations implements Deletes.
func (LoadedDeletes) Locations() []string { return nil }
