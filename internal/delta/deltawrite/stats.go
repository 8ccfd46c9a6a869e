package deltawrite

import (
	"math"
	"strconv"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
)

// boundLength is how many characters of a string bound are kept, as in Spark.
const boundLength = 32

// statsColumn is a column that statistics can name.
type statsColumn struct {
	label    []byte // the quoted physical name and a colon
	t        history.Type
	nested   bool
	slot     int
	children []statsColumn
}

func (e *addEncoder) statsColumns(fields []history.Field, nested bool) []statsColumn {
	var columns []statsColumn
	for _, field := range fields {
		column := statsColumn{label: append(appendString(nil, field.Physical), ':'), t: field.Type, nested: nested}
		switch kind := field.Type.Kind; {
		case kind == history.Struct:
			column.children = e.statsColumns(field.Type.Fields, true)
		case kind.Nested() || kind == history.Variant || e.schema.PartitionedBy(field.Key):
			continue
		default:
			column.slot = len(e.keys)
			e.slots[field.Key] = column.slot
			e.keys = append(e.keys, field.Key)
		}
		columns = append(columns, column)
	}
	return columns
}

// statistic appends one figure of a column, or reports false if there is no safe one.
type statistic func(text []byte, column *statsColumn, stats *history.ColumnStats) ([]byte, bool)

var sections = []struct {
	label string
	value statistic
}{{`,"minValues":`, appendMinimum}, {`,"maxValues":`, appendMaximum}, {`,"nullCount":`, appendNulls}}

// appendStats appends a file's statistics, which cover its deleted rows too.
func (e *addEncoder) appendStats(text []byte, file *history.File, hasDeletes bool, room *scratch) []byte {
	room.columns = room.columns[:0]
	if file.Stats != nil {
		room.columns = file.Stats.AppendTo(room.columns)
	}
	bySlot := append(room.bySlot[:0], make([]*history.ColumnStats, len(e.keys))...)
	room.bySlot = bySlot
	next := 0 // statistics usually come in the schema's order
	for i := range room.columns {
		slot := next
		found := next < len(e.keys) && e.keys[next] == room.columns[i].Key
		if !found {
			slot, found = e.slots[room.columns[i].Key]
		}
		if found {
			bySlot[slot] = &room.columns[i]
			next = slot + 1
		}
	}
	text = strconv.AppendInt(append(text, `{"numRecords":`...), file.Rows, 10)
	for _, section := range sections {
		if longer, ok := appendSection(append(text, section.label...), e.columns, bySlot, section.value); ok {
			text = longer
		}
	}
	if hasDeletes {
		text = append(text, `,"tightBounds":false`...)
	}
	return append(text, '}')
}

func appendSection(text []byte, columns []statsColumn, bySlot []*history.ColumnStats, value statistic) ([]byte, bool) {
	separator := byte('{')
	for i := range columns {
		column := &columns[i]
		longer := append(append(text, separator), column.label...)
		ok := false
		if column.t.Kind == history.Struct {
			longer, ok = appendSection(longer, column.children, bySlot, value)
		} else if stats := bySlot[column.slot]; stats != nil {
			longer, ok = value(longer, column, stats)
		}
		if ok {
			text = longer
			separator = ','
		}
	}
	return append(text, '}'), separator == ','
}

func isFloat(t history.Type) bool { return t.Kind == history.Float || t.Kind == history.Double }

func appendNulls(text []byte, column *statsColumn, stats *history.ColumnStats) ([]byte, bool) {
	// Iceberg's writers count a float's nulls themselves, and miss those of the struct around it.
	return strconv.AppendInt(text, stats.Nulls, 10), stats.Nulls >= 0 && (!column.nested || !isFloat(column.t))
}

func appendMinimum(text []byte, column *statsColumn, stats *history.ColumnStats) ([]byte, bool) {
	if column.t.Kind == history.String {
		return appendBound(text, column.t, history.ColumnStats{Lower: stats.Lower}.ShortenBounds(boundLength).Lower, -1)
	}
	return appendBound(text, column.t, withoutNaNs(column.t, stats, stats.Lower), -1)
}

func appendMaximum(text []byte, column *statsColumn, stats *history.ColumnStats) ([]byte, bool) {
	if column.t.Kind == history.String {
		return appendBound(text, column.t, history.ColumnStats{Upper: stats.Upper}.ShortenBounds(boundLength).Upper, 1)
	}
	return appendBound(text, column.t, withoutNaNs(column.t, stats, stats.Upper), 1)
}

// withoutNaNs drops a bound that a NaN may lie beyond: Delta's readers sort
// NaN above all numbers, where these bounds ignore it.
func withoutNaNs(t history.Type, stats *history.ColumnStats, bound history.Value) history.Value {
	if isFloat(t) && stats.NaNs != 0 {
		return history.Value{}
	}
	return bound
}

// appendBound rounds in the given direction, 1 or -1, where Delta keeps less than the value.
func appendBound(text []byte, t history.Type, bound history.Value, direction int64) ([]byte, bool) {
	if bound.IsNull() {
		return text, false
	}
	switch t.Kind {
	case history.Int, history.Long:
		return strconv.AppendInt(text, bound.Int(), 10), true
	case history.Decimal:
		return appendDecimal(text, bound, t)
	case history.String:
		return appendString(text, bound.Bytes()), true
	case history.Float, history.Double:
		f := bound.Float()
		if f == 0 && direction < 0 {
			return append(text, "-0.0"...), true
		} else if f == 0 {
			return append(text, "0.0"...), true
		}
		// A float's digits are those of its double, so they survive a promotion.
		return strconv.AppendFloat(text, f, 'g', -1, 64), !math.IsInf(f, 0) && !math.IsNaN(f)
	case history.Date:
		text, ok := appendDate(append(text, '"'), bound.Int())
		return append(text, '"'), ok
	case history.Timestamp:
		text, ok := appendMillis(append(text, '"'), roundToMillis(bound.Int(), direction))
		return append(text, `Z"`...), ok
	case history.TimestampNTZ:
		text, ok := appendMillis(append(text, '"'), roundToMillis(bound.Int(), direction))
		return append(text, '"'), ok
	}
	return text, false
}

// appendMillis gives 2006-01-02T15:04:05.000, by way of the one layout that Go formats quickly.
func appendMillis(text []byte, micros int64) ([]byte, bool) {
	text, ok := appendInstant(text, micros, time.RFC3339)
	millis := (micros%1e6 + 1e6) % 1e6 / 1000
	return append(text[:len(text)-len("Z")], '.', '0'+byte(millis/100), '0'+byte(millis/10%10), '0'+byte(millis%10)), ok
}

func roundToMillis(micros, direction int64) int64 {
	rounded := micros / 1000 * 1000
	if (micros-rounded)*direction > 0 {
		rounded += 1000 * direction
	}
	return rounded
}

func appendDecimal(text []byte, bound history.Value, t history.Type) ([]byte, bool) {
	digits := strconv.AppendInt(make([]byte, 0, 20), bound.Int(), 10)
	if bound != history.SmallDecimalValue(bound.Int()) {
		digits = bound.Unscaled().Append(nil, 10)
	}
	if digits[0] == '-' {
		text = append(text, '-')
		digits = digits[1:]
	}
	whole := len(digits) - t.Scale
	if whole > 0 {
		text = append(text, digits[:whole]...)
	} else {
		text = append(text, '0')
	}
	if t.Scale > 0 {
		text = append(text, '.')
		for range -whole {
			text = append(text, '0')
		}
		text = append(text, digits[max(whole, 0):]...)
	}
	return text, len(digits) <= t.Precision
}
