package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/travel"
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
		held := p.own.at(t)
		if doubt := p.own.doubt(held, t); doubt != "" {
			return &AsOf{t, []Answer{p.own.inGap(doubt)}}
		}
		return &AsOf{t, []Answer{p.own.answer(held, t, nil)}}
	}
	lead, follower := p.own, p.other
	if lead.role != roleSource {
		lead, follower = follower, lead
	}
	held, rival := lead.at(t), follower.at(t)
	if rival != nil && (held == nil || rival.match == nil && rival.Time.After(held.Time)) {
		lead, follower, held = follower, lead, rival
	}
	if lead.doubt(held, t) != "" && follower.isSure(t) {
		lead, follower, held = follower, lead, follower.at(t)
	}
	var match *Version
	if held != nil {
		match = held.match
	}
	answers := []Answer{lead.answer(held, t, nil), follower.answer(match, t, held)}
	if doubt := lead.doubt(held, t); doubt != "" {
		answers[0] = lead.inGap(doubt)
		if follower.at(t) != nil {
			const unfilled = "The other side has a gap there, which this one does not fill."
			answers[1] = follower.inGap(cmp.Or(follower.doubt(follower.at(t), t), unfilled))
		}
	}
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
	if travel.LacksLogs(v.stamps) {
		caveat = travel.WithoutLogs
	}
	if answer.Detail == "" {
		answer.Detail = caveat
	}
	return answer
}

// after returns the version that follows v, or nil.
func (s *side) after(v *Version) *Version {
	for i := 1; i < len(s.versions); i++ {
		if &s.versions[i-1] == v {
			return &s.versions[i]
		}
	}
	return nil
}

// doubt says why v, the side's newest version at t, may have given way to another by then. Otherwise it is empty.
func (s *side) doubt(v *Version, t time.Time) string {
	next := s.after(v)
	switch {
	case next == nil || v.Time.Equal(t):
		return ""
	case next.followsGap:
		const cause = "The history has a gap there: versions between %s and %s have expired or were left out."
		return fmt.Sprintf(cause, v.Time.Format(history.TimeLayout), next.Time.Format(history.TimeLayout))
	case v.undated || next.undated:
		return fmt.Sprintf("The history has a gap there: the log no longer says when version %s gave way to %s.", v.Version, next.Version)
	default:
		return ""
	}
}

// isSure reports whether the side alone shows what held at t. Its head does not, since the other side may have gone on.
func (s *side) isSure(t time.Time) bool {
	v := s.at(t)
	return s.after(v) != nil && s.doubt(v, t) == ""
}

func (s *side) inGap(doubt string) Answer {
	return Answer{Table: s.Table().Ref, State: Missing, Detail: doubt + olderRows}
}

const olderRows = " Travelling to that time here would give the rows of an older version."

func (s *side) whyMissing(t time.Time, wanted *Version) string {
	switch {
	case len(s.versions) == 0:
		return "The table has no version."
	case wanted == nil || s.at(t) == nil:
		first := s.versions[0]
		return fmt.Sprintf("Its history starts later, with version %s at %s.", first.Version, first.Time.Format(history.TimeLayout))
	case s.role == roleSource && wanted.stamps[history.StampSourceVersion] == "":
		return fmt.Sprintf("Version %s was committed to the target alone.", wanted.Version) + olderRows
	case s.role == roleSource:
		return fmt.Sprintf("It no longer has version %s.", wanted.stamps[history.StampSourceVersion]) + olderRows
	case s.at(t) == &s.versions[len(s.versions)-1]:
		return fmt.Sprintf("Source version %s has not been translated.", wanted.Version) + olderRows
	default:
		return fmt.Sprintf("Source version %s was left out.", wanted.Version) + olderRows
	}
}
