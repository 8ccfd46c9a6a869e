// Package avrofile takes Avro container files apart, within xlate's limits.
//
// It leaves the records to its callers. A library's reader parses the schema of
// every file, which costs far more than the few records in a table's metadata.
package avrofile

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/xlate-tables/xlate/internal/limit"
)

const (
	// Magic starts every file.
	Magic = "Obj\x01"
	// SyncLength is the length of the marker that ends the header and each block.
	SyncLength = 16

	maxBlockRecords = 1 << 31
)

// ErrRecords means that a block's records do not fill it exactly.
var ErrRecords = errors.New("one of its blocks does not hold the records that it declares")

var errCutShort = errors.New("it is cut short")

// File is a container with its blocks still compressed. It shares the memory that it was parsed from.
type File struct {
	Schema, Codec, Sync []byte
	// Blocks omits those without records.
	Blocks []Block
	// Records is the number that the blocks declare.
	Records int64

	header []byte
}

// Block is a run of encoded records.
type Block struct {
	Count   int64
	Payload []byte
}

// HasMagic reports whether data starts as a container does.
func HasMagic(data []byte) bool { return bytes.HasPrefix(data, []byte(Magic)) }

// Parse checks a file's framing, and that its codec is known.
func Parse(data []byte) (File, error) {
	if !HasMagic(data) {
		return File{}, errors.New("it is not an Avro file")
	}
	in := NewCursor(data[len(Magic):])
	var f File
	for key, value := range in.entries {
		switch string(key) {
		case "avro.schema":
			f.Schema = value
		case "avro.codec":
			f.Codec = value
		}
	}
	f.header = in.Since(0)
	f.Sync = in.Take(SyncLength)
	if in.Failed() {
		return File{}, errCutShort
	}
	if err := errors.Join(CheckSchemaSize(len(f.Schema)), checkCodec(f.Codec)); err != nil {
		return File{}, err
	}
	for !in.Done() {
		block := Block{in.Long(), in.Bytes()}
		sync := in.Take(SyncLength)
		switch {
		case in.Failed():
			return File{}, errCutShort
		case block.Count < 0 || block.Count > maxBlockRecords || !bytes.Equal(sync, f.Sync):
			return File{}, errors.New("one of its blocks is corrupt")
		case block.Count > 0:
			f.Blocks = append(f.Blocks, block)
			f.Records += block.Count
		}
	}
	return f, nil
}

// CheckSchemaSize refuses a schema that is too long to parse.
func CheckSchemaSize(size int) error {
	if size > limit.AvroSchema {
		return limit.WithNextStep(fmt.Errorf("its Avro schema is %w", limit.PastBytes(limit.AvroSchema)), "check what wrote it")
	}
	return nil
}

// Header yields the header's keys and values.
func (f *File) Header(yield func(key, value []byte) bool) { NewCursor(f.header).entries(yield) }

// EachRecord calls read once for each record of a decompressed block.
func (b Block) EachRecord(read func(*Cursor) error) error {
	in := NewCursor(b.Payload)
	for range b.Count {
		err := read(in)
		if in.Failed() {
			return ErrRecords
		}
		if err != nil {
			return err
		}
	}
	if !in.Done() {
		return ErrRecords
	}
	return nil
}
