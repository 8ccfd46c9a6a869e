package verify

import (
	"encoding/binary"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/murmur3"

	"github.com/xlate-tables/xlate/internal/history"
)

func keepsOrder(transform string) bool { return !strings.HasPrefix(transform, "bucket") }

// transformType is the type of a partition transform's results.
func transformType(transform string, column history.Type) history.Type {
	switch {
	case transform == "day":
		return history.Type{Kind: history.Date}
	case strings.HasPrefix(transform, "truncate"):
		return column
	default:
		return history.Type{Kind: history.Int}
	}
}

// applyTransform applies one of Iceberg's partition transforms. Readers do not
// prune by one that they do not know, so it is no fault.
func applyTransform(transform string, t history.Type, value history.Value) (result history.Value, known bool) {
	name, argument, _ := strings.Cut(strings.TrimSuffix(transform, "]"), "[")
	switch name {
	case history.Identity:
		return value, true
	case "year", "month", "day", "hour":
		if value.IsNull() {
			return value, true
		}
		return history.IntValue(timePart(name, t.Kind, value.Int())), true
	case "bucket", "truncate":
		n, err := strconv.ParseInt(argument, 10, 32)
		switch {
		case err != nil || n <= 0:
		case value.IsNull():
			return value, true
		case name == "bucket":
			return history.IntValue(int64(murmur3.Sum32(bucketKey(t.Kind, value))&math.MaxInt32) % n), true
		default:
			return truncate(t.Kind, value, n), true
		}
	}
	return history.Value{}, false
}

func timePart(part string, kind history.Kind, n int64) int64 {
	seconds := floorDiv(n, 1e6)
	if kind == history.Date {
		seconds = n * 86400
	} else if isNanos(kind) {
		seconds = floorDiv(n, 1e9)
	}
	switch at := time.Unix(seconds, 0).UTC(); part {
	case "year":
		return int64(at.Year() - 1970)
	case "month":
		return int64((at.Year()-1970)*12 + int(at.Month()) - 1)
	case "day":
		return floorDiv(seconds, 86400)
	default:
		return floorDiv(seconds, 3600)
	}
}

func bucketKey(kind history.Kind, value history.Value) []byte {
	switch {
	case kind == history.Decimal:
		return value.AppendUnscaled(nil)
	case kind == history.String, kind == history.Binary, kind == history.Fixed, kind == history.UUID:
		return []byte(value.Bytes())
	case isNanos(kind):
		return binary.LittleEndian.AppendUint64(nil, uint64(floorDiv(value.Int(), 1000)))
	default:
		return binary.LittleEndian.AppendUint64(nil, uint64(value.Int()))
	}
}

func truncate(kind history.Kind, value history.Value, width int64) history.Value {
	switch kind {
	case history.String:
		return history.BytesValue(history.Prefix(value.Bytes(), int(width)))
	case history.Binary:
		return history.BytesValue(value.Bytes()[:min(len(value.Bytes()), int(width))])
	case history.Decimal:
		unscaled := value.Unscaled()
		return history.DecimalValue(unscaled.Sub(unscaled, new(big.Int).Mod(unscaled, big.NewInt(width))))
	default:
		return history.IntValue(floorDiv(value.Int(), width) * width)
	}
}

func isNanos(kind history.Kind) bool { return strings.HasSuffix(string(kind), "_ns") }

func floorDiv(n, by int64) int64 {
	if n%by < 0 {
		return n/by - 1
	}
	return n / by
}
