package avrofile

import "encoding/binary"

// Cursor reads Avro's primitives. Once it fails, it reads only zeros.
type Cursor struct {
	data   []byte
	at     int
	failed bool
}

// NewCursor starts at the beginning of data.
func NewCursor(data []byte) *Cursor { return &Cursor{data: data} }

// Fail marks the data as malformed.
func (c *Cursor) Fail() {
	c.at = len(c.data)
	c.failed = true
}

// Failed reports whether the data ran short or was malformed.
func (c *Cursor) Failed() bool { return c.failed }

// Done reports whether nothing is left to read.
func (c *Cursor) Done() bool { return c.at == len(c.data) }

// Offset is how many bytes have been read.
func (c *Cursor) Offset() int { return c.at }

// Since returns the bytes read since an offset.
func (c *Cursor) Since(offset int) []byte { return c.data[offset:c.at:c.at] }

// Rest returns the bytes not yet read.
func (c *Cursor) Rest() []byte { return c.data[c.at:] }

// Long reads a long.
func (c *Cursor) Long() int64 {
	if c.at < len(c.data) && c.data[c.at] < 0x80 {
		b := int64(c.data[c.at])
		c.at++
		return b>>1 ^ -(b & 1)
	}
	n, width := binary.Varint(c.data[c.at:])
	if width <= 0 {
		c.Fail()
		return 0
	}
	c.at += width
	return n
}

// Int reads a number that must fit 32 bits.
func (c *Cursor) Int() int64 {
	n := c.Long()
	if int64(int32(n)) != n {
		c.Fail()
		return 0
	}
	return n
}

// Take reads n bytes.
func (c *Cursor) Take(n int64) []byte {
	if n < 0 || n > int64(len(c.data)-c.at) {
		c.Fail()
		return nil
	}
	c.at += int(n)
	return c.data[c.at-int(n) : c.at : c.at]
}

// Bytes reads bytes or a string.
func (c *Cursor) Bytes() []byte { return c.Take(c.Long()) }

// Items reads how many items the next block of an array or map has. Zero ends it.
// Each item takes a byte at least, so a false count is found here.
func (c *Cursor) Items() int64 {
	count := c.Long()
	if count < 0 {
		count = -count
		c.Long() // the block's size
	}
	if count < 0 || count > int64(len(c.data)-c.at) {
		c.Fail()
		return 0
	}
	return count
}

// entries reads a map of bytes.
func (c *Cursor) entries(yield func(key, value []byte) bool) {
	for count := c.Items(); count > 0; count = c.Items() {
		for range count {
			if !yield(c.Bytes(), c.Bytes()) {
				return
			}
		}
	}
}
