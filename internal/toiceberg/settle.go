package toiceberg

import (
	"github.com/xlate-tables/xlate/internal/audit"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/survey"
)

// rules implements survey.Rules.
type rules struct{ source history.FormatInfo }

// choices hold for the whole table. A plan saves them.
type choices struct {
	// Fields gives each column's id, by the source's key.
	Fields  []fieldChoice        `json:"fields"`
	Mapping []history.MappedName `json:"name_mapping"`
	// Unpartitioned holds the keys of the source's partition columns by which
	// the target is not partitioned.
	Unpartitioned []string `json:"unpartitioned,omitempty"`
}

// fieldChoice is the choices for one column.
type fieldChoice struct {
	Key string `json:"key"`
	ID  int32  `json:"id"`
	// OptionalFrom is the time, in milliseconds, of the version from which a
	// column that the source calls required is not.
	OptionalFrom int64 `json:"optional_from,omitempty"`
}

// Inspect implements survey.Rules.
func (r rules) Inspect(schema *history.Schema, file *history.File, footer *parquetfile.Footer) []survey.Trait {
	return append(r.folderTraits(schema, file, footer), unvectorizableTraits(schema, file, footer)...)
}

// Settle makes the choices, picks the format version, and reports what they cost.
func (r rules) Settle(surveyed *survey.Survey) (survey.Settlement, error) {
	protocol := history.Protocol{IcebergVersion: chooseVersion(surveyed)}
	reportTypes(surveyed, protocol.IcebergVersion)
	x, keys := r.identify(surveyed)
	if surveyed.Options.Repair {
		separateIdentities(surveyed, x)
	} else {
		checkIdentities(surveyed, x)
	}
	optionalFrom := relaxNullability(surveyed, x)
	reportRetyped(surveyed, x)
	reportLostNames(surveyed)
	chosen := choices{Mapping: x.mapping()}
	for _, key := range keys {
		chosen.Fields = append(chosen.Fields, fieldChoice{key, x.byKey[key].id, optionalFrom[key]})
	}
	if r.source.PartitionsFromFolders {
		chosen.Unpartitioned = settlePartitions(surveyed)
	}
	// A source's bounds enclose the values but need not be among them. Under
	// any other mode Spark answers MIN and MAX from the bounds alone.
	properties := map[string]string{defaultMetrics: onlyCounts}
	if audit.MapsLists(chosen.Mapping) {
		properties[audit.ListsProperty] = "true"
	}
	settleVectorization(surveyed, properties)
	return survey.Settlement{Choices: chosen, Protocol: protocol, Properties: properties}, nil
}

// identify returns the columns' slots, and their keys in order of appearance.
func (r rules) identify(surveyed *survey.Survey) (*identities, []string) {
	x := &identities{root: newSlot(), byKey: map[string]*slot{}, taken: map[int32]bool{}, lastingIDs: r.source.FieldIDs}
	if surveyed.Base != nil {
		x.root = slotsOf(surveyed.Base.Schema.Mapping)
	}
	if surveyed.BaseSchema != nil {
		x.addFields(x.root, surveyed.BaseSchema.Fields, true)
	}
	var keys []string
	listed := map[string]bool{}
	surveyed.CheckSchemas(func(schema *history.Schema) []history.Issue {
		x.addFields(x.root, schema.Fields, true)
		for column := range schema.Columns() {
			if !listed[column.Key] {
				keys = append(keys, column.Key)
				listed[column.Key] = true
			}
		}
		return nil
	})
	addLayouts(surveyed, x)
	if last := surveyed.Table.LastColumnID; x.lastingIDs && last > 0 && last <= history.LastOrdinaryID && !x.taken[last] {
		// A later file may hold it, and a REST catalog learns of higher ids only with a new schema.
		x.root.numbered(last).declared = last
	}
	x.assign()
	return x, keys
}

// addLayouts shows x each layout under its first schema, its last, and any that finds a column in a new place.
func addLayouts(surveyed *survey.Survey, x *identities) {
	type reading struct {
		schema *history.Schema
		layout *history.Layout
	}
	type binding struct {
		key  string
		node *history.Node
	}
	lifetimes := surveyed.Lifetimes()
	seen := map[binding]bool{}
	rebinds := map[reading]bool{}
	surveyed.CheckColumns(func(v *survey.Version, column *history.Schema, example survey.LayoutExample) []history.Issue {
		for key, node := range column.Bind(example.Fact) {
			if !seen[binding{key, node}] {
				seen[binding{key, node}] = true
				rebinds[reading{v.Schema, example.Fact}] = true
			}
		}
		return nil
	})
	surveyed.CheckLayouts(func(v *survey.Version, example survey.LayoutExample) []history.Issue {
		if ends := lifetimes[example.Fact]; v.Schema == ends[0] || v.Schema == ends[1] || rebinds[reading{v.Schema, example.Fact}] {
			x.addLayout(v.Schema, example.Fact)
		}
		return nil
	})
}

// checkIdentities blocks the columns that can have no correct id, given the ids that the target already has.
func checkIdentities(surveyed *survey.Survey, x *identities) {
	surveyed.CheckSchemas(func(schema *history.Schema) (issues []history.Issue) {
		holders := map[int32]string{}
		for column := range schema.Columns() {
			s := x.byKey[column.Key]
			other, shared := holders[s.id]
			holders[s.id] = column.Path
			switch {
			case s.published && s.stored != history.NoID && s.stored != s.id:
				surveyed.ReportColumn(finding.RebuildRequired, column,
					"has the field id %d in the target, but new data files give it %d.", s.id, s.stored)
			case shared && surveyed.Base != nil:
				surveyed.ReportColumn(finding.RebuildRequired, column,
					"needs the field id %d, which the target has given to %s.", s.id, other)
			case shared:
				issues = append(issues, survey.ColumnIssue(finding.ColumnUnresolvable, column,
					"has the field id %d in some data files, and so has %s.", s.id, other))
			}
		}
		return issues
	})
}

// separateIdentities gives a new id to a column that shares one with another.
// The files that then hold it under the wrong id fail the proof, and are copied.
func separateIdentities(surveyed *survey.Survey, x *identities) {
	surveyed.CheckSchemas(func(schema *history.Schema) []history.Issue {
		holders := map[int32]*slot{}
		for column := range schema.Columns() {
			s := x.byKey[column.Key]
			other := holders[s.id]
			switch {
			case other == nil:
			case other == s || other.published && s.published:
				surveyed.ReportColumn(finding.RebuildRequired, column, "needs the field id %d, which another column has.", s.id)
			case s.published:
				other.id = x.spareID()
			default:
				s.id = x.spareID()
			}
			holders[s.id] = s
		}
		return nil
	})
}
