package catalog

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const maxAttempts = 6

// firstPause comes before a request's first retry.
var firstPause = 200 * time.Millisecond

// retry repeats an operation while the catalog is unreachable or busy, and waits
// at least as long as it says. Every write that xlate sends is conditional, so a
// repeat of one that landed is a conflict, after which the caller reads the table again.
func retry(ctx context.Context, operation func() (wait time.Duration, err error)) error {
	pauses := backoff.ExponentialBackOff{InitialInterval: firstPause, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 50 * firstPause}
	for attempt := 1; ; attempt++ {
		wait, err := operation()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if attempt == maxAttempts || !errors.Is(err, errUnavailable) && !errors.Is(err, errThrottled) {
			return err
		}
		select {
		case <-time.After(max(pauses.NextBackOff(), min(wait, 150*firstPause))):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
