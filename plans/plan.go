// Package plans defines the plan: the reviewable document that says what a
// translation will write, what it loses, and who accepted that.
package plans

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// FormatVersion is the version of the plan and result documents.
const FormatVersion = "1"

// Plan describes one run of a translation. Any change to it, other than
// through Approve, makes it invalid.
type Plan struct {
	FormatVersion string `json:"format_version"`
	// Checksum covers everything but itself and Approvals.
	Checksum string `json:"checksum"`
	// Kind is KindSync, KindRevert or KindCutover.
	Kind      string     `json:"kind"`
	Source    Source     `json:"source"`
	Target    Target     `json:"target"`
	Options   Options    `json:"options"`
	Findings  []Finding  `json:"findings"`
	Approvals []Approval `json:"approvals"`
	// Writes says what applying the plan does, and where.
	Writes    []string   `json:"writes,omitempty"`
	Revert    *Revert    `json:"revert,omitempty"`
	Cutover   *Cutover   `json:"cutover,omitempty"`
	Retention *Retention `json:"retention,omitempty"`
	Data      Data       `json:"data"`
	Footers   Footers    `json:"footers"`
	Columns   []Column   `json:"columns"`
	// Versions are the versions to write, oldest first.
	Versions []Version `json:"versions"`
	// Omitted are the source versions that the plan leaves out.
	Omitted []Omission `json:"omitted,omitempty"`
	// Rules holds the direction's table-wide choices, for Apply alone to read.
	Rules json.RawMessage `json:"rules,omitempty"`
	// Repair is set if the target lists copies of data files, or will.
	Repair *Repair `json:"repair,omitempty"`
	// WayBack is set if the target is the source's original.
	WayBack *WayBack `json:"way_back,omitempty"`
	// RepairOffer is set if Options.Repair would cure some of the findings.
	RepairOffer *RepairOffer `json:"repair_offer,omitempty"`
}

// Source pins the table that is read.
type Source struct {
	Table    string `json:"table"` // a table reference
	Format   string `json:"format"`
	Location string `json:"location"`
	// ID tells the table from one recreated at the same place.
	ID string `json:"id"`
	// Head is the newest version when the plan was made.
	Head         string   `json:"head"`
	Partitioning []string `json:"partitioning,omitempty"`
	// Catalog identifies the catalog that Table names, if it names one.
	Catalog string `json:"catalog,omitempty"`
}

// Target pins the table that is written.
type Target struct {
	Table  string `json:"table"` // a table reference
	Format string `json:"format"`
	// Base is the head that the plan builds on; nil for a new target.
	Base         *Base    `json:"base,omitempty"`
	Protocol     Protocol `json:"protocol"`
	Partitioning []string `json:"partitioning,omitempty"`
	// Properties are table properties to set, beside the writer's own.
	Properties map[string]string `json:"properties,omitempty"`
	// Uses names the features that a reader of the target needs.
	Uses []string `json:"uses,omitempty"`
	// Drop lists the target's newest versions, which the source has rolled back.
	Drop []string `json:"drop,omitempty"`
	// Retire lists old versions that leave the target.
	Retire []Retirement `json:"retire,omitempty"`
	// NewFolders counts the last folders of the target's path that did not
	// exist, so that a revert removes just those.
	NewFolders int `json:"new_folders,omitempty"`
	// Catalog identifies the catalog that Table names, if it names one.
	Catalog string `json:"catalog,omitempty"`
	// Encryption is the kind that the storage settings asked for. A run that would write with none is refused.
	Encryption string `json:"encryption,omitempty"`
	// Unset lists the table properties to remove.
	Unset []string `json:"unset,omitempty"`
	// Mends puts right the flaws that Writes describes.
	Mends *Mends `json:"mends,omitempty"`
	// Audited means that the plan looked for flaws, and leaves none for the next.
	Audited bool `json:"audited,omitempty"`
	// Erase deletes xlate's own files that only retired versions used.
	Erase bool `json:"erase,omitempty"`
	// Rebuild deletes what is left of a target that has lost files, and starts again.
	Rebuild bool `json:"rebuild,omitempty"`
	// Comment, if set, replaces the table's comment. An empty one removes it.
	Comment *string `json:"comment,omitempty"`
	// UsesPast names those of Uses that the target's newest version does not have.
	UsesPast []string `json:"uses_past,omitempty"`
	// Readers gives each engine's verdicts: one, or several for different versions.
	Readers []Verdict `json:"readers,omitempty"`
	// NewNamespaces lists those that Apply creates if they are still missing, from the outermost.
	NewNamespaces []string `json:"new_namespaces,omitempty"`
}

