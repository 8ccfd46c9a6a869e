// Package toiceberg holds the rules that every translation into Iceberg
// shares: field ids, the name mapping, types, nullability and format version.
package toiceberg

import (
	"fmt"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/iceberg/icebergwrite"
	"github.com/xlate-tables/xlate/internal/migrate"
)

// MetricsModeProperty says which statistics an Iceberg table keeps.
const MetricsModeProperty = icebergwrite.MetricsModeProperty

// Rules are the table-wide choices, as a plan saves them.
type Rules struct {
	// Fields gives each column's id, by the source's key.
	Fields  []FieldRule          `json:"fields"`
	Mapping []history.MappedName `json:"name_mapping"`
}

// FieldRule is the choices for one column.
type FieldRule struct {
	Key string `json:"key"`
	ID  int32  `json:"id"`
	// OptionalFrom is the time, in milliseconds, of the version from which a
	// column that the source calls required is not.
	OptionalFrom int64 `json:"optional_from,omitempty"`
}

// Settle chooses the rules and the format version, and reports what they cost.
func Settle(survey *migrate.Survey) (Rules, history.Protocol) {
	protocol := history.Protocol{IcebergVersion: chooseVersion(survey)}
	reportTypes(survey, protocol.IcebergVersion)
	x, keys := identify(survey)
	checkIdentities(survey, x)
	optionalFrom := relaxNullability(survey, x)
	reportReaders(survey, x)
	rules := Rules{Mapping: x.mapping()}
	for _, key := range keys {
		rules.Fields = append(rules.Fields, FieldRule{key, x.byKey[key].id, optionalFrom[key]})
	}
	return rules, protocol
}

// eachSchema reports, on every kept version, the issues of its schema.
func eachSchema(survey *migrate.Survey, issuesOf func(*history.Schema) []history.Issue) {
	var schema *history.Schema
	var issues []history.Issue
	for _, v := range survey.Kept() {
		if v.Schema != schema {
			schema, issues = v.Schema, issuesOf(v.Schema)
		}
		v.Issues = append(v.Issues, issues...)
	}
}

// eachLayout reports, on every kept version, the issues of its live layouts.
// It asks once for each pair of schema and layout, with the first version that has it.
func eachLayout(survey *migrate.Survey, issuesOf func(*migrate.Surveyed, migrate.Example[*history.Layout]) []history.Issue) {
	type pair struct {
		schema *history.Schema
		layout *history.Layout
	}
	known := map[pair][]history.Issue{}
	for _, v := range survey.Kept() {
		for _, example := range v.Live.Layouts {
			issues, ok := known[pair{v.Schema, example.Fact}]
			if !ok {
				issues = issuesOf(v, example)
				known[pair{v.Schema, example.Fact}] = issues
			}
			v.Issues = append(v.Issues, issues...)
		}
	}
}

// identify returns the columns' slots, and their keys in order of appearance.
func identify(survey *migrate.Survey) (*identities, []string) {
	x := &identities{root: newSlot(), byKey: map[string]*slot{}, taken: map[int32]bool{}}
	if survey.Base != nil {
		x.root = slotsOf(survey.Base.Schema.Mapping)
	}
	if survey.BaseSchema != nil {
		x.addFields(x.root, survey.BaseSchema.Fields, true)
	}
	var keys []string
	listed := map[string]bool{}
	eachSchema(survey, func(schema *history.Schema) []history.Issue {
		x.addFields(x.root, schema.Fields, true)
		for column := range schema.Columns() {
			if !listed[column.Key] {
				keys, listed[column.Key] = append(keys, column.Key), true
			}
		}
		return nil
	})
	eachLayout(survey, func(v *migrate.Surveyed, example migrate.Example[*history.Layout]) []history.Issue {
		x.addLayout(v.Schema, example.Fact)
		return nil
	})
	x.assign()
	return x, keys
}

// checkIdentities blocks what no choice of ids can serve, or none that is still open.
func checkIdentities(survey *migrate.Survey, x *identities) {
	eachSchema(survey, func(schema *history.Schema) (issues []history.Issue) {
		holders := map[int32]string{}
		for column := range schema.Columns() {
			s := x.byKey[column.Key]
			other, shared := holders[s.id]
			switch holders[s.id] = column.Path; {
			case s.published && s.stored != history.NoID && s.stored != s.id:
				survey.Issues = append(survey.Issues, migrate.ColumnIssue(finding.RebuildRequired, column,
					"has the field id %d in the target, but new data files give it %d.", s.id, s.stored))
			case shared && survey.Base != nil:
				survey.Issues = append(survey.Issues, migrate.ColumnIssue(finding.RebuildRequired, column,
					"needs the field id %d, which the target has given to %s.", s.id, other))
			case shared:
				issues = append(issues, migrate.ColumnIssue(finding.ColumnUnresolvable, column,
					"has the field id %d in some data files, and so has %s.", s.id, other))
			}
		}
		return issues
	})
}

// relaxNullability finds the required columns that a live file leaves null.
// Once optional, a column stays so, which makes one run and many agree.
func relaxNullability(survey *migrate.Survey, x *identities) map[string]int64 {
	optionalFrom := map[string]int64{}
	if survey.BaseSchema != nil {
		published := survey.Base.Schema.ByKey()
		for column := range survey.BaseSchema.Columns() {
			if held, ok := published[fmt.Sprint(x.byKey[column.Key].id)]; ok && column.Required && !held.Required {
				optionalFrom[column.Key] = 1
			}
		}
	}
	relax := func(v *migrate.Surveyed, column history.Column, path string) {
		if from, done := optionalFrom[column.Key]; !done || from > v.Time.UnixMilli() {
			optionalFrom[column.Key] = max(v.Time.UnixMilli(), 1)
			survey.Issues = append(survey.Issues, migrate.ColumnIssue(finding.NullabilityRelaxed, column,
				"is declared not null, but may be null in %s. It is optional from version %s.", path, v.ID))
		}
	}
	eachLayout(survey, func(v *migrate.Surveyed, example migrate.Example[*history.Layout]) []history.Issue {
		nodes := v.Schema.Bind(example.Fact)
		for column := range v.Schema.Columns() {
			inStoredStruct := column.Parent == nil || column.Parent.Type.Kind == history.Struct && nodes[column.Parent.Key] != nil
			if column.Required && inStoredStruct && nodes[column.Key] == nil && !v.Schema.PartitionedBy(column.Key) {
				relax(v, column, example.Path)
			}
		}
		return nil
	})
	for _, v := range survey.Kept() {
		for _, example := range v.Live.Traits {
			if _, done := optionalFrom[example.Fact.Key]; example.Fact.Name == migrate.TraitNulls && !done {
				if column, ok := v.Schema.ByKey()[example.Fact.Key]; ok {
					relax(v, column, example.Path)
				}
			}
		}
	}
	return optionalFrom
}
