package history

import "sync"

// Physical is a Parquet physical type, numbered as in the format.
type Physical int8

// The physical types.
const (
	PhysicalBoolean Physical = iota
	PhysicalInt32
	PhysicalInt64
	PhysicalInt96
	PhysicalFloat
	PhysicalDouble
	PhysicalBytes
	PhysicalFixed
)

// TimeUnit is the unit in which a file stores a time or timestamp.
type TimeUnit int8

// The time units. Micros is also the value for columns that hold no time.
const (
	Micros TimeUnit = iota
	Millis
	Nanos
)

// Layout is the schema of a Parquet file. Files with equal schemas share one.
type Layout struct {
	Nodes  []Node
	HasIDs bool // on any node

	indexes      sync.Map // the first of some siblings to their *siblingIndex
	prunableOnce sync.Once
	prunable     map[*Node]bool
}

// LastID returns the highest field id in the file, other than the reserved ones.
func (l *Layout) LastID() int32 { return lastID(l.Nodes) }

func lastID(nodes []Node) (last int32) {
	for i := range nodes {
		if nodes[i].ID <= LastOrdinaryID {
			last = max(last, nodes[i].ID)
		}
		last = max(last, lastID(nodes[i].Children))
	}
	return last
}

// Node is a column of a Parquet file, with the wrapper groups of lists and
// maps folded away.
type Node struct {
	Name  string
	ID    int32 // 0 when absent
	HasID bool
	// Type is the annotated type, without Fields. Timestamps of every unit
	// are Timestamp or TimestampNTZ.
	Type     Type
	Required bool
	// Children holds a struct's or variant's fields, a list's element, or a
	// map's key and value.
	Children []Node

	// Leaf numbers the primitive columns in file order. It is -1 for a group.
	Leaf     int
	Physical Physical
	Unit     TimeUnit
	Unsigned bool
	// Dialect is "enum", "json" or "bson" for a string or binary column with that annotation.
	Dialect string

	// Defined is the definition level from which the node is not null, and
	// Repetition the number of lists and maps around it. A list or map has
	// entries from Defined+1 on.
	Defined, Repetition int
	// TwoLevel marks a list whose repeated field is the element itself.
	TwoLevel bool
	// RenamedEntries marks a map whose repeated group has another name than key_value.
	RenamedEntries bool
	// RenamedList is the name of a three-level list's repeated group, unless that is list.
	RenamedList string
}

// Fits reports whether readers give the node's values unchanged when told
// that the column has type t. It allows the promotions that Iceberg and Delta
// share, and looks at no children.
func (n *Node) Fits(t Type) bool {
	stored := n.Type.Kind
	switch t.Kind {
	case Byte, Short, Int:
		return stored == Byte || stored == Short || stored == Int && !n.Unsigned
	case Long:
		return n.Fits(Type{Kind: Int}) || stored == Long && !n.Unsigned || stored == Time && n.Unit == Micros
	case Double:
		return stored == Float || stored == Double
	case Decimal:
		return stored == Decimal && n.Type.Scale == t.Scale && n.Type.Precision <= t.Precision
	case Timestamp, TimestampNTZ:
		return (stored == Timestamp || stored == TimestampNTZ) && n.Unit != Nanos
	case TimestampNanos, TimestampNTZNanos:
		return stored == Timestamp || stored == TimestampNTZ
	case String:
		return stored == String || stored == Binary
	case Binary:
		return stored == String || stored == Binary || stored == Fixed || stored == UUID
	case Fixed, UUID:
		return stored == Fixed || stored == UUID
	case Variant:
		return stored == Variant || stored == Struct && n.Child("metadata") != nil
	case Void:
		return true
	default:
		return stored == t.Kind
	}
}

// Child returns the child with exactly that name, or nil.
func (n *Node) Child(name string) *Node {
	for i := range n.Children {
		if n.Children[i].Name == name {
			return &n.Children[i]
		}
	}
	return nil
}

// HasUnnumberedValues reports whether the node is a list or map with a
// primitive child that carries no field id.
func (n *Node) HasUnnumberedValues() bool {
	for _, child := range n.Children {
		if (n.Type.Kind == List || n.Type.Kind == Map) && !child.HasID && child.Leaf >= 0 {
			return true
		}
	}
	return false
}
