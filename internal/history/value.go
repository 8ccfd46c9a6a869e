package history

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

type valueClass uint8

const (
	nullClass valueClass = iota
	intClass
	floatClass
	bytesClass
	decimalClass
)

// Value is one primitive value, in a form that Iceberg's type promotions leave
// unchanged. The zero Value is null. Values are comparable with ==.
type Value struct {
	class valueClass
	num   int64
	text  string
}

// IntValue holds a boolean (0 or 1), an integer, a date in days, or a time or
// timestamp in microseconds (nanoseconds for the nanosecond kinds).
func IntValue(n int64) Value { return Value{class: intClass, num: n} }

// BoolValue holds a boolean.
func BoolValue(b bool) Value {
	if b {
		return IntValue(1)
	}
	return IntValue(0)
}

// FloatValue holds a double, or a float widened exactly. All NaNs are equal.
func FloatValue(f float64) Value {
	if math.IsNaN(f) {
		f = math.NaN()
	}
	return Value{class: floatClass, num: int64(math.Float64bits(f))}
}

// FloatToStore is Float with Java's NaN. Go's has other bits, and engines built on Arrow take it for another value.
func (v Value) FloatToStore() float64 {
	if v.IsNaN() {
		return math.Float64frombits(0x7ff8 << 48)
	}
	return v.Float()
}

// BytesValue holds a string, binary, fixed or UUID value.
func BytesValue(s string) Value { return Value{class: bytesClass, text: s} }

// DecimalValue holds a decimal's unscaled value.
func DecimalValue(unscaled *big.Int) Value {
	if unscaled.IsInt64() {
		return SmallDecimalValue(unscaled.Int64())
	}
	n := new(big.Int).Set(unscaled)
	length := n.BitLen()/8 + 1
	if n.Sign() < 0 {
		n.Add(n, new(big.Int).Lsh(big.NewInt(1), uint(8*length)))
	}
	return DecimalFromBytes(n.FillBytes(make([]byte, length)))
}

// SmallDecimalValue is DecimalValue without the allocation.
func SmallDecimalValue(unscaled int64) Value { return Value{class: decimalClass, num: unscaled} }

// DecimalFromBytes reads a big-endian two's-complement unscaled value.
func DecimalFromBytes(b []byte) Value {
	b = trimSignBytes(b)
	if len(b) > 8 {
		return Value{class: decimalClass, text: string(b)}
	}
	var n int64
	if len(b) > 0 && b[0] >= 0x80 {
		n = -1
	}
	for _, digit := range b {
		n = n<<8 | int64(digit)
	}
	return SmallDecimalValue(n)
}

func trimSignBytes(b []byte) []byte {
	for len(b) > 1 && (b[0] == 0 && b[1] < 0x80 || b[0] == 0xff && b[1] >= 0x80) {
		b = b[1:]
	}
	return b
}

// IsNull reports whether there is no value.
func (v Value) IsNull() bool { return v.class == nullClass }

// IsNaN reports whether the value is a floating-point NaN.
func (v Value) IsNaN() bool { return v.class == floatClass && math.IsNaN(v.Float()) }

// Int returns what IntValue was given.
func (v Value) Int() int64 { return v.num }

// Float returns what FloatValue was given.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.num)) }

// Bytes returns what BytesValue was given.
func (v Value) Bytes() string { return v.text }

// Unscaled returns a decimal's unscaled value.
func (v Value) Unscaled() *big.Int {
	if v.text == "" {
		return big.NewInt(v.num)
	}
	n := new(big.Int).SetBytes([]byte(v.text))
	if v.text[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(v.text))))
	}
	return n
}

// AppendUnscaled appends a decimal in the fewest two's-complement bytes.
func (v Value) AppendUnscaled(dst []byte) []byte {
	if v.text != "" {
		return append(dst, v.text...)
	}
	var full [8]byte
	for i := range full {
		full[i] = byte(v.num >> (56 - 8*i))
	}
	return append(dst, trimSignBytes(full[:])...)
}

// AppendKey appends an encoding that differs for any two different values.
func (v Value) AppendKey(dst []byte) []byte {
	dst = append(dst, '0'+byte(v.class))
	dst = append(strconv.AppendInt(dst, v.num, 16), ':')
	dst = append(strconv.AppendInt(dst, int64(len(v.text)), 16), ':')
	return append(dst, v.text...)
}

// AppendPacked is a quicker AppendKey, for keys that are never stored.
func (v Value) AppendPacked(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint64(append(dst, byte(v.class)), uint64(v.num))
	return append(binary.AppendUvarint(dst, uint64(len(v.text))), v.text...)
}

// Compare orders two non-null values of one type. The two zeros are equal, and
// NaN is below every number.
func (v Value) Compare(other Value) int {
	switch {
	case v.class == floatClass:
		return cmp.Compare(v.Float(), other.Float())
	case v.class == bytesClass:
		return strings.Compare(v.text, other.text)
	case v.text != "" || other.text != "":
		return v.Unscaled().Cmp(other.Unscaled())
	default:
		return cmp.Compare(v.num, other.num)
	}
}

// Format shows the value to a person.
func (v Value) Format(t Type) string {
	switch v.class {
	case nullClass:
		return "null"
	case floatClass:
		if t.Kind == Float {
			return strconv.FormatFloat(v.Float(), 'g', -1, 32)
		}
		return strconv.FormatFloat(v.Float(), 'g', -1, 64)
	case decimalClass:
		return new(big.Rat).SetFrac(v.Unscaled(), PowerOfTen(t.Scale)).FloatString(t.Scale)
	case bytesClass:
		if t.Kind == String {
			return strconv.Quote(v.text)
		}
		return "0x" + hex.EncodeToString([]byte(v.text))
	default:
		return formatInt(v.num, t.Kind)
	}
}

func formatInt(n int64, kind Kind) string {
	const wallClock = "2006-01-02T15:04:05.999999999"
	switch kind {
	case Boolean:
		return strconv.FormatBool(n != 0)
	case Date:
		return time.Unix(n*86400, 0).UTC().Format(time.DateOnly)
	case Time:
		return time.UnixMicro(n).UTC().Format("15:04:05.999999")
	case Timestamp:
		return time.UnixMicro(n).UTC().Format(time.RFC3339Nano)
	case TimestampNTZ:
		return time.UnixMicro(n).UTC().Format(wallClock)
	case TimestampNanos:
		return time.Unix(0, n).UTC().Format(time.RFC3339Nano)
	case TimestampNTZNanos:
		return time.Unix(0, n).UTC().Format(wallClock)
	default:
		return strconv.FormatInt(n, 10)
	}
}
