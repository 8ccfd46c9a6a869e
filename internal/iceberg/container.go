package iceberg

import (
	"bytes"
	"encoding/hex"
	"errors"
	"regexp"
	"strconv"

	"github.com/xlate-tables/xlate/internal/limit"
)

// container is an Avro file taken apart, with its blocks still encoded.
type container struct {
	// These are values in the header.
	schema, codec, version, spec, specID []byte

	blocks  []block
	records int64
}

type block struct {
	count   int64
	payload []byte
}

const (
	avroMagic       = "Obj\x01"
	syncLength      = 16
	maxBlockRecords = 1 << 31
)

func splitContainer(data []byte) (*container, error) {
	switch string(data[:min(len(data), len(avroMagic))]) {
	case "AGS1":
		return nil, limit.WithNextStep(errors.New("it is encrypted"), "translate a copy of the table that is not")
	case "PAR1":
		return nil, limit.Unsupported("it is in Parquet, which no format version up to %d allows", newestFormatVersion)
	}
	in := &cursor{data: data}
	if string(in.take(int64(len(avroMagic)))) != avroMagic {
		return nil, errors.New("it is not an Avro file")
	}
	c := &container{}
	for count := in.items(); count > 0; count = in.items() {
		for range count {
			c.setHeader(in.bytes(), in.bytes())
		}
	}
	for marker := in.take(syncLength); !in.done(); {
		b := block{in.long(), in.bytes()}
		if end := in.take(syncLength); !in.failed && (b.count < 0 || b.count > maxBlockRecords || !bytes.Equal(end, marker)) {
			return nil, errors.New("one of its blocks is corrupt")
		}
		if b.count > 0 {
			c.blocks, c.records = append(c.blocks, b), c.records+b.count
		}
	}
	if in.failed {
		return nil, errors.New("it is cut short")
	}
	if err := c.checkSupport(); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *container) checkSupport() error {
	if version, _ := strconv.Atoi(string(c.version)); version > newestFormatVersion {
		return limit.Unsupported("it has the format version %d", version)
	}
	if !c.decompressible() && string(c.codec) != "zstandard" {
		return limit.Unsupported("it is compressed with %q", c.codec)
	}
	return nil
}

func (c *container) setHeader(key, value []byte) {
	switch string(key) {
	case "avro.schema":
		c.schema = value
	case "avro.codec":
		c.codec = value
	case "format-version":
		c.version = value
	case "partition-spec":
		c.spec = value
	case "partition-spec-id":
		c.specID = value
	}
}

// nonASCII matches letters that Java allows in the names of partition fields,
// and the Avro library does not. Only the fields' ids matter.
var nonASCII = regexp.MustCompile(`[^\x00-\x7f]|\\u[0-9a-fA-F]{4}`)

func asciiNames(schema []byte) []byte {
	if !bytes.ContainsFunc(schema, func(r rune) bool { return r >= 0x80 || r == '\\' }) {
		return schema
	}
	return nonASCII.ReplaceAllFunc(schema, func(letter []byte) []byte { return hex.AppendEncode([]byte("_x"), letter) })
}
