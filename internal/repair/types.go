package repair

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
)

const maxPrecision = 38

// storedType is a physical type with its annotation. Timestamps of every unit
// are Timestamp or TimestampNTZ, and Length is that of any fixed-length type.
type storedType struct {
	history.Type
	physical history.Physical
	unit     history.TimeUnit
}

func storedAs(node *history.Node) storedType { return storedType{node.Type, node.Physical, node.Unit} }

var usualPhysical = map[history.Kind]history.Physical{
	history.Boolean: history.PhysicalBoolean, history.Void: history.PhysicalInt32,
	history.Byte: history.PhysicalInt32, history.Short: history.PhysicalInt32, history.Int: history.PhysicalInt32,
	history.Date: history.PhysicalInt32, history.Long: history.PhysicalInt64, history.Time: history.PhysicalInt64,
	history.Timestamp: history.PhysicalInt64, history.TimestampNTZ: history.PhysicalInt64,
	history.Float: history.PhysicalFloat, history.Double: history.PhysicalDouble,
	history.String: history.PhysicalBytes, history.Binary: history.PhysicalBytes,
	history.Fixed: history.PhysicalFixed, history.UUID: history.PhysicalFixed,
}

// usualType is how Spark and Iceberg store a table's type.
func usualType(t history.Type) storedType {
	s := storedType{Type: history.Type{Kind: t.Kind, Precision: t.Precision, Scale: t.Scale, Length: t.Length}}
	switch t.Kind {
	case history.TimestampNanos:
		s.Kind = history.Timestamp
		s.unit = history.Nanos
	case history.TimestampNTZNanos:
		s.Kind = history.TimestampNTZ
		s.unit = history.Nanos
	case history.UUID:
		s.Length = 16
	}
	s.physical = usualPhysical[s.Kind]
	switch {
	case t.Kind != history.Decimal:
	case t.Precision <= 9:
		s.physical = history.PhysicalInt32
	case t.Precision <= 18:
		s.physical = history.PhysicalInt64
	default:
		s.physical = history.PhysicalFixed
		s.Length = history.DecimalBytes(min(t.Precision, maxPrecision))
	}
	return s
}

// valid reports whether the type is a known primitive one, on a physical type that the format allows it.
func (s storedType) valid() bool {
	usual, known := usualPhysical[s.Kind]
	switch {
	case s.physical == history.PhysicalFixed && (s.Length <= 0 || s.Length > math.MaxInt32):
		return false
	case s.Kind == history.Decimal:
		holdsDigits := s.physical == history.PhysicalInt32 || s.physical == history.PhysicalInt64 || s.physical >= history.PhysicalBytes
		return holdsDigits && s.Precision > 0 && s.Precision <= maxPrecision && s.Scale >= 0 && s.Scale <= s.Precision
	case s.Kind == history.Time && s.unit == history.Millis:
		return s.physical == history.PhysicalInt32
	case s.Kind == history.Timestamp && s.physical == history.PhysicalInt96:
		return s.unit == history.Micros
	default:
		return known && s.physical == usual && (s.Kind != history.UUID || s.Length == 16)
	}
}

// width is the size of a value, or 0 for a byte array.
func (s storedType) width() int { return [...]int{1, 4, 8, 12, 4, 8, 0, s.Length}[s.physical] }

// encode returns a value as parquetfile.Values holds it.
func (s storedType) encode(value history.Value) (encoded []byte, ok bool) {
	switch {
	case !s.valid():
		return nil, false
	case s.Kind == history.Decimal:
		unscaled := value.Unscaled()
		if unscaled.CmpAbs(history.PowerOfTen(s.Precision)) >= 0 {
			return nil, false
		}
		return s.appendDecimal(nil, value), true
	case s.physical == history.PhysicalBoolean:
		return []byte{byte(value.Int())}, true
	case s.physical == history.PhysicalFloat:
		return binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(value.Float()))), true
	case s.physical == history.PhysicalDouble:
		return binary.LittleEndian.AppendUint64(nil, math.Float64bits(value.FloatToStore())), true
	case s.physical >= history.PhysicalBytes:
		return []byte(value.Bytes()), s.physical == history.PhysicalBytes || len(value.Bytes()) == s.Length
	default:
		return s.appendInt(nil, value.Int()), s.holds(value.Int())
	}
}

