package history

import (
	"context"
	"errors"
	"time"
)

// ErrBuiltOn means that a target has changed since the plan to revert wrote to it.
var ErrBuiltOn = errors.New("someone has built on it")

// Reverter is a Target that can take back its last plan.
type Reverter interface {
	// Revert removes the files that the target itself shows the plan to have
	// written, leaving the folder byte for byte as it was. Readers see whole
	// versions throughout, and a rerun finishes one that was cut short, or
	// clears what a failed apply left. It wraps ErrBuiltOn if anything follows the plan.
	Revert(ctx context.Context, revert Revert) (Reverted, error)
}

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
}

// Heir is a Target that can take over the data files.
type Heir interface {
	// HandOver commits the end of syncing, in one step. It wraps fs.ErrExist
	// if the target is no longer at handover.Base.
	HandOver(ctx context.Context, handover Handover) error
	// HandoverProperties returns the table properties by which the format
	// carries out a handover, so that a plan can list them.
	HandoverProperties(handover Handover) (set map[string]string, unset []string)
}

// Handover describes a cutover.
type Handover struct {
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

// ExpiryHazards is a Target whose own clean-up could delete files that it must not.
type ExpiryHazards interface {
	// ExpiryHazards returns the newest version whose expiry could delete a
	// file that a later one needs, and a data file outside root. Either may be "".
	ExpiryHazards(ctx context.Context, root string) (version, outside string, err error)
}

// Obstructed is a Target whose readers may be unable to get a history.
type Obstructed interface {
	// Obstacle says why, or is empty.
	Obstacle() string
}

// Stepper is a Target that does more than write files, such as registering a table.
type Stepper interface {
	// Steps describes that, a sentence for each step.
	Steps() []string
}

// Stamps and table properties of a target's life cycle.
const (
	// StampApprovals lists, as JSON, every acceptance that the target rests on.
	StampApprovals = "xlate.approvals"
	// StampUses lists the target's reader features, on each plan's last version.
	StampUses = "xlate.uses"
	// StampRefs names the tags and branches that someone pointed at a version.
	// Target.History adds it; it is never stored.
	StampRefs = "iceberg.refs"
	// StampView marks a version that shows only Hudi's base files.
	StampView = "xlate.view"
	// PropertyCutover holds the id of the plan that ended syncing. A version
	// that the cutover makes has it as a stamp too.
	PropertyCutover = "xlate.cutover"
)
