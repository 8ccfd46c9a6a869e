package hudi

import (
	"cmp"
	"slices"
	"time"
)

const (
	// zoneStep is what the offsets of all zones are multiples of.
	zoneStep = 15 * time.Minute
	// widestOffset is the most by which two zones differ.
	widestOffset = 26 * time.Hour
)

// clockLead returns how far the instants run ahead of their files' times, where
// a wrong zone would explain it, and otherwise 0.
func (s *Source) clockLead() time.Duration {
	const sampled = 20
	var leads []time.Duration
	var written []time.Time
	precise := false
	for _, commit := range s.commits[max(len(s.commits)-sampled, 0):] {
		at, err := instantTime(cmp.Or(commit.completed, commit.requested), s.clock)
		if err == nil && !commit.modified.IsZero() {
			leads = append(leads, at.Sub(commit.modified))
			written = append(written, commit.modified)
			precise = commit.completed != ""
		}
	}
	if len(leads) == 0 || s.config.is("table.timeline.timezone", "UTC") {
		return 0
	}
	// A file is written when its commit ends, so the quickest commit shows the offset best.
	quickest := slices.Max(leads)
	lead := quickest.Round(zoneStep)
	// A copy's files have about one time, however far apart the commits were.
	writtenOver := slices.MaxFunc(written, time.Time.Compare).Sub(slices.MinFunc(written, time.Time.Compare))
	copied := quickest-slices.Min(leads) > zoneStep+writtenOver
	switch {
	case lead.Abs() > widestOffset:
		return 0
	case lead > 0:
		return lead // no file is older than its commit
	case copied, precise && (quickest-lead).Abs() > 2*time.Minute:
		return 0
	case !precise && lead > -time.Hour:
		return 0 // the older layout dates a commit by its start, and it may have been slow
	default:
		return lead
	}
}
