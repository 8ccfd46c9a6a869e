package history

import "slices"

// elementName is what a name mapping calls a list's element, whatever a file calls it.
const elementName = "element"

// ElementAlias is the name by which DuckDB looks up a list's element in a name mapping.
// It gives nulls if that fails. The name is empty for a list in the usual form.
func (n *Node) ElementAlias() string {
	if n.TwoLevel && len(n.Children) == 1 {
		return n.Children[0].Name
	}
	return n.RenamedList
}

// ElementNames are names of lists' elements, by field id.
type ElementNames map[int32][]string

// ElementNamesOf returns all that a mapping has.
func ElementNamesOf(mapping []MappedName) ElementNames {
	names := ElementNames{}
	var walk func([]MappedName)
	walk = func(entries []MappedName) {
		for _, entry := range entries {
			if slices.Contains(entry.Names, elementName) {
				names[entry.ID] = entry.Names
			}
			walk(entry.Fields)
		}
	}
	walk(mapping)
	return names
}

// NoteMissing adds, in order, the aliases that a file needs and a mapping lacks.
func (e ElementNames) NoteMissing(mapping []MappedName, layout *Layout) {
	if !layout.HasIDs {
		e.noteMissing(mapping, Struct, layout.Nodes)
	}
}

var mappedChildren = map[Kind][]string{List: {elementName}, Map: {"key", "value"}}

// NameInMapping is what a name mapping calls a node that has a place among the children of a parent.
func (n *Node) NameInMapping(parent Kind, place int) string {
	if place < len(mappedChildren[parent]) {
		return mappedChildren[parent][place]
	}
	return n.Name
}

func (e ElementNames) noteMissing(mapping []MappedName, parent Kind, nodes []Node) {
	for i := range nodes {
		node := &nodes[i]
		at := entryNamed(mapping, node.NameInMapping(parent, i))
		if at < 0 {
			continue
		}
		below := mapping[at].Fields
		e.noteMissing(below, node.Type.Kind, node.Children)
		alias := node.ElementAlias()
		element := entryNamed(below, elementName)
		if alias != "" && element >= 0 && entryNamed(below, alias) < 0 {
			id := below[element].ID
			e[id] = slices.Compact(slices.Sorted(slices.Values(append(e[id], alias))))
		}
	}
}

// AddedTo returns a copy of a mapping that has the names. It is never nil.
func (e ElementNames) AddedTo(mapping []MappedName) []MappedName {
	extended := append([]MappedName{}, mapping...)
	for i := range extended {
		entry := &extended[i]
		entry.Fields = e.AddedTo(entry.Fields)
		for _, name := range e[entry.ID] {
			if entryNamed(extended, name) < 0 {
				entry.Names = append(slices.Clip(entry.Names), name)
			}
		}
	}
	return extended
}
