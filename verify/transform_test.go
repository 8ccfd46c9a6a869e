package verify

import (
	"math"
	"testing"

	"github.com/xlate-tables/xlate/internal/history"
)

func TestTransforms(t *testing.T) {
	// The hashes are the test vectors of the Iceberg specification.
	bucket := func(hash int64) history.Value { return history.IntValue(hash & math.MaxInt32 % 1000) }
	for _, c := range []struct {
		transform   string
		kind        history.Kind
		value, want history.Value
	}{
		{"bucket[1000]", history.Int, history.IntValue(34), bucket(2017239379)},
		{"bucket[1000]", history.Decimal, history.SmallDecimalValue(1420), bucket(-500754589)},
		{"bucket[1000]", history.Date, history.IntValue(17486), bucket(-653330422)},
		{"bucket[1000]", history.String, history.BytesValue("iceberg"), bucket(1210000089)},
		{"bucket[1000]", history.String, history.Value{}, history.Value{}},
		{"truncate[10]", history.Int, history.IntValue(-1), history.IntValue(-10)},
		{"truncate[50]", history.Decimal, history.SmallDecimalValue(1065), history.SmallDecimalValue(1050)},
		{"truncate[2]", history.String, history.BytesValue("éàx"), history.BytesValue("éà")},
		{"year", history.Date, history.IntValue(17486), history.IntValue(47)},
		{"month", history.Timestamp, history.IntValue(-1), history.IntValue(-1)},
		{"day", history.TimestampNTZ, history.IntValue(86_400e6 - 1), history.IntValue(0)},
		{"hour", history.TimestampNanos, history.IntValue(7200e9), history.IntValue(2)},
	} {
		if got, known := applyTransform(c.transform, history.Type{Kind: c.kind}, c.value); !known || got != c.want {
			t.Errorf("%s of %s %v = %v, want %v", c.transform, c.kind, c.value, got, c.want)
		}
	}
	for _, transform := range []string{"void", "zorder", "bucket[0]", "truncate[x]"} {
		if _, known := applyTransform(transform, history.Type{Kind: history.Int}, history.IntValue(1)); known {
			t.Errorf("%s promises nothing, but was applied", transform)
		}
	}
}
