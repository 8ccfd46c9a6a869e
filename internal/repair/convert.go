package repair

import (
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/xlate-tables/xlate/internal/history"
)

const (
	microsPerDay  = 86_400_000_000
	nanosPerMicro = 1000
)

// conversion says how a column's values change on their way to its type in the copy.
type conversion string

const (
	unchanged conversion = ""
	// toInteger covers integers, dates, times and timestamps, in any unit.
	toInteger      conversion = "integer"
	toDecimal      conversion = "decimal"
	toFloating     conversion = "floating"
	doubleByDigits conversion = "digits"
	doubleByBits   conversion = "widened"
	toText         conversion = "text"
	// throughText spells a value and parses that, as a date or a rounded decimal.
	throughText conversion = "parsed"
)

func isInteger(kind history.Kind) bool {
	return kind == history.Byte || kind == history.Short || kind == history.Int || kind == history.Long
}

func isTimestamp(kind history.Kind) bool {
	return kind == history.Timestamp || kind == history.TimestampNTZ
}

// choose returns a stored column's type in the copy, and how its values get there.
func (c *chooser) choose(node *history.Node, field *history.Field, rebase bool) (_ storedType, _ conversion, ok bool) {
	from := storedAs(node)
	to := usualType(field.Type)
	if !from.valid() || !to.valid() {
		return to, unchanged, false
	}
	source, known := c.source[field.Key]
	isTime := to.Kind == history.Time || to.Kind == history.Long && known && source.Type.Kind == history.Time
	isNumber := isInteger(from.Kind) || from.Kind == history.Float || from.Kind == history.Double || from.Kind == history.Decimal
	switch {
	case from.Kind == history.Time && from.unit != history.Micros:
		return to, toInteger, isTime
	case from.Kind == history.Float && to.Kind == history.Double && c.FloatsByDigits:
		return to, doubleByDigits, true
	case c.ExactTypes && node.Fits(field.Type) && widening(from, to) != unchanged:
		return to, widening(from, to), true
	case node.Fits(field.Type) && (rebase || from.unit == history.Millis || from.physical == history.PhysicalInt96 && c.ConvertINT96):
		to.unit = history.Micros
		return to, toInteger, !rebase || from.unit != history.Nanos // Spark writes no nanoseconds
	case node.Fits(field.Type):
		stored := relabelled(node, to)
		if c.ExactTypes && to.Kind == history.Int {
			stored.Kind = history.Int
		}
		return stored, unchanged, true
	case isTimestamp(from.Kind) && isTimestamp(to.Kind):
		return to, toInteger, !rebase
	case from.Kind == history.Date && to.Kind == history.TimestampNTZ:
		return to, toInteger, true
	case node.Unsigned && (to.Kind == history.Int || to.Kind == history.Long):
		return to, toInteger, true
	case to.Kind == history.Decimal && from.Kind == history.Decimal && to.Scale >= from.Scale:
		return to, toDecimal, to.Precision-to.Scale >= from.Precision-from.Scale || c.NumbersAsText
	case to.Kind == history.Decimal && isInteger(from.Kind):
		return to, toDecimal, true
	case to.Kind == history.Decimal && isNumber, from.Kind == history.String && (to.Kind == history.Decimal || to.Kind == history.Date):
		return to, throughText, c.NumbersAsText
	case to.Kind == history.Double || to.Kind == history.Float:
		exact := to.Kind == history.Double && from.physical == history.PhysicalInt32
		return to, toFloating, isInteger(from.Kind) && (exact || c.NumbersAsText)
	case to.Kind == history.String:
		return to, toText, c.NumbersAsText && (isNumber || from.Kind == history.Date)
	default:
		return to, unchanged, false
	}
}

// widening returns the conversion of a type that fits another, if their values are stored in different ways.
func widening(from, to storedType) conversion {
	switch {
	case from.Kind == history.Float && to.Kind == history.Double:
		return doubleByBits
	case from.Kind == history.Decimal && from.Precision != to.Precision:
		return toDecimal
	case to.Kind == history.Long && from.physical == history.PhysicalInt32:
		return toInteger
	case to.Kind == history.TimestampNTZ && from.physical == history.PhysicalInt96:
		return toInteger
	default:
		return unchanged
	}
}

// relabelled keeps a column's physical type, under the annotation that every reader of the target's type takes.
func relabelled(node *history.Node, to storedType) storedType {
	s := storedAs(node)
	switch {
	case node.Unsigned:
		s.Kind = history.Int
	case s.physical == history.PhysicalInt96:
	case s.physical == history.PhysicalFixed && s.Kind != history.Decimal:
		s.Kind = history.Fixed
		if to.Kind == history.UUID && s.Length == to.Length {
			s.Kind = history.UUID
		}
	case s.Kind == history.Time, isTimestamp(s.Kind), s.Kind == history.String, s.Kind == history.Binary:
		s.Kind = to.Kind
	}
	return s
}

var errOverflow = errors.New("a value does not fit the column's type")

// converter appends one value in the copy's type. Both are as parquetfile.Values holds them.
type converter func(dst, value []byte) ([]byte, error)

// integerReader reads a stored integer, date, time or timestamp.
type integerReader func(value []byte) (int64, error)

