package todelta

import (
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
)

// sameInDelta lists the kinds that Delta has too.
var sameInDelta = []history.Kind{
	history.Boolean, history.Byte, history.Short,
	history.Int, history.Long, history.Float, history.Double, history.Decimal, history.Date, history.Timestamp,
	history.TimestampNTZ, history.String, history.Binary, history.Variant, history.Struct, history.List, history.Map,
}

// substitutes gives a type to the kinds whose stored values Delta can show.
var substitutes = map[history.Kind]struct {
	kind  history.Kind
	holds string
}{
	history.Time:  {history.Long, "microseconds since midnight"},
	history.UUID:  {history.Binary, "its 16 bytes"},
	history.Fixed: {history.Binary, "the same bytes, with no rule on their length"},
}

func deltaType(t history.Type) history.Type {
	if substitute, ok := substitutes[t.Kind]; ok {
		return history.Type{Kind: substitute.kind}
	}
	return t
}

func checkSchema(schema *history.Schema) []history.Issue {
	var issues []history.Issue
	if !hasStoredField(schema.Fields) {
		issues = append(issues, survey.SubjectIssue(finding.TypeUnrepresentable, "",
			"The table has no column that holds values, and a Delta table needs one."))
	}
	type sibling struct {
		parent *history.Field
		name   string
	}
	seen := map[sibling]string{}
	for column := range schema.Columns() {
		issues = append(issues, checkType(column)...)
		folded := sibling{column.Parent, strings.ToLower(column.Name)}
		if other, ok := seen[folded]; ok {
			issues = append(issues, survey.ColumnIssue(finding.NamesCollide, column, "differs from %s only by case.", other))
		}
		seen[folded] = column.Path
	}
	return issues
}

func hasStoredField(fields []history.Field) bool {
	return slices.ContainsFunc(fields, func(f history.Field) bool { return f.Type.Kind != history.Void })
}

func checkType(column history.Column) []history.Issue {
	kind := column.Type.Kind
	substitute, substituted := substitutes[kind]
	switch {
	case substituted:
		return []history.Issue{survey.ColumnIssue(finding.TypeChanged, column,
			"is %s, which Delta lacks. It becomes %s, holding %s.", column.Type, substitute.kind, substitute.holds)}
	case kind == history.Void && column.InStruct():
		return []history.Issue{survey.ColumnIssue(finding.TypeChanged, column,
			"has the type unknown, so it is always null. The target leaves it out.")}
	case kind == history.Struct && !hasStoredField(column.Type.Fields):
		return []history.Issue{survey.ColumnIssue(finding.TypeUnrepresentable, column, "is a struct with no field that holds values.")}
	case !slices.Contains(sameInDelta, kind):
		return []history.Issue{survey.ColumnIssue(finding.TypeUnrepresentable, column, "is %s, which Delta lacks.", column.Type)}
	}
	return nil
}
