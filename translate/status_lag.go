package translate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/migrate"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

func (s *Status) countPlanned(versions []plans.Version, omitted []plans.Omission) {
	s.VersionsBehind, s.BehindSince = 0, time.Time{}
	for _, v := range versions {
		s.lacks(1, v.SourceTime)
	}
	for _, run := range omitted {
		s.lacks(run.Count, run.FirstTime)
	}
}

func (s *Status) lacks(versions int, from time.Time) {
	s.VersionsBehind += versions
	if s.BehindSince.IsZero() || from.Before(s.BehindSince) {
		s.BehindSince = from
	}
}

// countUnplanned reads the source's versions after the one that the stamps name, or else all of them.
func (s *Status) countUnplanned(ctx context.Context, job migrate.Job, stamps map[string]string) error {
	s.countPlanned(nil, nil)
	source := job.Source
	if source.Table().Format == job.To.Info().Format || slices.ContainsFunc(source.Table().Issues, history.Issue.Blocks) {
		return nil // the target has outlived its source, or the source cannot be read
	}
	scan := history.Scan{SkipStats: true}
	from, stamped := history.SourceMark(stamps)
	if stamped && stamps[history.StampSourceTable] == source.Table().ID {
		source = source.Follow([]map[string]string{stamps})
		if from.Same(source.Table().Head) {
			return nil
		}
		scan = history.Scan{SkipStats: true, From: from, Stamps: stamps, Visit: func(*history.File) {}}
	}
	for v, err := range source.Versions(ctx, scan) {
		switch {
		case errors.Is(err, history.ErrVersionGone) && scan.From.ID != "":
			return s.countUnplanned(ctx, job, nil)
		case err != nil:
			return err
		case scan.From.ID == "" || !v.Whole:
			s.lacks(1, v.Time)
		}
	}
	return nil
}

// deadlineOf picks the shortest period. Each is counted from the oldest missing version, which errs on the safe side.
func deadlineOf(format history.FormatInfo, source history.Table) (first *Deadline) {
	for _, rule := range format.Retention {
		deadline := &Deadline{Setting: rule.Setting, Value: survey.ValidText(cmp.Or(source.Properties[rule.Setting], rule.Default))}
		if rule.Parse != nil {
			if period, err := rule.Parse(deadline.Value); err == nil {
				deadline.period, deadline.SecondsLeft = period, new(int64(period.Seconds()))
			}
		}
		if first == nil || deadline.SecondsLeft != nil && (first.SecondsLeft == nil || deadline.period < first.period) {
			first = deadline
		}
	}
	return first
}
