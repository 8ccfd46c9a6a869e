package toiceberg

import (
	"fmt"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
)

// reportReaders says where real readers fall short of Iceberg's specification.
func reportReaders(surveyed *survey.Survey, x *identities) {
	millis := finding.TimestampsMisfiltered
	if surveyed.Options.AllowMillisTimestamps {
		millis = finding.FiltersLoseRows
	}
	eachLayout(surveyed, func(v *survey.Version, example survey.Example[*history.Layout]) (issues []history.Issue) {
		nodes := v.Schema.Bind(example.Fact)
		for column := range v.Schema.Columns() {
			switch node := nodes[column.Key]; {
			case node == nil:
			case node.Unit == history.Millis && !column.Repeated && !v.Schema.PartitionedBy(column.Key):
				issues = append(issues, survey.ColumnIssue(millis, column,
					"is stored in milliseconds in %s. Spark's Iceberg reader loses rows when it filters on it.", example.Path))
			case node.TwoLevel:
				issues = append(issues, survey.ColumnIssue(finding.ColumnUnreadable, column,
					"is stored as a legacy two-level list in %s. Spark's Iceberg reader fails on it.", example.Path))
			case example.Fact.HasIDs && node.HasUnnumberedValues():
				issues = append(issues, survey.ColumnIssue(finding.ColumnUnreadable, column,
					"has a field id in %s, but its elements have none. Spark's Iceberg reader fails on it.", example.Path))
			case node.Leaf >= 0 && node.Physical == history.PhysicalInt96:
				issues = append(issues, history.Issue{Code: finding.ReaderFault, Subject: "int96",
					Detail: "Timestamps are stored as INT96, as in " + example.Path + ". PyIceberg misreads those before 1677 or after 2262."})
			}
		}
		return issues
	})
	eachSchema(surveyed, func(schema *history.Schema) (issues []history.Issue) {
		for column := range schema.Columns() {
			switch t := column.Type; {
			case t.Kind == history.Variant:
				issues = append(issues, survey.ColumnIssue(finding.ReaderFault, column, "is a variant. PyIceberg cannot load a table that has one."))
			case t.Kind == history.Double && schema.PartitionedBy(column.Key):
				issues = append(issues, survey.ColumnIssue(finding.ReaderFault, column, "is a double partition column. PyIceberg rounds its values to floats."))
			case t.Kind == history.List && !column.Required && t.Fields[0].Type.Kind == history.Struct:
				issues = append(issues, survey.ColumnIssue(finding.ReaderFault, column, "is a list of structs. PyIceberg reads a null one as empty."))
			}
		}
		return issues
	})
	reportRetyped(surveyed, x)
}

func reportRetyped(surveyed *survey.Survey, x *identities) {
	last := map[int32]history.Type{}
	compare := func(schema *history.Schema) []history.Issue {
		for column := range schema.Columns() {
			id := x.byKey[column.Key].id
			before, seen := last[id]
			if last[id] = column.Type; seen && before.Kind != history.Void && !promotes(before, column.Type) {
				surveyed.Issues = append(surveyed.Issues, survey.ColumnIssue(finding.ColumnRetyped, column, "was %s and later %s.", before, column.Type),
					history.Issue{Code: finding.ReaderFault, Subject: "retyped",
						Detail: fmt.Sprintf("PyIceberg fails on filters over %s in snapshots from before its type changed.", column.Path)})
			}
		}
		return nil
	}
	if surveyed.BaseSchema != nil {
		compare(surveyed.BaseSchema)
	}
	eachSchema(surveyed, compare)
}

// promotes reports whether Iceberg lets a column's type evolve like this.
func promotes(from, to history.Type) bool {
	exact := from.Kind == to.Kind || from.Kind != history.Timestamp && from.Kind != history.TimestampNTZ && from.Kind != history.String && from.Kind != history.Binary
	return exact && (&history.Node{Type: from}).Fits(to)
}
