package plans

import "time"

// The kinds of plan.
const (
	// KindSync translates the versions that the target lacks.
	KindSync = "sync"
	// KindRevert removes what an earlier plan wrote.
	KindRevert = "revert"
	// KindCutover hands the data files to the target and ends syncing.
	KindCutover = "cutover"
)

// Retention says how far back time travel reaches, and what will shorten it.
type Retention struct {
	// SourceOldest and TargetOldest are the times of each side's oldest
	// readable version. An incremental plan, which does not read that far
	// back, leaves them out.
	SourceOldest time.Time `json:"source_oldest,omitzero"`
	TargetOldest time.Time `json:"target_oldest,omitzero"`
	// Cuts are the source's settings that end old versions, soonest first.
	Cuts []Cut `json:"cuts"`
}

// Cut is a setting of the source that ends old versions.
type Cut struct {
	Setting string `json:"setting"`
	Value   string `json:"value"`
	// Effect says what happens, and to which side.
	Effect string `json:"effect"`
	// From is when it can first take one of the plan's versions, where that is known.
	From time.Time `json:"from,omitzero"`
}

// MendStep starts each line of Plan.Writes that describes a mend.
const MendStep = "Mends the flaw "

// Mends are what a plan puts right in a target that exists. None changes a row.
type Mends struct {
	// Paths respells those that Spark's VACUUM would not match to their files.
	Paths bool `json:"paths,omitempty"`
	// Stamps blanks the source's free text in the target's metadata.
	Stamps bool `json:"stamps,omitempty"`
	// DeleteFiles gives every snapshot copies of its delete files that maintenance leaves alone.
	DeleteFiles bool `json:"delete_files,omitempty"`
	// OwnLocation makes the target's own folder its location.
	OwnLocation bool `json:"own_location,omitempty"`
	// StopCollection keeps the target's maintenance from deleting files.
	StopCollection bool `json:"stop_collection,omitempty"`
	// LastColumnID is the id after which new columns are numbered.
	LastColumnID int32 `json:"last_column_id,omitempty"`
	// MapColumns turns on Delta's mapping by name, with these ids by column.
	MapColumns map[string]int32 `json:"map_columns,omitempty"`
	// NestedNulls allows nulls inside the elements of lists and maps.
	NestedNulls bool `json:"nested_nulls,omitempty"`
	// ElementNames adds names for lists' elements to Iceberg's name mapping, by field id.
	ElementNames map[int32][]string `json:"element_names,omitempty"`
}

// Retirement is an old version that a plan takes out of a target.
type Retirement struct {
	Target string `json:"target"`
	Source string `json:"source,omitempty"`
	// Code is that of the finding that says why.
	Code string `json:"code"`
}

// Revert says what a revert plan takes back.
type Revert struct {
	// Plan is the id of the plan to take back.
	Plan string `json:"plan"`
	// Before is the target's token before that plan; empty if it made the target.
	Before   string `json:"before,omitempty"`
	Versions int    `json:"versions"`
	Files    int    `json:"files"`
	// Unpinned means that the plan to take back names a catalog without its
	// identity. An Iceberg table then only loses its entry, and its files stay.
	Unpinned bool `json:"unpinned,omitempty"`
	// WrittenAt is when the store got that plan's first commit. It tells the run to take back from
	// a later one, which writes the same bytes. The first release did not record it.
	WrittenAt time.Time `json:"written_at,omitzero"`
}

// Cutover says how a cutover plan leaves the target.
type Cutover struct {
	// Retain is how long the target keeps old versions: RetainForever, or a
	// duration such as "720h0m0s".
	Retain string `json:"retain"`
	// Exposed lists the source versions, singly or as "FIRST..LAST", that are
	// older than that already.
	Exposed []string `json:"exposed,omitempty"`
	// Collect means that the target's maintenance may delete data files.
	Collect bool `json:"collect"`
	// OpenToWriters drops the Delta features that shut some writers out.
	OpenToWriters bool `json:"open_to_writers,omitempty"`
}
