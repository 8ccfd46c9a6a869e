package repair

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
)

var errUncertainCast = errors.New("a value is one that the source's readers do not all convert alike")

// textConverter spells numbers and dates as Spark's CAST does.
func textConverter(from *history.Node, read integerReader) converter {
	switch from.Type.Kind {
	case history.Float, history.Double:
		return func(dst, value []byte) ([]byte, error) {
			return appendJavaFloat(dst, readFloating(value), 8*len(value)), nil
		}
	case history.Date:
		return func(dst, value []byte) ([]byte, error) {
			days, err := read(value)
			if err != nil {
				return nil, err
			}
			return appendDate(dst, days)
		}
	case history.Decimal:
		return decimalSpeller(from)
	default:
		return func(dst, value []byte) ([]byte, error) {
			n, err := read(value)
			return strconv.AppendInt(dst, n, 10), err
		}
	}
}

func decimalSpeller(from *history.Node) converter {
	read := readUnscaled(from)
	bound := history.PowerOfTen(from.Type.Precision)
	return func(dst, value []byte) ([]byte, error) {
		if len(value) == 0 {
			return nil, errEmptyDecimal
		}
		decimal := read(value)
		unscaled := decimal.Unscaled()
		if unscaled.CmpAbs(bound) >= 0 {
			return nil, errOverflow
		}
		if exponent := len(unscaled.Abs(unscaled).String()) - 1 - from.Type.Scale; exponent < -6 {
			return nil, errUncertainCast // it has an exponent or none, as Spark's ANSI mode decides
		}
		return append(dst, decimal.Format(from.Type)...), nil
	}
}

// appendDate refuses the days that Java's older calendar spells in another way, or lacks.
func appendDate(dst []byte, days int64) ([]byte, error) {
	const skippedIn1582 = 10
	date := time.Unix(days*secondsPerDay, 0).UTC()
	if date.Year() < 1 || date.Year() > 9999 || days < firstGregorianDay && days >= firstGregorianDay-skippedIn1582 {
		return nil, errUncertainCast
	}
	return date.AppendFormat(dst, time.DateOnly), nil
}

// plainNumber is bounded, so that no text asks for a huge power of ten.
var plainNumber = regexp.MustCompile(`^[+-]?(\d{1,80}(\.\d{0,80})?|\.\d{1,80})([eE][+-]?\d{1,3})?$`)

// parsingConverter takes only the spellings on which Spark's CAST and Java's parsers agree.
func parsingConverter(from *history.Node, to storedType) converter {
	if to.Kind == history.Date {
		return func(dst, value []byte) ([]byte, error) {
			date, err := time.Parse("2006-1-2", string(value))
			if err != nil {
				return nil, errUncertainCast
			}
			return to.appendInt(dst, date.Unix()/secondsPerDay), nil
		}
	}
	unit := new(big.Rat).SetInt(history.PowerOfTen(to.Scale))
	bound := history.PowerOfTen(to.Precision)
	return func(dst, value []byte) ([]byte, error) {
		text := string(value)
		switch from.Type.Kind {
		case history.Float, history.Double:
			text = string(appendScientific(nil, readFloating(value), 8*len(value)))
		case history.Decimal:
			text = readUnscaled(from)(value).Format(from.Type)
		}
		if len(value) == 0 || !plainNumber.MatchString(text) {
			return nil, errUncertainCast
		}
		number, _ := new(big.Rat).SetString(text)
		number.Mul(number, unit)
		// Half a unit more, cut toward zero, rounds halves away from it.
		number.Add(number, big.NewRat(int64(number.Sign()), 2))
		unscaled := new(big.Int).Quo(number.Num(), number.Denom())
		if unscaled.CmpAbs(bound) >= 0 {
			return nil, errOverflow
		}
		return to.appendDecimal(dst, history.DecimalValue(unscaled)), nil
	}
}

// appendScientific writes the digits that Java specifies: the fewest that tell the value from its neighbours, but at least two.
func appendScientific(dst []byte, f float64, size int) []byte {
	text := strconv.AppendFloat(dst, f, 'e', -1, size)
	if bytes.IndexByte(text[len(dst):], '.') < 0 {
		return strconv.AppendFloat(dst, f, 'e', 1, size)
	}
	return text
}

func appendJavaFloat(dst []byte, f float64, size int) []byte {
	switch magnitude := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case magnitude < 1e7 && f == math.Trunc(f):
		return strconv.AppendFloat(dst, f, 'f', 1, size)
	case magnitude < 1e7 && magnitude >= 1e-3:
		return strconv.AppendFloat(dst, f, 'f', -1, size)
	}
	digits, exponent, _ := bytes.Cut(appendScientific(nil, f, size), []byte("e"))
	power, _ := strconv.Atoi(string(exponent)) // AppendFloat wrote it
	return fmt.Appendf(dst, "%sE%d", digits, power)
}
