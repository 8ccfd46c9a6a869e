package hudi

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/twmb/avro"

	"github.com/xlate-tables/xlate/internal/limit"
)

const containerMagic = "Obj\x01"

func isContainer(data []byte) bool { return bytes.HasPrefix(data, []byte(containerMagic)) }

// projection decodes the few fields that xlate needs from Hudi's Avro records,
// whichever release wrote them. It is safe for concurrent use.
type projection struct {
	reader string
	// resolved is keyed by writer schema. Every instant file repeats its
	// schema, and parsing that costs more than decoding the rest.
	resolved *lru.Cache[string, *avro.Schema]
}

func newProjection(reader string) *projection {
	resolved, _ := lru.New[string, *avro.Schema](16) // fails only for a size below 1
	return &projection{reader: reader, resolved: resolved}
}

func (p *projection) resolve(writerText string) (*avro.Schema, error) {
	if schema, ok := p.resolved.Get(writerText); ok {
		return schema, nil
	}
	if len(writerText) > limit.AvroSchema {
		past := fmt.Errorf("its Avro schema is %w", limit.PastBytes(limit.AvroSchema))
		return nil, limit.WithNextStep(past, "check that Hudi wrote it")
	}
	var tree any
	if err := json.Unmarshal([]byte(writerText), &tree); err != nil {
		return nil, fmt.Errorf("its Avro schema is not JSON: %w", err)
	}
	dropDefaults(tree)
	lenient, err := json.Marshal(tree)
	if err != nil {
		return nil, err
	}
	writer, err := avro.Parse(string(lenient))
	if err != nil {
		return nil, err
	}
	reader, err := avro.Parse(p.reader)
	if err != nil {
		return nil, err
	}
	schema, err := avro.Resolve(writer, reader)
	if err != nil {
		return nil, limit.Unsupported("its records have a form that xlate does not know (%w)", err)
	}
	p.resolved.Add(writerText, schema)
	return schema, nil
}

// dropDefaults removes what decoding does not need of a writer's schema, and
// what old Hudi releases got wrong in theirs.
func dropDefaults(tree any) {
	switch node := tree.(type) {
	case map[string]any:
		delete(node, "default")
		for _, child := range node {
			dropDefaults(child)
		}
	case []any:
		for _, child := range node {
			dropDefaults(child)
		}
	}
}

var errCutShort = errors.New("it is cut short")

// decodeContainer decodes the one record of an Avro container file.
func (p *projection) decodeContainer(data []byte, into any) error {
	const syncSize = 16
	rest, ok := bytes.CutPrefix(data, []byte(containerMagic))
	if !ok {
		return errors.New("it is not an Avro file")
	}
	var header map[string][]byte
	rest, err := containerHeader.Decode(rest, &header, avro.AliasInput())
	if err != nil || len(rest) < syncSize {
		return errCutShort
	}
	if codec := string(header["avro.codec"]); codec != "" && codec != "null" {
		return limit.Unsupported("it is compressed with %q", codec)
	}
	schema, err := p.resolve(string(header["avro.schema"]))
	if err != nil {
		return err
	}
	sync, block := rest[:syncSize], rest[syncSize:]
	for range 2 { // the block's record count and size
		n, width := binary.Varint(block)
		if width <= 0 || n < 1 {
			return errCutShort
		}
		block = block[width:]
	}
	if block, ok = bytes.CutSuffix(block, sync); !ok {
		return errCutShort
	}
	if rest, err = schema.Decode(block, into); err == nil && len(rest) > 0 {
		return errors.New("it holds more than one record")
	}
	return err
}

var containerHeader = avro.MustParse(`{"type":"map","values":"bytes"}`)