// Base is a target's head.
type Base struct {
	// Token changes whenever anyone commits to the target.
	Token string `json:"token"`
	// Source is the source version that the plan continues from.
	Source     string    `json:"source"`
	SourceTime time.Time `json:"source_time"`
	// Jump means that the source no longer has that version, so the plan's
	// first version replaces the target's whole state.
	Jump bool `json:"jump,omitempty"`
	// Partial means that the plan read, of that version's files, only those that the new versions touch.
	Partial bool `json:"partial,omitempty"`
}

// Protocol is what the target demands of readers and writers.
type Protocol struct {
	IcebergVersion int      `json:"iceberg_version,omitempty"`
	DeltaReader    int      `json:"delta_reader,omitempty"`
	DeltaWriter    int      `json:"delta_writer,omitempty"`
	Features       []string `json:"features,omitempty"`
}

// Summary words the protocol in its format's terms, such as "format version 2". It is empty if none is set.
func (p Protocol) Summary() string {
	switch {
	case p.IcebergVersion > 0:
		return fmt.Sprintf("format version %d", p.IcebergVersion)
	case p.DeltaReader > 0 && len(p.Features) == 0:
		return fmt.Sprintf("reader %d, writer %d", p.DeltaReader, p.DeltaWriter)
	case p.DeltaReader > 0:
		return fmt.Sprintf("reader %d, writer %d: %s", p.DeltaReader, p.DeltaWriter, strings.Join(p.Features, ", "))
	default:
		return ""
	}
}

// Data measures the files that are live at the plan's last version. None is copied.
type Data struct {
	Files int64 `json:"files"`
	Bytes int64 `json:"bytes,string"`
}

// Footers says how many of the files that the plan adds had their footers checked.
type Footers struct {
	Read  int64 `json:"read"`
	Files int64 `json:"files"`
	// Overrule means that the source's row counts or statistics proved wrong,
	// so Apply takes them from every file's footer.
	Overrule bool `json:"overrule,omitempty"`
}

// Column is one line of the schema mapping.
type Column struct {
	// Name is the column's latest path, with nested names joined by dots.
	Name        string   `json:"name"`
	FormerNames []string `json:"former_names,omitempty"`
	// Physical is the name in data files, where that is another.
	Physical   string `json:"physical,omitempty"`
	ID         int32  `json:"id,omitempty"`
	SourceType string `json:"source_type"`
	// TargetType is empty for a column that the target leaves out.
	TargetType string `json:"target_type,omitempty"`
	// Dropped means that the last version no longer has the column.
	Dropped bool `json:"dropped,omitempty"`
}

// Version is one source version to translate.
type Version struct {
	Source     string    `json:"source"`
	SourceTime time.Time `json:"source_time"`
	// Operation is OperationAppend, OperationOverwrite, OperationDelete or OperationReplace.
	Operation string `json:"operation"`
	// SourceOperation is the source format's own word for it.
	SourceOperation string `json:"source_operation,omitempty"`
	Author          string `json:"author,omitempty"`
	FilesAdded      int    `json:"files_added"`
	FilesRemoved    int    `json:"files_removed"`
	// FilesUpdated counts files that stay, with other deletes or statistics.
	FilesUpdated  int  `json:"files_updated,omitempty"`
	SchemaChanged bool `json:"schema_changed,omitempty"`
	// Digest covers the version's schema and live files.
	Digest string `json:"digest"`
}

// Omission is a run of source versions that the plan leaves out.
type Omission struct {
	First     string    `json:"first"`
	FirstTime time.Time `json:"first_time"`
	Last      string    `json:"last"`
	LastTime  time.Time `json:"last_time"`
	Count     int       `json:"count"`
	// Before is the index in Plan.Versions of the version that follows the run.
	Before int `json:"before"`
	// Code is that of the finding that says why.
	Code string `json:"code"`
}

// ID is the short form of the checksum that the target's stamps carry.
func (p *Plan) ID() string {
	const length = 16
	return p.Checksum[:min(length, len(p.Checksum))]
}

// LeavesHeadOut reports whether the target will lack the source's newest version.
func (p *Plan) LeavesHeadOut() bool {
	return len(p.Omitted) > 0 && p.Omitted[len(p.Omitted)-1].Before == len(p.Versions)
}

// Empty reports whether applying the plan would change nothing.
func (p *Plan) Empty() bool {
	steps := len(p.Versions) + len(p.Target.Drop) + len(p.Target.Retire) + len(p.Writes)
	reverts := p.Revert != nil && p.Revert.Files != 0
	return steps == 0 && !p.Target.Erase && p.Cutover == nil && !reverts
}
