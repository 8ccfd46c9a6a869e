package iceberg

import "encoding/binary"

// cursor reads Avro's primitives. Once it fails, it reads only zeros.
type cursor struct {
	data   []byte
	at     int
	failed bool
}

func (c *cursor) fail() { c.at, c.failed = len(c.data), true }

func (c *cursor) done() bool { return c.at == len(c.data) }

func (c *cursor) long() int64 {
	if c.at < len(c.data) && c.data[c.at] < 0x80 {
		b := int64(c.data[c.at])
		c.at++
		return b>>1 ^ -(b & 1)
	}
	n, width := binary.Varint(c.data[c.at:])
	if width <= 0 {
		c.fail()
		return 0
	}
	c.at += width
	return n
}

func (c *cursor) int() int64 {
	n := c.long()
	if int64(int32(n)) != n {
		c.fail()
		return 0
	}
	return n
}

func (c *cursor) take(n int64) []byte {
	if n < 0 || n > int64(len(c.data)-c.at) {
		c.fail()
		return nil
	}
	c.at += int(n)
	return c.data[c.at-int(n) : c.at]
}

func (c *cursor) bytes() []byte { return c.take(c.long()) }

// present reads the branch of an optional field.
func (c *cursor) present(s *slot) bool {
	if !s.optional {
		return true
	}
	branch := c.long()
	if branch != 0 && branch != 1 {
		c.fail()
	}
	return branch == 1
}

// items reads how many items the next block of an array has; none ends the array.
// Each takes a byte at least, so a false count is found here.
func (c *cursor) items() int64 {
	count := c.long()
	if count < 0 {
		count, _ = -count, c.long()
	}
	if count < 0 || count > int64(len(c.data)-c.at) {
		c.fail()
		return 0
	}
	return count
}

// pairs reads an array of counts or bounds, and returns its items as stored.
func (c *cursor) pairs(bounds bool) (packed []byte) {
	for count := c.items(); count > 0; count = c.items() {
		start := c.at
		for count = c.skipShortPairs(count, bounds); count > 0; count = c.skipShortPairs(count-1, bounds) {
			c.int()
			if n := c.long(); bounds {
				c.take(n)
			}
		}
		if packed == nil {
			packed = c.data[start:c.at:c.at]
		} else {
			packed = append(packed, c.data[start:c.at]...)
		}
	}
	if c.failed {
		return nil
	}
	return packed
}

// skipShortPairs passes the usual pairs, and returns how many of count are
// left. Most of a manifest is such pairs: an id of one byte, and a length of
// one byte or a count of up to three.
func (c *cursor) skipShortPairs(count int64, bounds bool) int64 {
	data, at := c.data, c.at
	for ; count > 0 && at+3 < len(data) && data[at] < 0x80; count-- {
		next, second := at+2, data[at+1]
		switch {
		case bounds:
			if next += int(second >> 1); second&0x81 != 0 || next > len(data) {
				next = at
			}
		case second < 0x80:
		case data[at+2] < 0x80:
			next++
		case data[at+3] < 0x80:
			next += 2
		default:
			next = at
		}
		if next == at {
			break
		}
		at = next
	}
	c.at = at
	return count
}

// skip passes a value that is present.
func (c *cursor) skip(s *slot) {
	switch s.encoding {
	case asInt:
		c.int()
	case asLong:
		c.long()
	case asBool:
		c.take(1)
	case asString, asBytes:
		c.bytes()
	case asCounts, asBounds:
		c.pairs(s.encoding == asBounds)
	case asInts, asSummaries:
		for count := c.items(); count > 0; count = c.items() {
			for range count {
				c.skipItem(s)
			}
		}
	default:
		c.fail()
	}
}

func (c *cursor) skipItem(array *slot) {
	if array.encoding == asInts {
		c.long()
	}
	for i := range array.fields {
		if field := &array.fields[i]; c.present(field) {
			c.skip(field)
		}
	}
}
