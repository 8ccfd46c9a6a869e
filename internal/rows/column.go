package rows

import (
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
)

// Column says how one field of a table gets its values in one file.
type Column struct {
	Field *history.Field
	// Node is where the values are stored. If it is nil, every row has Constant.
	Node     *history.Node
	Constant history.Value
	// Slot is the place of the node's cell among those of its parent, or of the row.
	Slot    int
	Convert Conversion
	// Children has a column for each of Field.Type.Fields, if the node is nested as the field is.
	Children []Column
}

// Projection lists the top-level nodes to decode. Columns of several tables can
// share one, so that a file is decoded once for all of them.
type Projection []*history.Node

// Slot returns the node's place in the projection, and adds it if it is new.
func (p *Projection) Slot(node *history.Node) int {
	if at := slices.Index(*p, node); at >= 0 {
		return at
	}
	*p = append(*p, node)
	return len(*p) - 1
}

// Resolver finds a table's columns in one of its files.
type Resolver struct {
	File *history.File
	// Nodes is the schema's Bind for the file's layout.
	Nodes map[string]*history.Node
	// FloatsByDigits widens a float to the double with the same decimal digits, and not the same value.
	FloatsByDigits bool
}

// Origin returns the node that holds a field's values or, if that is nil, the
// value of every row. A partition value overrides the file, and the field's
// default serves where the file lacks the column.
func (r Resolver) Origin(field *history.Field) (*history.Node, history.Value) {
	if value, ok := r.File.Constant(field.Key); ok {
		return nil, value
	}
	if node := r.Nodes[field.Key]; node != nil {
		return node, history.Value{}
	}
	return nil, field.Default
}

// Column resolves a top-level field, and adds the node that it needs to the projection.
func (r Resolver) Column(field *history.Field, projection *Projection) Column {
	column := r.resolve(field)
	if column.Node != nil {
		column.Slot = projection.Slot(column.Node)
	}
	return column
}

func (r Resolver) resolve(field *history.Field) Column {
	column := Column{Field: field}
	if field.Type.Kind == history.Void {
		return column
	}
	column.Node, column.Constant = r.Origin(field)
	if column.Node == nil {
		return column
	}
	column.Convert = ConversionOf(column.Node, field.Type)
	if r.FloatsByDigits && column.Node.Type.Kind == history.Float && field.Type.Kind == history.Double {
		column.Convert = floatByDigits
	}
	if len(field.Type.Fields) == 0 || field.Type.Kind != column.Node.Type.Kind {
		return column
	}
	column.Children = make([]Column, len(field.Type.Fields))
	for i := range column.Children {
		child := r.resolve(&field.Type.Fields[i])
		child.Slot = ChildSlot(column.Node, child.Node)
		column.Children[i] = child
	}
	return column
}

// ChildSlot returns the place of a node among its parent's children, or -1.
func ChildSlot(parent, child *history.Node) int {
	for i := range parent.Children {
		if &parent.Children[i] == child {
			return i
		}
	}
	return -1
}
