package migrate

import (
	"context"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

// commitTime returns when the store got the commit that a revert deletes last, or zero if there is none.
func commitTime(ctx context.Context, removed history.Reverted) (time.Time, error) {
	if removed.Commit == "" {
		return time.Time{}, nil
	}
	file, err := storage.From(ctx).Stat(ctx, removed.Commit)
	if file.Changed == 0 {
		return file.Modified.UTC(), err
	}
	return time.Unix(0, file.Changed).UTC(), err // on a disk, a commit's file is dated as its source's version is
}

// refuseLaterRun keeps one approval from taking back a plan that was applied again after the revert.
func refuseLaterRun(ctx context.Context, revert *plans.Revert, removed history.Reverted) error {
	if revert.WrittenAt.IsZero() || removed.Commit == "" {
		return nil
	}
	at, err := commitTime(ctx, removed)
	if err != nil || at.Equal(revert.WrittenAt) {
		return err
	}
	return survey.Stale("the plan %s has been applied again since this revert was planned, or its commit %s was restored or changed",
		revert.Plan, removed.Commit)
}
