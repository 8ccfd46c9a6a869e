package rows

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/xlate-tables/xlate/internal/audit/facts"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
)

// engine chooses the conversions that a format's engines make in one file.
type engine struct {
	format *facts.Format
	zone   *time.Location
	footer *parquetfile.Footer
}

// conversion reports false if the engines do not read the node as the type. It looks at no children.
func (e engine) conversion(node *history.Node, to history.Type) (Conversion, bool) {
	convert, ok := e.changeType(node, to)
	if ok && e.format.Readers.ConvertLegacyCalendar && e.footer.UsesLegacyCalendar() {
		convert = e.changeCalendar(node, to).then(convert)
	}
	return convert, ok
}

func (e engine) changeType(node *history.Node, to history.Type) (Conversion, bool) {
	readers := &e.format.Readers
	from := node.Type.Kind
	fromTimestamp := from == history.Timestamp || from == history.TimestampNTZ
	toMicros := to.Kind == history.Timestamp || to.Kind == history.TimestampNTZ
	toNanos := to.Kind == history.TimestampNanos || to.Kind == history.TimestampNTZNanos
	switch {
	case from == history.Void:
		return Conversion{}, true
	case node.Unsigned && (from == history.Int || from == history.Long):
		return fromUnsigned(to)
	case from == history.Float && to.Kind == history.Double && readers.WidenFloatsByDigits:
		return floatByDigits, true
	case node.Unit == history.Nanos && (fromTimestamp && toMicros || to.Kind == history.Time && from == history.Time):
		return partial("micros, from 1970", nanosSince1970ToMicros), true
	case fromTimestamp && node.Unit != history.Nanos && toNanos:
		return multiplyWithin(nanosPerMicro), true
	case node.Fits(to):
		return Conversion{}, true
	case from == history.Date && to.Kind == history.TimestampNTZ:
		return multiplyWithin(microsPerDay), readers.WidenDates || readers.WidenTypes
	case from == history.Date && to.Kind == history.TimestampNTZNanos:
		return multiplyWithin(microsPerDay * nanosPerMicro), readers.WidenDates
	case readers.CanRead(node, to) && to.Kind == history.Decimal:
		return ConversionOf(node, to).then(withinPrecision(to)), true
	case readers.CanRead(node, to):
		return ConversionOf(node, to), true
	case readers.CastTypes:
		return cast(node, to)
	default:
		return Conversion{}, false
	}
}

// fromUnsigned reads UINT_32 and UINT_64 by value. Engines differ on a value that the type cannot hold.
func fromUnsigned(to history.Type) (Conversion, bool) {
	switch to.Kind {
	case history.Int:
		return unsignedUpTo(math.MaxInt32, to), true
	case history.Long:
		return unsignedUpTo(math.MaxInt64, to), true
	case history.Decimal:
		widen := total("unsigned", func(v history.Value) history.Value {
			return history.DecimalValue(new(big.Int).SetUint64(uint64(v.Int())))
		})
		return widen.then(addDigits(to.Scale)).then(withinPrecision(to)), true
	default:
		return Conversion{}, false
	}
}

func unsignedUpTo(limit uint64, to history.Type) Conversion {
	return partial("unsigned "+to.String(), func(v history.Value) (history.Value, error) {
		if uint64(v.Int()) > limit {
			return v, tooLarge(strconv.FormatUint(uint64(v.Int()), 10), to)
		}
		return v, nil
	})
}

func withinPrecision(to history.Type) Conversion {
	limit := history.PowerOfTen(to.Precision)
	return partial("within "+to.String(), func(v history.Value) (history.Value, error) {
		if v.Unscaled().CmpAbs(limit) >= 0 {
			return v, tooLarge(v.Format(to), to)
		}
		return v, nil
	})
}

func tooLarge(value string, to history.Type) error {
	return fmt.Errorf("%s, which does not fit its type %s; widen the type, or rewrite the file", value, to)
}

func multiplyWithin(factor int64) Conversion {
	return partial("exactly*"+strconv.FormatInt(factor, 10), func(v history.Value) (history.Value, error) {
		if v.Int() > math.MaxInt64/factor || v.Int() < math.MinInt64/factor {
			return v, errors.New("a time outside the range of its type; rewrite the file")
		}
		return history.IntValue(v.Int() * factor), nil
	})
}

func nanosSince1970ToMicros(v history.Value) (history.Value, error) {
	if v.Int()%nanosPerMicro < 0 {
		return v, errors.New("nanoseconds before 1970 in a column of microseconds, which engines round in different ways; rewrite the file")
	}
	return history.IntValue(v.Int() / nanosPerMicro), nil
}
