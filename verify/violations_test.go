package verify

import (
	"math"
	"testing"

	"github.com/xlate-tables/xlate/internal/history"
)

func TestANaNCountMayNeitherHideNorInventNaNs(t *testing.T) {
	field := &history.Field{Type: history.Type{Kind: history.Double}}
	for claimed, problems := range map[int64]int{history.Unknown: 0, 0: 1, 1: 0, 2: 1} {
		p := promise{column: &column{fields: [2]*history.Field{field, field}}, stats: history.ColumnStats{NaNs: claimed}}
		p.observe(history.FloatValue(math.NaN()), 0, 1, 1)
		p.observe(history.FloatValue(1), 1, 1, 1)
		in := &inspection{check: &check{record: &record{}, outcome: &outcome{}}}
		in.reportViolations(&p)
		if len(in.outcome.problems) != problems {
			t.Errorf("a count of %d for one NaN gave %+v", claimed, in.outcome.problems)
		}
	}
}
