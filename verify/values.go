package verify

import (
	"github.com/xlate-tables/xlate/internal/audit"
)

// The values of Difference.Kind. Later releases may add to each list in this file, and change none.
const (
	KindVersionMissing   = "version-missing"   // the target lacks a version
	KindVersionExtra     = "version-extra"     // the target has a version that the source lacks
	KindVersionRepeated  = "version-repeated"  // the target has a version twice
	KindOrder            = "order"             // the target has a version out of turn
	KindLag              = "lag"               // the target lacks newer versions, and may not
	KindTargetUnreadable = "target-unreadable" // the target's metadata for a version is gone or damaged
	KindTime             = "time"              // a version's time is not kept
	KindOperation        = "operation"         // a version's operation is not kept
	KindAuthor           = "author"            // a version's author is not kept
	KindSchema           = "schema"            // a column's name, place, type or nullability
	KindFileMissing      = "file-missing"      // only the source lists a file
	KindFileExtra        = "file-extra"        // only the target lists a file
	KindFileRepeated     = "file-repeated"     // a file is listed more times by one table
	KindFileSize         = "file-size"         // a file contradicts its stated size
	KindRowCount         = "row-count"         // a file contradicts its stated row count
	KindPartition        = "partition"         // partition values differ, or do not hold for the rows
	KindDeletes          = "deletes"           // other rows are deleted
	KindColumn           = "column"            // a column reads other data, or reads it in another way
	KindBounds           = "bounds"            // a bound or a NaN count is wrong
	KindNullCount        = "null-count"        // a null count is wrong, or a required column holds nulls
	KindRows             = "rows"              // the row digests differ
	KindCopy             = "copy"              // the target's copy of a file is damaged, or holds other rows
	KindHistoryChanged   = "history-changed"   // a version is not as the baseline recorded it
	KindApproval         = "approval"          // an approval was edited, or falls short of the allowed signers
	KindMoved            = "moved"             // the target is not where its metadata says
)

// KindFlaw is the kind of a difference that leaves the rows right today, but
// lets an engine's ordinary command harm them, or tells too much. TargetValue names the flaw.
const KindFlaw = "flaw"

// The values of Difference.TargetValue where the kind is KindFlaw.
const (
	FlawStamps        = audit.Stamps        // "stamps"
	FlawPaths         = audit.Paths         // "paths"
	FlawLocation      = audit.Location      // "location"
	FlawPlacement     = audit.Placement     // "placement"
	FlawSharedVectors = audit.SharedVectors // "shared-vectors"
	FlawDeleteFiles   = audit.DeleteFiles   // "delete-files"
	FlawLeadingColon  = audit.LeadingColon  // "leading-colon"
	FlawTakenNames    = audit.TakenNames    // "taken-names"
	FlawColumnIDs     = audit.ColumnIDs     // "column-ids"
	FlawHiddenColumns = audit.HiddenColumns // "hidden-columns"
	FlawRevivedColumn = audit.RevivedColumn // "revived-column"
	FlawNestedNotNull = audit.NestedNotNull // "nested-not-null"
	FlawWritable      = audit.Writable      // "writable"
	FlawListNames     = audit.ListNames     // "list-names"
)

// The values of Uncompared.Reason.
const (
	ReasonLag             = "lag"                // excused: the target has yet to receive it
	ReasonOmitted         = "omitted"            // excused: a plan left it out
	ReasonVacuumed        = "vacuumed"           // excused: the source has removed files that it needs
	ReasonRetired         = "retired"            // excused: the source's history no longer has it
	ReasonCutover         = "cutover"            // excused: the target added or expired it after a cutover
	ReasonNoChange        = "no-change"          // excused: one table has it, and it changes no rows
	ReasonSourceOnly      = "source-only"        // another tool's target lacks it
	ReasonTargetOnly      = "target-only"        // only another tool's target has it
	ReasonFilesMissing    = "files-missing"      // a file is gone that a newest version needs
	ReasonUnreadable      = "unreadable"         // it is damaged, or cannot be read exactly
	ReasonEqualityDeletes = "equality-deletes"   // it needs depth Files
	ReasonCopies          = "copies"             // it needs depth Files too
	ReasonBaseline        = "baseline-unchecked" // it cannot be checked against the baseline
)

// The values of Result.Alignment.
const (
	AlignmentStamps        = "stamps"         // xlate's own
	AlignmentXTable        = "xtable"         // XTable's markers
	AlignmentUniForm       = "uniform"        // UniForm's markers
	AlignmentIcebergAction = "iceberg-action" // the tags of Iceberg's snapshotDeltaLakeTable
	AlignmentContent       = "content"        // equal columns, files and deleted rows
	AlignmentHeads         = "heads"          // Options.Latest
)

// The values of Result.Scope, other than a range.
const (
	ScopeAll    = "all"
	ScopeLatest = "latest"
)

// The codes of Result.Notes.
const (
	NoteEmptyFile           = "empty-file"
	NoteSourceMetadataWrong = "source-metadata-wrong"
	NoteReadOptimized       = "read-optimized"
	NoteReaderFault         = "reader-fault"
	NoteSidesSwapped        = "sides-swapped"
	NoteSourceRef           = "source-ref"
	NoteTableMoved          = "table-moved"
	NotePartitioningDiffers = "partitioning-differs"
	NoteVoidColumn          = "void-column"
	NoteTypeChanged         = "type-changed"
	NoteNullabilityDiffers  = "nullability-differs"
	NoteFlawRemains         = "flaw-remains"
	NotePlanUndecided       = "plan-undecided"
	NoteBackdated           = "backdated"
	NoteHeadInferred        = "head-inferred"
	NoteTimesNotKept        = "times-not-kept"
	NoteOperationsNotKept   = "operations-not-kept"
	NoteAuthorsNotKept      = "authors-not-kept"
)
