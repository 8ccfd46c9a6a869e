package iceberg

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	ice "github.com/apache/iceberg-go"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/limit"
)

const nameMappingProperty = "schema.name-mapping.default"

// schemas holds a table's schemas and partition specs in the neutral model.
type schemas struct {
	current   int
	fields    map[int][]history.Field
	mapping   []history.MappedName
	specs     map[int32]*spec
	firstSpec int32

	mu    sync.Mutex
	built map[string]*schema
	// last is the answer that at gave last, which is usually the next one too.
	last struct {
		id      int
		specIDs []int32
		schema  *schema
	}
}

type spec struct {
	id       int32
	fields   []history.PartitionField
	fieldIDs []int
	names    []string
	types    []history.Type // of the fields' values
	// kinds holds every kind that each field's values have had.
	kinds [][]history.Kind
}

// unpartitioned reports whether the spec puts all rows in one partition.
func (s *spec) unpartitioned() bool {
	return !slices.ContainsFunc(s.fields, func(f history.PartitionField) bool { return f.Transform != "void" })
}

// schema is a history.Schema with an index of the columns that have statistics.
type schema struct {
	history.Schema
	measured []*history.Field
	position map[int64]int // of a field id in measured
}

func (s *schema) positionOf(id int64) (int, bool) {
	// Most tables number their columns from one.
	if id > 0 && id <= int64(len(s.measured)) && int64(s.measured[id-1].ID) == id {
		return int(id - 1), true
	}
	i, ok := s.position[id]
	return i, ok
}

func newSchemas(metadata *metadata) (*schemas, error) {
	s := &schemas{
		current: metadata.SchemaID,
		fields:  map[int][]history.Field{}, specs: map[int32]*spec{}, built: map[string]*schema{},
	}
	defaults, err := initialDefaults(metadata.definition)
	if err != nil {
		return nil, err
	}
	types := map[int][]history.Type{}
	for _, native := range metadata.Schemas {
		c := converter{defaults: defaults, types: types}
		s.fields[native.ID] = c.fields(native.Fields(), 1)
		if c.err != nil {
			return nil, fmt.Errorf("schema %d: %w", native.ID, c.err)
		}
	}
	for _, native := range metadata.specs {
		converted := &spec{id: int32(native.ID())}
		for _, field := range native.Fields() {
			transform := field.Transform.String()
			converted.fields = append(converted.fields, history.PartitionField{Key: strconv.Itoa(field.SourceID()), Transform: transform})
			converted.fieldIDs = append(converted.fieldIDs, field.FieldID)
			converted.names = append(converted.names, field.Name)
			newest := ResultType(transform, history.Type{})
			kinds := []history.Kind(nil)
			for _, source := range types[field.SourceID()] {
				newest = ResultType(transform, source)
				kinds = append(kinds, newest.Kind)
			}
			converted.types = append(converted.types, newest)
			converted.kinds = append(converted.kinds, kinds)
		}
		s.specs[converted.id] = converted
	}
	s.firstSpec = slices.Min(slices.Collect(maps.Keys(s.specs)))
	if text, ok := metadata.Properties[nameMappingProperty]; ok {
		if err := json.Unmarshal([]byte(text), &s.mapping); err != nil {
			return nil, fmt.Errorf("property %s: %w", nameMappingProperty, err)
		}
	}
	return s, nil
}

// ResultType is that of a partition field's values.
func ResultType(transform string, source history.Type) history.Type {
	switch {
	case transform == history.Identity || strings.HasPrefix(transform, "truncate"):
		return source
	case transform == "day":
		return history.Type{Kind: history.Date}
	default:
		return history.Type{Kind: history.Int}
	}
}

