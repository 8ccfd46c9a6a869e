package migrate

import (
	"slices"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/finding"
)

func TestTheAdviceOfWhatCopiesCureNamesTheOption(t *testing.T) {
	// These often have other causes than files, so only a plan that has tried copies offers them.
	general := []finding.Code{finding.RebuildRequired, finding.FiltersLoseRows, finding.ReaderMisreads, finding.ReaderIncompatible}
	for _, code := range curable {
		if entry, _ := finding.Lookup(code); !strings.Contains(entry.Advice, "--repair") && !slices.Contains(general, code) {
			t.Errorf("%s: %s", code, entry.Advice)
		}
	}
}