func (s storedType) holds(n int64) bool {
	return s.physical == history.PhysicalInt64 || n == int64(int32(n))
}

func (s storedType) appendInt(dst []byte, n int64) []byte {
	if s.physical == history.PhysicalInt32 {
		return binary.LittleEndian.AppendUint32(dst, uint32(n))
	}
	return binary.LittleEndian.AppendUint64(dst, uint64(n))
}

// appendDecimal takes a value within the precision of one of usualType's decimals.
func (s storedType) appendDecimal(dst []byte, value history.Value) []byte {
	if s.physical != history.PhysicalFixed {
		return s.appendInt(dst, value.Int())
	}
	var buffer [16]byte
	digits := value.AppendUnscaled(buffer[:0])
	for range s.Length - len(digits) {
		dst = append(dst, byte(int8(digits[0])>>7))
	}
	return append(dst, digits...)
}

func rootElement(children int) parquetfile.Record {
	return parquetfile.Record{}.WithText(elementName, "table").WithInt32(elementChildren, int32(children))
}

// element describes the column to a footer, but for its number of children.
func (c *column) element() parquetfile.Record {
	e := parquetfile.Record{}.WithText(elementName, c.name).WithInt32(elementRepetition, c.repetition)
	if c.hasID {
		e = e.WithInt32(elementID, c.id)
	}
	if len(c.children) == 0 {
		e = e.WithInt32(elementType, int32(c.stored.physical))
	}
	if len(c.children) == 0 && c.stored.physical == history.PhysicalFixed {
		e = e.WithInt32(elementLength, int32(c.stored.Length))
	}
	return c.stored.annotate(e)
}

const noConvertedType = -1

// annotations has each kind's member of the union of logical types, and the converted type that older readers go by.
var annotations = map[history.Kind]struct {
	logical   int
	converted deprecated.ConvertedType
}{
	history.String: {1, deprecated.UTF8}, history.Map: {2, deprecated.Map}, history.List: {3, deprecated.List},
	history.Decimal: {5, deprecated.Decimal}, history.Date: {6, deprecated.Date}, history.Time: {7, deprecated.TimeMicros},
	history.Timestamp: {8, deprecated.TimestampMicros}, history.TimestampNTZ: {8, deprecated.TimestampMicros},
	history.Byte: {10, deprecated.Int8}, history.Short: {10, deprecated.Int16},
	history.Void: {11, noConvertedType}, history.UUID: {14, noConvertedType}, history.Variant: {16, noConvertedType},
}

func (s storedType) annotate(e parquetfile.Record) parquetfile.Record {
	annotation, ok := annotations[s.Kind]
	if !ok || s.physical == history.PhysicalInt96 {
		return e
	}
	var parameters parquetfile.Record
	switch s.Kind {
	case history.Decimal:
		e = e.WithInt32(elementScale, int32(s.Scale)).WithInt32(elementPrecision, int32(s.Precision))
		parameters = parameters.WithInt32(1, int32(s.Scale)).WithInt32(2, int32(s.Precision))
	case history.Byte:
		parameters = parameters.WithInt8(1, 8).WithBool(2, true)
	case history.Short:
		parameters = parameters.WithInt8(1, 16).WithBool(2, true)
	case history.Time, history.Timestamp, history.TimestampNTZ:
		unit := map[history.TimeUnit]int{history.Millis: 1, history.Micros: 2, history.Nanos: 3}[s.unit]
		parameters = parameters.WithBool(1, s.Kind == history.Timestamp).WithRecord(2, parquetfile.Record{}.WithRecord(unit, nil))
	case history.Variant:
		parameters = parameters.WithInt8(1, 1) // the version of its encoding
	}
	if annotation.converted != noConvertedType && s.unit == history.Micros {
		e = e.WithInt32(elementConverted, int32(annotation.converted))
	}
	return e.WithRecord(elementLogical, parquetfile.Record{}.WithRecord(annotation.logical, parameters))
}
