package todelta

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
)

// slot is a name among the fields of one struct. Delta ignores its case.
type slot struct{ parent, name string }

func slotOf(parent, name string) slot { return slot{parent, strings.ToLower(name)} }

// storedNames is what the live files call each struct field.
type storedNames struct {
	fields []namedField // newest first
	stored map[string][]string
	// owners holds the keys whose values files store under a name. The empty
	// key stands for a column that no schema reads.
	owners map[slot]map[string]bool
}

type namedField struct{ key, parent, name string }

// gatherNames goes from the newest version back. It looks at all of a layout under
// its last schema and its first, and in between only at the columns that change.
func gatherNames(surveyed *survey.Survey) *storedNames {
	n := &storedNames{stored: map[string][]string{}, owners: map[slot]map[string]bool{}}
	lifetimes := surveyed.Lifetimes()
	found := survey.NewIssueCheck(surveyed, func(piece history.Piece, layout survey.LayoutExample) []history.Issue {
		n.observe("", piece.Source.Fields, nil, piece.Source.Bind(layout.Fact))
		return nil
	})
	listed := map[string]bool{}
	var later *survey.Version
	for _, v := range slices.Backward(surveyed.Kept()) {
		if later != nil && v.Schema == later.Schema && v.Live == later.Live || surveyed.Interrupted() {
			continue
		}
		if later == nil || v.Schema != later.Schema {
			n.listFields(v.Schema, listed)
		}
		later = v
		found.At(v.Schema, v.Schema, v.Live.Layouts)
		for _, layout := range v.Live.Layouts {
			ends := lifetimes[layout.Fact]
			if slices.Contains(ends[:], v.Schema) && !surveyed.Interrupted() {
				n.observe("", v.Schema.Fields, layout.Fact.Nodes, v.Schema.Bind(layout.Fact))
				lifetimes[layout.Fact] = without(ends, v.Schema)
			}
		}
	}
	return n
}

func without(ends [2]*history.Schema, schema *history.Schema) [2]*history.Schema {
	for i := range ends {
		if ends[i] == schema {
			ends[i] = nil
		}
	}
	return ends
}

func (n *storedNames) listFields(schema *history.Schema, listed map[string]bool) {
	for column := range schema.Columns() {
		field := namedField{key: column.Key, parent: column.ParentKey(), name: column.Name}
		if !listed[field.key] && column.InStruct() {
			listed[field.key] = true
			n.fields = append(n.fields, field)
		}
	}
}

// observe notes the names of the fields' nodes, and of the other nodes if it is given them.
func (n *storedNames) observe(parent string, fields []history.Field, nodes []history.Node, bound map[string]*history.Node) {
	keys := make(map[*history.Node]string, len(fields))
	for _, field := range fields {
		node := bound[field.Key]
		if node == nil {
			continue
		}
		keys[node] = field.Key
		if !slices.Contains(n.stored[field.Key], node.Name) {
			n.stored[field.Key] = append(n.stored[field.Key], node.Name)
		}
		var children []history.Node
		if nodes != nil {
			children = node.Children
		}
		n.observe(field.Key, field.Type.Fields, children, bound)
	}
	for node, key := range keys {
		n.own(slotOf(parent, node.Name), key)
	}
	for i := range nodes {
		switch node := &nodes[i]; {
		case keys[node] != "":
		case node.HasID:
			n.own(slotOf(parent, node.Name), strconv.Itoa(int(node.ID)))
		default:
			n.own(slotOf(parent, node.Name), "")
		}
	}
}

func (n *storedNames) own(at slot, key string) {
	if n.owners[at] == nil {
		n.owners[at] = map[string]bool{}
	}
	n.owners[at][key] = true
}

// preferCurrent puts first the name under which the source's writers now store
// each field, so that only older files need copies, and not every new one.
func (n *storedNames) preferCurrent() {
	for _, field := range n.fields {
		n.preferCurrentOf(field)
	}
}

func (n *storedNames) preferCurrentOf(field namedField) {
	stored := n.stored[field.key]
	if at := slices.IndexFunc(stored, func(name string) bool { return name == field.name || name == sanitize(field.name) }); at > 0 {
		stored[0], stored[at] = stored[at], stored[0]
	}
}

// mapping names each field as its files do, where no other field's files use
// that name. Some readers go by the name even in id mode.
func (n *storedNames) mapping(mode string, pinned map[string]string) columnMapping {
	m := columnMapping{Mode: mode}
	if mode == modeNone {
		return m
	}
	m.Physical = map[string]string{}
	taken := map[slot]bool{}
	assign := func(field namedField, name string) {
		if at := slotOf(field.parent, name); m.Physical[field.key] == "" && name != "" && !taken[at] {
			m.Physical[field.key] = name
			taken[at] = true
		}
	}
	for _, field := range n.fields {
		assign(field, pinned[field.key])
	}
	for _, field := range n.fields {
		for _, name := range n.stored[field.key] {
			if mode == modeName || len(n.owners[slotOf(field.parent, name)]) == 1 {
				assign(field, name)
			}
		}
	}
	for _, field := range n.fields {
		// No file has the field yet. The source's writers will give it this name.
		if name := sanitize(field.name); len(n.owners[slotOf(field.parent, name)]) == 0 {
			assign(field, name)
		}
		for name := syntheticName(field.key); m.Physical[field.key] == ""; name += "_" {
			assign(field, name)
		}
	}
	return m
}

// sanitize spells a name as writers do in files, by Avro's rules.
func sanitize(name string) string {
	var out strings.Builder
	for i, unit := range utf16.Encode([]rune(name)) {
		switch r := rune(unit); {
		case r == '_' || unicode.IsLetter(r) || i > 0 && unicode.IsDigit(r):
			out.WriteRune(r)
		case unicode.IsDigit(r):
			out.WriteString("_" + string(r))
		default:
			fmt.Fprintf(&out, "_x%X", unit)
		}
	}
	return out.String()
}
