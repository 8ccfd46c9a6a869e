package icebergwrite

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/iceberg"
	"github.com/xlate-tables/xlate/internal/jsondoc"
	"github.com/xlate-tables/xlate/internal/storage"
)

type object = map[string]any

// originalDocument is an Original's metadata file. It is only added to, so whatever xlate does not know of stays as it is.
type originalDocument struct {
	members map[string]jsontext.Value
	// fields holds the current schema's struct fields by id, and current its own entry.
	fields  map[int32]object
	current schemaJSON
	// schemas and specs count the table's own.
	schemas, specs int

	snapshots  []*snapshot
	properties map[string]string
}

func readOriginalDocument(ctx context.Context, store storage.Store, file string, m *metadata) (*originalDocument, error) {
	data, err := storage.ReadWhole(ctx, store, file)
	if err != nil {
		return nil, err
	}
	d := &originalDocument{schemas: len(m.Schemas), specs: len(m.Specs), properties: map[string]string{}}
	maps.Copy(d.properties, m.Properties)
	d.current, _ = m.schema(m.CurrentSchemaID)
	data, err = iceberg.Inflate(data)
	if err == nil {
		err = jsonv2.Unmarshal(data, &d.members)
	}
	if err == nil {
		d.fields, err = parseOriginalFields(m)
	}
	if err != nil {
		return nil, damaged(file, err)
	}
	return d, nil
}

func parseOriginalFields(m *metadata) (map[int32]object, error) {
	current, _ := m.schema(m.CurrentSchemaID)
	top, err := jsondoc.ParseExactly(current.Fields)
	fields := map[int32]object{}
	var visit func(raw any)
	visit = func(raw any) {
		members, _ := raw.([]any)
		for _, member := range members {
			visit(member)
		}
		node, _ := raw.(object)
		if number, isField := node["id"].(json.Number); isField {
			id, _ := number.Int64() // the reader has checked it
			fields[int32(id)] = node
		}
		for _, child := range []string{"type", "fields", "element", "key", "value"} {
			if inner, has := node[child]; has {
				visit(inner)
			}
		}
	}
	visit(top)
	return fields, err
}

// addSchema returns the current schema while the version's says the same, and else one that keeps its defaults and identifier fields.
func (d *originalDocument) addSchema(m *metadata, schema *history.Schema) (*tableSchema, error) {
	own, err := jsondoc.ParseExactly(d.current.Fields)
	if err != nil {
		return nil, err
	}
	fields, err := json.Marshal(d.fieldsJSON(schema.Fields, own))
	if err != nil {
		return nil, err
	}
	entry := schemaJSON{Type: "struct", Identifiers: d.current.Identifiers, Fields: fields}
	candidates := append([]schemaJSON{d.current}, m.Schemas[d.schemas:]...)
	if at := slices.IndexFunc(candidates, func(s schemaJSON) bool { return sameJSON(s.Fields, fields) }); at >= 0 {
		entry = candidates[at]
	} else {
		for _, existing := range m.Schemas {
			entry.ID = max(entry.ID, existing.ID+1)
		}
		m.Schemas = append(m.Schemas, entry)
	}
	for column := range schema.Columns() {
		m.LastColumnID = max(m.LastColumnID, column.ID)
	}
	text, err := json.Marshal(entry)
	return newTableSchema(schema, entry.ID, text), err
}

func sameJSON(a, b []byte) bool {
	canonical := func(text []byte) string {
		value, _ := jsondoc.ParseExactly(text) // both have been parsed or made before
		text, _ = json.Marshal(value)
		return string(text)
	}
	return canonical(a) == canonical(b)
}

// fieldsJSON takes the struct's members in the current schema, if it is there.
func (d *originalDocument) fieldsJSON(fields []history.Field, before any) []any {
	members := make([]any, 0, len(fields))
	for _, field := range fields {
		member := object{}
		maps.Copy(member, d.fields[field.ID])
		maps.Copy(member, object{"id": field.ID, "name": field.Name, "required": field.Required, "type": d.typeJSON(field.Type, member["type"])})
		if doc, _ := member["doc"].(string); doc != field.Doc {
			member["doc"] = field.Doc
		}
		members = append(members, member)
	}
	// The source left out the columns that hold nothing.
	earlier, _ := before.([]any)
	for i, raw := range earlier {
		member, _ := raw.(object)
		named := func(field history.Field) bool { return member["name"] == field.Name }
		if member["type"] == typeNames[history.Void] && !slices.ContainsFunc(fields, named) {
			members = slices.Insert(members, min(i, len(members)), raw)
		}
	}
	return members
}

func (d *originalDocument) typeJSON(t history.Type, before any) any {
	earlier, _ := before.(object)
	switch name, isPrimitive := before.(string); {
	case t.Kind == history.Struct:
		return object{"type": "struct", "fields": d.fieldsJSON(t.Fields, earlier["fields"])}
	case t.Kind.Nested():
		collection := encodeType(t).(object)
		for _, child := range t.Fields {
			collection[child.Name] = d.typeJSON(child.Type, earlier[child.Name])
		}
		return collection
	case isPrimitive && decodePrimitive(name).String() == t.String():
		return name
	default:
		return encodeType(t)
	}
}

// finish returns the next metadata file. The default spec, the sort orders and every other ref stay.
func (d *originalDocument) finish(w *writer) ([]byte, error) {
	m := w.table
	maps.Copy(d.properties, w.commit.Properties)
	if w.commit.Comment != nil {
		d.properties[iceberg.CommentProperty] = *w.commit.Comment
	}
	refs := map[string]ref{}
	maps.Copy(refs, m.Refs)
	refs["main"] = ref{SnapshotID: w.head.ID, Type: "branch", Other: refs["main"].Other}
	log := make([]logEntry, len(d.snapshots))
	for i, s := range d.snapshots {
		log[i] = logEntry{s.Timestamp, s.ID}
	}
	next := object{
		"last-sequence-number": m.LastSequenceNumber, "last-updated-ms": max(m.LastUpdated, w.head.Timestamp),
		"last-column-id": m.LastColumnID, "last-partition-id": m.LastPartitionID, "current-schema-id": w.schema.id,
		"current-snapshot-id": w.head.ID, "refs": refs, "properties": d.properties,
	}
	if m.FormatVersion >= 3 {
		next["next-row-id"] = w.set.nextRowID
	}
	for name, more := range map[string][]any{
		"schemas":         anyOf(m.Schemas[d.schemas:]),
		"partition-specs": anyOf(m.Specs[d.specs:]),
		"snapshots":       anyOf(d.snapshots),
		"snapshot-log":    anyOf(log),
		"metadata-log":    {metadataEntry{w.baseUpdated, w.base}},
	} {
		var own []jsontext.Value
		if text := d.members[name]; text != nil {
			if err := jsonv2.Unmarshal(text, &own); err != nil {
				return nil, damaged(w.base, err)
			}
		}
		next[name] = append(anyOf(own), more...)
	}
	for name, text := range d.members {
		if _, changed := next[name]; !changed {
			next[name] = text
		}
	}
	return jsonv2.Marshal(next, jsonv2.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

func anyOf[T any](items []T) []any {
	converted := make([]any, len(items))
	for i, item := range items {
		converted[i] = item
	}
	return converted
}
