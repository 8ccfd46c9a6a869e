// Package wording holds what reports say about particular formats and engines,
// so that the renderers need to know none.
package wording

import (
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/plans"
)

var alignments = map[string]string{
	"stamps":         "xlate's stamps",
	"xtable":         "XTable's markers",
	"uniform":        "UniForm's markers",
	"iceberg-action": "the tags of Iceberg's Delta action",
	"content":        "content",
	"heads":          "taking each table's head",
}

// Alignment says what paired the versions of a verify result.
func Alignment(alignment string) string {
	if words, ok := alignments[alignment]; ok {
		return words
	}
	return alignment
}

// Caveat is a sentence that qualifies the verdict "identical" when a result has a note with the code.
type Caveat struct{ Code, Sentence string }

// Caveats lists them in the order in which they are said.
var Caveats = []Caveat{
	{plans.CodeReadOptimized, "That is Hudi's read-optimized view."},
	{plans.CodeHeadInferred, "A head is a guess."},
}

// faultTypes gives, by subject, the types of the columns that a reader's fault on some files can touch.
var faultTypes = map[string][]history.Kind{
	"delta-rs": {history.String, history.Float, history.Double},
	"int96":    {history.Timestamp, history.TimestampNTZ},
}

// ColumnsAtRisk returns the columns that a reader-fault finding can touch, where
// it is about files and lists no column itself.
func ColumnsAtRisk(plan *plans.Plan, f plans.Finding) []string {
	if f.Code != plans.CodeReaderFault {
		return nil
	}
	switch f.Subject {
	case "stored-partition-values":
		return plan.Source.Partitioning
	case "retyped":
		return retypedColumns(plan)
	}
	var names []string
	for _, column := range plan.Columns {
		if slices.Contains(faultTypes[f.Subject], history.Kind(column.TargetType)) {
			names = append(names, column.Name)
		}
	}
	return names
}

func retypedColumns(plan *plans.Plan) []string {
	var names []string
	for _, f := range plan.Findings {
		if f.Code == plans.CodeColumnRetyped {
			names = append(names, f.Columns...)
		}
	}
	return names
}
