package history

// Mends are what a commit puts right in a target that exists. None changes a row.
type Mends struct {
	// Paths respells those that Spark's VACUUM would not match to their files.
	Paths bool `json:"paths,omitempty"`
	// Stamps blanks, in the files that hold them, what stamps must not tell.
	Stamps bool `json:"stamps,omitempty"`
	// DeleteFiles gives every snapshot copies of its delete files that maintenance leaves alone.
	DeleteFiles bool `json:"delete_files,omitempty"`
	// OwnLocation makes the target's own folder its location.
	OwnLocation bool `json:"own_location,omitempty"`
	// StopCollection keeps the target's maintenance from deleting files.
	StopCollection bool `json:"stop_collection,omitempty"`
	// LastColumnID is the id after which new columns are numbered.
	LastColumnID int32 `json:"last_column_id,omitempty"`
	// MapColumns turns on Delta's mapping by name, with these ids by key.
	MapColumns map[string]int32 `json:"map_columns,omitempty"`
	// NestedNulls allows nulls inside the elements of lists and maps.
	NestedNulls bool `json:"nested_nulls,omitempty"`
	// ElementNames adds names for lists' elements to Iceberg's name mapping, by field id.
	ElementNames map[int32][]string `json:"element_names,omitempty"`
}

// Stamps that concern mending.
const (
	// StampMend marks a version that only mends the one before it, whose other stamps it repeats.
	StampMend = "xlate.mend"
	// StampAudited marks the last version of a plan that found nothing to mend,
	// which spares the next plan the search. The verifier ignores it.
	StampAudited = "xlate.audited"
)

// LastOrdinaryID is the highest field id that Iceberg leaves to tables. Those
// above it belong to metadata columns, which files may hold.
const LastOrdinaryID = 2147483447
