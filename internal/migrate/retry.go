package migrate

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/plans"
)

const (
	// maxAttempts bounds the tries of an apply or a revert that loses a race.
	maxAttempts = 10
	// maxMoves bounds the wait for a target that keeps changing.
	maxMoves = 1000
)

// RetryRevert repeats a revert that failed while the target changed under it.
// Another run of the same revert deletes files, which looks like another program's clean-up.
func RetryRevert(ctx context.Context, target history.Target, revert func() error) (err error) {
	for moves, lost := 0, 0; moves < maxMoves && lost < maxAttempts; {
		before, known := tokenOf(ctx, target)
		err = revert()
		if !MayBeRace(err) {
			break
		}
		switch after, stillKnown := tokenOf(ctx, target); {
		case after != before || known != stillKnown:
			moves++
		case errors.Is(err, plans.ErrStale) && known:
			return err
		default:
			lost++
		}
	}
	return err
}

// MayBeRace reports whether another run can have caused an error, by publishing or deleting files of a table that this one was reading.
// That includes the source, since one without a log takes its past from the target.
func MayBeRace(err error) bool {
	signs := []error{
		plans.ErrStale, fs.ErrNotExist, fs.ErrExist, history.ErrDamaged, history.ErrChanged, history.ErrVersionGone, errSourceUnread,
	}
	return slices.ContainsFunc(signs, func(sign error) bool { return errors.Is(err, sign) })
}

func tokenOf(ctx context.Context, target history.Target) (token string, known bool) {
	state, err := target.State(ctx)
	if state != nil {
		token = state.Token
	}
	return token, err == nil
}
