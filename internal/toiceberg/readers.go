package toiceberg

import (
	"slices"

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
	surveyed.CheckLayouts(func(v *survey.Version, example survey.Example[*history.Layout]) (issues []history.Issue) {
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
				issues = append(issues, survey.SubjectIssue(finding.ReaderFault, "int96",
					"Timestamps are stored as INT96, as in %s. PyIceberg misreads those before 1677 or after 2262.", example.Path))
			}
		}
		return issues
	})
	surveyed.CheckSchemas(func(schema *history.Schema) (issues []history.Issue) {
		for column := range schema.Columns() {
			switch t := column.Type; {
			case t.Kind == history.Variant:
				issues = append(issues, survey.ColumnIssue(finding.ReaderFault, column,
					"is a variant. PyIceberg cannot load a table that has one."))
			case t.Kind == history.Double && schema.PartitionedBy(column.Key):
				issues = append(issues, survey.ColumnIssue(finding.ReaderFault, column,
					"is a double partition column. PyIceberg rounds its values to floats."))
			case t.Kind == history.List && !column.Required && t.Fields[0].Type.Kind == history.Struct:
				issues = append(issues, survey.ColumnIssue(finding.ReaderFault, column,
					"is a list of structs. PyIceberg reads a null one as empty."))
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
			last[id] = column.Type
			if seen && before.Kind != history.Void && !promotes(before, column.Type) {
				surveyed.ReportColumn(finding.ColumnRetyped, column, "was %s and later %s.", before, column.Type)
				surveyed.ReportOn(finding.ReaderFault, "retyped",
					"PyIceberg fails on filters over %s in snapshots from before its type changed.", column.Path)
			}
		}
		return nil
	}
	if surveyed.BaseSchema != nil {
		compare(surveyed.BaseSchema)
	}
	surveyed.CheckSchemas(compare)
}

// promotes reports whether Iceberg lets a column's type evolve like this.
func promotes(from, to history.Type) bool {
	fixed := []history.Kind{history.Timestamp, history.TimestampNTZ, history.String, history.Binary}
	exact := from.Kind == to.Kind || !slices.Contains(fixed, from.Kind)
	return exact && (&history.Node{Type: from}).Fits(to)
}
