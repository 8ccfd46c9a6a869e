// Package translate gives a table a second format's metadata, for its whole
// history. Plan changes no table; Apply writes what a plan says.
package translate

import (
	"context"

	"github.com/xlate-tables/xlate/internal/progress"
)

// WithProgress returns a context under which planning, applying and verifying
// report that done of total steps of a stage are finished. Total is 0 when it
// is not known. The function must be safe for concurrent use.
func WithProgress(ctx context.Context, report func(stage string, done, total int)) context.Context {
	return progress.With(ctx, report)
}
