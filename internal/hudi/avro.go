package hudi

import (
	"encoding/json"
	"errors"
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/twmb/avro"

	"github.com/xlate-tables/xlate/internal/avrofile"
	"github.com/xlate-tables/xlate/internal/limit"
)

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
	if err := avrofile.CheckSchemaSize(len(writerText)); err != nil {
		return nil, err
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

// decodeContainer decodes the one record of an Avro container file.
func (p *projection) decodeContainer(data []byte, into any) error {
	file, err := avrofile.Parse(data)
	switch {
	case err != nil:
		return err
	case file.Records == 0:
		return errors.New("it is cut short")
	case file.Records > 1:
		return errors.New("it holds more than one record")
	}
	schema, err := p.resolve(string(file.Schema))
	if err != nil {
		return err
	}
	return file.EachBlock(limit.MetadataFile, func(block avrofile.Block) error {
		rest, err := schema.Decode(block.Payload, into)
		if err == nil && len(rest) > 0 {
			return avrofile.ErrRecords
		}
		return err
	})
}
