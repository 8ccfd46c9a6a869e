package verify

import (
	"fmt"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/rows"
)

// binding is where each table finds its columns in files of one layout.
type binding struct {
	nodes [2]map[string]*history.Node
	// paths names the layout's nodes.
	paths map[*history.Node]string
	// suspects are the shared columns that the two tables may read differently.
	suspects []*column
	// required are the target's required top-level columns.
	required []*column
	quirks   []quirk
}

func (s *schemas) bind(tables *pair, layout *history.Layout) *binding {
	if known, ok := s.layouts.Load(layout); ok {
		return known.(*binding)
	}
	b := &binding{paths: map[*history.Node]string{}}
	b.name("", layout.Nodes)
	for at, schema := range s.of {
		b.nodes[at] = schema.Bind(layout)
	}
	for _, c := range s.all {
		if !c.shared() || isVoid(c.anyField().Type) {
			continue
		}
		source, target := b.node(sourceSide, c), b.node(targetSide, c)
		// Below a struct that is absent or misread, there is nothing more to say.
		if p := c.parent; p != nil && (!p.shared() || b.node(sourceSide, p) == nil || b.node(sourceSide, p) != b.node(targetSide, p)) {
			continue
		}
		otherDefault := source == nil && c.fields[sourceSide].Default != c.fields[targetSide].Default
		otherType := target != nil && !target.Fits(c.fields[targetSide].Type)
		if source != target || otherDefault || otherType {
			b.suspects = append(b.suspects, c)
		}
		if source == target && target != nil {
			b.quirks = append(b.quirks, quirksOf(tables, c, target, layout)...)
		}
		if s.of[targetSide].Lookup == history.ByID {
			b.quirks = append(b.quirks, b.reusedName(c, layout)...)
		}
		if target != nil && s.of[targetSide].ExactTypes && isNarrower(target, c.fields[targetSide].Type) {
			b.quirks = append(b.quirks, undeclaredWidening(c, target))
		}
		// Some readers trust the declaration, even where the source broke its own.
		trusted := !c.fields[sourceSide].Required || tables.byXlate() && tables.target.facts.Readers.TrustRequired
		if c.parent == nil && c.fields[targetSide].Required && trusted {
			b.required = append(b.required, c)
		}
	}
	s.layouts.Store(layout, b)
	return b
}

func (b *binding) name(prefix string, nodes []history.Node) {
	for i := range nodes {
		b.paths[&nodes[i]] = prefix + nodes[i].Name
		b.name(prefix+nodes[i].Name+".", nodes[i].Children)
	}
}

func (b *binding) node(at side, c *column) *history.Node {
	if c.fields[at] == nil {
		return nil
	}
	return b.nodes[at][c.fields[at].Key]
}

// constant returns the partition value that a table gives a column in this file.
func (in *inspection) constant(at side, c *column) (history.Value, bool) {
	if c.fields[at] == nil || in.files[at] == nil {
		return history.Value{}, false
	}
	return in.files[at].Constant(c.fields[at].Key)
}

// resolver finds columns as one table does. It widens floats bit by bit in every
// format, because stored digests do; quirksOf reports where that is not so.
func (in *inspection) resolver(at side) rows.Resolver {
	return rows.Resolver{File: in.files[at], Nodes: in.binding.nodes[at]}
}

// origin is rows.Resolver.Origin for a column that the table has.
func (in *inspection) origin(at side, c *column) (*history.Node, history.Value) {
	return in.resolver(at).Origin(c.fields[at])
}

func (in *inspection) showOrigin(at side, c *column) string {
	node, value := in.origin(at, c)
	if node == nil {
		return value.Format(c.fields[at].Type)
	}
	if !node.HasID {
		return fmt.Sprintf("the file's column %q", in.binding.paths[node])
	}
	return fmt.Sprintf("the file's column %q (id %d)", in.binding.paths[node], node.ID)
}

// compareConstants compares the partition values that both tables give.
func (in *inspection) compareConstants() {
	for _, p := range in.files[sourceSide].Partition {
		c := in.schemas.byKey[sourceSide][p.Key]
		if c == nil || p.Transform != history.Identity {
			continue
		}
		if other, ok := in.constant(targetSide, c); ok && other != p.Value {
			from := p.Value.Format(c.fields[sourceSide].Type)
			to := other.Format(c.fields[targetSide].Type)
			in.report(problem{
				kind: KindPartition, column: c.path, source: from, target: to, rows: in.liveRows(sourceSide),
				detail: fmt.Sprintf("The file's partition value for %q is %s in the source and %s in the target.", c.path, from, to),
			})
		}
	}
}

// compareColumns checks that both tables read each column from the same place.
// Partition columns are left to compareConstants and the file's promises.
func (in *inspection) compareColumns() {
	for _, c := range in.binding.suspects {
		_, inSource := in.constant(sourceSide, c)
		_, inTarget := in.constant(targetSide, c)
		node := in.binding.node(targetSide, c)
		wanted := c.fields[targetSide].Type
		unfit := node != nil && !inTarget && !in.target.facts.Readers.CanRead(node, wanted)
		switch {
		case unfit && (inSource || node == in.binding.node(sourceSide, c)):
			in.report(problem{
				kind:   KindColumn,
				column: c.path,
				source: c.fields[sourceSide].Type.String(),
				target: wanted.String(),
				rows:   in.liveRows(sourceSide),
				detail: fmt.Sprintf(
					"The file stores %q as %s, which the target's readers do not convert to %s.",
					c.path,
					node.Type,
					wanted,
				),
			})
		case inSource || inTarget:
		case node == nil || node != in.binding.node(sourceSide, c):
			in.reportOrigins(KindColumn, c, in.liveRows(sourceSide))
		}
	}
}

func (in *inspection) reportOrigins(kind string, c *column, affected int64) {
	from, to := in.showOrigin(sourceSide, c), in.showOrigin(targetSide, c)
	in.report(problem{
		kind: kind, column: c.path, source: from, target: to, rows: affected,
		detail: fmt.Sprintf("For %q, the source reads %s and the target reads %s.", c.path, from, to),
	})
}
