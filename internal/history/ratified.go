package history

import "time"

// Ratified is what a catalog says of a table whose commits it decides. It is asked before the log is listed,
// so a commit that it no longer holds is in the listing.
type Ratified struct {
	// TableID is the catalog's own, which the table's metadata repeats.
	TableID string
	// Latest is the newest version that counts.
	Latest int64
	// Commits are those up to Latest that the log may still lack, in order.
	Commits []RatifiedCommit
}

// RatifiedCommit is the staged file that won a version.
type RatifiedCommit struct {
	Version int64
	// File is a name without a folder.
	File string
	Size int64
	// Time is the commit's own, and Modified its file's.
	Time, Modified time.Time
}
