package iceberg

import (
	"fmt"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/limit"
)

// damageError means that a file was read, but is malformed or beyond what xlate
// reads. Unlike a failure of the store, a retry will not cure it.
type damageError struct {
	location, kind string
	cause          error
}

func damaged(location, kind string, cause error) error { return &damageError{location, kind, cause} }

func (e *damageError) Error() string {
	nextStep := limit.NextStep(e.cause, "restore it from a backup, or roll the table back to a sound snapshot")
	if limit.Refused(e.cause) {
		return fmt.Sprintf("%s: xlate cannot read this Iceberg %s: %v; %s", e.location, e.kind, e.cause, nextStep)
	}
	return fmt.Sprintf("%s: not a readable Iceberg %s: %v; %s", e.location, e.kind, e.cause, nextStep)
}

func (e *damageError) Is(target error) bool { return target == history.ErrDamaged }

// decoding runs a library's decoder over a file. The libraries trust their
// input, so a panic means a damaged file too.
func decoding(location, kind string, decode func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(location, kind, fmt.Errorf("%v", cause))
		}
	}()
	if err := decode(); err != nil {
		return damaged(location, kind, err)
	}
	return nil
}
