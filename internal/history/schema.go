// Package history is the format-neutral model of a table: a stream of
// versions, each a change to the set of live files. It does no I/O.
package history

import (
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"github.com/xlate-tables/xlate/internal/limit"
)

// Limits on any schema, far above what real tables need.
const (
	MaxSchemaDepth  = limit.SchemaDepth
	MaxSchemaFields = limit.SchemaFields
)

// Kind names a type without its parameters.
type Kind string

// The kinds of all three formats. A reader that meets another type uses its
// own name for it as the Kind, so that a plan can block it by name.
const (
	Void              Kind = "void"
	Boolean           Kind = "boolean"
	Byte              Kind = "byte"
	Short             Kind = "short"
	Int               Kind = "int"
	Long              Kind = "long"
	Float             Kind = "float"
	Double            Kind = "double"
	Decimal           Kind = "decimal"
	Date              Kind = "date"
	Time              Kind = "time"
	Timestamp         Kind = "timestamptz"
	TimestampNTZ      Kind = "timestamp_ntz"
	TimestampNanos    Kind = "timestamptz_ns"
	TimestampNTZNanos Kind = "timestamp_ntz_ns"
	String            Kind = "string"
	Binary            Kind = "binary"
	Fixed             Kind = "fixed"
	UUID              Kind = "uuid"
	Variant           Kind = "variant"
	Struct            Kind = "struct"
	List              Kind = "list"
	Map               Kind = "map"
)

// Nested reports whether values of the kind hold fields.
func (k Kind) Nested() bool { return k == Struct || k == List || k == Map }

// Type is a column's type.
type Type struct {
	Kind             Kind
	Precision, Scale int // Decimal
	Length           int // Fixed
	// Fields holds a struct's fields, a list's "element", or a map's "key" and "value".
	Fields []Field
}

// String names the type, without the fields of a nested one.
func (t Type) String() string {
	switch t.Kind {
	case Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case Fixed:
		return fmt.Sprintf("fixed[%d]", t.Length)
	default:
		return string(t.Kind)
	}
}

// Field is a column, at any depth.
type Field struct {
	// Key identifies the column across a table's versions, through renames.
	// Statistics and partition values refer to it. A translated schema keeps
	// the source's keys.
	Key  string
	Name string
	// Physical is the name to look for in data files where the format looks
	// columns up by name, and otherwise empty.
	Physical string
	ID       int32 // 0 where the format gives none
	HasID    bool  // which tells that from the valid id 0
	Type     Type
	Required bool
	Doc      string
	// Default is what a file without the column yields.
	Default Value
}

// ChildKey builds the Key of a column that is identified by its physical
// path. The parent of a top-level column is "".
func ChildKey(parent, physical string) string {
	physical = keyEscaper.Replace(physical)
	if parent == "" {
		return physical
	}
	return parent + "." + physical
}

var keyEscaper = strings.NewReplacer(`\`, `\\`, `.`, `\.`)

// Lookup is a format's rule for finding a column in a data file.
type Lookup string

// The three rules in use.
const (
	// ByName matches Field.Physical, exactly or else ignoring case.
	ByName Lookup = "name"
	// ByID matches Parquet field ids only, as Delta's id mode does.
	ByID Lookup = "id"
	// ByIDOrMapping is Iceberg's rule: ids if the file has any, else the name
	// mapping, else position.
	ByIDOrMapping Lookup = "id-or-mapping"
)

// MappedName gives an id to the columns of files that carry none.
type MappedName struct {
	ID     int32        `json:"field-id"` // or NoID
	Names  []string     `json:"names"`
	Fields []MappedName `json:"fields,omitempty"`
}

// NoID is the id of a mapped name that is given none.
const NoID = -1

// UnmarshalJSON tells an absent id from the id 0.
func (m *MappedName) UnmarshalJSON(text []byte) error {
	type plain MappedName
	*m = MappedName{ID: NoID}
	return json.Unmarshal(text, (*plain)(m))
}

// Identity is the partition transform that keeps the column's value.
const Identity = "identity"

// PartitionField is one part of a table's partitioning.
type PartitionField struct {
	Key       string // of the source column
	Transform string // Identity, or as Iceberg spells it: "day", "bucket[8]"
}

// Schema is all that a version says about reading its files. It is immutable,
// and readers hand out the same pointer while it does not change.
type Schema struct {
	Fields    []Field
	Lookup    Lookup
	Mapping   []MappedName // ByIDOrMapping only; nil when the table has none
	Partition []PartitionField
	// ExactTypes means that the format lets files hold narrower types than
	// their columns' only if the table declares so, and this one does not.
	ExactTypes bool
}

// Column is a field with its place in the schema.
type Column struct {
	*Field
	Path     string // display names joined by dots
	Parent   *Field // nil at the top level
	Repeated bool   // inside a list or map
}

// InStruct reports whether the column is a struct's or the table's, and so has a name of its own, as the parts of lists and maps do not.
func (c Column) InStruct() bool { return c.Parent == nil || c.Parent.Type.Kind == Struct }

// ParentKey is empty at the top level.
func (c Column) ParentKey() string {
	if c.Parent == nil {
		return ""
	}
	return c.Parent.Key
}

// Columns yields every field, parents before their children.
func (s *Schema) Columns() iter.Seq[Column] {
	return func(yield func(Column) bool) { walkFields(s.Fields, Column{}, yield) }
}

func walkFields(fields []Field, parent Column, yield func(Column) bool) bool {
	for i := range fields {
		column := Column{Field: &fields[i], Path: fields[i].Name, Parent: parent.Field}
		if parent.Field != nil {
			column.Path = parent.Path + "." + column.Name
			column.Repeated = parent.Repeated || parent.Type.Kind != Struct
		}
		if !yield(column) || !walkFields(column.Type.Fields, column, yield) {
			return false
		}
	}
	return true
}

// FindField looks for a key among fields and their descendants. It returns nil if none has it.
func FindField(fields []Field, key string) *Field {
	for i := range fields {
		if fields[i].Key == key {
			return &fields[i]
		}
		if found := FindField(fields[i].Type.Fields, key); found != nil {
			return found
		}
	}
	return nil
}

// ByKey indexes every field by its Key.
func (s *Schema) ByKey() map[string]Column {
	index := make(map[string]Column, len(s.Fields))
	for column := range s.Columns() {
		index[column.Key] = column
	}
	return index
}

// PartitionedBy reports whether the column is an identity partition column.
func (s *Schema) PartitionedBy(key string) bool {
	for _, field := range s.Partition {
		if field.Key == key && field.Transform == Identity {
			return true
		}
	}
	return false
}

// Fingerprint is equal for schemas that read the same files the same way,
// leaving aside the name mapping, which is table-wide.
func (s *Schema) Fingerprint() string {
	var text strings.Builder
	for c := range s.Columns() {
		fmt.Fprintf(&text, "%q %q %q %d %s %t %s;", c.Key, c.Name, c.Physical, c.ID, c.Type, c.Required, c.Default.Format(c.Type))
	}
	fmt.Fprintf(&text, "%s %q", s.Lookup, s.Partition)
	return text.String()
}
