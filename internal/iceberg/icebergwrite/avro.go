package icebergwrite

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/xlate-tables/xlate/internal/avrofile"
	"github.com/xlate-tables/xlate/internal/limit"
)

// Manifests are encoded by hand: a history has two Avro files for each
// version, and a general encoder spends far longer on their schemas than on
// their rows.

const (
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
	dst := appendLong(append(make([]byte, 0, size), avrofile.Magic...), int64(len(metadata)/2+1))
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
		stream = append(stream, data[:size]...)
		data = data[size:]
	}
	return stream
}

var errMalformed = errors.New("it is truncated, or xlate did not write it")

// decoder reads back what this package wrote.
type decoder struct{ *avrofile.Cursor }

func (d decoder) optionalLong() int64 {
	if d.Long() == absent {
		return -1
	}
	return d.Long()
}

// array calls item for each element of an array.
func (d decoder) array(item func()) {
	for count := d.Items(); count > 0; count = d.Items() {
		for range count {
			item()
		}
	}
}

// container is an Avro file that this package wrote.
type container struct {
	avrofile.File
	metadata map[string]string
}

func openContainer(data []byte) (*container, error) {
	file, err := avrofile.Parse(data)
	if err != nil || string(file.Sync) != syncMarker {
		return nil, errMalformed
	}
	c := &container{file, map[string]string{}}
	for key, value := range c.Header {
		c.metadata[string(key)] = string(value)
	}
	return c, nil
}

// records calls read once for each record, whose bytes it may keep.
func (c *container) records(read func(decoder)) error {
	return c.EachBlock(limit.MetadataFile, func(block avrofile.Block) error {
		block.Payload = bytes.Clone(block.Payload)
		return block.EachRecord(func(in *avrofile.Cursor) error {
			read(decoder{in})
			return nil
		})
	})
}
