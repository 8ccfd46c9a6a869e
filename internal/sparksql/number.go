package sparksql

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
)

// ParseDecimal returns a number's unscaled value, rounded half away from zero.
func ParseDecimal(text string, scale int) (*big.Int, bool) {
	const longestNumber, largestExponent = 100, 100
	mantissa := text
	exponent := 0
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		var err error
		exponent, err = strconv.Atoi(text[at+1:])
		if err != nil || exponent > largestExponent || exponent < -largestExponent {
			return nil, false
		}
		mantissa = text[:at]
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	if len(text) > longestNumber || strings.ContainsAny(fraction, "+-") {
		return nil, false
	}
	unscaled, ok := new(big.Int).SetString(whole+fraction, 10)
	shift := scale + exponent - len(fraction)
	switch {
	case !ok || shift == 0:
		return unscaled, ok
	case shift > 0:
		return unscaled.Mul(unscaled, history.PowerOfTen(shift)), true
	default:
		half := new(big.Int).Mul(history.PowerOfTen(-shift-1), big.NewInt(int64(5*unscaled.Sign())))
		return unscaled.Quo(unscaled.Add(unscaled, half), history.PowerOfTen(-shift)), true
	}
}

// ParseFloat reads a float or a double.
func ParseFloat(text string, kind history.Kind) (history.Value, bool) {
	bits := 64
	if kind == history.Float {
		bits = 32
	}
	f, err := strconv.ParseFloat(text, bits)
	return history.FloatValue(f), err == nil
}
