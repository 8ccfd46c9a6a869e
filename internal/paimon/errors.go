package paimon

import (
	"fmt"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/limit"
)

// damagedError is about a file whose bytes are not what Paimon writes.
type damagedError struct {
	location, kind string
	cause          error
}

func damaged(location, kind string, cause error) error { return &damagedError{location, kind, cause} }

func (e *damagedError) Error() string {
	nextStep := limit.NextStep(e.cause, "restore it from a backup")
	return fmt.Sprintf("%s: the Paimon %s cannot be read: %v; %s", e.location, e.kind, e.cause, nextStep)
}

func (e *damagedError) Unwrap() []error { return []error{e.cause, history.ErrDamaged} }
