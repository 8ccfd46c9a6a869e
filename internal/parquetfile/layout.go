package parquetfile

import (
	"bytes"
	"fmt"
	"strings"
	"sync"

	"github.com/xlate-tables/xlate/internal/history"
)

type parsedLayout struct {
	history.Layout
	encoded  []byte
	leaves   []*history.Node // by Node.Leaf
	nextLeaf int
	bound    sync.Map // a schema to its Bind
}

// group is an element with its children attached.
type group struct {
	element
	members []group
}

func parseLayout(schema []byte) (*parsedLayout, error) {
	t := &thrift{data: schema}
	remaining, _ := t.list()
	// Each list or map adds a wrapper group to the fields that a table counts.
	if remaining > 2*history.MaxSchemaFields {
		return nil, fmt.Errorf("its schema is past the limit of %d columns", history.MaxSchemaFields)
	}
	root, err := readGroup(t, &remaining, 0)
	if err != nil {
		return nil, err
	}
	if remaining != 0 {
		return nil, errThrift
	}
	parsed := &parsedLayout{encoded: bytes.Clone(schema)}
	parsed.Nodes = parsed.nodes(root.members, 0, 0)
	parsed.leaves = appendLeaves(nil, parsed.Nodes)
	return parsed, nil
}

func readGroup(t *thrift, remaining *int, depth int) (group, error) {
	if depth > 2*history.MaxSchemaDepth {
		return group{}, fmt.Errorf("its schema is past the limit of %d levels", history.MaxSchemaDepth)
	}
	g := group{element: readElement(t)}
	*remaining--
	if t.err != nil || g.children < 0 || g.children > *remaining {
		return group{}, errThrift
	}
	for range g.children {
		member, err := readGroup(t, remaining, depth+1)
		if err != nil {
			return group{}, err
		}
		g.members = append(g.members, member)
	}
	return g, nil
}

func (p *parsedLayout) nodes(members []group, defined, repetition int) []history.Node {
	nodes := make([]history.Node, len(members))
	for i, member := range members {
		if member.repetition != repeated {
			nodes[i] = p.node(member, defined, repetition)
			continue
		}
		// A bare repeated field is a required list of required elements.
		nodes[i] = history.Node{
			Name: member.node.Name, ID: member.node.ID, HasID: member.node.HasID, Type: history.Type{Kind: history.List}, Required: true,
			Leaf: -1, Defined: defined, Repetition: repetition, TwoLevel: true,
			Children: []history.Node{p.node(member, defined+1, repetition+1)},
		}
		nodes[i].Children[0].ID, nodes[i].Children[0].HasID = 0, false
	}
	return nodes
}

// node converts a field. The caller has counted the levels of a repeated one.
func (p *parsedLayout) node(g group, defined, repetition int) history.Node {
	n := g.node
	n.Required = g.repetition != optional
	if !n.Required {
		defined++
	}
	n.Defined, n.Repetition = defined, repetition
	p.HasIDs = p.HasIDs || n.HasID
	wraps := len(g.members) == 1 && g.members[0].repetition == repeated
	switch {
	case g.primitive:
		n.Leaf = p.nextLeaf
		p.nextLeaf++
	case wraps && n.Type.Kind == history.List && isElement(g.members[0], n.Name):
		n.TwoLevel = true
		n.Children = []history.Node{p.node(g.members[0], defined+1, repetition+1)}
	case wraps && (n.Type.Kind == history.List || n.Type.Kind == history.Map):
		n.RenamedEntries = n.Type.Kind == history.Map && g.members[0].node.Name != "key_value"
		if name := g.members[0].node.Name; n.Type.Kind == history.List && !strings.EqualFold(name, "list") {
			n.RenamedList = name
		}
		n.Children = p.nodes(g.members[0].members, defined+1, repetition+1)
	default:
		if n.Type.Kind != history.Variant {
			n.Type.Kind = history.Struct
		}
		n.Children = p.nodes(g.members, defined, repetition)
	}
	return n
}

// isElement applies the format's backward-compatibility rules to a list's
// repeated field: is it the element, or the standard wrapper around it?
func isElement(g group, listName string) bool {
	return len(g.members) != 1 || g.members[0].repetition == repeated ||
		g.node.Name == "array" || g.node.Name == listName+"_tuple"
}
