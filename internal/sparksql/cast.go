// Package sparksql reads what Spark and Hive write as text: types, and the values of partitions.
package sparksql

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
)

// Spark reads a partition value by casting its text, outside ANSI mode. That
// takes every spelling that other engines take, and many more.

// ErrNull means that Spark's cast gives null. Other readers fail on such a text.
var ErrNull = errors.New("not a value of the type")

// HiveNull is a folder's name for null.
const HiveNull = "__HIVE_DEFAULT_PARTITION__"

const secondsPerDay = 86400

var integerBits = map[history.Kind]int{history.Byte: 8, history.Short: 16, history.Int: 32, history.Long: 64}

// Cast reads a text as a type. Zone is that of a timestamp which names none. A type that is no number, time or boolean keeps the text.
func Cast(text string, t history.Type, zone *time.Location) (history.Value, error) {
	switch t.Kind {
	case history.Boolean:
		return castBoolean(text)
	case history.Byte, history.Short, history.Int, history.Long:
		return castInteger(text, integerBits[t.Kind])
	case history.Float, history.Double:
		return castFloat(text, t.Kind)
	case history.Decimal:
		return castDecimal(text, t)
	case history.Date:
		return castDate(text)
	case history.Timestamp, history.TimestampNTZ:
		value, _, err := CastTimestamp(text, t.Kind, zone)
		return value, err
	case history.Struct, history.List, history.Map:
		return history.Value{}, errors.New("a nested column cannot partition a table")
	default:
		return history.BytesValue(text), nil
	}
}

var (
	integerText = regexp.MustCompile(`^([+-]?)(\d*)(\.\d*)?$`)
	floatText   = regexp.MustCompile(`(?i)^([+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|` +
		`0x(?:[\da-f]+\.?[\da-f]*|\.[\da-f]+)p[+-]?\d+))[df]?$`)
	decimalText = regexp.MustCompile(`^[+-]?(?:\p{Nd}+\.?\p{Nd}*|\.\p{Nd}+)(?:[eE][+-]?\p{Nd}+)?$`)
	dateText    = regexp.MustCompile(`(?s)^([+-]?\d{4,7})(?:-(\d\d?)(?:-(\d\d?)(?:[ T].*)?)?)?$`)
	// A zone may follow only the seconds.
	timestampText = regexp.MustCompile(`(?s)^([+-]?\d{4,6})(?:-(\d\d?)(?:-(\d\d?)` +
		`(?:[ T](\d\d?)(?::(\d\d?)(?::(\d\d?)(?:\.(\d*))?(.*))?)?)?)?)?$`)
	timeOnlyText = regexp.MustCompile(`^(?:T\d|\d\d?:\d)`)
	offsetText   = regexp.MustCompile(`^(?:UTC|GMT|UT)?([+-])(?:(\d\d?)(?::(\d\d?)|:(\d\d):(\d\d))?|(\d\d)(\d\d)(\d\d)?)$`)
	regionText   = regexp.MustCompile(`^[A-Za-z][\w~/.+-]+$`)
)

// trimControls takes off spaces and ASCII's control characters.
func trimControls(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' || r == 0x7f })
}

// trimAsJava leaves DEL, as Java's parsers of numbers do.
func trimAsJava(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' })
}

func castBoolean(text string) (history.Value, error) {
	switch strings.ToLower(trimControls(text)) {
	case "true", "t", "yes", "y", "1":
		return history.BoolValue(true), nil
	case "false", "f", "no", "n", "0":
		return history.BoolValue(false), nil
	}
	return history.Value{}, ErrNull
}

// castInteger drops a fraction.
func castInteger(text string, bits int) (history.Value, error) {
	parts := integerText.FindStringSubmatch(trimControls(text))
	if parts == nil || parts[2]+parts[3] == "" {
		return history.Value{}, ErrNull
	}
	n, err := strconv.ParseInt(parts[1]+"0"+parts[2], 10, bits)
	if err != nil {
		return history.Value{}, ErrNull
	}
	return history.IntValue(n), nil
}

func castFloat(text string, kind history.Kind) (history.Value, error) {
	text = trimAsJava(text)
	if parts := floatText.FindStringSubmatch(text); parts != nil {
		value, _ := ParseFloat(parts[1], kind) // a number that is too large is infinite
		return value, nil
	}
	switch lower := strings.ToLower(text); {
	case lower == "nan" || text == "+NaN" || text == "-NaN":
		return history.FloatValue(math.NaN()), nil
	case lower == "-inf" || lower == "-infinity":
		return history.FloatValue(math.Inf(-1)), nil
	case strings.TrimPrefix(lower, "+") == "inf" || strings.TrimPrefix(lower, "+") == "infinity":
		return history.FloatValue(math.Inf(1)), nil
	}
	return history.Value{}, ErrNull
}

func castDecimal(text string, t history.Type) (history.Value, error) {
	text = trimAsJava(text)
	if !decimalText.MatchString(text) {
		return history.Value{}, ErrNull
	}
	unscaled, ok := ParseDecimal(text, t.Scale)
	switch {
	case !ok:
		return history.Value{}, errors.New("it is too long, or its digits are not ASCII")
	case unscaled.CmpAbs(history.PowerOfTen(t.Precision)) >= 0:
		return history.Value{}, ErrNull
	}
	return history.DecimalValue(unscaled), nil
}

