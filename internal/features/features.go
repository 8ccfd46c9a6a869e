// Package features finds what a data file asks of a reader, under the names
// that package compat gives. It does no I/O, and knows no table format.
package features

import (
	"github.com/xlate-tables/xlate/internal/history"
)

// Use is one feature of one column.
type Use struct {
	Feature string
	// Key is the column's, or empty for a feature of no column in particular.
	Key string
}

// stored is a column of the table, with what a file holds for it.
type stored struct {
	history.Column
	node   *history.Node
	schema *history.Schema
	layout *history.Layout
	// nodes has what the file holds for each column, by key.
	nodes map[string]*history.Node
}

func storedColumns(schema *history.Schema, layout *history.Layout) (columns []stored) {
	nodes := schema.Bind(layout)
	for column := range schema.Columns() {
		if node := nodes[column.Key]; node != nil {
			columns = append(columns, stored{column, node, schema, layout, nodes})
		}
	}
	return columns
}

func (s stored) isInt96() bool { return s.node.Leaf >= 0 && s.node.Physical == history.PhysicalInt96 }

// filterable reports whether a filter on the column is checked against the file's own statistics.
func (s stored) filterable() bool { return !s.Repeated && !s.schema.PartitionedBy(s.Key) }

// storedAs holds for a column of one kind that a file gives another.
func storedAs(declared, inFile history.Kind) func(stored) bool {
	return func(s stored) bool { return s.Type.Kind == declared && s.node.Type.Kind == inFile }
}

func annotated(dialect string) func(stored) bool {
	return func(s stored) bool { return s.node.Dialect == dialect }
}

func isOlderList(node *history.Node) bool { return node.TwoLevel || node.RenamedList != "" }

func isMap(node *history.Node) bool { return node.Type.Kind == history.Map }

// holds reports whether a node, or any below it, passes a test.
func holds(node *history.Node, test func(*history.Node) bool) bool {
	for i := range node.Children {
		if holds(&node.Children[i], test) {
			return true
		}
	}
	return test(node)
}

// differs reports whether the file lacks some part of a field, or has it under another name or type.
func (s stored) differs(field *history.Field) bool {
	node := s.nodes[field.Key]
	switch {
	case node == nil:
		return true
	case node.Leaf >= 0 && node.Physical == history.PhysicalInt96:
		return field.Type.Kind == history.Timestamp // INT96 has no zone
	case node.Type.Kind == history.Fixed:
		return field.Type.Kind == history.UUID
	}
	for i := range field.Type.Fields {
		child := &field.Type.Fields[i]
		if s.differs(child) || field.Type.Kind == history.Struct && s.nodes[child.Key].Name != child.Name {
			return true
		}
	}
	return node.Type.Kind != field.Type.Kind || node.Type.Precision != field.Type.Precision
}

// layoutFeatures are those that a file's schema shows.
var layoutFeatures = []struct {
	name  string
	holds func(stored) bool
}{
	{"int96-timestamps", stored.isInt96},
	{"millis-timestamps", func(s stored) bool { return s.node.Unit == history.Millis && s.filterable() }},
	{"unannotated-strings", storedAs(history.String, history.Binary)},
	{"enum-strings", annotated("enum")},
	{"json-strings", annotated("json")},
	{"bson-values", annotated("bson")},
	{"strings-as-binary", storedAs(history.Binary, history.String)},
	{"fixed-as-binary", storedAs(history.Binary, history.Fixed)},
	{"uuids-as-binary", storedAs(history.Binary, history.UUID)},
	{"floats-as-doubles", storedAs(history.Double, history.Float)},
	{"binary-decimals", func(s stored) bool {
		return s.node.Type.Kind == history.Decimal && s.node.Physical == history.PhysicalBytes
	}},
	{"unsigned-integers", func(s stored) bool { return s.node.Unsigned }},
	{"annotated-times", storedAs(history.Long, history.Time)},
	{"two-level-lists", func(s stored) bool { return s.node.TwoLevel }},
	{"two-level-single-fields", func(s stored) bool {
		return s.node.TwoLevel && s.node.Children[0].Type.Kind == history.Struct && len(s.node.Children[0].Children) == 1
	}},
	{"renamed-lists", func(s stored) bool { return s.node.RenamedList != "" }},
	{"older-lists-converted", func(s stored) bool {
		return holds(s.node, isOlderList) && (holds(s.node, isMap) || s.differs(s.Field))
	}},
	{"renamed-map-entries", func(s stored) bool { return s.node.RenamedEntries && !s.layout.HasIDs }},
	{"unnumbered-elements", func(s stored) bool { return s.layout.PrunedByJava(s.node) }},
	{"unnumbered-nested-elements", func(s stored) bool {
		return s.layout.HasIDs && s.node.HasUnnumberedValues() && !s.layout.PrunedByJava(s.node)
	}},
}

// OfLayout returns the features that every file of a layout has, when it is read with a schema.
func OfLayout(schema *history.Schema, layout *history.Layout) (uses []Use) {
	for _, column := range storedColumns(schema, layout) {
		for _, feature := range layoutFeatures {
			if feature.holds(column) {
				uses = append(uses, Use{feature.name, column.Key})
			}
		}
	}
	return uses
}

// OfKinds returns the features that a schema's types are, given the feature of each kind.
func OfKinds(schema *history.Schema, byKind map[history.Kind]string) (uses []Use) {
	for column := range schema.Columns() {
		if feature, ok := byKind[column.Type.Kind]; ok {
			uses = append(uses, Use{feature, column.Key})
		}
	}
	return uses
}
