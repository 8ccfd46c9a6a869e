package report

import (
	"slices"
	"testing"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/batch"
)

func TestFleetSuggestsVerifyUnlessItReverted(t *testing.T) {
	for kind, want := range map[string][]string{plans.KindSync: {"xlate verify --plan plans"}, plans.KindRevert: nil} {
		applied := &batch.Report{Folder: "plans", Counts: map[batch.Status]int{batch.Applied: 1}, Tables: []batch.Table{{Status: batch.Applied, Kind: kind}}}
		if got := (fleet{applied}).Next(); !slices.Equal(got, want) {
			t.Errorf("after a %s: got %q, want %q", kind, got, want)
		}
	}
}
