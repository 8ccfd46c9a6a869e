package toiceberg

import (
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
)

// firstSpareID starts the ids that no source will claim: those of list and map
// children, and of columns that only the files have.
const firstSpareID = 1_000_000_000

// slot is a place in the data files: one entry of the name mapping.
type slot struct {
	id       int32
	names    []string
	children []*slot
	byName   map[string]*slot
	byID     map[int32]*slot   // children that are published, or have lasting ids
	folded   map[string]string // children's names, by their lower case
	// published means that the target already has the id, so it cannot change.
	published bool
	// declared is the source's id for the column, and stored the files'. Like id, they may be history.NoID.
	declared, stored int32
	// ordinary marks a struct field that some schema has.
	ordinary bool
}

func newSlot() *slot { return &slot{id: history.NoID, declared: history.NoID, stored: history.NoID} }

func slotsOf(mapping []history.MappedName) *slot {
	parent := newSlot()
	for _, entry := range mapping {
		child := slotsOf(entry.Fields)
		child.id = entry.ID
		child.published = true
		parent.adopt(child, entry.ID)
		for _, name := range entry.Names {
			parent.alias(child, name)
		}
	}
	return parent
}

// child finds or makes the slot for a name.
func (s *slot) child(name string) *slot {
	if s.byName[name] == nil {
		s.children = append(s.children, newSlot())
		s.alias(s.children[len(s.children)-1], name)
	}
	return s.byName[name]
}

// earlierSpelling returns the known name from which a new one differs only by case, since
// sources that find columns by name ignore case.
func (s *slot) earlierSpelling(name string, siblings []history.Field) string {
	if known := s.folded[strings.ToLower(name)]; known != "" && s.byName[name] == nil &&
		!slices.ContainsFunc(siblings, func(f history.Field) bool { return f.Physical == known }) {
		return known
	}
	return name
}

// alias gives a child another name, unless the name is taken.
func (s *slot) alias(child *slot, name string) {
	if s.byName == nil {
		s.byName = map[string]*slot{}
		s.folded = map[string]string{}
	}
	if s.byName[name] == nil {
		s.byName[name] = child
		child.names = append(child.names, name)
		s.folded[strings.ToLower(name)] = name
	}
}

func (s *slot) walk(visit func(*slot)) {
	for _, child := range s.children {
		visit(child)
		child.walk(visit)
	}
}

// identities decides which slot, and so which field id, each column has.
type identities struct {
	root  *slot
	byKey map[string]*slot
	// taken holds every id that any file or schema uses.
	taken map[int32]bool
	// lastingIDs means that the source tells columns apart by id, so that one name may be several in turn.
	lastingIDs bool
}

// numbered finds or makes the slot for a source's lasting id. A name stays with the first slot that has it.
func (s *slot) numbered(id int32) *slot {
	if s.byID[id] == nil {
		s.adopt(newSlot(), id)
	}
	return s.byID[id]
}

func (s *slot) adopt(child *slot, id int32) {
	if s.byID == nil {
		s.byID = map[int32]*slot{}
	}
	s.byID[id] = child
	s.children = append(s.children, child)
}

func (x *identities) addFields(parent *slot, fields []history.Field, inStruct bool) {
	for _, field := range fields {
		name := field.Physical
		if name == "" || !inStruct {
			name = field.Name
		}
		s := x.byKey[field.Key]
		switch {
		case s != nil:
		case x.lastingIDs:
			s = parent.numbered(field.ID)
		default:
			s = parent.child(parent.earlierSpelling(name, fields))
		}
		x.byKey[field.Key] = s
		parent.alias(s, name)
		s.ordinary = inStruct
		if field.HasID {
			s.declared = field.ID
			x.taken[field.ID] = true
		}
		x.addFields(s, field.Type.Fields, field.Type.Kind == history.Struct)
	}
}

// addLayout learns how a file spells and numbers the columns. It maps those
// that no schema has too, since PyIceberg fails on an unmapped name.
func (x *identities) addLayout(schema *history.Schema, layout *history.Layout) {
	bound := map[*history.Node]*slot{}
	for key, node := range schema.Bind(layout) {
		bound[node] = x.byKey[key]
	}
	x.addNodes(x.root, history.Struct, layout.Nodes, bound)
}

func (x *identities) addNodes(parent *slot, kind history.Kind, nodes []history.Node, bound map[*history.Node]*slot) {
	for i := range nodes {
		node := &nodes[i]
		name := node.NameInMapping(kind, i)
		s := bound[node]
		switch {
		case s != nil:
		case x.lastingIDs && node.HasID:
			s = parent.numbered(node.ID) // an earlier file may have had the name without the id
		default:
			s = parent.child(name)
		}
		parent.alias(s, name)
		x.taken[node.ID] = true
		if node.HasID && (bound[node] != nil || !s.ordinary) {
			s.stored = node.ID
		}
		x.addNodes(s, node.Type.Kind, node.Children, bound)
		if alias := node.ElementAlias(); alias != "" {
			s.alias(s.child("element"), alias)
		}
	}
}

// assign gives each new slot an id. Iceberg obeys the ids in files, so those
// come first. Unnumbered struct fields count up in schema order, as Delta
// would number them if column mapping were turned on later.
func (x *identities) assign() {
	x.root.walk(func(s *slot) {
		switch {
		case s.published:
		case s.stored != history.NoID:
			s.id = s.stored
		default:
			s.id = s.declared
		}
		x.taken[s.id] = true
	})
	nextOrdinary := int32(1)
	nextSpare := int32(firstSpareID)
	x.root.walk(func(s *slot) {
		next := &nextSpare
		if s.ordinary {
			next = &nextOrdinary
		}
		for ; s.id == history.NoID; *next++ {
			if !x.taken[*next] {
				s.id = *next
			}
		}
	})
}

// spareID takes an id that no file or schema uses.
func (x *identities) spareID() int32 {
	id := int32(firstSpareID)
	for x.taken[id] {
		id++
	}
	x.taken[id] = true
	return id
}

// mapping lists each id once, as Iceberg's Java library demands. Siblings that
// share one are merged; elsewhere the published or first holder keeps it.
func (x *identities) mapping() []history.MappedName {
	owners := map[int32]*slot{}
	x.root.walk(func(s *slot) {
		if owner := owners[s.id]; owner == nil || s.published && !owner.published {
			owners[s.id] = s
		}
	})
	return mappingOf(x.root.children, owners)
}

func mappingOf(siblings []*slot, owners map[int32]*slot) []history.MappedName {
	sharing := make(map[int32][]*slot, len(siblings))
	for _, s := range siblings {
		sharing[s.id] = append(sharing[s.id], s)
	}
	var mapping []history.MappedName
	used := map[string]bool{}
	for _, s := range siblings {
		if owners[s.id] != s {
			continue
		}
		entry := history.MappedName{ID: s.id, Names: []string{}}
		var children []*slot
		for _, sibling := range sharing[s.id] {
			children = append(children, sibling.children...)
			unused := slices.DeleteFunc(slices.Clone(sibling.names), func(name string) bool { return used[name] })
			entry.Names = append(entry.Names, unused...)
		}
		for _, name := range entry.Names {
			used[name] = true
		}
		entry.Fields = mappingOf(children, owners)
		mapping = append(mapping, entry)
	}
	return mapping
}
