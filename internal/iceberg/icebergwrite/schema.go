package icebergwrite

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
)

// typeNames holds the kinds that Iceberg spells in its own way.
var typeNames = map[history.Kind]string{
	history.Void: "unknown", history.TimestampNTZ: "timestamp", history.TimestampNTZNanos: "timestamp_ns",
}

type schemaJSON struct {
	Type        string          `json:"type"`
	ID          int             `json:"schema-id"`
	Identifiers []int           `json:"identifier-field-ids,omitempty"`
	Fields      json.RawMessage `json:"fields"`
}

type fieldJSON struct {
	ID       int32  `json:"id"`
	Name     string `json:"name"`
	Required bool   `json:"required"`
	Type     any    `json:"type"`
	Doc      string `json:"doc,omitempty"`
}

func encodeFields(fields []history.Field) []fieldJSON {
	encoded := make([]fieldJSON, len(fields))
	for i, field := range fields {
		encoded[i] = fieldJSON{field.ID, field.Name, field.Required, encodeType(field.Type), field.Doc}
	}
	return encoded
}

func encodeType(t history.Type) any {
	switch t.Kind {
	case history.Struct:
		return map[string]any{"type": "struct", "fields": encodeFields(t.Fields)}
	case history.List, history.Map:
		collection := map[string]any{"type": t.Kind}
		for _, child := range t.Fields {
			collection[child.Name] = encodeType(child.Type)
			collection[child.Name+"-id"] = child.ID
			if child.Name != "key" {
				collection[child.Name+"-required"] = child.Required
			}
		}
		return collection
	default:
		if name, ok := typeNames[t.Kind]; ok {
			return name
		}
		return t.String()
	}
}

// decode reverses encodeFields. Keys are the ids.
func (s schemaJSON) decode() (*history.Schema, error) {
	var fields any
	if err := json.Unmarshal(s.Fields, &fields); err != nil {
		return nil, err
	}
	top := decodeType(map[string]any{"type": "struct", "fields": fields})
	return &history.Schema{Fields: top.Fields, Lookup: history.ByIDOrMapping}, nil
}

func decodeType(raw any) history.Type {
	object, nested := raw.(map[string]any)
	if !nested {
		return decodePrimitive(fmt.Sprint(raw))
	}
	t := history.Type{Kind: history.Kind(fmt.Sprint(object["type"]))}
	add := func(name, id, required, fieldType any) {
		number, _ := id.(float64)
		t.Fields = append(t.Fields, history.Field{
			Key:      strconv.Itoa(int(number)),
			Name:     fmt.Sprint(name),
			ID:       int32(number),
			Required: required != false,
			Type:     decodeType(fieldType),
		})
	}
	members, _ := object["fields"].([]any)
	for _, member := range members {
		field, _ := member.(map[string]any)
		add(field["name"], field["id"], field["required"], field["type"])
	}
	for _, name := range []string{"element", "key", "value"} {
		if child, ok := object[name]; ok {
			add(name, object[name+"-id"], object[name+"-required"], child)
		}
	}
	return t
}

func decodePrimitive(name string) history.Type {
	var t history.Type
	if n, _ := fmt.Sscanf(strings.ReplaceAll(name, " ", ""), "decimal(%d,%d)", &t.Precision, &t.Scale); n == 2 {
		t.Kind = history.Decimal
		return t
	}
	if n, _ := fmt.Sscanf(name, "fixed[%d]", &t.Length); n == 1 {
		t.Kind = history.Fixed
		return t
	}
	for kind, spelled := range typeNames {
		if spelled == name {
			return history.Type{Kind: kind}
		}
	}
	return history.Type{Kind: history.Kind(name)}
}

// tableSchema is a version's schema, registered in the table.
type tableSchema struct {
	*history.Schema
	id      int
	json    string
	columns map[string]history.Column // by Key
	metered meteredColumns
}

func newTableSchema(schema *history.Schema, id int, text []byte) *tableSchema {
	return &tableSchema{schema, id, string(text), schema.ByKey(), meteredColumnsOf(schema)}
}

// addSchema reuses an equal schema of the table, or registers a new one.
func (m *metadata) addSchema(schema *history.Schema) (*tableSchema, error) {
	fields, err := json.Marshal(encodeFields(schema.Fields))
	if err != nil {
		return nil, err
	}
	entry := schemaJSON{Type: "struct", Fields: fields}
	known := false
	for _, existing := range m.Schemas {
		known = string(existing.Fields) == string(fields)
		if known {
			entry = existing
			break
		}
		entry.ID = max(entry.ID, existing.ID+1)
	}
	if !known {
		m.Schemas = append(m.Schemas, entry)
	}
	for column := range schema.Columns() {
		if column.ID <= history.LastOrdinaryID {
			m.LastColumnID = max(m.LastColumnID, column.ID)
		}
	}
	m.LastColumnID = max(m.LastColumnID, lastMappedID(schema.Mapping))
	text, err := json.Marshal(entry)
	return newTableSchema(schema, entry.ID, text), err
}

func lastMappedID(mapping []history.MappedName) (last int32) {
	for _, entry := range mapping {
		last = max(last, lastMappedID(entry.Fields))
		if entry.ID <= history.LastOrdinaryID {
			last = max(last, entry.ID)
		}
	}
	return last
}