// converter returns the column's conversion. Rebase, which may be nil, takes days or microseconds.
func (c *column) converter(rebase func(int64) (int64, error)) converter {
	read := readInteger(c.from)
	if rebase != nil {
		read = read.then(rebase)
	}
	switch c.conversion {
	case toDecimal:
		return decimalConverter(c.from, c.stored)
	case toFloating:
		return floatingConverter(read, c.stored)
	case toText:
		return textConverter(c.from, read)
	case throughText:
		return parsingConverter(c.from, c.stored)
	case doubleByDigits:
		return widenByDigits
	case doubleByBits:
		return widenByBits
	case unchanged:
		return func(dst, value []byte) ([]byte, error) { return append(dst, value...), nil }
	}
	if c.from.Type.Kind == history.Date && isTimestamp(c.stored.Kind) {
		read = read.times(microsPerDay)
	}
	if c.stored.unit == history.Nanos {
		read = read.times(nanosPerMicro)
	}
	to := c.stored
	return func(dst, value []byte) ([]byte, error) {
		n, err := read(value)
		if err == nil && !to.holds(n) {
			err = errOverflow
		}
		return to.appendInt(dst, n), err
	}
}

// readInteger gives times and timestamps in microseconds.
func readInteger(node *history.Node) integerReader {
	var read integerReader
	switch {
	case node.Physical == history.PhysicalInt96:
		return readINT96
	case node.Physical == history.PhysicalInt32 && node.Unsigned:
		read = func(value []byte) (int64, error) { return int64(binary.LittleEndian.Uint32(value)), nil }
	case node.Physical == history.PhysicalInt32:
		read = func(value []byte) (int64, error) { return int64(int32(binary.LittleEndian.Uint32(value))), nil }
	default:
		read = func(value []byte) (int64, error) {
			n := int64(binary.LittleEndian.Uint64(value))
			if n < 0 && node.Unsigned {
				return 0, errOverflow
			}
			return n, nil
		}
	}
	switch node.Unit {
	case history.Millis:
		return read.times(1000)
	case history.Nanos:
		return read.then(func(nanos int64) (int64, error) { return floorDiv(nanos, nanosPerMicro), nil })
	default:
		return read
	}
}

// readINT96 reads nanoseconds within a day, then a Julian day number.
func readINT96(value []byte) (int64, error) {
	const julianDayOf1970 = 2_440_588
	days := int64(int32(binary.LittleEndian.Uint32(value[8:]))) - julianDayOf1970
	within := int64(binary.LittleEndian.Uint64(value)) / nanosPerMicro
	midnight, fits := multiply(days, microsPerDay)
	micros := midnight + within
	if !fits || (micros < midnight) != (within < 0) {
		return 0, errOverflow
	}
	return micros, nil
}

func (read integerReader) then(change func(int64) (int64, error)) integerReader {
	return func(value []byte) (int64, error) {
		n, err := read(value)
		if err != nil {
			return 0, err
		}
		return change(n)
	}
}

func (read integerReader) times(factor int64) integerReader {
	return func(value []byte) (int64, error) {
		n, err := read(value)
		product, fits := multiply(n, factor)
		if !fits {
			return 0, errOverflow
		}
		return product, err
	}
}

// multiply takes a positive factor.
func multiply(n, factor int64) (product int64, fits bool) {
	high, low := bits.Mul64(uint64(n), uint64(factor))
	if n < 0 {
		high -= uint64(factor)
	}
	return int64(low), int64(high) == int64(low)>>63
}

func floorDiv(n, divisor int64) int64 {
	if n%divisor < 0 {
		return n/divisor - 1
	}
	return n / divisor
}

// readUnscaled reads an integer or decimal of any size.
func readUnscaled(node *history.Node) func(value []byte) history.Value {
	if node.Physical >= history.PhysicalBytes {
		return history.DecimalFromBytes
	}
	read := readInteger(node)
	return func(value []byte) history.Value {
		n, err := read(value)
		if err != nil { // an unsigned long past the signed ones
			return history.DecimalValue(new(big.Int).SetUint64(binary.LittleEndian.Uint64(value)))
		}
		return history.SmallDecimalValue(n)
	}
}

func decimalConverter(from *history.Node, to storedType) converter {
	read := readUnscaled(from)
	added := to.Scale
	if from.Type.Kind == history.Decimal {
		added -= from.Type.Scale
	}
	factor := history.PowerOfTen(added)
	bound := history.PowerOfTen(to.Precision)
	// Values below this convert without big numbers.
	small := int64(math.Pow10(max(min(to.Precision, 18)-added, 0)))
	return func(dst, value []byte) ([]byte, error) {
		if len(value) == 0 {
			return nil, errEmptyDecimal
		}
		unscaled := read(value)
		if n := unscaled.Int(); unscaled == history.SmallDecimalValue(n) && -small < n && n < small {
			return to.appendDecimal(dst, history.SmallDecimalValue(n*factor.Int64())), nil
		}
		scaled := unscaled.Unscaled()
		scaled.Mul(scaled, factor)
		if scaled.CmpAbs(bound) >= 0 {
			return nil, errOverflow
		}
		return to.appendDecimal(dst, history.DecimalValue(scaled)), nil
	}
}

var errEmptyDecimal = errors.New("a decimal has no bytes")

func floatingConverter(read integerReader, to storedType) converter {
	return func(dst, value []byte) ([]byte, error) {
		n, err := read(value)
		if to.Kind == history.Float {
			return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(n))), err
		}
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(float64(n))), err
	}
}

func widenByDigits(dst, value []byte) ([]byte, error) {
	var buffer [32]byte
	double, err := strconv.ParseFloat(string(appendScientific(buffer[:0], readFloating(value), 32)), 64)
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(double)), err
}

func widenByBits(dst, value []byte) ([]byte, error) {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(readFloating(value))), nil
}

// readFloating reads a float or a double.
func readFloating(value []byte) float64 {
	if len(value) == 4 {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(value)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(value))
}
