package delta

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/limit"
)

const newestReaderVersion = 3

var knownReaderFeatures = []string{
	"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "typeWidening-preview", "v2Checkpoint",
	"vacuumProtocolCheck", "variantShredding", "variantShredding-preview", "variantType", "variantType-preview",
}

var catalogFeatures = []string{"catalogManaged", "catalogOwned", "catalogOwned-preview"}

// protocolBlockers lists what keeps this reader from knowing the table's rows.
func protocolBlockers(protocol *Protocol, metadata *Metadata, settled bool) []history.Issue {
	var issues []history.Issue
	block := func(code finding.Code, subject, detail string, args ...any) {
		issues = append(issues, history.Issue{Code: code, Subject: subject, Detail: fmt.Sprintf(detail, args...)})
	}
	if protocol.MinReaderVersion > newestReaderVersion {
		block(
			finding.FeatureUnsupported,
			"minReaderVersion",
			"The table needs Delta reader version %d; xlate knows up to %d.",
			protocol.MinReaderVersion,
			newestReaderVersion,
		)
	}
	for _, feature := range protocol.ReaderFeatures {
		switch managed := slices.Contains(catalogFeatures, feature); {
		case managed && !settled:
			block(finding.CatalogManaged, feature, "The table has the feature %s: a catalog decides which commits count. "+
				"Name it as catalog://NAME/schema.table, in the Unity Catalog that manages it.", feature)
		case !managed && !slices.Contains(knownReaderFeatures, feature):
			block(finding.FeatureUnsupported, feature, "The table needs the Delta reader feature %q.", feature)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(metadata.Configuration)) {
		coordinated := strings.HasPrefix(key, "delta.coordinatedCommits.commitCoordinator")
		if coordinated || strings.HasPrefix(key, "delta.managedCommit.commitOwner") {
			block(finding.CatalogManaged, "coordinatedCommits", "The table sets %s: a coordinator decides which commits count.", key)
		}
	}
	if mode := metadata.mappingMode(); protocol.mapsColumns() && !slices.Contains([]string{"", "none", "name", "id"}, mode) {
		block(finding.FeatureUnsupported, ColumnMappingProperty, "The column mapping mode %q is unknown.", mode)
	}
	if provider := metadata.Format.Provider; provider != "" && !strings.EqualFold(provider, "parquet") {
		block(finding.FileFormatUnsupported, provider, "The table's data files are %q.", provider)
	}
	return issues
}

func (p *Protocol) widensTypes() bool {
	return slices.Contains(p.ReaderFeatures, "typeWidening") || slices.Contains(p.ReaderFeatures, "typeWidening-preview")
}

func (p *Protocol) mapsColumns() bool {
	return p.MinReaderVersion == 2 || slices.Contains(p.ReaderFeatures, "columnMapping")
}

// mappingIssues reports a column mapping that only some readers follow, if it changes where they look.
func mappingIssues(protocol *Protocol, schema *history.Schema) []history.Issue {
	if protocol.mapsColumns() {
		return nil
	}
	for column := range schema.Columns() {
		if column.Physical != column.Name || schema.Lookup == history.ByID {
			detail := fmt.Sprintf("The table sets %s, but its protocol lacks column mapping.", ColumnMappingProperty)
			return []history.Issue{{Code: finding.MappingUndeclared, Detail: detail}}
		}
	}
	return nil
}

// explain blames a fault on the protocol if xlate does not know it, since it may
// allow what seems malformed. The protocol may be nil.
func (p *Protocol) explain(fault error) error {
	if p == nil || fault == nil {
		return fault
	}
	if p.MinReaderVersion > newestReaderVersion {
		return limit.Unsupported("%w, and the table needs Delta reader version %d", fault, p.MinReaderVersion)
	}
	for _, feature := range p.ReaderFeatures {
		if !slices.Contains(knownReaderFeatures, feature) && !slices.Contains(catalogFeatures, feature) {
			return limit.Unsupported("%w, and the table needs the unknown reader feature %q", fault, feature)
		}
	}
	return fault
}

// columnRules names the field metadata that binds writers.
var columnRules = [][2]string{
	{"delta.generationExpression", "is generated as"},
	{"delta.identity.start", "is an identity column that starts at"},
	{"delta.invariants", "has the invariant"},
	{"CURRENT_DEFAULT", "has the write default"},
	{"__CHAR_VARCHAR_TYPE_STRING", "has the length rule"},
}

// tableNotes lists what the table does beyond holding its rows.
func tableNotes(protocol *Protocol, metadata *Metadata, schema tableSchema) []history.Issue {
	var issues []history.Issue
	note := func(code finding.Code, subject, detail string) {
		issues = append(issues, history.Issue{Code: code, Subject: subject, Detail: detail})
	}
	for _, key := range slices.Sorted(maps.Keys(metadata.Configuration)) {
		value := metadata.Configuration[key]
		switch on := strings.EqualFold(value, "true"); {
		case strings.HasPrefix(key, "delta.constraints."):
			note(
				finding.RuleNotCarried,
				key,
				fmt.Sprintf("The constraint %s (%s) is not enforced in the target.", strings.TrimPrefix(key, "delta.constraints."), value),
			)
		case on && key == "delta.appendOnly":
			note(finding.RuleNotCarried, key, "The table is append-only; the target is not.")
		case on && key == "delta.enableChangeDataFeed":
			note(finding.ChangeFeedNotCarried, "", "The change data feed's own files are not part of the target.")
		case on && key == "delta.enableRowTracking":
			note(
				finding.RowIDsNotCarried,
				"",
				"Delta's row ids and row commit versions are not carried; an Iceberg v3 target assigns its own.",
			)
		}
	}
	if slices.Contains(protocol.WriterFeatures, "clustering") || slices.Contains(protocol.WriterFeatures, "liquid") {
		note(
			finding.RuleNotCarried,
			"clustering",
			"Liquid clustering is not carried. The files keep their order, and their bounds still prune.",
		)
	}
	for column := range schema.Columns() {
		notes := schema.annotations[column.Key]
		for _, rule := range columnRules {
			if value, ok := notes[rule[0]]; ok {
				issues = append(issues, history.Issue{Code: finding.RuleNotCarried, Subject: column.Path, Column: true,
					Detail: fmt.Sprintf("Column %s %s %v. The target has its values, but not the rule.", column.Path, rule[1], value)})
			}
		}
		if _, ok := notes["__COLLATIONS"]; ok {
			issues = append(issues, history.Issue{Code: finding.CollationNotCarried, Subject: column.Path, Column: true,
				Detail: fmt.Sprintf("Column %s has a collation. The target compares its strings byte by byte.", column.Path)})
		}
	}
	return issues
}