// castDate drops whatever follows the day.
func castDate(text string) (history.Value, error) {
	parts := dateText.FindStringSubmatch(trimControls(text))
	if parts == nil {
		return history.Value{}, ErrNull
	}
	day, ok := calendarDay(parts[1], parts[2], parts[3])
	days := day.Unix() / secondsPerDay
	if !ok || days != int64(int32(days)) {
		return history.Value{}, ErrNull
	}
	return history.IntValue(days), nil
}

// numberIn takes digits that a pattern has matched. No digits are zero.
func numberIn(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// calendarDay takes the first month and day where they are left out.
func calendarDay(yearText, monthText, dayText string) (time.Time, bool) {
	month, day := time.Month(numberIn(cmp.Or(monthText, "1"))), numberIn(cmp.Or(dayText, "1"))
	date := time.Date(numberIn(yearText), month, day, 0, 0, 0, 0, time.UTC)
	return date, date.Month() == month && date.Day() == day
}

// castWallTime returns a date and time of day, taken as UTC, and the zone that the text names, or nil.
func castWallTime(text string) (time.Time, *time.Location, error) {
	const microDigits = 6
	parts := timestampText.FindStringSubmatch(trimControls(text))
	if parts == nil {
		return time.Time{}, nil, ErrNull
	}
	day, ok := calendarDay(parts[1], parts[2], parts[3])
	hours, minutes, seconds := numberIn(parts[4]), numberIn(parts[5]), numberIn(parts[6])
	if !ok || hours > 23 || minutes > 59 || seconds > 59 {
		return time.Time{}, nil, ErrNull
	}
	micros := numberIn((parts[7] + "000000")[:microDigits])
	wall := day.Add(time.Duration(hours*3600+minutes*60+seconds)*time.Second + time.Duration(micros)*time.Microsecond)
	if parts[8] == "" {
		return wall, nil, nil
	}
	zone, err := zoneNamed(trimAsJava(parts[8]))
	return wall, zone, err
}

// CastTimestamp reads a text that names no zone in the given one, and reports that it did.
func CastTimestamp(text string, kind history.Kind, fallback *time.Location) (_ history.Value, zoneless bool, _ error) {
	wall, zone, err := castWallTime(text)
	switch {
	case kind == history.Timestamp && timeOnlyText.MatchString(trimControls(text)):
		return history.Value{}, false, errors.New("it has no date, so Spark takes the day on which it reads")
	case err != nil:
		return history.Value{}, false, err
	case kind == history.TimestampNTZ:
		zone = time.UTC
	}
	instant := instantIn(wall, cmp.Or(zone, fallback))
	if instant.Before(time.UnixMicro(math.MinInt64)) || instant.After(time.UnixMicro(math.MaxInt64)) {
		return history.Value{}, false, ErrNull
	}
	return history.IntValue(instant.UnixMicro()), zone == nil, nil
}

// instantIn reads a wall time in a zone. Like Java, it takes the offset
// from before a change of clocks, which the time package leaves undefined.
func instantIn(wall time.Time, zone *time.Location) time.Time {
	offsetAt := func(at time.Time) time.Duration {
		_, seconds := at.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offsetAt(wall.Add(-24*time.Hour)), offsetAt(wall.Add(24*time.Hour))
	if offsetAt(wall.Add(-before)) != before && offsetAt(wall.Add(-after)) == after {
		return wall.Add(-after)
	}
	return wall.Add(-before)
}

// zoneAliases holds Java's abbreviations, and its names for UTC.
var zoneAliases = map[string]string{
	"Z": "+0", "UT": "+0", "UTC": "+0", "GMT": "+0", "EST": "-5", "MST": "-7", "HST": "-10",
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo",
	"AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare", "CNT": "America/St_Johns",
	"CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa", "ECT": "Europe/Paris", //nolint:misspell // Java's
	"IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "MIT": "Pacific/Apia", "NET": "Asia/Yerevan",
	"NST": "Pacific/Auckland", "PLT": "Asia/Karachi", "PNT": "America/Phoenix", "PRT": "America/Puerto_Rico",
	"PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
}

func zoneNamed(name string) (*time.Location, error) {
	const largestOffset = 18 * 3600
	name = cmp.Or(zoneAliases[name], name)
	if parts := offsetText.FindStringSubmatch(name); parts != nil {
		hours, minutes, seconds := numberIn(parts[2]+parts[6]), numberIn(parts[3]+parts[4]+parts[7]), numberIn(parts[5]+parts[8])
		offset := hours*3600 + minutes*60 + seconds
		if minutes > 59 || seconds > 59 || offset > largestOffset {
			return nil, ErrNull
		}
		return time.FixedZone(name, numberIn(parts[1]+"1")*offset), nil
	}
	if !regionText.MatchString(name) {
		return nil, ErrNull
	}
	zone, err := time.LoadLocation(name)
	// Java may know a zone that Go does not, so this is no null. Two names stand for the machine's own zone.
	if err != nil || name == "Local" || name == "localtime" {
		return nil, fmt.Errorf("the zone %q is unknown", name)
	}
	return zone, nil
}
