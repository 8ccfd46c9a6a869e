package history

import (
	"context"
	"errors"
	"iter"
	"time"
)

// ErrVersionGone means that the version where a scan should start is no longer
// part of the table's history.
var ErrVersionGone = errors.New("the version is no longer in the table's history")

// ErrDamaged matches the errors about a file whose bytes are not what its
// format demands, as opposed to a fault of storage.
var ErrDamaged = errors.New("the file is damaged")

// Table describes an opened table.
type Table struct {
	Format   Format
	Location string // the root folder, canonical
	// Ref is a table reference that opens this table again.
	Ref string
	// ID tells a table from one recreated at the same place.
	ID   string
	Head Mark // the newest version; zero for a table that has none
	// Derived means that a marker shows the table to be a translation, made
	// by xlate or another tool.
	Derived bool
	// Properties are the table's own settings at the head, in its own words.
	Properties map[string]string
	// Issues concern the whole table rather than some versions.
	Issues []Issue
	// Rewrites are prefixes that the reader replaced unasked, because it
	// found the table away from its recorded location.
	Rewrites []Rewrite
	// NamedByFile means that the user named a metadata file, which stays as it is while the table goes on.
	NamedByFile bool
	// Served means that a server writes the table's metadata, so a client can only add to it.
	Served bool
	// Successor is a metadata file that follows the one by which the table was named.
	Successor string
	// LastColumnID is the id after which the format numbers new columns, where it has ids.
	LastColumnID int32
	// MetadataFile is the one that describes the head, in a format that has one.
	MetadataFile string
	Abilities    SourceAbilities
}

// Rewrite replaces the start of recorded paths.
type Rewrite struct{ Old, New string }

// Scan selects what Source.Versions yields.
type Scan struct {
	// From, if set, is the first version to yield. Its files need no Stats or
	// Rows, and the reader should reach it by the cheapest way.
	From Mark
	// Stamps are those on the translation of From.
	Stamps map[string]string
	// Visit, if set with From, is shown that version's files in any order, and
	// Added is left empty. It may keep a file's fields, but not the File.
	Visit func(*File)
	// SkipStats means that the caller wants no Stats, nor to hear of a change to them alone.
	SkipStats bool
	// Share, if set, returns a string equal to a path, which the caller may hold
	// already. Like Visit, it is called only while the caller waits for a version.
	Share func(path string) string
}

// SourceAbilities say what a table can do beyond gaining versions.
type SourceAbilities struct {
	// UndoesCommits means that a commit can be taken back without trace.
	UndoesCommits bool
	// Checkpoints means that it holds a second copy of its files and their
	// statistics, which engines read in place of the commits'.
	Checkpoints bool
}

// Source reads a table as it stood when it was opened. No method is optional,
// since a wrapper would hide it: one that a format has no use for finds nothing.
type Source interface {
	Table() Table
	// Versions yields the retained history, oldest first. The first version is
	// Whole, and no other is. It stops after an error, and may be called again.
	Versions(ctx context.Context, scan Scan) iter.Seq2[*Version, error]
	// Follow returns the source in the order of a translation, given the stamps
	// of its versions, oldest first. The order differs where a commit completed
	// after later ones had been translated, so that the target appended it.
	Follow(stamps []map[string]string) Source
	// Undone reports which of the version ids were rolled back, as opposed to
	// kept or merely aged out.
	Undone(ctx context.Context, ids []string) (map[string]bool, error)
	// Rivals names the metadata files in the table's folder that are not its
	// own past: those of other tables, and of other lines of this one.
	Rivals(ctx context.Context) ([]string, error)
	// Checkpointed passes on the files of the newest checkpoint a portion at a
	// time, as versions that have only a Schema and Added.
	Checkpointed(ctx context.Context, take func(*Version) error) error
}

// Protocol is what a target demands of its readers and writers.
type Protocol struct {
	IcebergVersion int
	DeltaReader    int
	DeltaWriter    int
	// Features lists Delta's table features, sorted.
	Features []string
}

// Written is a version of a target.
type Written struct {
	Mark
	Stamps map[string]string // without StampSourceVersion if another tool wrote it
}

