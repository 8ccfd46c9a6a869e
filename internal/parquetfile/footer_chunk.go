package parquetfile

import (
	"math"

	"github.com/xlate-tables/xlate/internal/history"
)

// smallestChunk is half of what a column's required fields take. It bounds the memory that a footer can claim.
const smallestChunk = 12

// chunk is what a footer says of one column in one row group. Its bounds stay encoded until they are wanted.
type chunk struct {
	values, nulls, size int64
	// listed holds the levels' encodings too.
	listed   encodingSet
	min, max span
	// pageCounts is where the list of its pages' encodings starts, or 0.
	pageCounts int32
	codec      uint8
	// legacyBounds means that min and max are the older fields.
	legacyBounds        bool
	exactFlags, inexact bool
}

// span is a part of a footer's data. One that ends at 0 is absent.
type span struct{ start, end int32 }

func (s span) of(data []byte) []byte { return data[s.start:s.end] }

func (t *thrift) span() span {
	length := len(t.bytes())
	return span{int32(t.at - length), int32(t.at)}
}

func (c *chunk) read(t *thrift) {
	c.nulls = history.Unknown
	c.values = math.MaxInt64
	for id := t.next(0); id != endOfStruct; id = t.next(id) {
		if id == 3 && t.wire == wireStruct {
			c.readMetadata(t)
		} else {
			t.skipField()
		}
	}
}

func (c *chunk) readMetadata(t *thrift) {
	for id := t.next(0); id != endOfStruct; id = t.next(id) {
		switch {
		case t.atInteger():
			switch n := t.int(); id {
			case 4:
				c.codec = uint8(min(uint64(n), 63))
			case 5:
				c.values = n
			case 7:
				c.size = n
			}
		case id == 2 && t.wire == wireList:
			count, _ := t.list()
			for range count {
				c.listed.add(t.int())
			}
		case id == 12 && t.wire == wireStruct:
			c.readStatistics(t)
		case id == 13 && t.wire == wireList:
			c.pageCounts = int32(t.at)
			fallthrough
		default:
			t.skipField()
		}
	}
}

func (c *chunk) readStatistics(t *thrift) {
	var bounds [7]span // by field id
	for id := t.next(0); id != endOfStruct; id = t.next(id) {
		switch {
		case t.wire == wireBinary && id > 0 && id < len(bounds):
			bounds[id] = t.span()
		case id == 3 && t.atInteger():
			c.nulls = max(t.int(), history.Unknown)
		case id == 7 || id == 8:
			c.exactFlags = true
			c.inexact = c.inexact || !t.bool()
			fallthrough
		default:
			t.skipField()
		}
	}
	c.max = bounds[5]
	c.min = bounds[6]
	c.legacyBounds = c.min.end == 0 || c.max.end == 0
	if c.legacyBounds {
		c.max = bounds[1]
		c.min = bounds[2]
	}
}
