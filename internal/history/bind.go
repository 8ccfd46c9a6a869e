package history

import "slices"

// Bind resolves each field to the column that the schema's format would read
// from a file, by Key. Fields that the file lacks are left out. Partition
// values are not considered.
func (s *Schema) Bind(layout *Layout) map[string]*Node {
	b := binder{layout: layout, lookup: s.Lookup, useMapping: s.Lookup == ByIDOrMapping && !layout.HasIDs, bound: map[string]*Node{}}
	if b.useMapping && s.Mapping == nil {
		b.bindByPosition(s.Fields, layout.Nodes)
	} else {
		b.bindStruct(s.Fields, layout.Nodes, s.Mapping)
	}
	return b.bound
}

type binder struct {
	layout     *Layout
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
	among := b.layout.siblings(nodes)
	if b.useMapping {
		b.bindByMapping(fields, among, mapping)
		return
	}
	for i := range fields {
		if node := among.at(b.find(&fields[i], among)); node != nil {
			b.bindField(&fields[i], node, nil)
		}
	}
}

func (b *binder) find(field *Field, among siblings) int32 {
	if b.lookup != ByName {
		return among.numbered(field.ID)
	}
	return among.bestNamed(field.Physical)
}

// bindByMapping gives a name the id of the last entry that has it, and an id to the last node that gets it.
func (b *binder) bindByMapping(fields []Field, among siblings, mapping []MappedName) {
	entries := map[int32]*MappedName{}
	for i := range mapping {
		for _, name := range mapping[i].Names {
			if found := among.named(name); found != 0 {
				entries[found] = &mapping[i]
			}
		}
	}
	byID := map[int32]int32{}
	for found, entry := range entries {
		byID[entry.ID] = max(byID[entry.ID], found)
	}
	for i := range fields {
		if found := byID[fields[i].ID]; found != 0 {
			b.bindField(&fields[i], among.at(found), entries[found].Fields)
		}
	}
}

func entryNamed(mapping []MappedName, name string) int {
	return slices.IndexFunc(mapping, func(m MappedName) bool { return slices.Contains(m.Names, name) })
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
		if at := entryNamed(mapping, child.Name); at >= 0 {
			entry = mapping[at]
		}
		if b.useMapping && entry.ID != child.ID || b.lookup == ByIDOrMapping && stored.HasID && stored.ID != child.ID {
			continue
		}
		b.bindField(child, stored, entry.Fields)
	}
}
