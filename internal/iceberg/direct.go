package iceberg

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	ice "github.com/apache/iceberg-go"

	"github.com/xlate-tables/xlate/internal/history"
)

var errRecords = errors.New("one of its blocks does not hold the records that it declares")

// shapeCache holds the shape of each writer's schema of one kind of file.
type shapeCache struct {
	mu     sync.Mutex
	shapes map[string][]slot
}

// of returns nil for a file that is left to iceberg-go.
func (c *shapeCache) of(file *container, standard map[string]standardField) []slot {
	if !slices.Contains([]string{"", "1", "2", "3"}, string(file.version)) || !file.decompressible() {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	shape, known := c.shapes[string(file.schema)]
	if !known {
		if shape = shapeOf(file.schema, standard); c.shapes == nil {
			c.shapes = map[string][]slot{}
		}
		c.shapes[string(file.schema)] = shape
	}
	return shape
}

// eachRecord calls read for each record. What the cursor gives lasts only for that call.
func (c *container) eachRecord(read func(in *cursor) error) error {
	return c.eachBlock(func(count int64, payload []byte) error {
		in := &cursor{data: payload}
		for range count {
			if err := read(in); in.failed {
				return errRecords
			} else if err != nil {
				return err
			}
		}
		if !in.done() {
			return errRecords
		}
		return nil
	})
}

// mostAtOnce bounds the room made for records that a file only claims to have.
const mostAtOnce = 10_000

func decodeListDirectly(file *container, shape []slot) ([]manifestRef, error) {
	refs := make([]manifestRef, 0, min(file.records, mostAtOnce))
	var block *cursor
	var text string // the block, which all its paths share
	err := file.eachRecord(func(in *cursor) error {
		if in != block {
			block, text = in, string(in.data)
		}
		refs = append(refs, readRef(in, text, shape))
		return nil
	})
	return refs, err
}

func readRef(in *cursor, text string, shape []slot) manifestRef {
	ref := manifestRef{addedBy: -1, live: history.Unknown}
	added, existing := int64(-1), int64(-1)
	for i := range shape {
		s := &shape[i]
		if !in.present(s) {
			if s.id <= specID {
				in.fail()
			}
			continue
		}
		switch s.id {
		case manifestPathID:
			length := len(in.bytes())
			ref.path = text[in.at-length : in.at]
		case manifestLengthID:
			ref.length = in.long()
		case specID:
			ref.spec = int32(in.int())
		case manifestContentID:
			ref.deletes = in.int() == int64(ice.ManifestContentDeletes)
		case manifestSequenceID:
			ref.sequence = max(in.long(), 0)
		case addedSnapshotID:
			ref.addedBy = in.long()
		case addedFilesID:
			added = in.int()
		case existingFilesID:
			existing = in.int()
		default:
			in.skip(s)
		}
	}
	if added >= 0 && existing >= 0 {
		ref.live = added + existing
	}
	return ref
}

// entryReader decodes the entries of one manifest.
type entryReader struct {
	ref  manifestRef
	spec *spec

	// The entry being read, whose parts still lie in the block.
	entry
	status int64
	stored metrics
	values []byte // the value counts
	tuple  []byte

	// tuples holds the partitions met so far, by their stored bytes. It is nil for a single entry.
	tuples map[string][]history.Value
}

func decodeManifestDirectly(file *container, shape []slot, ref manifestRef, spec *spec) (*manifest, error) {
	m := &manifest{spec: spec, entries: make([]entry, 0, min(file.records, mostAtOnce))}
	r := &entryReader{ref: ref, spec: spec}
	if file.records > 1 {
		r.tuples = map[string][]history.Value{}
	}
	tupleShape := fieldsOf(fieldsOf(shape, dataFileID), partitionID)
	err := file.eachRecord(func(in *cursor) (err error) {
		r.entry, r.stored, r.values = entry{sequence: -1, format: r.format}, metrics{}, nil
		if ref.deletes {
			r.deleteScope = &deleteScope{}
		}
		if r.read(in, shape); in.failed {
			return errRecords
		}
		if err := r.check(); err != nil || r.status == int64(ice.EntryStatusDELETED) {
			return err
		}
		if r.partition, err = r.partitionOf(tupleShape); err != nil {
			return err
		}
		if !ref.skipStats {
			r.metrics = r.stored.detach(r.values, r.rows)
		}
		r.inherit(ice.ManifestEntryStatus(r.status), ref)
		m.entries = append(m.entries, r.entry)
		return nil
	})
	return m, err
}

func fieldsOf(shape []slot, id int) []slot {
	return shape[slices.IndexFunc(shape, func(s slot) bool { return s.id == id })].fields
}

func (r *entryReader) check() error {
	switch {
	case r.status < int64(ice.EntryStatusEXISTING) || r.status > int64(ice.EntryStatusDELETED):
		return fmt.Errorf("the entry of %s has the status %d", r.recorded, r.status)
	case r.content < ice.EntryContentData || r.content > ice.EntryContentEqDeletes:
		return fmt.Errorf("the entry of %s has the content %d", r.recorded, int(r.content))
	case (r.content != ice.EntryContentData) != r.ref.deletes:
		return fmt.Errorf("it and its manifest list disagree on whether %s holds data or deletes", r.recorded)
	}
	return nil
}

func (r *entryReader) read(in *cursor, shape []slot) {
	for i := range shape {
		s := &shape[i]
		if !in.present(s) {
			continue
		}
		switch s.id {
		case statusID:
			r.status = in.int()
		case entrySequenceID:
			r.sequence = in.long()
		case dataFileID:
			r.read(in, s.fields)
		case fileContentID:
			r.content = ice.ManifestEntryContent(in.int())
		case filePathID:
			r.recorded = string(in.bytes())
		case fileFormatID:
			if format := in.bytes(); string(format) != r.format {
				r.format = strings.ToUpper(string(format))
			}
		case partitionID:
			start := in.at
			for i := range s.fields {
				in.partitionValue(&s.fields[i])
			}
			r.tuple = in.data[start:in.at]
		case recordCountID:
			r.rows = in.long()
		case fileSizeID:
			r.size = in.long()
		case keyMetadataID:
			r.encrypted = len(in.bytes()) > 0
		case valueCountsID:
			r.values = in.pairs(false)
		case nullCountsID:
			r.stored.nulls = in.pairs(false)
		case nanCountsID:
			r.stored.nans = in.pairs(false)
		case lowerBoundsID:
			r.stored.lower = in.pairs(true)
		case upperBoundsID:
			r.stored.upper = in.pairs(true)
		default:
			r.readScope(in, s)
		}
	}
}

// readScope reads the fields that say what a delete file deletes, and skips any other.
func (r *entryReader) readScope(in *cursor, s *slot) {
	if !r.ref.deletes {
		in.skip(s)
		return
	}
	switch s.id {
	case referencedID:
		r.referenced = string(in.bytes())
	case contentOffsetID:
		r.offset = in.long()
	case contentSizeID:
		r.length = in.long()
	case equalityIDsID:
		for count := in.items(); count > 0; count = in.items() {
			for range count {
				r.equalityIDs = append(r.equalityIDs, int(in.long()))
			}
		}
	default:
		in.skip(s)
	}
}

func (r *entryReader) partitionOf(shape []slot) ([]history.Value, error) {
	if values, known := r.tuples[string(r.tuple)]; known || len(r.spec.fields) == 0 {
		return values, nil
	}
	values, in := make([]history.Value, len(r.spec.fields)), &cursor{data: r.tuple}
	for i := range shape {
		s := &shape[i]
		value, stored := in.partitionValue(s)
		for at, id := range r.spec.fieldIDs {
			switch {
			case id != s.id:
			case stored == nil:
				values[at] = value
			case s.decimal || s.encoding != asString && r.spec.types[at].Kind == history.Decimal:
				values[at] = history.DecimalFromBytes(stored)
			default:
				values[at] = history.BytesValue(string(stored))
			}
		}
	}
	for at, id := range r.spec.fieldIDs {
		if !hasSlot(shape, id) && r.spec.fields[at].Transform != "void" {
			return nil, fmt.Errorf("it lacks partition field %d", id)
		}
	}
	if r.tuples != nil {
		r.tuples[string(r.tuple)] = values
	}
	return values, nil
}

// partitionValue reads a value, or else the bytes of one that is stored as bytes.
func (c *cursor) partitionValue(s *slot) (value history.Value, stored []byte) {
	if !c.present(s) {
		return value, nil
	}
	switch s.encoding {
	case asInt:
		value = history.IntValue(c.int())
	case asLong:
		value = history.IntValue(c.long())
	case asBool:
		if b := c.take(1); b != nil {
			value = history.BoolValue(b[0] != 0)
		}
	case asFloat:
		if b := c.take(4); b != nil {
			value = history.FloatValue(float64(math.Float32frombits(binary.LittleEndian.Uint32(b))))
		}
	case asDouble:
		if b := c.take(8); b != nil {
			value = history.FloatValue(math.Float64frombits(binary.LittleEndian.Uint64(b)))
		}
	case asFixed:
		stored = c.take(s.size)
	default:
		stored = c.bytes()
	}
	return value, stored
}
