package toiceberg

import (
	"fmt"
	"sync"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
)

// relaxNullability finds the required columns that a live file leaves null.
// Once optional, a column stays so, so that one plan and a series of plans give the same schemas.
func relaxNullability(surveyed *survey.Survey, x *identities) map[string]int64 {
	optionalFrom := map[string]int64{}
	if surveyed.BaseSchema != nil {
		published := surveyed.Base.Schema.ByKey()
		for column := range surveyed.BaseSchema.Columns() {
			if held, ok := published[fmt.Sprint(x.byKey[column.Key].id)]; ok && column.Required && !held.Required {
				optionalFrom[column.Key] = 1
			}
		}
	}
	relax := func(v *survey.Version, column history.Column, path string) {
		if from, done := optionalFrom[column.Key]; !done || from > v.Time.UnixMilli() {
			optionalFrom[column.Key] = max(v.Time.UnixMilli(), 1)
			surveyed.ReportColumn(finding.NullabilityRelaxed, column,
				"is declared not null, but may be null in %s. It is optional from version %s.", path, v.ID)
		}
	}
	surveyed.CheckColumns(func(v *survey.Version, schema *history.Schema, example survey.LayoutExample) []history.Issue {
		for _, column := range requiredButAbsent(schema, example.Fact) {
			relax(v, column, example.Path)
		}
		return nil
	})
	surveyed.CheckVersions(func(v *survey.Version) []history.Issue {
		columns := sync.OnceValue(v.Schema.ByKey)
		for _, example := range v.Live.Traits {
			if _, done := optionalFrom[example.Fact.Key]; example.Fact.Name == survey.TraitNulls && !done {
				if column, ok := columns()[example.Fact.Key]; ok {
					relax(v, column, example.Path)
				}
			}
		}
		return nil
	})
	return optionalFrom
}

// requiredButAbsent lists the required columns that a layout lacks, and so leaves null.
func requiredButAbsent(schema *history.Schema, layout *history.Layout) (columns []history.Column) {
	nodes := schema.Bind(layout)
	for column := range schema.Columns() {
		inStoredStruct := column.Parent == nil || column.InStruct() && nodes[column.Parent.Key] != nil
		if column.Required && inStoredStruct && nodes[column.Key] == nil && !schema.PartitionedBy(column.Key) {
			columns = append(columns, column)
		}
	}
	return columns
}

// nullKeys finds the required columns that a live file leaves null.
func nullKeys(surveyed *survey.Survey) map[string]bool {
	keys := map[string]bool{}
	surveyed.CheckColumns(func(_ *survey.Version, schema *history.Schema, layout survey.LayoutExample) []history.Issue {
		for _, column := range requiredButAbsent(schema, layout.Fact) {
			keys[column.Key] = true
		}
		return nil
	})
	for _, v := range surveyed.Kept() {
		for _, trait := range v.Live.Traits {
			if trait.Fact.Name == survey.TraitNulls {
				keys[trait.Fact.Key] = true
			}
		}
	}
	return keys
}