// TargetState is a target's head.
type TargetState struct {
	// Token changes whenever anyone commits to the target.
	Token    string
	Head     Written
	Schema   *Schema // with the target's own keys
	Protocol Protocol
	// Properties are the table's settings.
	Properties map[string]string
	// MetadataLocation is Iceberg's current metadata file, and Location the one that it records, canonical.
	MetadataLocation, Location string
	// Issues are reasons not to continue the target, such as a move.
	Issues []Issue
	// Remnant means that another program has deleted part of what xlate wrote.
	// Of the other fields, only the head's stamps may then be known.
	Remnant bool
}

// Commit describes one run of a writer.
type Commit struct {
	// Base is what Target.State returned. A remnant is deleted, and the history starts again.
	Base *TargetState
	// Plan is the plan's id. Writers derive file names from it, and write the
	// same bytes for the same plan, so that reruns and races converge.
	Plan string
	// Seed is the source table's ID, from which the target's ids derive.
	Seed       string
	Protocol   Protocol
	Properties map[string]string
	// Drop lists the newest versions, to take back, and Retire old ones to let go.
	Drop   []string
	Retire []Retirement
	// Mends, if set, makes a commit even where there is no version to write.
	Mends *Mends
	// Once all is published, BlankStamps carries out Mends.Stamps, and Erase
	// deletes the target's own files that only retired versions used.
	BlankStamps, Erase bool
}

// Target is a place to write a translated history.
type Target interface {
	// Ref is the table reference that opens the target.
	Ref() string
	// Folder is the one that the table's engines take for their own, as far as State has shown.
	Folder() string
	// State reads the head afresh. It is nil where there is no table.
	State(ctx context.Context) (*TargetState, error)
	// History lists the target's versions, oldest first.
	History(ctx context.Context) ([]Written, error)
	// Leftovers counts the files that Commit.Erase would delete if nothing more were retired.
	Leftovers(ctx context.Context) (int, error)
	// Begin starts writing on top of commit.Base.
	Begin(ctx context.Context, commit Commit) (Writer, error)
}

// Writer appends versions to a target. Readers see whole versions or none.
type Writer interface {
	// Write stages a version and returns its id in the target. Its files have
	// true sizes and row counts, and their deletes are loaded and not empty.
	Write(ctx context.Context, v *Version) (string, error)
	// Publish makes all that was written visible. It returns an error that
	// wraps fs.ErrExist if someone else committed first.
	Publish(ctx context.Context) error
	// Close waits for background work. It publishes nothing.
	Close()
}

// The stamps on each version that xlate writes.
const (
	StampSourceFormat    = "xlate.source-format"
	StampSourceTable     = "xlate.source-table"
	StampSourceLocation  = "xlate.source-location"
	StampSourceVersion   = "xlate.source-version"
	StampSourceTime      = "xlate.source-time"
	StampSourceDigest    = "xlate.source-digest"
	StampSourceOperation = "xlate.source-operation"
	StampSourceInfo      = "xlate.source-info"
	StampPlan            = "xlate.plan"
	StampOptions         = "xlate.options"
	StampAuthor          = "xlate.author"
	// StampOmitted lists, as a JSON array of Omission, the source versions
	// left out just before this one.
	StampOmitted = "xlate.omitted"
)

// Omission is a run of source versions that a target leaves out.
type Omission struct {
	First string `json:"first"`
	Last  string `json:"last"`
	Count int    `json:"count"`
	Code  string `json:"code"`
}

// TimeLayout is how stamps and documents write times.
const TimeLayout = "2006-01-02T15:04:05.000Z07:00"

// SourceMark returns the source version that stamps name, if they name one.
func SourceMark(stamps map[string]string) (Mark, bool) {
	at, err := time.Parse(time.RFC3339Nano, stamps[StampSourceTime])
	id := stamps[StampSourceVersion]
	return Mark{ID: id, Time: at.UTC()}, id != "" && err == nil
}

// After returns t, or the millisecond after previous if t is not later.
// Readers disagree on ties, so targets keep their times strictly increasing.
func After(previous, t time.Time) time.Time {
	if t.After(previous) {
		return t
	}
	return previous.Add(time.Millisecond)
}
