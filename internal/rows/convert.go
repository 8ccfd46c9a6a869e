package rows

import (
	"math/big"
	"strconv"

	"github.com/xlate-tables/xlate/internal/history"
)

const (
	microsPerDay  = 86_400_000_000
	nanosPerMicro = 1000
)

// Conversion turns stored values into those of a column's type. Most promotions
// need none, because history.Value has one form for both types. The zero value changes nothing.
type Conversion struct {
	// Name is equal for conversions that give equal results, and empty for none.
	Name   string
	change func(history.Value) history.Value
}

// Apply converts one value.
func (c Conversion) Apply(value history.Value) history.Value {
	if c.change == nil || value.IsNull() {
		return value
	}
	return c.change(value)
}

// ConversionOf returns the conversion from a stored column to a type. It does
// not say whether a given format's readers make it.
func ConversionOf(node *history.Node, to history.Type) Conversion {
	from := node.Type
	fromInteger := node.Fits(history.Type{Kind: history.Long})
	fromTimestamp := from.Kind == history.Timestamp || from.Kind == history.TimestampNTZ
	toMicros := to.Kind == history.Timestamp || to.Kind == history.TimestampNTZ
	toNanos := to.Kind == history.TimestampNanos || to.Kind == history.TimestampNTZNanos
	switch {
	case fromInteger && to.Kind == history.Double:
		return integerToDouble
	case to.Kind == history.Decimal && (fromInteger || from.Kind == history.Decimal && from.Scale < to.Scale):
		return addDigits(to.Scale - from.Scale)
	case from.Kind == history.Date && to.Kind == history.TimestampNTZ:
		return multiplyBy(microsPerDay)
	case from.Kind == history.Date && toNanos:
		return multiplyBy(microsPerDay * nanosPerMicro)
	case fromTimestamp && node.Unit != history.Nanos && toNanos:
		return multiplyBy(nanosPerMicro)
	case fromTimestamp && node.Unit == history.Nanos && toMicros:
		return nanosToMicros
	default:
		return Conversion{}
	}
}

var integerToDouble = Conversion{"double", func(v history.Value) history.Value {
	return history.FloatValue(float64(v.Int()))
}}

var floatByDigits = Conversion{"digits", func(v history.Value) history.Value {
	double, _ := strconv.ParseFloat(strconv.FormatFloat(v.Float(), 'g', -1, 32), 64) // it parses all that FormatFloat writes
	return history.FloatValue(double)
}}

// nanosToMicros rounds down, also before 1970.
var nanosToMicros = Conversion{"micros", func(v history.Value) history.Value {
	micros := v.Int() / nanosPerMicro
	if v.Int()%nanosPerMicro < 0 {
		micros--
	}
	return history.IntValue(micros)
}}

func addDigits(count int) Conversion {
	factor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(count)), nil)
	return Conversion{"decimal*" + factor.String(), func(v history.Value) history.Value {
		return history.DecimalValue(new(big.Int).Mul(v.Unscaled(), factor))
	}}
}

func multiplyBy(factor int64) Conversion {
	return Conversion{"*" + strconv.FormatInt(factor, 10), func(v history.Value) history.Value {
		return history.IntValue(v.Int() * factor)
	}}
}
