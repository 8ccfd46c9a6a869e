package iceberg

import "github.com/xlate-tables/xlate/internal/avrofile"

// cursor reads the values of manifests and manifest lists.
type cursor struct{ *avrofile.Cursor }

// present reads the branch of an optional field.
func (c cursor) present(s *slot) bool {
	if !s.optional {
		return true
	}
	branch := c.Long()
	if branch != 0 && branch != 1 {
		c.Fail()
	}
	return branch == 1
}

// pairs reads an array of counts or bounds, and returns its items as stored.
func (c cursor) pairs(bounds bool) (packed []byte) {
	for count := c.Items(); count > 0; count = c.Items() {
		start := c.Offset()
		for count = c.skipShortPairs(count, bounds); count > 0; count = c.skipShortPairs(count-1, bounds) {
			c.Int()
			if n := c.Long(); bounds {
				c.Take(n)
			}
		}
		if packed == nil {
			packed = c.Since(start)
		} else {
			packed = append(packed, c.Since(start)...)
		}
	}
	if c.Failed() {
		return nil
	}
	return packed
}

// skipShortPairs passes the usual pairs, and returns how many of count are
// left. Most of a manifest is such pairs: an id of one byte, and a length of
// one byte or a count of up to three.
func (c cursor) skipShortPairs(count int64, bounds bool) int64 {
	data := c.Rest()
	at := 0
	for ; count > 0 && at+3 < len(data) && data[at] < 0x80; count-- {
		next := at + 2
		second := data[at+1]
		switch {
		case bounds:
			next += int(second >> 1)
			if second&0x81 != 0 || next > len(data) {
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
	c.Take(int64(at))
	return count
}

// skip passes a value that is present.
func (c cursor) skip(s *slot) {
	switch s.encoding {
	case asInt:
		c.Int()
	case asLong:
		c.Long()
	case asBool:
		c.Take(1)
	case asString, asBytes:
		c.Bytes()
	case asCounts, asBounds:
		c.pairs(s.encoding == asBounds)
	case asInts, asSummaries:
		for count := c.Items(); count > 0; count = c.Items() {
			for range count {
				c.skipItem(s)
			}
		}
	default:
		c.Fail()
	}
}

func (c cursor) skipItem(array *slot) {
	if array.encoding == asInts {
		c.Long()
	}
	for i := range array.fields {
		if field := &array.fields[i]; c.present(field) {
			c.skip(field)
		}
	}
}
