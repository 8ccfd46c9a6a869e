package history

import (
	"slices"
	"strings"
)

// Bind resolves each field to the column that the schema's format would read
// from a file, by Key. Fields that the file lacks are left out. Partition
// values are not considered.
func (s *Schema) Bind(layout *Layout) map[string]*Node {
	b := binder{lookup: s.Lookup, useMapping: s.Lookup == ByIDOrMapping && !layout.HasIDs, bound: map[string]*Node{}}
	if b.useMapping && s.Mapping == nil {
		b.bindByPosition(s.Fields, layout.Nodes)
	} else {
		b.bindStruct(s.Fields, layout.Nodes, s.Mapping)
	}
	return b.bound
}

type binder struct {
	lookup     Lookup
	useMapping bool
	bound      map[string]*Node
}

// bindByPosition is Iceberg's last resort: the nth top-level column has id n.
func (b *binder) bindByPosition(fields []Field, nodes []Node) {
	for _, field := range fields {
		if field.ID >= 1 && int(field.ID) <= len(nodes) {
			b.bound[field.Key] = &nodes[field.ID-1]
		}
	}
}

func (b *binder) bindStruct(fields []Field, nodes []Node, mapping []MappedName) {
	if b.lookup == ByName {
		b.bindByName(fields, nodes)
		return
	}
	mapped := map[string]MappedName{}
	for _, entry := range mapping {
		for _, name := range entry.Names {
			mapped[name] = entry
		}
	}
	byID := make(map[int32]*Node, len(nodes))
	for i := range nodes {
		if entry, ok := mapped[nodes[i].Name]; ok && b.useMapping {
			byID[entry.ID] = &nodes[i]
		} else if nodes[i].HasID {
			byID[nodes[i].ID] = &nodes[i]
		}
	}
	for i := range fields {
		if node := byID[fields[i].ID]; node != nil {
			b.bindField(&fields[i], node, mapped[node.Name].Fields)
		}
	}
}

func (b *binder) bindByName(fields []Field, nodes []Node) {
	exact, folded := make(map[string]*Node, len(nodes)), make(map[string]*Node, len(nodes))
	for i := range nodes {
		exact[nodes[i].Name] = &nodes[i]
		folded[strings.ToLower(nodes[i].Name)] = &nodes[i]
	}
	for i := range fields {
		node := exact[fields[i].Physical]
		if node == nil {
			node = folded[strings.ToLower(fields[i].Physical)]
		}
		if node != nil {
			b.bindField(&fields[i], node, nil)
		}
	}
}

func (b *binder) bindField(field *Field, node *Node, mapping []MappedName) {
	b.bound[field.Key] = node
	if !field.Type.Kind.Nested() || field.Type.Kind != node.Type.Kind {
		return
	}
	if field.Type.Kind == Struct {
		b.bindStruct(field.Type.Fields, node.Children, mapping)
		return
	}
	// Elements, keys and values go by position, whatever the file calls them,
	// but Iceberg drops one that carries another field's id.
	for i := range min(len(field.Type.Fields), len(node.Children)) {
		child, stored := &field.Type.Fields[i], &node.Children[i]
		entry := MappedName{ID: NoID}
		if at := slices.IndexFunc(mapping, func(m MappedName) bool { return slices.Contains(m.Names, child.Name) }); at >= 0 {
			entry = mapping[at]
		}
		if b.useMapping && entry.ID != child.ID || b.lookup == ByIDOrMapping && stored.HasID && stored.ID != child.ID {
			continue
		}
		b.bindField(child, stored, entry.Fields)
	}
}
