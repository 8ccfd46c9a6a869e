package history

import (
	"errors"
	"time"
)

// ErrBuiltOn means that a target has changed since the plan to revert wrote to it.
var ErrBuiltOn = errors.New("someone has built on it")

// Revert names a plan to take back. None of it is trusted to name a file.
type Revert struct {
	Plan string
	// Before is the target's Token before the plan, or "" if there was no table.
	Before string
	// Unpinned means that the plan does not say in which catalog it was applied,
	// so another catalog's table may use its files.
	Unpinned bool
	// DryRun only counts.
	DryRun bool
}

// Reverted counts what a revert removes.
type Reverted struct {
	Versions, Files int
	// FilesStay means that the files leave the table, and not the store.
	FilesStay bool
	// Commit is the file of the plan's commit that a revert deletes last. It is empty if the table has none of them.
	Commit string
}

// Cutover describes the commit that makes a target the owner of the data files.
type Cutover struct {
	Base *TargetState
	Plan string
	// Retain is how long the target keeps old versions from now on.
	Retain time.Duration
	// Properties are set on the table. They include PropertyCutover.
	Properties map[string]string
	// Unset lists the properties to remove.
	Unset []string
	Mends Mends
	// Stamps go on the version, in a format where the commit makes one.
	Stamps map[string]string

	// Collect lets an Iceberg target's maintenance delete files.
	Collect bool
	// Retire lists versions to take out of an Iceberg target first.
	Retire []Retirement
	// OpenToWriters drops the Delta features that shut some writers out.
	OpenToWriters bool
}

// Forever is the retention that keeps everything.
const Forever = 36500 * 24 * time.Hour

// Retirement takes an old version out of a target, for the reason in Code.
type Retirement struct{ ID, Code string }

// Stamps and table properties of a target's life cycle.
const (
	// StampApprovals lists, as JSON, every acceptance that the target rests on.
	StampApprovals = "xlate.approvals"
	// StampRecords holds, as JSON, approvals as they were given and signed. A plan's first and last
	// versions have its own, and the table's property those that later plans rest on.
	StampRecords = "xlate.approvals.records"
	// StampChecked has the whole checksum of a plan that was applied under allowed signers, so that only that very plan can resume.
	StampChecked = "xlate.checked"
	// StampAppliedBy names whoever applied the plan, by their own account.
	StampAppliedBy = "xlate.applied-by"
	// StampUses lists the target's reader features, on each plan's last version.
	StampUses = "xlate.uses"
	// StampUsesPast lists those of them that the version itself no longer has.
	StampUsesPast = "xlate.uses-past"
	// StampRepaired marks a target that may list copies of data files, and lists the features that they cure.
	StampRepaired = "xlate.repaired"
	// StampRefs names the tags and branches that someone pointed at a version.
	// Target.History adds it; it is never stored.
	StampRefs = "iceberg.refs"
	// StampView marks a version that shows only Hudi's base files.
	StampView = "xlate.view"
	// PropertyCutover holds the id of the plan that ended syncing. A version
	// that the cutover makes has it as a stamp too.
	PropertyCutover = "xlate.cutover"
)
