package parallel

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestOrderedKeepsOrderAndStopsAtAnError(t *testing.T) {
	fault := errors.New("fault")
	var got []int
	var last error
	for value, err := range Ordered(t.Context(), 3, 100, func(_ context.Context, i int) (int, error) {
		if i == 5 {
			return -1, fault
		}
		return i, nil
	}) {
		got = append(got, value)
		last = err
	}
	if !slices.Equal(got, []int{0, 1, 2, 3, 4, -1}) || !errors.Is(last, fault) {
		t.Errorf("got %v, %v", got, last)
	}
}

func TestAPanicBecomesAnError(t *testing.T) {
	err := Each(t.Context(), 4, 10, func(context.Context, int) error { panic("broken") })
	if err == nil || !strings.Contains(err.Error(), "broken") {
		t.Errorf("got %v", err)
	}
}
