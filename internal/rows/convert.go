package rows

import (
	"fmt"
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
	change func(history.Value) (history.Value, error)
	// partial means that change may refuse a value, and path and column say where that is.
	partial      bool
	path, column string
}

// Exact converts one value. Its error means that xlate cannot be sure of what the table's engines give for it.
func (c Conversion) Exact(value history.Value) (history.Value, error) {
	if c.change == nil || value.IsNull() {
		return value, nil
	}
	converted, err := c.change(value)
	if err != nil {
		return history.Value{}, fmt.Errorf("%s: the column %q holds %w", c.path, c.column, err)
	}
	return converted, nil
}

// Apply is Exact for a caller that compares values. In place of an error, it
// gives the error's text, which names the file and so equals no value of another.
func (c Conversion) Apply(value history.Value) history.Value {
	converted, err := c.Exact(value)
	if err != nil {
		return history.BytesValue(err.Error())
	}
	return converted
}

// total returns a conversion that has a result for every value.
func total(name string, change func(history.Value) history.Value) Conversion {
	return Conversion{Name: name, change: func(v history.Value) (history.Value, error) { return change(v), nil }}
}

// partial returns a conversion that refuses some values. Its errors complete "the column holds".
func partial(name string, change func(history.Value) (history.Value, error)) Conversion {
	return Conversion{Name: name, change: change, partial: true}
}

// then returns the conversion that makes both in turn.
func (c Conversion) then(next Conversion) Conversion {
	switch {
	case c.change == nil:
		return next
	case next.change == nil:
		return c
	}
	both := func(v history.Value) (history.Value, error) {
		v, err := c.change(v)
		if err != nil {
			return v, err
		}
		return next.change(v)
	}
	return Conversion{Name: c.Name + "," + next.Name, change: both, partial: c.partial || next.partial}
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

var integerToDouble = total("double", func(v history.Value) history.Value {
	return history.FloatValue(float64(v.Int()))
})

var floatByDigits = total("digits", func(v history.Value) history.Value {
	double, _ := strconv.ParseFloat(strconv.FormatFloat(v.Float(), 'g', -1, 32), 64) // it parses all that FormatFloat writes
	return history.FloatValue(double)
})

// nanosToMicros rounds down, also before 1970.
var nanosToMicros = total("micros", func(v history.Value) history.Value {
	micros := v.Int() / nanosPerMicro
	if v.Int()%nanosPerMicro < 0 {
		micros--
	}
	return history.IntValue(micros)
})

func addDigits(count int) Conversion {
	factor := history.PowerOfTen(count)
	return total("decimal*"+factor.String(), func(v history.Value) history.Value {
		return history.DecimalValue(new(big.Int).Mul(v.Unscaled(), factor))
	})
}

func multiplyBy(factor int64) Conversion {
	return total("*"+strconv.FormatInt(factor, 10), func(v history.Value) history.Value {
		return history.IntValue(v.Int() * factor)
	})
}
