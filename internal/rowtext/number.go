package rowtext

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
)

var (
	numberSigns = strings.NewReplacer(
		"\u2212", "-", "\u2013", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", " ", "'", " ", "_", " ",
	)
	// Digits come in groups of three, or as in India of two before the last three.
	withPoint = regexp.MustCompile(`^[-+]?(\d+|[1-9]\d{0,2}(([ ,]\d{3})+|(,\d\d)+,\d{3}))?(\.\d*)?([eE][-+]?\d{1,3})?$`)
	withComma = regexp.MustCompile(`^[-+]?(\d+|[1-9]\d{0,2}([ .]\d{3})+)(,\d+)?([eE][-+]?\d{1,3})?$`)

	specialFloats = map[string]float64{
		"nan": math.NaN(), "inf": math.Inf(1), "infinity": math.Inf(1), "-inf": math.Inf(-1), "-infinity": math.Inf(-1),
	}
	integerBits = map[history.Kind]int{history.Byte: 8, history.Short: 16, history.Int: 32, history.Long: 64}
)

func parseNumber(text string, t history.Type) (history.Value, error) {
	isFloat := t.Kind == history.Float || t.Kind == history.Double
	if special, ok := specialFloats[strings.ToLower(strings.TrimPrefix(text, "+"))]; ok && isFloat {
		return history.FloatValue(special), nil
	}
	text = numberSigns.Replace(text)
	var readings []string
	if withPoint.MatchString(text) {
		readings = append(readings, strings.NewReplacer(" ", "", ",", "").Replace(text))
	}
	if withComma.MatchString(text) {
		readings = append(readings, strings.NewReplacer(" ", "", ".", "", ",", ".").Replace(text))
	}
	if len(readings) == 0 {
		return history.Value{}, errNotANumber
	}
	value, err := exactNumber(readings[0], t)
	// What xlate prints, it reads back.
	printed := err == nil && (isFloat && !strings.Contains(text, ",") || string(appendValue(nil, value, &t)) == text)
	if len(readings) == 1 || printed {
		return value, err
	}
	other, otherErr := exactNumber(readings[1], t)
	switch {
	case otherErr != nil || err == nil && other == value:
		return value, err
	case err != nil && strings.Contains(text, ","):
		return other, nil
	default:
		return history.Value{}, fmt.Errorf("it could be %s or %s; write it without a mark between the thousands", readings[0], readings[1])
	}
}

var (
	errNotANumber = errors.New("write a number such as -1234.5, with no unit")
	errOutOfRange = errors.New("it is outside the range of the type")
)

func exactNumber(text string, t history.Type) (history.Value, error) {
	const longest = 400
	number, ok := new(big.Rat).SetString(text[:min(len(text), longest)])
	if !ok || len(text) > longest {
		return history.Value{}, errNotANumber
	}
	if t.Kind == history.Float || t.Kind == history.Double {
		f, err := strconv.ParseFloat(text, map[history.Kind]int{history.Float: 32, history.Double: 64}[t.Kind])
		if err != nil || f == 0 && number.Sign() != 0 {
			return history.Value{}, errOutOfRange
		}
		return history.FloatValue(f), nil
	}
	number.Mul(number, new(big.Rat).SetInt(history.PowerOfTen(t.Scale)))
	switch unscaled := number.Num(); {
	case !number.IsInt():
		return history.Value{}, fmt.Errorf("the type holds %d digits after the point", t.Scale)
	case t.Kind == history.Decimal && len(new(big.Int).Abs(unscaled).String()) > t.Precision:
		return history.Value{}, errOutOfRange
	case t.Kind == history.Decimal:
		return history.DecimalValue(unscaled), nil
	}
	n, err := strconv.ParseInt(number.Num().String(), 10, integerBits[t.Kind])
	if err != nil {
		return history.Value{}, errOutOfRange
	}
	return history.IntValue(n), nil
}
