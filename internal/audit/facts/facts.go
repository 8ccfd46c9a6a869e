// Package facts holds, as data, what the verifier and the audit know of each
// table format. The translator's rules do not use it, so that a mistake in
// either shows up as a difference.
package facts

import (
	"fmt"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
)

// Format is what is known of one table format, whatever it is paired with.
type Format struct {
	// Name is the format's name in messages.
	Name    string
	Log     Log
	Readers Readers
	// Target is nil for a format that xlate does not write.
	Target *Target
}

// Log describes how a format records its history.
type Log struct {
	// Numbered means that version ids count up, and that only the oldest are ever dropped.
	Numbered bool
	// Snapshots means that the versions are entries in a log of snapshots. A
	// rollback repeats an id, and expiry can remove any entry.
	Snapshots bool
	// OnlyMarksReplace means that a commit says whether it changes rows, and no more of its operation.
	OnlyMarksReplace bool
	// SeparateDeletes means that new deletes leave a file's entry as it was, so its statistics do not come again.
	SeparateDeletes bool
	// OrderStampPrefix starts the stamps in which a translation records the order
	// that it took commits in. It is empty where commits cannot complete out of order.
	OrderStampPrefix string
	// MetaColumn is one of the columns that the format adds to every row, if it adds any.
	MetaColumn string
	// Folder is where the log lies, below the table's root.
	Folder string
	// Damaged is the code under which the reader reports a version whose metadata is damaged.
	Damaged finding.Code
}

// Readers describes how a format's engines read data files.
type Readers struct {
	// Substitutes gives, for a type that the format lacks, the one that holds its values.
	Substitutes map[history.Kind]history.Kind
	// WidenTypes means that they also convert integers to double and decimal,
	// decimals to a larger scale, and dates to timestamps without a zone.
	WidenTypes bool
	// WidenDates means that they convert dates to timestamps without a zone, even if they widen nothing else.
	WidenDates bool
	// CastTypes means that they convert numbers to floats, decimals and strings, and between strings and dates or decimals.
	CastTypes bool
	// WidenFloatsByDigits means that a float becomes the double with the same decimal digits, not the same value.
	WidenFloatsByDigits bool
	// ConvertLegacyCalendar means that Spark converts the old dates that it wrote in its legacy calendar.
	ConvertLegacyCalendar bool
	// MaxExcludesNaN means that they take a column's upper bound to rule out NaN.
	MaxExcludesNaN bool
	// TrustRequired means that they never look for nulls in a required column.
	TrustRequired bool
	Faults        []Fault
}

// CanRead reports whether the readers give a stored column's values as the type. It looks at no children.
func (r *Readers) CanRead(node *history.Node, as history.Type) bool {
	if node.Fits(as) {
		return true
	}
	if !r.WidenTypes {
		return false
	}
	switch stored := node.Type; as.Kind {
	case history.Double:
		return node.Fits(history.Type{Kind: history.Int})
	case history.Decimal:
		return node.Fits(history.Type{Kind: history.Long}) || stored.Kind == history.Decimal && stored.Scale <= as.Scale
	case history.TimestampNTZ:
		return stored.Kind == history.Date
	default:
		return false
	}
}

// Fault is a valid way to store a column that one of a format's engines mishandles.
type Fault struct {
	Affects func(node *history.Node, layout *history.Layout) bool
	// Detail is a sentence, with %q for the column.
	Detail string
	// AcceptedAs is the decision with which a plan goes ahead anyway.
	AcceptedAs finding.Code
}

// Target describes what can go wrong with a translation into a format.
type Target struct {
	// Guards are the settings, as key and value, that keep engines from writing to a read-only target.
	Guards [][2]string
	// CleanUp names the commands that delete the files in the table's folder that it does not list.
	CleanUp string
	// CopyFolder, beside the log's, holds the target's copies of data files.
	CopyFolder string
	// CopiesLackDeletedRows means that the format cannot hide rows, so a copy holds only the live ones.
	CopiesLackDeletedRows bool
	// SharesRoot means that until a cutover the target is only a log, which is safe in the source's folder.
	SharesRoot bool
	// MetadataPathProperty moves the log out of the table's location, if the format allows that.
	MetadataPathProperty string
	// MetadataFiles means that each commit writes the metadata anew, and earlier copies stay.
	MetadataFiles bool
	// DeleteFiles means that deletes are files in the folder data, which snapshots share and expire.
	DeleteFiles bool
	// EscapedPaths means that the log holds paths as URIs, which engines spell in different ways.
	EscapedPaths bool
	// NameMapping means that a new column reads what files without ids hold under its name.
	NameMapping bool
	// OptionalColumnMapping means that a table finds columns by name until mapping is turned on.
	OptionalColumnMapping bool
	// RefusesNestedNotNull means that Spark cannot alter a table with a required field inside a list or map.
	RefusesNestedNotNull bool
	// LastIDSetting holds the id after which new columns are numbered.
	LastIDSetting string
}

// Of returns a format's facts. The caller must not change them.
func Of(format history.Format) (*Format, error) {
	if known := formats[format]; known != nil {
		return known, nil
	}
	return nil, fmt.Errorf("this xlate has no rules for checking tables of the format %q; upgrade xlate", format)
}

// OfTarget is Of for a format that must have Target facts.
func OfTarget(format history.Format) (*Format, error) {
	known, err := Of(format)
	if err == nil && known.Target == nil {
		return nil, fmt.Errorf("this xlate has no rules for checking a translation into %s; upgrade xlate", known.Name)
	}
	return known, err
}

// IsMetaColumn reports whether the name is some format's Log.MetaColumn.
func IsMetaColumn(name string) bool {
	for _, known := range formats {
		if name != "" && name == known.Log.MetaColumn {
			return true
		}
	}
	return false
}