// at returns a schema, partitioned by the fields that the given specs share.
// Iceberg records no spec for a snapshot, so those of its files stand in.
func (s *schemas) at(id int, specIDs []int32) (*schema, error) {
	fields, ok := s.fields[id]
	if !ok {
		return nil, fmt.Errorf("a snapshot names schema %d, which the table lacks", id)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last.schema != nil && s.last.id == id && slices.Equal(s.last.specIDs, specIDs) {
		return s.last.schema, nil
	}
	shared := slices.DeleteFunc(slices.Clone(s.specs[specIDs[0]].fields), func(field history.PartitionField) bool {
		return field.Transform == "void" || slices.ContainsFunc(specIDs, func(other int32) bool {
			return !slices.Contains(s.specs[other].fields, field)
		})
	})
	key := fmt.Sprint(id, shared)
	if s.built[key] == nil {
		s.built[key] = s.build(fields, shared)
	}
	s.last.id = id
	s.last.specIDs = specIDs
	s.last.schema = s.built[key]
	return s.last.schema, nil
}

func (s *schemas) build(fields []history.Field, partition []history.PartitionField) *schema {
	built := &schema{Schema: history.Schema{Fields: fields, Lookup: history.ByIDOrMapping, Mapping: s.mapping}, position: map[int64]int{}}
	keys := map[string]bool{}
	for column := range built.Columns() {
		keys[column.Key] = true
		if kind := column.Type.Kind; !column.Repeated && !kind.Nested() && kind != history.Variant {
			built.position[int64(column.ID)] = len(built.measured)
			built.measured = append(built.measured, column.Field)
		}
	}
	for _, field := range partition {
		if keys[field.Key] {
			built.Partition = append(built.Partition, field)
		}
	}
	return built
}

var primitiveKinds = map[string]history.Kind{
	"unknown": history.Void, "timestamp": history.TimestampNTZ, "timestamp_ns": history.TimestampNTZNanos,
}

type converter struct {
	defaults map[int]json.RawMessage
	types    map[int][]history.Type // that each field has had
	count    int
	err      error
}

func (c *converter) fields(native []ice.NestedField, depth int) []history.Field {
	c.count += len(native)
	switch {
	case depth > limit.SchemaDepth:
		c.err = fmt.Errorf("it is %w", limit.PastSchema(limit.SchemaDepth, "levels"))
		return nil
	case c.count > limit.SchemaFields:
		c.err = fmt.Errorf("it is %w", limit.PastSchema(limit.SchemaFields, "columns"))
		return nil
	}
	fields := make([]history.Field, len(native))
	for i, f := range native {
		field := history.Field{
			Key:      strconv.Itoa(f.ID),
			Name:     f.Name,
			ID:       int32(f.ID),
			HasID:    true,
			Type:     c.convert(f.Type, depth),
			Required: f.Required,
			Doc:      f.Doc,
		}
		if int(field.ID) != f.ID {
			c.err = fmt.Errorf("column %q has the id %d, which is out of range", f.Name, f.ID)
		}
		if f.InitialDefault != nil {
			field.Default = defaultValue(c.defaults[f.ID], field.Type)
		}
		if had := c.types[f.ID]; len(had) == 0 || had[len(had)-1].String() != field.Type.String() {
			c.types[f.ID] = append(had, field.Type)
		}
		fields[i] = field
	}
	return fields
}

func (c *converter) convert(native ice.Type, depth int) history.Type {
	switch t := native.(type) {
	case ice.NestedType:
		return history.Type{Kind: history.Kind(t.Type()), Fields: c.fields(t.Fields(), depth+1)}
	case ice.DecimalType:
		return history.Type{Kind: history.Decimal, Precision: t.Precision(), Scale: t.Scale()}
	case ice.FixedType:
		return history.Type{Kind: history.Fixed, Length: t.Len()}
	}
	if kind, ok := primitiveKinds[native.Type()]; ok {
		return history.Type{Kind: kind}
	}
	return history.Type{Kind: history.Kind(native.Type())}
}

// checkNesting refuses JSON nested deeper than any allowed schema, which the
// library would take quadratic time to parse.
func checkNesting(data []byte) error {
	const maxDepth = 3*history.MaxSchemaDepth + 10
	for depth, i := 0, 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
			if depth > maxDepth {
				return fmt.Errorf("it is nested %w", limit.PastSchema(limit.SchemaDepth, "schema levels"))
			}
		case '}', ']':
			depth--
		}
	}
	return nil
}

// initialDefaults returns each field's default as written. The library's copy
// has been through float64.
func initialDefaults(data []byte) (map[int]json.RawMessage, error) {
	defaults := map[int]json.RawMessage{}
	if !bytes.Contains(data, []byte(`"initial-default"`)) {
		return defaults, nil
	}
	var document struct{ Schema, Schemas json.RawMessage }
	if err := json.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	var visit func(raw json.RawMessage)
	visit = func(raw json.RawMessage) {
		var list []json.RawMessage
		var node struct {
			ID                                int
			Default                           json.RawMessage `json:"initial-default"`
			Fields, Type, Element, Key, Value json.RawMessage
		}
		if json.Unmarshal(raw, &list) != nil && json.Unmarshal(raw, &node) == nil {
			list = []json.RawMessage{node.Fields, node.Type, node.Element, node.Key, node.Value}
			if node.Default != nil {
				defaults[node.ID] = node.Default
			}
		}
		for _, child := range list {
			visit(child)
		}
	}
	visit(document.Schema)
	visit(document.Schemas)
	return defaults, nil
}
