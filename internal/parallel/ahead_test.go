package parallel_test

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/parallel"
)

// counting yields 0, 1 and 2, and then what last returns.
func counting(last func(context.Context) error) func(context.Context) iter.Seq2[int, error] {
	return func(ctx context.Context) iter.Seq2[int, error] {
		return func(yield func(int, error) bool) {
			_ = yield(0, nil) && yield(1, nil) && yield(2, nil) && yield(3, last(ctx))
		}
	}
}

func TestAheadKeepsOrderAndEndsWithTheFault(t *testing.T) {
	for want, last := range map[string]func(context.Context) error{
		"disk full":      func(context.Context) error { return errors.New("disk full") },
		"internal error": func(context.Context) error { panic("bug") },
	} {
		var values []int
		var failure error
		for value, err := range parallel.Ahead(t.Context(), counting(last)) {
			failure = err
			if err == nil {
				values = append(values, value)
			}
		}
		if !slices.Equal(values, []int{0, 1, 2}) || failure == nil || !strings.Contains(failure.Error(), want) {
			t.Errorf("got %v and %v, want %s", values, failure, want)
		}
	}
}

func TestAheadWaitsForTheSequenceThatItStops(t *testing.T) {
	ended := false
	waitForEnd := func(ctx context.Context) error {
		<-ctx.Done()
		ended = true
		return ctx.Err()
	}
	for value, err := range parallel.Ahead(t.Context(), counting(waitForEnd)) {
		if value == 2 || err != nil {
			break
		}
	}
	if !ended {
		t.Error("the sequence is still running")
	}
}
