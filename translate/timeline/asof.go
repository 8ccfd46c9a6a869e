package timeline

import (
	"fmt"
	"slices"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
)

// AsOf says what each side held at a time.
type AsOf struct {
	Time time.Time `json:"time"`
	// Sides has the table asked about, then its other side.
	Sides []Answer `json:"sides"`
}

// Answer is how to read one side as it was.
type Answer struct {
	Table   string   `json:"table"`
	State   State    `json:"state"`
	Version *Version `json:"version,omitempty"`
	// Query is a Spark expression, in Python or Scala. A version that is vacuumed or missing has none.
	Query  string `json:"query,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// Found reports whether any side can give the rows.
func (a *AsOf) Found() bool {
	return slices.ContainsFunc(a.Sides, func(side Answer) bool { return side.Query != "" })
}

// at returns the newest version at or before t, or nil.
func (s *side) at(t time.Time) *Version {
	for i, v := range slices.Backward(s.versions) {
		if !v.Time.After(t) {
			return &s.versions[i]
		}
	}
	return nil
}

// asOf lets the side with the later version say what held, and finds that version on the other by its
// stamp. Travelling by time on a side that lacks it would silently give older rows.
func (p *pair) asOf(t time.Time) *AsOf {
	if p.other == nil {
		return &AsOf{t, []Answer{p.own.answer(p.own.at(t), t, nil)}}
	}
	lead, follower := p.own, p.other
	if lead.role != roleSource {
		lead, follower = follower, lead
	}
	held, rival := lead.at(t), follower.at(t)
	if rival != nil && (held == nil || rival.match == nil && rival.Time.After(held.Time)) {
		lead, follower, held = follower, lead, rival
	}
	var match *Version
	if held != nil {
		match = held.match
	}
	answers := []Answer{lead.answer(held, t, nil), follower.answer(match, t, held)}
	if lead != p.own {
		slices.Reverse(answers)
	}
	return &AsOf{t, answers}
}

// answer describes v, which is nil if the side lacks it. Wanted is the version that held on the other side.
func (s *side) answer(v *Version, t time.Time, wanted *Version) Answer {
	if v == nil {
		return Answer{Table: s.Table().Ref, State: Missing, Detail: s.whyMissing(t, wanted)}
	}
	answer := Answer{Table: s.Table().Ref, State: v.State, Version: v, Detail: v.Detail}
	if v.State == Vacuumed {
		return answer
	}
	var caveat string
	answer.Query, caveat = s.query(v)
	if wanted == nil && s.gapAfter(v) && t.After(v.Time) {
		caveat = "Source versions after this one were left out, so the table may have held other rows by then."
	}
	if answer.Detail == "" {
		answer.Detail = caveat
	}
	return answer
}

func (s *side) gapAfter(v *Version) bool {
	for i := 1; i < len(s.versions); i++ {
		if &s.versions[i-1] == v {
			return s.versions[i].stamps[history.StampOmitted] != ""
		}
	}
	return false
}

func (s *side) whyMissing(t time.Time, wanted *Version) string {
	const warning = " Travelling to that time here would give the rows of an older version."
	switch {
	case len(s.versions) == 0:
		return "The table has no version."
	case wanted == nil || s.at(t) == nil:
		first := s.versions[0]
		return fmt.Sprintf("Its history starts later, with version %s at %s.", first.Version, first.Time.Format(history.TimeLayout))
	case s.role == roleSource && wanted.stamps[history.StampSourceVersion] == "":
		return fmt.Sprintf("Version %s was committed to the target alone.", wanted.Version) + warning
	case s.role == roleSource:
		return fmt.Sprintf("It no longer has version %s.", wanted.stamps[history.StampSourceVersion]) + warning
	case s.at(t) == &s.versions[len(s.versions)-1]:
		return fmt.Sprintf("Source version %s has not been translated.", wanted.Version) + warning
	default:
		return fmt.Sprintf("Source version %s was left out.", wanted.Version) + warning
	}
}
