// Package audit finds the flaws of a target: what leaves its rows right today,
// but lets an engine's ordinary command lose, revive or misread some, or tells too much.
// It only reads. The verifier reports flaws, and plans mend them.
package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/audit/facts"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/harmless"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// The kinds of flaw.
const (
	Stamps        = "stamps"
	Paths         = "paths"
	Location      = "location"
	Placement     = "placement"
	SharedVectors = "shared-vectors"
	DeleteFiles   = "delete-files"
	LeadingColon  = "leading-colon"
	TakenNames    = "taken-names"
	ColumnIDs     = "column-ids"
	HiddenColumns = "hidden-columns"
	RevivedColumn = "revived-column"
	NestedNotNull = "nested-not-null"
	Writable      = "writable"
	ListNames     = "list-names"
)

// Flaw is one thing that is wrong with a target.
type Flaw struct {
	Kind   string
	Detail string
	// Step says what mending it does. It is empty if no commit can.
	Step string
	// Accepted means that the target records a decision to go on with it.
	Accepted bool
}

// Report is an audit's outcome.
type Report struct {
	Flaws []Flaw
	// Mends carries out the flaws' steps.
	Mends history.Mends
	// LastSharedVectors is the newest version whose deletion vectors share a file that xlate wrote.
	LastSharedVectors string
	// TakenNames are names that no column has, under which files without field ids hold values.
	TakenNames []string
	// ContestedPath is a path that delta-rs spells otherwise than Spark.
	ContestedPath string
	// Mended means that some version only mends the one before it.
	Mended bool
}

// Scope says what an audit may assume and do.
type Scope struct {
	// Owner asks for the flaws that matter once engines write to the target,
	// even if it has not been cut over yet.
	Owner bool
	// Shallow spares the listing of the target's folders, and the reading of its old metadata files.
	Shallow bool
	// SourceRoot and SourceLastColumnID are the source's, as it is now.
	SourceRoot         string
	SourceLastColumnID int32
}

// Audit is shown a target's versions, oldest first, and then its live files.
type Audit struct {
	table history.Table
	// facts is nil for a format that xlate cannot audit, and unsupported then says so.
	facts       *facts.Format
	unsupported error
	// sourceFormat is empty if no version names it.
	sourceFormat history.Format
	// approvals is the newest stamp of that name.
	approvals string
	// leak describes the first stamp that repeats the source's free text.
	leak            string
	cutOver, mended bool
	// foreign means that another program wrote some version.
	foreign bool
	// shortened means that some versions were left out or have expired.
	shortened bool

	paths       paths
	columns     columns
	deleteFiles deleteFiles
}

// New starts the audit of a target. If its format cannot be audited, Report says so.
func New(target history.Table) *Audit {
	truncated := slices.ContainsFunc(target.Issues, func(i history.Issue) bool { return i.Code == finding.HistoryTruncated })
	a := &Audit{table: target, cutOver: target.IsCutOver(), shortened: truncated}
	a.facts, a.unsupported = facts.OfTarget(target.Format)
	return a
}

// See takes the next version.
func (a *Audit) See(v *history.Version) {
	if a.unsupported != nil {
		return
	}
	a.sourceFormat = cmp.Or(history.Format(v.Stamps[history.StampSourceFormat]), a.sourceFormat)
	translated := v.Stamps[history.StampSourceVersion] != ""
	a.approvals = cmp.Or(v.Stamps[history.StampApprovals], a.approvals)
	a.cutOver = a.cutOver || v.Stamps[history.PropertyCutover] != ""
	a.foreign = a.foreign || !translated
	a.mended = a.mended || v.Stamps[history.StampMend] != ""
	a.shortened = a.shortened || v.Stamps[history.StampOmitted] != ""
	if a.leak == "" {
		if _, left := harmless.Info(v.Stamps[history.StampSourceInfo]); left != "" {
			a.leak = fmt.Sprintf("Version %s repeats the field %q of the source's commit information", v.ID, left)
		}
	}
	if a.facts.Target.EscapedPaths {
		a.paths.see(a.table.Location, v)
	}
	if a.facts.Target.DeleteFiles {
		a.deleteFiles.see(v, translated)
	}
	a.columns.see(v, translated)
}

// SeeLive takes the layout of a file that is live at the head.
func (a *Audit) SeeLive(path string, layout *history.Layout) { a.columns.seeLive(path, layout) }

// Report draws the conclusions.
func (a *Audit) Report(ctx context.Context, store storage.Store, scope Scope) (*Report, error) {
	if a.unsupported != nil {
		return nil, fmt.Errorf("%s: %w", a.table.Location, a.unsupported)
	}
	r := &Report{Mended: a.mended, ContestedPath: a.paths.contested}
	scope.Owner = scope.Owner || a.cutOver
	if err := a.checkStamps(ctx, store, r, scope); err != nil {
		return nil, err
	}
	a.columns.check(r, a.table, a.facts.Target, scope)
	a.checkDeleteFiles(r)
	a.checkGuards(r)
	if err := a.checkPaths(ctx, store, r, scope); err != nil {
		return nil, err
	}
	err := a.checkPlace(ctx, store, r, scope)
	for i := range r.Flaws {
		r.Flaws[i].Accepted = a.accepted(finding.FlawRemains, r.Flaws[i].Kind)
	}
	return r, err
}

func (a *Audit) accepted(code finding.Code, subject string) bool {
	type acceptance struct {
		Code    finding.Code
		Subject string
	}
	return slices.ContainsFunc([]string{a.approvals, a.table.Properties[history.StampApprovals]}, func(text string) bool {
		var listed []acceptance
		return json.Unmarshal([]byte(text), &listed) == nil && slices.Contains(listed, acceptance{code, subject})
	})
}

func (r *Report) add(kind, step, detail string, args ...any) {
	r.Flaws = append(r.Flaws, Flaw{Kind: kind, Detail: fmt.Sprintf(detail, args...), Step: step})
}

func (a *Audit) checkGuards(r *Report) {
	var lost []string
	for _, guard := range a.facts.Target.Guards {
		if a.table.Properties[guard[0]] != guard[1] {
			lost = append(lost, guard[0]+"="+guard[1])
		}
	}
	if len(lost) > 0 {
		r.add(Writable, "", "The table's properties lack %s, so its writers and cleaner could delete the source's files. Put that back.",
			strings.Join(lost, " and "))
	}
}

func (a *Audit) checkPlace(ctx context.Context, store storage.Store, r *Report, scope Scope) error {
	// Only a catalog's table keeps its metadata apart from its location.
	if a.table.Location == scope.SourceRoot && a.metadataPath() != "" {
		if !a.accepted(finding.LocationShared, "") {
			r.Mends.OwnLocation = true
			r.add(Location, "Makes the folder that holds the table's metadata its location.",
				"The table's location is the source's root, %s, all of which Trino's DROP TABLE deletes.", scope.SourceRoot)
		}
		return nil
	}
	if scope.Shallow {
		return nil
	}
	danger, err := CheckPlacement(ctx, store, Place{
		Format: a.table.Format, SourceFormat: a.sourceFormat, Folder: a.table.Location, SourceRoot: scope.SourceRoot, Exists: true,
	})
	if danger != "" {
		r.add(Placement, "", "%s", danger)
	}
	return err
}

// metadataPath is empty unless a property moves the table's metadata.
func (a *Audit) metadataPath() string {
	if property := a.facts.Target.MetadataPathProperty; property != "" {
		return a.table.Properties[property]
	}
	return ""
}
