package tohudi

import (
	"slices"
	"strings"
	"unicode"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/hudi"
	"github.com/xlate-tables/xlate/internal/hudi/hudiwrite"
	"github.com/xlate-tables/xlate/internal/survey"
)

// substitutes gives a type to the kinds whose values Hudi can show. Where holds is set, readers can tell.
var substitutes = map[history.Kind]struct {
	kind  history.Kind
	holds string
}{
	history.Byte:  {kind: history.Int},
	history.Short: {kind: history.Int},
	history.Time:  {history.Long, "microseconds since midnight"},
	history.UUID:  {history.Binary, "its 16 bytes"},
	history.Fixed: {history.Binary, "the same bytes, with no rule on their length"},
}

// hudiFields finds each column by its present name.
func hudiFields(source []history.Field, parent history.Kind) []history.Field {
	var fields []history.Field
	for i, from := range source {
		if from.Type.Kind == history.Void && parent == history.Struct {
			continue
		}
		field := history.Field{Key: from.Key, Name: from.Name, Physical: from.Name, Doc: from.Doc, Type: from.Type}
		field.Required = parent == history.Map && i == 0
		if substitute, ok := substitutes[from.Type.Kind]; ok {
			field.Type = history.Type{Kind: substitute.kind}
		}
		field.Type.Fields = hudiFields(from.Type.Fields, from.Type.Kind)
		fields = append(fields, field)
	}
	return fields
}

func checkSchema(schema *history.Schema) (issues []history.Issue) {
	if !slices.ContainsFunc(schema.Fields, holdsValues) {
		issues = append(issues, survey.SubjectIssue(finding.TypeUnrepresentable, "",
			"The table has no column that holds values, and a Hudi table needs one."))
	}
	type sibling struct {
		parent *history.Field
		name   string
	}
	seen := map[sibling]string{}
	for column := range schema.Columns() {
		report := func(code finding.Code, detail string, args ...any) {
			issues = append(issues, survey.ColumnIssue(code, column, detail, args...))
		}
		checkType(column, report)
		folded := sibling{column.Parent, strings.ToLower(column.Name)}
		switch other, taken := seen[folded]; {
		case taken:
			report(finding.NamesCollide, "differs from %s only by case.", other)
		case !isAvroName(column.Name):
			report(finding.NameUnrepresentable, "has a name that Avro does not allow.")
		case column.Parent == nil && hudi.IsMetaColumn(folded.name):
			report(finding.NameUnrepresentable, "has the name of one of Hudi's own.")
		}
		seen[folded] = column.Path
	}
	return issues
}

func holdsValues(field history.Field) bool { return field.Type.Kind != history.Void }

func checkType(column history.Column, report func(finding.Code, string, ...any)) {
	kind := column.Type.Kind
	switch substitute, substituted := substitutes[kind]; {
	case substitute.holds != "":
		report(finding.TypeChanged, "is %s. In Hudi it becomes %s, holding %s.", column.Type, substitute.kind, substitute.holds)
	case substituted:
	case kind == history.Void && column.InStruct():
		report(finding.TypeChanged, "has a type without values, so it is always null. The target leaves it out.")
	case kind == history.Struct && !slices.ContainsFunc(column.Type.Fields, holdsValues):
		report(finding.TypeUnrepresentable, "is a struct with no field that holds values.")
	case kind == history.Map && column.Type.Fields[0].Type.Kind != history.String:
		report(finding.TypeUnrepresentable, "is a map with keys of type %s, and Hudi's keys are strings.", column.Type.Fields[0].Type)
	case !hudiwrite.HasType(kind):
		report(finding.TypeUnrepresentable, "is %s, which a Hudi table of version 6 lacks.", column.Type)
	}
}

// isAvroName follows Avro's Java library, which takes any letter that is one UTF-16 unit.
func isAvroName(name string) bool {
	for i, r := range name {
		if r > 0xffff || r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return false
		}
	}
	return name != ""
}
