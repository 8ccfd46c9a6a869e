package toiceberg

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/features"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/migrate"
	"github.com/xlate-tables/xlate/internal/survey"
)

var kindFeatures = map[history.Kind]string{
	history.Variant: "variant", history.Void: "unknown-type", history.TimestampNTZ: "timestamp-ntz", history.Time: "time-type",
}

// Features implements migrate.TargetFormat.
func (Format) Features(usage migrate.Usage) []features.Use {
	version := usage.Protocol.IcebergVersion
	uses := []features.Use{{Feature: fmt.Sprintf("iceberg-v%d", version)}}
	if usage.Deletes && version == baselineVersion {
		uses = append(uses, features.Use{Feature: "position-deletes"})
	} else if usage.Deletes {
		uses = append(uses, features.Use{Feature: "deletion-vectors"})
	}
	if usage.Schema != nil {
		uses = append(uses, features.OfKinds(usage.Schema, kindFeatures)...)
	}
	return uses
}

// LayoutFeatures implements migrate.TargetFormat.
func (Format) LayoutFeatures(schema *history.Schema, layout *history.Layout) (uses []features.Use) {
	if !layout.HasIDs {
		uses = append(uses, features.Use{Feature: "name-mapping"})
	}
	nodes := schema.Bind(layout)
	for column := range schema.Columns() {
		named := column.InStruct()
		switch node := nodes[column.Key]; {
		case layout.HasIDs || !named || node == nil || node.Name == column.Name:
		case strings.EqualFold(node.Name, column.Name):
			uses = append(uses, features.Use{Feature: "respelled-columns", Key: column.Key})
		default:
			uses = append(uses, features.Use{Feature: "renamed-columns", Key: column.Key})
		}
	}
	for _, field := range schema.Partition {
		if field.Transform == history.Identity && nodes[field.Key] == nil {
			uses = append(uses, features.Use{Feature: "partition-values-in-metadata", Key: field.Key})
		}
	}
	return uses
}

// preciseDoubles finds the partition values that change when they are rounded to floats.
func preciseDoubles(schema *history.Schema, file *history.File) (traits []survey.Trait) {
	for _, partition := range file.Partition {
		isDouble := func(f history.Field) bool { return f.Key == partition.Key && f.Type.Kind == history.Double }
		value := partition.Value
		if !value.IsNull() && !value.IsNaN() && float64(float32(value.Float())) != value.Float() && slices.ContainsFunc(schema.Fields, isDouble) {
			traits = append(traits, survey.Trait{Name: "double-partitions", Key: partition.Key})
		}
	}
	return traits
}

// reportLostNames finds the columns that a new target's files hold under a name which none of its versions has.
func reportLostNames(surveyed *survey.Survey) {
	if surveyed.Base != nil {
		return
	}
	type naming struct{ key, name string }
	seen := map[naming]bool{}
	stored := survey.NewIssueCheck(surveyed, func(piece history.Piece, layout survey.LayoutExample) []history.Issue {
		if layout.Fact.HasIDs {
			return nil
		}
		nodes := piece.Source.Bind(layout.Fact)
		for column := range piece.Source.Columns() {
			named := column.InStruct()
			if node := nodes[column.Key]; named && node != nil && !seen[naming{column.Key, strings.ToLower(node.Name)}] {
				seen[naming{column.Key, strings.ToLower(node.Name)}] = true
				surveyed.Uses = append(surveyed.Uses, features.Use{Feature: "columns-renamed-earlier", Key: column.Key})
			}
		}
		return nil
	})
	surveyed.CheckVersions(func(v *survey.Version) []history.Issue {
		for column := range v.Schema.Columns() {
			seen[naming{column.Key, strings.ToLower(column.Name)}] = true
		}
		return stored.At(v.Schema, v.Schema, v.Live.Layouts)
	})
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
				surveyed.Uses = append(surveyed.Uses, features.Use{Feature: "retyped-columns", Key: column.Key})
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
