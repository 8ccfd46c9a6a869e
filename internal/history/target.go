package history

import (
	"cmp"
	"context"
)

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

// SourceID names the version as the source does or, if no stamp says how, as the target does.
func (w Written) SourceID() string { return cmp.Or(w.Stamps[StampSourceVersion], w.ID) }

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
	// Start is the oldest version that has its commit, where a checkpoint stands for those before it.
	Start string
	// Issues are reasons not to continue the target, such as a move.
	Issues []Issue
	// Remnant means that another program has deleted part of what xlate wrote.
	// Of the other fields, only the head's stamps may then be known.
	Remnant bool
}

// IsCutOver reports whether there is a table, and it owns the data files.
func (s *TargetState) IsCutOver() bool { return s != nil && s.Properties[PropertyCutover] != "" }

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
	// Comment, if set, replaces the table's. An empty one removes it.
	Comment *string
	// Drop lists the newest versions, to take back, and Retire old ones to let go.
	Drop   []string
	Retire []Retirement
	// Mends, if set, makes a commit even where there is no version to write.
	Mends *Mends
	// Once all is published, BlankStamps carries out Mends.Stamps, and Erase
	// deletes the target's own files that only retired versions used.
	BlankStamps, Erase bool
}

// Abilities say what a target can do beyond gaining versions.
type Abilities struct {
	// DropsVersions means that the format can take back its newest versions.
	DropsVersions bool
	// RetiresAnyVersion means that the format allows gaps. Otherwise it can
	// lose only its oldest versions, and only those that the source has lost.
	RetiresAnyVersion bool
	// OnlyAppends means that a server writes the metadata, so that no version
	// can be taken out, whatever the format allows.
	OnlyAppends bool
	// RelativePaths means that files below the target's folder are named
	// relative to it, so that they can move together.
	RelativePaths bool
	// ColumnSizes means that it records them, which only a file's footer gives.
	ColumnSizes bool
	// Obstacle, if set, says why it cannot be written, or its readers would get no history.
	Obstacle string

	// The rest is what a catalog demands, as far as State has shown.

	// FixedNames maps the names of partition fields that cannot be renamed to the id of the one
	// column that may have each. It is 0 where none may.
	FixedNames map[string]int32
	// MetadataBytes is the size of the metadata file, to which a version adds about VersionBytes.
	MetadataBytes, VersionBytes int64
	MetadataLimit               MetadataLimit
	// NewNamespaces lists those that publishing would create, from the outermost.
	NewNamespaces []string
	// SimilarNamespace, if set, exists and is spelled much like the first of them.
	SimilarNamespace string
}

// MetadataLimit is the size of the largest metadata file that a service reads. Its zero value is no limit.
type MetadataLimit struct {
	// Service is the subject of a sentence.
	Service string
	Bytes   int64
}

// Target is a place to write a translated history. No method is optional,
// since a wrapper would hide it.
type Target interface {
	Abilities() Abilities
	// Ref is the table reference that opens the target.
	Ref() string
	// Folder is the one that the table's engines take for their own, as far as State has shown.
	Folder() string
	// CopyFolder holds the target's copies of data files, which Revert removes
	// with their plan. The source's maintenance spares it, and the target's own does not.
	CopyFolder() string
	// State reads the head afresh. It is nil where there is no table.
	State(ctx context.Context) (*TargetState, error)
	// History lists the target's versions, oldest first.
	History(ctx context.Context) ([]Written, error)
	// MayList reports false only if the head lists none of the data files. A target
	// that would have to read all its files to know reports true.
	MayList(ctx context.Context, paths []string) (bool, error)
	// Leftovers counts the files that Commit.Erase would delete if nothing more were retired.
	Leftovers(ctx context.Context) (int, error)
	// Steps describes what publishing does beyond writing files, such as
	// registering the table, a sentence for each step.
	Steps() []string

	// Begin starts writing on top of commit.Base.
	Begin(ctx context.Context, commit Commit) (Writer, error)
	// Sweep removes what failed runs left beside the target's files, as far as it can.
	Sweep(ctx context.Context)
	// Revert removes the files that the target itself shows the plan to have
	// written, leaving the folder byte for byte as it was. Readers see whole
	// versions throughout, and a rerun finishes one that was cut short, or
	// clears what a failed apply left. It wraps ErrBuiltOn if anything follows the plan.
	Revert(ctx context.Context, revert Revert) (Reverted, error)

	// ExpiryHazards returns the newest version whose expiry could delete a
	// file that a later one needs, and a data file outside root that it could
	// delete. Either may be "".
	ExpiryHazards(ctx context.Context, root string) (version, outside string, err error)
	// CutoverProperties returns the table properties by which the format
	// carries out a cutover, so that a plan can list them.
	CutoverProperties(cutover Cutover) (set map[string]string, unset []string)
	// CutOver commits the end of syncing, in one step. It wraps fs.ErrExist
	// if the target is no longer at cutover.Base.
	CutOver(ctx context.Context, cutover Cutover) error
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
