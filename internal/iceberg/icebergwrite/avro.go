package icebergwrite

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/xlate-tables/xlate/internal/limit"
)

// Manifests are encoded by hand: a history has two Avro files for each
// version, and a general encoder spends far longer on their schemas than on
// their rows.

const (
	avroMagic = "Obj\x01"
	// syncMarker is fixed, so that a plan always gives the same bytes.
	syncMarker = "\x9c\x1f\xe2xlate\x07\xb5\x4a\xd3\x68\xf0\x2b\x81"
	// worthDeflating is the payload below which a manifest list fits one disk block as it is.
	worthDeflating = 2400
	// blockFrame is the most that a block adds to its payload.
	blockFrame = 2*binary.MaxVarintLen64 + len(syncMarker)
)

func appendLong(dst []byte, n int64) []byte { return binary.AppendVarint(dst, n) }

func appendString[T string | []byte](dst []byte, s T) []byte {
	return append(appendLong(dst, int64(len(s))), s...)
}

// The branches of an optional value's union.
const (
	absent  = 0
	present = 2
)

func appendOptionalLong(dst []byte, n int64) []byte {
	if n < 0 {
		return append(dst, absent)
	}
	return appendLong(append(dst, present), n)
}

// containerHeader starts a file, with room for a block of some size. Metadata alternates keys and values.
func containerHeader(deflated bool, room int, metadata ...string) []byte {
	codec := "null"
	if deflated {
		codec = "deflate"
	}
	size := 64 + room + 2*blockFrame
	for _, text := range metadata {
		size += len(text) + binary.MaxVarintLen32
	}
	dst := appendLong(append(make([]byte, 0, size), avroMagic...), int64(len(metadata)/2+1))
	for _, text := range metadata {
		dst = appendString(dst, text)
	}
	dst = appendString(appendString(dst, "avro.codec"), codec)
	return append(append(dst, 0), syncMarker...)
}

// payloads holds buffers for blocks that are not yet compressed.
var payloads = sync.Pool{New: func() any { return new([]byte) }}

type deflater struct {
	writer *flate.Writer
	output bytes.Buffer
}

var deflaters = sync.Pool{New: func() any {
	writer, _ := flate.NewWriter(nil, flate.BestSpeed) // fails only on a bad level
	return &deflater{writer: writer}
}}

func appendBlock(dst []byte, deflated bool, count int, payload []byte) []byte {
	if count == 0 {
		return dst
	}
	if deflated {
		d := deflaters.Get().(*deflater)
		defer deflaters.Put(d)
		d.output.Reset()
		d.writer.Reset(&d.output)
		_, _ = d.writer.Write(payload) // a bytes.Buffer takes every write
		_ = d.writer.Close()
		payload = d.output.Bytes()
	}
	dst = slices.Grow(dst, len(payload)+blockFrame)
	return append(appendString(appendLong(dst, int64(count)), payload), syncMarker...)
}

// storedInDeflate wraps bytes in deflate's framing without compressing them.
func storedInDeflate(data []byte) []byte {
	const largestBlock, frame = 1<<16 - 1, 5
	stream := make([]byte, 0, len(data)+frame)
	for last := byte(0); last == 0; {
		size := min(len(data), largestBlock)
		if size == len(data) {
			last = 1
		}
		stream = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(append(stream, last), uint16(size)), ^uint16(size))
		stream, data = append(stream, data[:size]...), data[size:]
	}
	return stream
}

var errMalformed = errors.New("it is truncated, or xlate did not write it")

// decoder reads back what this package wrote. After a fault it reads zeros.
type decoder struct {
	data []byte
	err  error
}

func (d *decoder) fail() { d.data, d.err = nil, errMalformed }

func (d *decoder) long() int64 {
	n, width := binary.Varint(d.data)
	if width <= 0 {
		d.fail()
		return 0
	}
	d.data = d.data[width:]
	return n
}

func (d *decoder) take(n int64) []byte {
	if n < 0 || n > int64(len(d.data)) {
		d.fail()
		return nil
	}
	taken := d.data[:n:n]
	d.data = d.data[n:]
	return taken
}

func (d *decoder) bytes() []byte { return d.take(d.long()) }

func (d *decoder) optionalLong() int64 {
	if d.long() == 0 {
		return -1
	}
	return d.long()
}

// array calls item for each element of an array or map.
func (d *decoder) array(item func()) {
	for count := d.long(); count != 0; count = d.long() {
		if count < 0 || count > int64(len(d.data)) {
			d.fail()
			return
		}
		for range count {
			item()
		}
	}
}

// container is an Avro file whose header has been read.
type container struct {
	metadata map[string]string
	blocks   decoder
}

func openContainer(data []byte) (*container, error) {
	c := &container{metadata: map[string]string{}, blocks: decoder{data: data}}
	d := &c.blocks
	magic := d.take(int64(len(avroMagic)))
	d.array(func() {
		key := string(d.bytes())
		c.metadata[key] = string(d.bytes())
	})
	if string(magic) != avroMagic || string(d.take(int64(len(syncMarker)))) != syncMarker {
		return nil, errMalformed
	}
	return c, nil
}

// records calls read once for each record.
func (c *container) records(read func(*decoder)) error {
	for d := &c.blocks; len(d.data) > 0; {
		count, payload := d.long(), d.bytes()
		if string(d.take(int64(len(syncMarker)))) != syncMarker {
			return errMalformed
		}
		if c.metadata["avro.codec"] == "deflate" {
			var err error
			inflate := func() (io.Reader, error) { return flate.NewReader(bytes.NewReader(payload)), nil }
			if payload, err = limit.Decompress(inflate, limit.MetadataFile); errors.Is(err, limit.ErrPast) {
				return err
			} else if err != nil {
				return errMalformed
			}
		}
		block := decoder{data: payload}
		for ; count > 0 && block.err == nil; count-- {
			read(&block)
		}
		if block.err != nil || len(block.data) > 0 {
			return errMalformed
		}
	}
	return nil
}
