package hudiwrite

import (
	"encoding/json"
	"fmt"

	"github.com/xlate-tables/xlate/internal/history"
)

type object = map[string]any

var avroTypes = map[history.Kind]any{
	history.Boolean: "boolean", history.Int: "int", history.Long: "long", history.Float: "float", history.Double: "double",
	history.String: "string", history.Binary: "bytes",
	history.Date:         object{"type": "int", "logicalType": "date"},
	history.Timestamp:    object{"type": "long", "logicalType": "timestamp-micros"},
	history.TimestampNTZ: object{"type": "long", "logicalType": "local-timestamp-micros"},
}

// HasType reports whether a Hudi table can declare the kind.
func HasType(kind history.Kind) bool {
	return avroTypes[kind] != nil || kind == history.Decimal || kind.Nested()
}

// avroSchema declares every column nullable: nothing writes to the table, and readers need not trust the files.
func avroSchema(schema *history.Schema, comment string) string {
	record := new(schemaWriter).record(schema.Fields)
	if comment != "" {
		record["doc"] = comment
	}
	text, _ := json.Marshal(record) // strings and numbers always encode
	return string(text)
}

// schemaWriter numbers the types that Avro wants named.
type schemaWriter struct{ named int }

func (w *schemaWriter) name(kind string) string {
	w.named++
	return fmt.Sprint(kind, "_", w.named)
}

func (w *schemaWriter) record(fields []history.Field) object {
	record := object{"type": "record", "name": w.name("record")}
	members := make([]object, len(fields))
	for i, field := range fields {
		members[i] = object{"name": field.Name, "type": w.nullable(field.Type), "default": nil}
		if field.Doc != "" {
			members[i]["doc"] = field.Doc
		}
	}
	record["fields"] = members
	return record
}

func (w *schemaWriter) nullable(t history.Type) []any {
	avro := avroTypes[t.Kind]
	switch t.Kind {
	case history.Struct:
		avro = w.record(t.Fields)
	case history.List:
		avro = object{"type": "array", "items": w.nullable(t.Fields[0].Type)}
	case history.Map:
		avro = object{"type": "map", "values": w.nullable(t.Fields[1].Type)}
	case history.Decimal:
		size := history.DecimalBytes(t.Precision)
		avro = object{
			"type": "fixed", "name": w.name("decimal"), "size": size, "logicalType": "decimal", "precision": t.Precision, "scale": t.Scale,
		}
	}
	return []any{"null", avro}
}
