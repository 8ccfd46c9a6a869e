package parquetfile

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/xlate-tables/xlate/internal/history"
)

// cursor walks the values of one column in one row group.
type cursor struct {
	chunk  parquet.ColumnChunk
	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader // nil once the page is used up
	buffer []parquet.Value
	at     int
	ended  bool
	err    *error // shared by the row group's cursors
}

func (c *cursor) more() bool {
	for c.at == len(c.buffer) && !c.ended && *c.err == nil {
		*c.err = catchPanic(c.fill)
	}
	return c.at < len(c.buffer)
}

func (c *cursor) peek() parquet.Value {
	if c.at < len(c.buffer) || c.more() {
		return c.buffer[c.at]
	}
	if *c.err == nil {
		*c.err = errors.New("a column ends before its row group does")
	}
	return parquet.Value{}
}

// take returns a value that is valid until the cursor next moves.
func (c *cursor) take() parquet.Value {
	value := c.peek()
	c.at = min(c.at+1, len(c.buffer))
	return value
}

func (c *cursor) fill() error {
	const batch = 256
	if c.pages == nil {
		c.pages = c.chunk.Pages()
		c.buffer = make([]parquet.Value, 0, min(max(c.chunk.NumValues(), 0)+1, batch))
	}
	c.buffer, c.at = c.buffer[:0], 0
	if c.values == nil {
		parquet.Release(c.page)
		c.page = nil
		page, err := c.pages.ReadPage()
		c.ended = errors.Is(err, io.EOF)
		if c.ended {
			return nil
		}
		if err != nil {
			return err
		}
		c.page = page
		c.values = page.Values()
	}
	n, err := c.values.ReadValues(c.buffer[:cap(c.buffer)])
	c.buffer = c.buffer[:n]
	if errors.Is(err, io.EOF) || n == 0 && err == nil {
		c.values, err = nil, nil
	}
	return err
}

func (c *cursor) close() {
	if c.pages != nil {
		parquet.Release(c.page)
		_ = c.pages.Close() // nothing was written
	}
}

func decodeValue(node *history.Node, value parquet.Value) history.Value {
	switch node.Physical {
	case history.PhysicalBoolean:
		return history.BoolValue(value.Boolean())
	case history.PhysicalInt32:
		if node.Unsigned {
			return history.IntValue(int64(value.Uint32()))
		}
		return integerValue(node, int64(value.Int32()))
	case history.PhysicalInt64:
		return integerValue(node, value.Int64())
	case history.PhysicalInt96:
		const unixJulianDay, microsPerDay = 2_440_588, 86_400_000_000
		words := value.Int96() // nanoseconds within the day, then the Julian day
		nanos := int64(words[1])<<32 | int64(words[0])
		return history.IntValue((int64(int32(words[2]))-unixJulianDay)*microsPerDay + nanos/1000)
	case history.PhysicalFloat:
		return history.FloatValue(float64(value.Float()))
	case history.PhysicalDouble:
		return history.FloatValue(value.Double())
	default:
		if node.Type.Kind == history.Decimal {
			return history.DecimalFromBytes(value.ByteArray())
		}
		return history.BytesValue(string(value.ByteArray()))
	}
}

func integerValue(node *history.Node, n int64) history.Value {
	switch {
	case node.Type.Kind == history.Decimal:
		return history.SmallDecimalValue(n)
	case node.Unit == history.Millis:
		return history.IntValue(n * 1000)
	default:
		return history.IntValue(n)
	}
}
