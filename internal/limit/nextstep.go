package limit

import (
	"errors"
	"fmt"
)

// refusal is an error about a file that may well be intact, so that restoring it would not help.
type refusal struct {
	error
	nextStep string
}

func (r *refusal) Unwrap() error { return r.error }

// WithNextStep marks err as no sign of damage, and says what to do about it.
func WithNextStep(err error, nextStep string) error { return &refusal{err, nextStep} }

// Unsupported returns an error about something that a format may allow, but xlate does not read.
func Unsupported(format string, args ...any) error {
	return WithNextStep(fmt.Errorf(format, args...), "use a release of xlate that reads it, or rewrite the table without it")
}

// PastSchema returns an error that reads "past the limit of 100 levels".
func PastSchema(maxCount int, things string) error {
	past := fmt.Errorf("%w of %d %s", ErrPast, maxCount, things)
	return WithNextStep(past, "translate a copy of the table that has fewer or flatter columns")
}

// NextStep says what to do about a file that cannot be read for some cause.
// That is ifDamaged, unless the cause lies in what xlate can read.
func NextStep(cause error, ifDamaged string) string {
	if refused, ok := errors.AsType[*refusal](cause); ok {
		return refused.nextStep
	}
	if errors.Is(cause, ErrPast) {
		return "the limit is fixed, so have the table's engine write the file again in smaller parts"
	}
	return ifDamaged
}

// Refused reports whether a cause lies in what xlate can read, as opposed to damage.
func Refused(cause error) bool { return NextStep(cause, "") != "" }
