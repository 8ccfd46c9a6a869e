package hudi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/limit"
)

var primitiveKinds = map[string]history.Kind{
	"null": history.Void, "boolean": history.Boolean, "int": history.Int, "long": history.Long,
	"float": history.Float, "double": history.Double, "bytes": history.Binary, "string": history.String,
}

// logicalKinds is keyed by the underlying type and the logical one. Avro
// ignores a logical type on any other underlying type.
var logicalKinds = map[[2]string]history.Kind{
	{"int", "date"}: history.Date, {"int", "time-millis"}: history.Time, {"long", "time-micros"}: history.Time,
	{"long", "timestamp-millis"}: history.Timestamp, {"long", "local-timestamp-millis"}: history.TimestampNTZ,
	{"long", "timestamp-micros"}: history.Timestamp, {"long", "local-timestamp-micros"}: history.TimestampNTZ,
	{"long", "timestamp-nanos"}: history.TimestampNanos, {"long", "local-timestamp-nanos"}: history.TimestampNTZNanos,
	// Hudi's own types, which take more than their stored form to read.
	{"record", "variant"}: "hudi-variant", {"record", "blob"}: "blob", {"fixed", "vector"}: "vector",
}

// avroColumns is a table's Avro schema as columns that are keyed by name.
type avroColumns struct {
	fields []history.Field
	// millis lists the paths of the timestamps that are declared in milliseconds.
	millis []string
}

// avroConverter reads schemas as leniently as Hudi does: Avro libraries refuse
// names and defaults that real tables have.
type avroConverter struct {
	named  map[string]namedType
	count  int
	millis []string
}

type namedType struct {
	node      map[string]any
	namespace string
}

// place is where in the schema a type stands.
type place struct {
	key, path, namespace string
	depth                int
}

func parseAvroSchema(text string) (avroColumns, error) {
	var tree any
	if err := json.Unmarshal([]byte(text), &tree); err != nil {
		return avroColumns{}, fmt.Errorf("its schema is not JSON: %w", err)
	}
	c := avroConverter{named: map[string]namedType{}}
	root, _, err := c.convert(tree, place{})
	if err == nil && root.Kind != history.Struct {
		err = errors.New("is not a record")
	}
	if err != nil {
		return avroColumns{}, fmt.Errorf("its schema %w", err)
	}
	return avroColumns{fields: root.Fields, millis: c.millis}, nil
}

func (c *avroConverter) field(name string, node any, parent place) (history.Field, error) {
	at := place{history.ChildKey(parent.key, name), strings.TrimPrefix(parent.path+"."+name, "."), parent.namespace, parent.depth + 1}
	c.count++
	if c.count > history.MaxSchemaFields {
		return history.Field{}, fmt.Errorf("is %w", limit.PastSchema(limit.SchemaFields, "columns"))
	}
	if at.depth > history.MaxSchemaDepth {
		return history.Field{}, fmt.Errorf("is recursive, or %w", limit.PastSchema(limit.SchemaDepth, "levels"))
	}
	t, nullable, err := c.convert(node, at)
	return history.Field{Key: at.key, Name: name, Physical: name, Type: t, Required: !nullable}, err
}

func (c *avroConverter) convert(node any, at place) (t history.Type, nullable bool, err error) {
	switch node := node.(type) {
	case []any:
		return c.union(node, at)
	case map[string]any:
		if _, isName := node["type"].(string); !isName {
			return c.convert(node["type"], at)
		}
		t, err = c.object(node, at)
	case string:
		t, err = c.object(map[string]any{"type": node}, at)
	default:
		err = fmt.Errorf("gives no type for %q", at.path)
	}
	return t, t.Kind == history.Void, err
}

func (c *avroConverter) union(branches []any, at place) (t history.Type, nullable bool, err error) {
	t.Kind = history.Void
	for _, branch := range branches {
		member, _, err := c.convert(branch, at)
		switch {
		case err != nil:
			return t, false, err
		case member.Kind == history.Void:
			nullable = true
		case t.Kind == history.Void:
			t = member
		default:
			t = history.Type{Kind: "union"}
		}
	}
	return t, nullable, nil
}

func (c *avroConverter) object(node map[string]any, at place) (history.Type, error) {
	kind, logical := text(node["type"]), text(node["logicalType"])
	if kind == "record" || kind == "enum" || kind == "fixed" {
		at.namespace = c.define(node, at.namespace)
	}
	if known, ok := logicalKinds[[2]string{kind, logical}]; ok {
		if strings.HasSuffix(logical, "timestamp-millis") {
			c.millis = append(c.millis, at.path)
		}
		return history.Type{Kind: known}, nil
	}
	if logical == "decimal" && (kind == "bytes" || kind == "fixed") {
		return history.Type{Kind: history.Decimal, Precision: number(node["precision"]), Scale: number(node["scale"])}, nil
	}
	switch kind {
	case "record":
		return c.record(node, at)
	case "enum":
		return history.Type{Kind: history.String}, nil
	case "fixed":
		return history.Type{Kind: history.Fixed, Length: number(node["size"])}, nil
	case "array":
		element, err := c.field("element", node["items"], at)
		return history.Type{Kind: history.List, Fields: []history.Field{element}}, err
	case "map":
		key, keyErr := c.field("key", "string", at)
		value, err := c.field("value", node["values"], at)
		return history.Type{Kind: history.Map, Fields: []history.Field{key, value}}, cmp.Or(keyErr, err)
	}
	if primitive, ok := primitiveKinds[kind]; ok {
		return history.Type{Kind: primitive}, nil
	}
	for _, name := range []string{at.namespace + "." + kind, kind} {
		if defined, ok := c.named[name]; ok {
			at.namespace = defined.namespace
			return c.object(defined.node, at)
		}
	}
	return history.Type{}, fmt.Errorf("gives %q the undefined type %q", at.path, kind)
}

// define records a named type, and returns the namespace inside it.
func (c *avroConverter) define(node map[string]any, namespace string) string {
	name := text(node["name"])
	if own, ok := node["namespace"].(string); ok {
		namespace = own
	}
	if cut := strings.LastIndexByte(name, '.'); cut >= 0 {
		namespace, name = name[:cut], name[cut+1:]
	}
	c.named[strings.TrimPrefix(namespace+"."+name, ".")] = namedType{node, namespace}
	return namespace
}

func (c *avroConverter) record(node map[string]any, at place) (history.Type, error) {
	members, _ := node["fields"].([]any)
	t := history.Type{Kind: history.Struct}
	seen := make(map[string]bool, len(members))
	for _, member := range members {
		member, _ := member.(map[string]any)
		name := text(member["name"])
		if name == "" || seen[name] {
			return t, fmt.Errorf("has a field with no name, or two named %q", name)
		}
		seen[name] = true
		field, err := c.field(name, member["type"], at)
		if err != nil {
			return t, err
		}
		field.Doc = text(member["doc"])
		t.Fields = append(t.Fields, field)
	}
	return t, nil
}

func text(value any) string {
	s, _ := value.(string)
	return s
}

func number(value any) int {
	n, _ := value.(float64)
	return int(max(min(n, 1<<30), -1))
}
