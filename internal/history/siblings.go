package history

import "strings"

// fewSiblings is how many nodes are searched as quickly without an index.
const fewSiblings = 16

// siblings finds one among the top-level nodes of a layout, or the children of a node, without going through them all.
// Where several match, the last counts.
type siblings struct {
	nodes []Node
	index *siblingIndex // nil if they are few
}

// siblingIndex gives one more than a node's place.
type siblingIndex struct {
	exact, folded map[string]int32
	ids           map[int32]int32
}

func (l *Layout) siblings(nodes []Node) siblings {
	if len(nodes) <= fewSiblings {
		return siblings{nodes: nodes}
	}
	index, known := l.indexes.Load(&nodes[0])
	if !known {
		index, _ = l.indexes.LoadOrStore(&nodes[0], indexSiblings(nodes))
	}
	return siblings{nodes, index.(*siblingIndex)}
}

func indexSiblings(nodes []Node) *siblingIndex {
	x := &siblingIndex{exact: make(map[string]int32, len(nodes)), folded: make(map[string]int32, len(nodes)), ids: map[int32]int32{}}
	for i := range nodes {
		x.exact[nodes[i].Name] = int32(i + 1)
		x.folded[strings.ToLower(nodes[i].Name)] = int32(i + 1)
		if nodes[i].HasID {
			x.ids[nodes[i].ID] = int32(i + 1)
		}
	}
	return x
}

// at takes what the searches return: one more than a place, or zero for no node.
func (s siblings) at(found int32) *Node {
	if found == 0 {
		return nil
	}
	return &s.nodes[found-1]
}

func (s siblings) search(matches func(*Node) bool) int32 {
	found := len(s.nodes)
	for found > 0 && !matches(&s.nodes[found-1]) {
		found--
	}
	return int32(found)
}

func (s siblings) named(name string) int32 {
	if s.index != nil {
		return s.index.exact[name]
	}
	return s.search(func(n *Node) bool { return n.Name == name })
}

func (s siblings) namedInAnyCase(name string) int32 {
	name = strings.ToLower(name)
	if s.index != nil {
		return s.index.folded[name]
	}
	return s.search(func(n *Node) bool { return strings.ToLower(n.Name) == name })
}

// bestNamed prefers the exact name to one in another case.
func (s siblings) bestNamed(name string) int32 {
	if found := s.named(name); found != 0 {
		return found
	}
	return s.namedInAnyCase(name)
}

func (s siblings) numbered(id int32) int32 {
	if s.index != nil {
		return s.index.ids[id]
	}
	return s.search(func(n *Node) bool { return n.HasID && n.ID == id })
}

// Named returns the node with exactly that name among the layout's top-level nodes or one node's children, or nil.
func (l *Layout) Named(nodes []Node, name string) *Node {
	among := l.siblings(nodes)
	return among.at(among.named(name))
}

// NamedInAnyCase is Named as Spark resolves names.
func (l *Layout) NamedInAnyCase(nodes []Node, name string) *Node {
	among := l.siblings(nodes)
	return among.at(among.bestNamed(name))
}
