package parquetfile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/xlate-tables/xlate/internal/limit"
)

// Wire types of Thrift's compact protocol.
const (
	wireTrue   = 1
	wireFalse  = 2
	wireByte   = 3
	wireI16    = 4
	wireI32    = 5
	wireI64    = 6
	wireDouble = 7
	wireBinary = 8
	wireList   = 9
	wireSet    = 10
	wireMap    = 11
	wireStruct = 12

	maxThriftDepth = 64
)

var errThrift = errors.New("its metadata is malformed")

// thrift walks a compact-protocol buffer. The library's decoder is not used
// for footers because it reads an absent null count as zero, which would make
// filters lose rows. After a fault every read returns zero and err is set.
type thrift struct {
	data []byte
	at   int
	wire byte // of the field being visited
	err  error
}

func (t *thrift) fail() {
	t.err = cmp.Or(t.err, errThrift)
	t.at = len(t.data)
}

func (t *thrift) take(n uint64) []byte {
	if n > uint64(len(t.data)-t.at) {
		t.fail()
		return nil
	}
	t.at += int(n)
	return t.data[t.at-int(n) : t.at]
}

func (t *thrift) byte() byte {
	if t.at >= len(t.data) {
		t.fail()
		return 0
	}
	t.at++
	return t.data[t.at-1]
}

func (t *thrift) uvarint() uint64 {
	if t.at < len(t.data) && t.data[t.at] < 0x80 {
		t.at++
		return uint64(t.data[t.at-1])
	}
	value, width := binary.Uvarint(t.data[t.at:])
	if width <= 0 {
		t.fail()
		return 0
	}
	t.at += width
	return value
}

func (t *thrift) int() int64 {
	value := t.uvarint()
	return int64(value>>1) ^ -int64(value&1)
}

func (t *thrift) atInteger() bool { return t.wire-wireI16 <= wireI64-wireI16 }

func (t *thrift) bool() bool { return t.wire == wireTrue }

func (t *thrift) bytes() []byte { return t.take(t.uvarint()) }

// list reads a list's header and returns its length and element type.
func (t *thrift) list() (int, byte) {
	header := t.byte()
	length := uint64(header >> 4)
	if length == 15 {
		length = t.uvarint()
	}
	if length > limit.ThriftList && t.err == nil {
		t.err = fmt.Errorf("a list in its metadata is %w", limit.PastCount(limit.ThriftList, "entries"))
	}
	if length > min(uint64(len(t.data)-t.at), limit.ThriftList) {
		t.fail()
		return 0, 0
	}
	return int(length), header & 15
}

const endOfStruct = math.MinInt

// next reads the header of the field after the one with an id, and returns its own.
func (t *thrift) next(id int) int {
	if t.at >= len(t.data) {
		t.fail()
		return endOfStruct
	}
	header := t.data[t.at]
	t.at++
	t.wire = header & 15
	if header > 15 {
		return id + int(header>>4)
	}
	if header == 0 {
		return endOfStruct
	}
	return int(int32(t.int()))
}

// fields yields a struct's field ids. A value that the caller leaves unread is skipped.
func (t *thrift) fields() iter.Seq[int] {
	return func(yield func(int) bool) {
		for id := t.next(0); id != endOfStruct; id = t.next(id) {
			start, wire := t.at, t.wire
			if !yield(id) {
				return
			}
			if t.at == start {
				t.skip(wire, 0)
			}
		}
	}
}

func (t *thrift) skipField() { t.skip(t.wire, 0) }

func (t *thrift) skip(wire byte, depth int) {
	if depth > maxThriftDepth {
		t.fail()
		return
	}
	switch wire {
	case wireTrue, wireFalse:
	case wireByte:
		t.take(1)
	case wireI16, wireI32, wireI64:
		t.uvarint()
	case wireDouble:
		t.take(8)
	case wireBinary:
		t.bytes()
	case wireList, wireSet:
		length, element := t.list()
		for range length {
			t.skip(max(element, wireByte), depth+1) // a boolean element takes a byte
		}
	case wireMap:
		t.skipMap(depth)
	case wireStruct:
		t.skipStruct(depth)
	default:
		t.fail()
	}
}

// skipStruct is where reading a footer spends much of its time, so it passes short
// integers and strings itself.
func (t *thrift) skipStruct(depth int) {
	data, at := t.data, t.at
	for at < len(data) {
		header := data[at]
		at++
		if header == 0 {
			t.at = at
			return
		}
		if wire := header & 15; header > 15 && at+1 < len(data) {
			switch first := data[at]; {
			case wire-wireI16 <= wireI64-wireI16 && first&data[at+1] < 0x80:
				at += 1 + int(first>>7)
				continue
			case wire == wireBinary && first < 0x80:
				at += 1 + int(first)
				continue
			}
		}
		t.at = at
		if header>>4 == 0 {
			t.uvarint()
		}
		t.skip(header&15, depth+1)
		at = t.at
	}
	t.fail()
}

func (t *thrift) skipMap(depth int) {
	length := t.uvarint()
	if length == 0 {
		return
	}
	for types := t.byte(); length > 0 && t.err == nil; length-- {
		t.skip(max(types>>4, wireByte), depth+1)
		t.skip(max(types&15, wireByte), depth+1)
	}
}
