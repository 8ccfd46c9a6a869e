package hudi

import (
	"slices"
	"testing"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
)

// checked returns the codes that Hudi's own rules add to a version with one column and one file.
func checked(column history.Kind, stored history.Node, issues ...history.Issue) (codes []finding.Code) {
	stored.Name = "c"
	v := &survey.Version{
		Schema: &history.Schema{Lookup: history.ByName, Fields: []history.Field{{Key: "c", Name: "c", Physical: "c", Type: history.Type{Kind: column}}}},
		Live:   &survey.Live{Layouts: []survey.Example[*history.Layout]{{Fact: &history.Layout{Nodes: []history.Node{stored}}}}},
		Issues: issues,
	}
	Format{}.Check(&survey.Survey{Versions: []*survey.Version{v}})
	for _, issue := range v.Issues[len(issues):] {
		codes = append(codes, issue.Code)
	}
	return codes
}

func TestMillisecondsLabelledAsMicrosecondsBlock(t *testing.T) {
	declared := history.Issue{Code: finding.TimestampMillis, Subject: "c"}
	for unit, want := range map[history.TimeUnit][]finding.Code{history.Micros: {finding.TimestampMislabelled}, history.Millis: nil} {
		stored := history.Node{Type: history.Type{Kind: history.Timestamp}, Physical: history.PhysicalInt64, Unit: unit}
		if got := checked(history.Timestamp, stored, declared); !slices.Equal(got, want) {
			t.Errorf("unit %d: got %v, want %v", unit, got, want)
		}
	}
}

func TestAFloatFileUnderADoubleColumnBlocks(t *testing.T) {
	for stored, want := range map[history.Kind][]finding.Code{history.Float: {finding.TypeChangeUnsupported}, history.Double: nil} {
		if got := checked(history.Double, history.Node{Type: history.Type{Kind: stored}}); !slices.Equal(got, want) {
			t.Errorf("stored as %s: got %v, want %v", stored, got, want)
		}
	}
}
