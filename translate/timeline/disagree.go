package timeline

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/plans"
)

// addDisagreements gives a plan a problem if the two sides differ on who made one of its versions, or when.
// No signature covers those, and a reader would take them as proved by the one that is shown below them.
func (p *pair) addDisagreements(applied []plans.Applied, target *side) {
	if p.other == nil {
		return
	}
	// Another key than the translation's names other authors.
	sameKey := p.own.options.AuthorKey == "" || p.own != target && p.own.options.AuthorKey == target.stampedOptions().AuthorKey
	first := map[string]string{}
	for i := range target.versions {
		made := &target.versions[i]
		if made.match == nil || made.match.match != made || first[made.Plan] != "" {
			continue
		}
		first[made.Plan] = timeDisagreement(target.versions[:i], made)
		if sameKey {
			first[made.Plan] = cmp.Or(authorDisagreement(made), first[made.Plan])
		}
	}
	for i, plan := range applied {
		if text := first[plan.Plan]; text != "" {
			applied[i].Problems = append(plan.Problems, text+" xlate verify lists every difference.")
		}
	}
}

func authorDisagreement(made *Version) string {
	from := made.match
	// Iceberg can forget that an entry of its log was a rollback, which then has the snapshot's author.
	if made.Author == from.Author || made.NativeOperation == "rollback" && from.NativeOperation != "rollback" {
		return ""
	}
	return fmt.Sprintf("The author of version %s is %q in the source and %q in the target.", from.Version, from.Author, made.Author)
}

func timeDisagreement(earlier []Version, made *Version) string {
	from := made.match
	expected := from.Time
	if n := len(earlier); n > 0 {
		expected = history.After(earlier[n-1].Time, expected)
	}
	// A schema change has no lasting time of its own. What set the time of a mend or a tie may have been retired.
	unknown := strings.Contains(from.Version, "+schema-") || len(earlier) == 0 && made.stamps[history.StampMend] != ""
	if unknown || made.Time.Equal(expected) || made.Time.Sub(from.Time).Abs() < time.Second {
		return ""
	}
	const text = "The time of version %s is %s in the source and %s in the target."
	return fmt.Sprintf(text, from.Version, from.Time.Format(history.TimeLayout), made.Time.Format(history.TimeLayout))
}
