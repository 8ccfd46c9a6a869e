package icebergwrite

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/xlate-tables/xlate/internal/history"
)

// appendBound appends a value as length-prefixed bytes, in Iceberg's
// single-value encoding.
func appendBound(dst []byte, value history.Value, kind history.Kind) []byte {
	var scratch [16]byte
	encoded := scratch[:0]
	switch kind {
	case history.Boolean:
		encoded = append(encoded, byte(value.Int()))
	case history.Int, history.Date:
		encoded = binary.LittleEndian.AppendUint32(encoded, uint32(value.Int()))
	case history.Float:
		encoded = binary.LittleEndian.AppendUint32(encoded, math.Float32bits(float32(value.Float())))
	case history.Double:
		encoded = binary.LittleEndian.AppendUint64(encoded, math.Float64bits(value.Float()))
	case history.Decimal:
		encoded = value.AppendUnscaled(encoded)
	case history.String, history.Binary, history.Fixed, history.UUID:
		return appendString(dst, value.Bytes())
	default:
		encoded = binary.LittleEndian.AppendUint64(encoded, uint64(value.Int()))
	}
	return appendString(dst, encoded)
}

// widenZeros makes floating-point bounds cover both zeros: Iceberg orders
// them, and other formats do not.
func widenZeros(lower, upper history.Value, kind history.Kind) (history.Value, history.Value) {
	if kind != history.Float && kind != history.Double {
		return lower, upper
	}
	if !lower.IsNull() && lower.Float() == 0 {
		lower = history.FloatValue(math.Copysign(0, -1))
	}
	if !upper.IsNull() && upper.Float() == 0 {
		upper = history.FloatValue(0)
	}
	return lower, upper
}

// avroType is how a manifest stores one partition field.
type avroType struct {
	name string // Avro's primitive, or "fixed"
	size int    // of a fixed

}

// avroTypeOf returns a partition field's storage, and its schema text.
func avroTypeOf(t history.Type, fieldID int) (avroType, string, error) {
	logical := func(base, attributes string) (avroType, string, error) {
		return avroType{name: base}, fmt.Sprintf(`{"type":%q,"logicalType":%s}`, base, attributes), nil
	}
	switch t.Kind {
	case history.Boolean, history.Int, history.Long, history.Float, history.Double, history.String:
		return avroType{name: string(t.Kind)}, fmt.Sprintf("%q", t.Kind), nil
	case history.Binary:
		return avroType{name: "bytes"}, `"bytes"`, nil
	case history.Date:
		return logical("int", `"date"`)
	case history.Time:
		return logical("long", `"time-micros"`)
	case history.Timestamp, history.TimestampNTZ:
		return logical("long", fmt.Sprintf(`"timestamp-micros","adjust-to-utc":%t`, t.Kind == history.Timestamp))
	case history.Decimal:
		size := history.DecimalBytes(t.Precision)
		return avroType{"fixed", size}, fmt.Sprintf(
			`{"type":"fixed","name":"decimal_%d","size":%d,"logicalType":"decimal","precision":%d,"scale":%d}`,
			fieldID, size, t.Precision, t.Scale), nil
	default:
		return avroType{}, "", fmt.Errorf("an Iceberg target cannot be partitioned by a %s column", t)
	}
}

// kind returns a kind whose bounds are encoded as the field's are.
func (t avroType) kind() history.Kind {
	switch t.name {
	case "fixed":
		return history.Decimal
	case "bytes":
		return history.Binary
	default:
		return history.Kind(t.name)
	}
}

func (t avroType) append(dst []byte, value history.Value) []byte {
	if value.IsNull() {
		return append(dst, absent)
	}
	dst = append(dst, present)
	switch t.name {
	case "boolean":
		return append(dst, byte(value.Int()))
	case "float":
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(value.Float())))
	case "double":
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(value.Float()))
	case "string", "bytes":
		return appendString(dst, value.Bytes())
	case "fixed":
		digits := value.AppendUnscaled(nil)
		for range t.size - len(digits) {
			dst = append(dst, byte(int8(digits[0])>>7))
		}
		return append(dst, digits[max(len(digits)-t.size, 0):]...)
	default:
		return appendLong(dst, value.Int())
	}
}

func (t avroType) read(d decoder) history.Value {
	if d.Long() == 0 {
		return history.Value{}
	}
	var scratch [8]byte
	switch t.name {
	case "boolean":
		copy(scratch[:], d.Take(1))
		return history.BoolValue(scratch[0] != 0)
	case "float":
		copy(scratch[:], d.Take(4))
		return history.FloatValue(float64(math.Float32frombits(binary.LittleEndian.Uint32(scratch[:]))))
	case "double":
		copy(scratch[:], d.Take(8))
		return history.FloatValue(math.Float64frombits(binary.LittleEndian.Uint64(scratch[:])))
	case "string", "bytes":
		return history.BytesValue(string(d.Bytes()))
	case "fixed":
		return history.DecimalFromBytes(d.Take(int64(t.size)))
	default:
		return history.IntValue(d.Long())
	}
}
