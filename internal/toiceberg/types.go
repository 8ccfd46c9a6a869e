package toiceberg

import (
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
)

const baselineVersion = 2

// firstVersion gives the format version in which Iceberg gained each kind.
// Byte and short become int.
var firstVersion = map[history.Kind]int{
	history.Boolean: 1, history.Byte: 1, history.Short: 1, history.Int: 1, history.Long: 1, history.Float: 1,
	history.Double: 1, history.Decimal: 1, history.Date: 1, history.Time: 1, history.Timestamp: 1,
	history.TimestampNTZ: 1, history.String: 1, history.Binary: 1, history.Fixed: 1, history.UUID: 1,
	history.Struct: 1, history.List: 1, history.Map: 1,
	history.Variant: 3, history.Void: 3, history.TimestampNanos: 3, history.TimestampNTZNanos: 3,
}

func chooseVersion(surveyed *survey.Survey) int {
	if surveyed.Base != nil {
		return surveyed.Base.Protocol.IcebergVersion
	}
	version := surveyed.Options.IcebergVersion
	reason := "The plan was asked for Iceberg format version 3."
	surveyed.CheckSchemas(func(schema *history.Schema) []history.Issue {
		for column := range schema.Columns() {
			if version == 0 && firstVersion[column.Type.Kind] > baselineVersion && !droppable(column) {
				version = 3
				reason = fmt.Sprintf("Column %s is a %s, which needs Iceberg format version 3.", column.Path, column.Type)
			}
		}
		return nil
	})
	if version > baselineVersion {
		surveyed.ReportOn(finding.ProtocolUpgrade, "iceberg-v3", "%s", reason)
	}
	return max(version, baselineVersion)
}

// dropped reports whether the column is one that the format version leaves out.
func dropped(field *history.Field, version int) bool {
	return field.Type.Kind == history.Void && version < firstVersion[history.Void]
}

// droppable reports whether a column is void and can be left out, as Spark's
// Delta reader leaves it out, without emptying what holds it.
func droppable(column history.Column) bool {
	hasValues := func(f history.Field) bool { return f.Type.Kind != history.Void }
	return !hasValues(*column.Field) &&
		(column.Parent == nil || column.Parent.Type.Kind == history.Struct && slices.ContainsFunc(column.Parent.Type.Fields, hasValues))
}

func reportTypes(surveyed *survey.Survey, version int) {
	surveyed.CheckSchemas(func(schema *history.Schema) (issues []history.Issue) {
		report := func(code finding.Code, column history.Column, detail string, args ...any) {
			issues = append(issues, survey.ColumnIssue(code, column, detail, args...))
		}
		paths := map[string]bool{}
		for column := range schema.Columns() {
			if paths[column.Path] {
				report(finding.NamesAmbiguous, column, "names two columns, one of them nested.")
			}
			paths[column.Path] = true
			kind := column.Type.Kind
			switch needs, exists := firstVersion[kind]; {
			case !exists:
				report(finding.TypeUnrepresentable, column, "has the type %s, which Iceberg lacks.", column.Type)
			case schema.PartitionedBy(column.Key) && (needs > 1 || kind.Nested() || kind == history.Fixed || kind == history.UUID):
				report(finding.TypeUnrepresentable, column,
					"is a partition column of type %s, which an Iceberg target cannot have.",
					column.Type)
			case dropped(column.Field, version) && droppable(column):
				report(finding.TypeChanged, column, "is always null and has no type in Iceberg v2, so the target leaves it out.")
			case needs > version && surveyed.Base != nil:
				surveyed.ReportColumn(finding.RebuildRequired, column,
					"is a %s, which needs Iceberg format version %d; the target has version %d.", column.Type, needs, version)
			case needs > version:
				report(finding.TypeUnrepresentable, column, "is a %s, which needs --iceberg-version %d.", column.Type, needs)
			case kind == history.Byte || kind == history.Short:
				report(finding.TypeWidened, column, "is a %s, and becomes an int.", kind)
			}
		}
		return issues
	})
}
