package iceberg

import (
	"bytes"
	"encoding/hex"
	"errors"
	"regexp"
	"strconv"

	"github.com/xlate-tables/xlate/internal/avrofile"
	"github.com/xlate-tables/xlate/internal/limit"
)

// container is a manifest or a manifest list, with its records still encoded.
type container struct {
	avrofile.File
	// These are values in the header.
	version, spec, specID []byte
}

func parseContainer(data []byte) (*container, error) {
	switch string(data[:min(len(data), len(avrofile.Magic))]) {
	case "AGS1":
		return nil, limit.WithNextStep(errors.New("it is encrypted"), "translate a copy of the table that is not")
	case "PAR1":
		return nil, limit.Unsupported("it is in Parquet, which no format version up to %d allows", newestFormatVersion)
	}
	file, err := avrofile.Parse(data)
	if err != nil {
		return nil, err
	}
	c := &container{File: file}
	for key, value := range c.Header {
		switch string(key) {
		case "format-version":
			c.version = value
		case "partition-spec":
			c.spec = value
		case "partition-spec-id":
			c.specID = value
		}
	}
	if len(c.version) > 0 {
		if version, _ := strconv.Atoi(string(c.version)); version > newestFormatVersion {
			return nil, limit.Unsupported("it has the format version %d", version)
		}
	}
	return c, nil
}

// eachRecord calls read for each record. What the cursor gives lasts only for that call.
func (c *container) eachRecord(read func(in cursor) error) error {
	return c.EachBlock(limit.AvroBlock, func(block avrofile.Block) error {
		return block.EachRecord(func(in *avrofile.Cursor) error { return read(cursor{in}) })
	})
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
