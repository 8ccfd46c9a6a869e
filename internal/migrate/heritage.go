package migrate

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

// Heritage is what a table records of the one that it was translated from.
type Heritage struct {
	// Original is zero if the table has lost every record.
	history.Original
	// Cutover is the id of the plan that made it the owner of the data files, or "".
	Cutover string
	// Options are those under which the original was read.
	Options plans.Options
	// last is the table's own version for the original's last, unless it can no longer be read.
	last *survey.Step
}

// ReadHeritage goes through a table's whole history.
func ReadHeritage(ctx context.Context, table history.Source) (*Heritage, error) {
	h := &Heritage{}
	translated := map[history.Mark]bool{}
	for s, err := range (survey.Cursor{Source: table}).Steps(ctx) {
		if err != nil {
			return nil, err
		}
		h.Cutover = cmp.Or(s.Stamps[history.PropertyCutover], h.Cutover) // a restore takes the property back
		// A rollback and a mend repeat the stamps of an earlier version.
		if mark, stamped := history.SourceMark(s.Stamps); stamped && !translated[mark] && s.Stamps[history.StampWayBack] == "" {
			translated[mark] = true
			h.see(s, mark)
		}
	}
	properties := table.Table().Properties
	h.Cutover = cmp.Or(properties[history.PropertyCutover], h.Cutover)
	var recorded history.Original
	if json.Unmarshal([]byte(properties[history.PropertyOriginal]), &recorded) == nil && recorded != h.Original {
		if recorded.Version != h.Version || recorded.Millis != h.Millis {
			h.last = nil
		}
		h.Original = recorded
	}
	return h, nil
}

func (h *Heritage) see(s survey.Step, mark history.Mark) {
	h.Original = history.Original{
		Format:   cmp.Or(history.Format(s.Stamps[history.StampSourceFormat]), h.Format),
		Table:    cmp.Or(s.Stamps[history.StampSourceTable], h.Table),
		Location: cmp.Or(s.Stamps[history.StampSourceLocation], h.Location),
		Version:  mark.ID,
		Millis:   mark.Time.UnixMilli(),
	}
	_ = json.Unmarshal([]byte(s.Stamps[history.StampOptions]), &h.Options) // what cannot be read leaves the defaults
	h.last = &survey.Step{Version: &history.Version{Mark: s.Mark, Schema: s.Schema}, Line: s.Line}
	if slices.ContainsFunc(s.Issues, history.Issue.RulesOut) {
		h.last = nil
	}
}

// originalOf is the record that a table's first cutover leaves.
func originalOf(plan *plans.Plan) string {
	text, _ := json.Marshal(history.Original{ // strings and numbers always marshal
		Format:   history.Format(plan.Source.Format),
		Table:    plan.Source.ID,
		Location: plan.Source.Location,
		Version:  plan.Target.Base.Source,
		Millis:   plan.Target.Base.SourceTime.UnixMilli(),
	})
	return string(text)
}
