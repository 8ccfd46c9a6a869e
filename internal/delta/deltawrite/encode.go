package deltawrite

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
	"unique"

	"github.com/xlate-tables/xlate/internal/history"
)

// addEncoder spells out added files under one schema.
type addEncoder struct {
	schema    *history.Schema
	partition []*history.Field
	columns   []statsColumn
	keys      []string       // of the columns that have statistics
	slots     map[string]int // of a key among them
}

func newAddEncoder(schema *history.Schema) *addEncoder {
	e := &addEncoder{schema: schema, partition: partitionFields(schema), slots: map[string]int{}}
	e.columns = e.statsColumns(schema.Fields, false)
	return e
}

func (e *addEncoder) partitionValues(file *history.File) (string, error) {
	if len(e.partition) == 0 {
		return "{}", nil
	}
	values := make(map[string]string, len(e.partition))
	for _, field := range e.partition {
		value, found := file.Constant(field.Key)
		text, ok := PartitionText(value, field.Type)
		if !found || !ok {
			return "", fmt.Errorf("%s has no value for the partition column %s that Delta can hold", file.Path, field.Name)
		}
		values[field.Physical] = text
	}
	return e.restate(values), nil
}

// restate returns the values of the partition columns as a JSON object.
func (e *addEncoder) restate(values map[string]string) string {
	text := []byte{'{'}
	for i, field := range e.partition {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(appendString(text, field.Physical), ':')
		if values[field.Physical] == "" {
			text = append(text, "null"...)
		} else {
			text = appendString(text, values[field.Physical])
		}
	}
	return unique.Make(string(append(text, '}'))).Value()
}

// PartitionText returns a partition value as the log spells it, which is empty
// for null. It reports whether readers get the same value back.
func PartitionText(value history.Value, t history.Type) (string, bool) {
	if value.IsNull() {
		return "", true
	}
	switch t.Kind {
	case history.String, history.Binary:
		text := value.Bytes()
		return text, text != "" && text != "__HIVE_DEFAULT_PARTITION__" && utf8.ValidString(text)
	case history.Boolean, history.Int, history.Long, history.Decimal:
		return value.Format(t), true
	case history.Float, history.Double:
		// A float's digits are those of its double, so they survive a promotion.
		f := value.Float()
		return strings.NewReplacer("+Inf", "Infinity", "-Inf", "-Infinity").Replace(strconv.FormatFloat(f, 'g', -1, 64)), true
	case history.Date:
		text, ok := appendDate(nil, value.Int())
		return string(text), ok
	case history.Timestamp:
		text, ok := appendInstant(nil, value.Int(), "2006-01-02T15:04:05.000000Z")
		return string(text), ok
	case history.TimestampNTZ:
		text, ok := appendInstant(nil, value.Int(), "2006-01-02 15:04:05.000000")
		return string(text), ok
	}
	return "", false
}

func appendDate(text []byte, days int64) ([]byte, bool) {
	const microsPerDay = 86_400_000_000
	if days > math.MaxInt64/microsPerDay || days < math.MinInt64/microsPerDay {
		return text, false
	}
	text, ok := appendInstant(text, days*microsPerDay, time.RFC3339)
	return text[:len(text)-len("T00:00:00Z")], ok
}

// appendInstant reports false for the years that readers spell differently.
func appendInstant(text []byte, micros int64, layout string) ([]byte, bool) {
	at := time.UnixMicro(micros).UTC()
	year := at.Year()
	return at.AppendFormat(text, layout), year >= 1 && year <= 9999
}
