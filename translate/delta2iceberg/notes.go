package delta2iceberg

import (
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/survey"
)

// Traits of files that PyIceberg misreads.
const (
	traitStoredDiffers = "stored-partition-values"
	traitDeltaRS       = "delta-rs"
)

// Notes returns what plans say of this pair alone. Package translate adds them to its own.
func Notes() survey.Notes {
	return survey.Notes{
		From: history.Delta, To: history.Iceberg, Inspect: inspect, Report: reportReaderFaults,
		Inside: history.Issue{Code: finding.Unprotected, Subject: "folder",
			Detail: "On the source, Trino's vacuum deletes the target's older files. No rows are lost: delete the target and plan again."},
	}
}

func inspect(schema *history.Schema, file *history.File, footer *parquetfile.Footer) []survey.Trait {
	var traits []survey.Trait
	if footer != nil && (strings.HasPrefix(footer.CreatedBy, "delta-rs") || strings.HasPrefix(footer.CreatedBy, "parquet-rs")) {
		traits = append(traits, survey.Trait{Name: traitDeltaRS})
	}
	for _, partition := range file.Partition {
		field := &schema.Fields[slices.IndexFunc(schema.Fields, func(f history.Field) bool { return f.Key == partition.Key })]
		if footer != nil && storesOtherValues(footer, field, partition.Value) {
			traits = append(traits, survey.Trait{Name: traitStoredDiffers, Key: field.Key})
		}
	}
	return traits
}

// storesOtherValues reports whether a file holds a partition column with
// values other than the log's, which is the one that counts.
func storesOtherValues(footer *parquetfile.Footer, field *history.Field, logged history.Value) bool {
	at := slices.IndexFunc(footer.Layout.Nodes, func(n history.Node) bool { return strings.EqualFold(n.Name, field.Physical) })
	if at < 0 || footer.Layout.Nodes[at].Leaf < 0 || !footer.Layout.Nodes[at].Fits(field.Type) {
		return false
	}
	stored, err := footer.LeafStats(footer.Layout.Nodes[at].Leaf)
	if err != nil {
		return false // the survey reports the file as damaged
	}
	switch {
	case stored.Lower.IsNull():
		return !logged.IsNull() && stored.Nulls > 0
	case logged.IsNull() || stored.Nulls > 0:
		return true
	case stored.Loose:
		return stored.Lower.Compare(logged) > 0 || stored.Upper.Compare(logged) < 0
	default:
		return stored.Lower.Compare(logged) != 0 || stored.Upper.Compare(logged) != 0
	}
}

func reportReaderFaults(surveyed *survey.Survey) {
	for _, v := range surveyed.Kept() {
		for _, example := range v.Live.Traits {
			switch example.Fact.Name {
			case traitDeltaRS:
				v.Report(history.Issue{
					Code:    finding.ReaderFault,
					Subject: traitDeltaRS,
					Detail: "delta-rs wrote some files. PyIceberg can fail on the strings of those that it rewrote, " +
						"and its filters for NaN skip them.",
				})
			case traitStoredDiffers:
				v.Report(history.Issue{
					Code:    finding.ReaderFault,
					Subject: traitStoredDiffers,
					Detail: example.Path + " stores other values for a partition column than the log gives, " +
						"such as an empty string for null. The log counts, in Delta and in the target, " +
						"but PyIceberg returns what is stored.",
				})
			}
		}
	}
}
