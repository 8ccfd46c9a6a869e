package delta

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
)

// partition is a file's partition values. Files with the same text share one.
type partition struct {
	text   string
	values []history.PartitionValue
}

// partitionParser reads partition values under one schema.
type partitionParser struct {
	columns []history.Column
	zone    *time.Location
	parsed  map[string]*partition
	// issues holds the guesses made so far, once for each column.
	issues []history.Issue
}

func newPartitionParser(schema *history.Schema, zone *time.Location) *partitionParser {
	parser := &partitionParser{zone: zone, parsed: map[string]*partition{}}
	columns := schema.ByKey()
	for _, field := range schema.Partition {
		parser.columns = append(parser.columns, columns[field.Key])
	}
	return parser
}

func (p *partitionParser) sameTypes(other *partitionParser) bool {
	return slices.EqualFunc(p.columns, other.columns, func(a, b history.Column) bool { return a.Type.String() == b.Type.String() })
}

// partitionText is a partition value. Delta's readers take a bare number or
// boolean as its text, and a null as the empty string, which also means null.
type partitionText string

func (t *partitionText) UnmarshalJSON(raw []byte) error {
	if bytes.ContainsAny(raw[:1], `"n{[`) {
		return json.Unmarshal(raw, (*string)(t))
	}
	*t = partitionText(raw)
	return nil
}

func (p *partitionParser) parse(text string) (*partition, error) {
	if known := p.parsed[text]; known != nil {
		return known, nil
	}
	var texts map[string]partitionText
	if text != "" && len(p.columns) > 0 {
		if err := json.Unmarshal([]byte(text), &texts); err != nil {
			return nil, fmt.Errorf("its partition values are malformed (%w)", err)
		}
	}
	result := &partition{text: text}
	for _, column := range p.columns {
		literal := string(lookupFold(texts, column.Physical))
		value, ok := p.parseValue(literal, column)
		if !ok {
			return nil, fmt.Errorf("its partition value %q for %s is not a %s", literal, column.Name, column.Type)
		}
		field := history.PartitionField{Key: column.Key, Transform: history.Identity}
		result.values = append(result.values, history.PartitionValue{PartitionField: field, Value: value})
	}
	p.parsed[text] = result
	return result, nil
}

func lookupFold(texts map[string]partitionText, name string) partitionText {
	if text, ok := texts[name]; ok {
		return text
	}
	for key, text := range texts {
		if strings.EqualFold(key, name) {
			return text
		}
	}
	return ""
}

var integerBits = map[history.Kind]int{history.Byte: 8, history.Short: 16, history.Int: 32, history.Long: 64}

func (p *partitionParser) parseValue(text string, column history.Column) (history.Value, bool) {
	kind := column.Type.Kind
	switch {
	case text == "":
		return history.Value{}, true
	case kind == history.String:
		return history.BytesValue(text), true
	case kind == history.Binary:
		if strings.Contains(text, `\u00`) {
			p.guess(
				finding.PartitionValueAmbiguous,
				column,
				"has values such as %q, which may be escapes that a writer other than Spark made.",
				text,
			)
		}
		return history.BytesValue(text), true
	case text == "__HIVE_DEFAULT_PARTITION__":
		return history.Value{}, true // some writers log the folder's name for null
	}
	text = strings.TrimSpace(text)
	switch kind {
	case history.Boolean:
		return history.BoolValue(strings.EqualFold(text, "true")), strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
	case history.Byte, history.Short, history.Int, history.Long:
		n, err := strconv.ParseInt(text, 10, integerBits[kind])
		return history.IntValue(n), err == nil
	case history.Float, history.Double:
		return parseFloat(text, kind)
	case history.Decimal:
		unscaled, ok := parseDecimal(text, column.Type.Scale)
		if !ok || unscaled.CmpAbs(powerOfTen(column.Type.Precision)) >= 0 {
			return history.Value{}, false
		}
		return history.DecimalValue(unscaled), true
	case history.Date:
		day, _, _ := strings.Cut(strings.Replace(text, "T", " ", 1), " ") // a cast drops the time of day
		days, ok := parseDate(day)
		return history.IntValue(days), ok
	case history.Timestamp, history.TimestampNTZ:
		return p.parseTime(text, column)
	default:
		// The column's type blocks the version, so its value is never used.
		return history.BytesValue(text), !kind.Nested()
	}
}

func (p *partitionParser) parseTime(text string, column history.Column) (history.Value, bool) {
	t, ok := parseTimestamp(text)
	switch {
	case column.Type.Kind == history.TimestampNTZ:
		return history.IntValue(t.wall.UnixMicro()), ok
	case t.zoned:
		return history.IntValue(t.micros()), ok
	default:
		if p.zone == nil {
			p.guess(finding.PartitionZoneAssumed, column, "has values without a zone, which the plan reads in UTC.")
		}
		return history.IntValue(t.microsIn(cmp.Or(p.zone, time.UTC))), ok
	}
}

func (p *partitionParser) guess(code finding.Code, column history.Column, detail string, args ...any) {
	for _, issue := range p.issues {
		if issue.Subject == column.Path {
			return
		}
	}
	p.issues = append(p.issues, history.Issue{
		Code: code, Subject: column.Path, Column: true,
		Detail: "Partition column " + column.Path + " " + fmt.Sprintf(detail, args...),
	})
}

func parseFloat(text string, kind history.Kind) (history.Value, bool) {
	bits := 64
	if kind == history.Float {
		bits = 32
	}
	f, err := strconv.ParseFloat(text, bits)
	return history.FloatValue(f), err == nil
}
