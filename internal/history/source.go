package history

import (
	"context"
	"errors"
	"io/fs"
	"iter"
)

// ErrVersionGone means that the version where a scan should start is no longer
// part of the table's history.
var ErrVersionGone = errors.New("the version is no longer in the table's history")

// ErrDamaged matches the errors about a file whose bytes are not what its
// format demands, as opposed to a fault of storage.
var ErrDamaged = errors.New("the file is damaged")

// ErrChanged ends the message about a file that went while the table was being read.
var ErrChanged = errors.New("run the command again")

// IsLost reports whether an error is about a file that is gone or damaged, so that reading it again would fail again.
func IsLost(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrDamaged) }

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
	// Comment describes the table, as of its head.
	Comment string
	// Issues concern the whole table rather than some versions.
	Issues []Issue
	// Rewrites are prefixes that the reader replaced unasked, because it
	// found the table away from its recorded location.
	Rewrites []Rewrite
	// NamedByFile means that the user named a metadata file, which stays as it is while the table goes on.
	NamedByFile bool
	// Served means that a server writes the table's metadata, so a client can only add to it.
	Served bool
	// CatalogOwnsFiles means that the table is a managed one, whose files its catalog deletes with it.
	CatalogOwnsFiles bool
	// Successor is a metadata file that follows the one by which the table was named.
	Successor string
	// LastColumnID is the id after which the format numbers new columns, where it has ids.
	LastColumnID int32
	// MetadataFile is the one that describes the head, in a format that has one.
	MetadataFile string
	// Checkpoint is the version of the newest checkpoint, if there is one.
	Checkpoint string
	Abilities  SourceAbilities
}

// IsCutOver reports whether the table is a translation that has taken over its source's data files.
func (t Table) IsCutOver() bool { return t.Properties[PropertyCutover] != "" }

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
	// Partial, with From, lets the reader leave that version's files unread until a later version
	// touches them. One that does so marks the version Partial. Its errors may then have no other
	// cause than that, so the caller repeats a failed scan without it.
	Partial bool
	// Appended, if set with Partial, describes From. The caller has seen that the versions that it will read only add new files.
	Appended *Extent
	// SkipStats means that the caller wants no Stats, nor to hear of a change to them alone.
	SkipStats bool
	// Share, if set, returns a string equal to a path, which the caller may hold
	// already. Like Visit, it is called only while the caller waits for a version.
	Share func(path string) string
}

// Extent is a version's Anchor, and how many files it has.
type Extent struct {
	Anchor uint64
	Files  int
}

// SourceAbilities say what a table can do beyond gaining versions.
type SourceAbilities struct {
	// UndoesCommits means that a commit can be taken back without trace.
	UndoesCommits bool
	// Checkpoints means that it holds a second copy of its files and their
	// statistics, which engines read in place of the commits'.
	Checkpoints bool
	// HidesRepeats means that a partial scan does not see that a new file was live already.
	HidesRepeats bool
	// Unlogged means that its versions are those of the translation with which it was opened, and then the present.
	Unlogged bool
	// CommitsInCatalog means that only its catalog shows a new version.
	CommitsInCatalog bool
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
	// Undone reports, by id, which of some versions were rolled back, as opposed to kept or merely
	// aged out. They come oldest first, and with their times, since a later version may reuse an id.
	Undone(ctx context.Context, marks []Mark) (map[string]bool, error)
	// Rivals names the metadata files in the table's folder that are not its
	// own past: those of other tables, and of other lines of this one.
	Rivals(ctx context.Context) ([]string, error)
	// Checkpointed passes on the files of the newest checkpoint a portion at a
	// time, as versions that have only an ID, a Schema and Added.
	Checkpointed(ctx context.Context, take func(*Version) error) error
}
