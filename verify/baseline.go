package verify

import (
	"encoding/json"
	"fmt"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/plans"
)

// Load reads a result that was saved as JSON, to serve as Options.Baseline.
func Load(path string) (*Result, error) {
	const advice = "give a file that xlate verify --output json wrote"
	data, err := limit.ReadFile(path, limit.Plan)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, advice)
	}
	// Some shells redirect output as UTF-16.
	var result Result
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err == nil {
		err = json.Unmarshal(data, &result)
	}
	switch {
	case result.FormatVersion != "" && result.FormatVersion != plans.FormatVersion:
		return nil, fmt.Errorf(
			"%s has format version %q, and this xlate reads version %s; upgrade xlate",
			path,
			result.FormatVersion,
			plans.FormatVersion,
		)
	case err != nil:
		return nil, fmt.Errorf("%s is truncated, or not a verify result (%w); %s", path, err, advice)
	case result.Verdict == "":
		return nil, fmt.Errorf("%s is not a verify result; %s", path, advice)
	}
	return &result, nil
}

// checkBaseline adds a difference for each version that an earlier result
// recorded and that has since changed or, other than by age, vanished.
func checkBaseline(result *Result, source *outline, baseline *Result) error {
	if baseline == nil {
		return nil
	}
	if baseline.FormatVersion != plans.FormatVersion || baseline.Source.Format != result.Source.Format {
		return fmt.Errorf(
			"%w: the baseline is not a result for this %s table; give the JSON that xlate verify --output json wrote for it",
			plans.ErrUsage,
			result.Source.Format,
		)
	}
	retained := map[string][]int{}
	lines := map[int]*Version{}
	for i := range source.commits {
		retained[source.commits[i].ID] = append(retained[source.commits[i].ID], i)
	}
	find := func(v *Version) int {
		return source.findCommit(retained[v.Source], history.Mark{ID: v.Source, Time: v.SourceTime}, none)
	}
	for i := range result.Versions {
		lines[find(&result.Versions[i])] = &result.Versions[i]
	}
	for _, then := range baseline.Versions {
		var change string
		switch at := find(&then); {
		case then.Digest == "":
		case at == none && baseline.Source.ID == source.ID && len(source.commits) > 0 && then.SourceTime.Before(source.commits[0].Time):
		case at == none:
			change = "the source no longer has it"
		case lines[at] != nil && lines[at].Digest != "":
			result.BaselineVersions++
			change = changeSince(&then, lines[at])
			if change != "" {
				lines[at].Status = Different
			}
		}
		if change != "" {
			result.add(Difference{
				Source:     then.Source,
				SourceTime: then.SourceTime,
				Kind:       KindHistoryChanged,
				Detail:     "The baseline recorded this version, and " + change + ".",
			})
		}
	}
	if result.BaselineVersions == 0 {
		result.Uncompared = append(result.Uncompared, Uncompared{
			Reason: ReasonBaseline,
			Detail: "None of the baseline's versions could be checked against it.",
		})
	}
	slices.SortStableFunc(result.Differences, func(a, b Difference) int { return a.SourceTime.Compare(b.SourceTime) })
	return nil
}

func changeSince(then, now *Version) string {
	switch {
	case then.Digest != now.Digest:
		return "its schema, files or deleted rows have changed since"
	case then.SourceRows != nil && now.SourceRows != nil && *then.SourceRows != *now.SourceRows:
		return "its rows have changed since"
	case !then.SourceTime.Equal(now.SourceTime):
		return "its time has since become " + now.SourceTime.Format(history.TimeLayout)
	case then.SourceAuthor != now.SourceAuthor:
		return fmt.Sprintf("its author has since changed from %s to %s", showAuthor(then.SourceAuthor), showAuthor(now.SourceAuthor))
	default:
		return ""
	}
}
