package paimon

import (
	"iter"
	"slices"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
)

// Paimon finds a column by the name that it had in the schema under which the file was written. The model
// goes by field ids or, in a file without any, by one mapping of names. This file finds where the two differ.

// pastName is a name that a field has had among the fields of one parent.
type pastName struct {
	name string
	id   int32
}

// modelOf returns the neutral form of the last of some schemas, whose mapping has the names from all of them.
func modelOf(schemas []*tableSchema) *history.Schema {
	past := map[string][]pastName{} // by the parent's key, newest first
	seen := map[[3]string]bool{}
	for _, s := range slices.Backward(schemas) {
		for column := range s.columns() {
			parent := column.ParentKey()
			if use := [3]string{parent, column.Name, column.Key}; !seen[use] {
				seen[use] = true
				past[parent] = append(past[parent], pastName{column.Name, column.ID})
			}
		}
	}
	last := schemas[len(schemas)-1]
	model := &history.Schema{Fields: last.fields, Lookup: history.ByIDOrMapping, Mapping: mappingOf(past, "", last.fields)}
	for _, field := range last.partition {
		model.Partition = append(model.Partition, history.PartitionField{Key: field.Key, Transform: history.Identity})
	}
	return model
}

func (s *tableSchema) columns() iter.Seq[history.Column] {
	return (&history.Schema{Fields: s.fields}).Columns()
}

// mappingOf lists a name's holders from the oldest to the newest, which is the one that counts.
func mappingOf(past map[string][]pastName, parent string, fields []history.Field) []history.MappedName {
	children := make(map[int32][]history.MappedName, len(fields))
	for _, field := range fields {
		children[field.ID] = mappingOf(past, field.Key, field.Type.Fields)
	}
	var mapping []history.MappedName
	for _, held := range slices.Backward(past[parent]) {
		if parent == "" || len(fields) > 0 {
			mapping = append(mapping, history.MappedName{ID: held.id, Names: []string{held.name}, Fields: children[held.id]})
		}
	}
	return mapping
}

// evolution is what a version's schema makes of the files that were written under an earlier one.
type evolution struct {
	// casts are the type changes that have no exact translation.
	casts []history.Issue
	// misnamed is a column that the mapping would take from the wrong place, in a file without field ids.
	misnamed *history.Column
}

func evolve(written, read *tableSchema) evolution {
	var e evolution
	mapped := read.model().Bind(&history.Layout{Nodes: nodesOf(written.fields, false)})
	numbered := read.model().Bind(&history.Layout{Nodes: nodesOf(written.fields, true), HasIDs: true})
	for column := range read.model().Columns() {
		byName, byID := mapped[column.Key], numbered[column.Key]
		alike := byName == byID || byName != nil && byID != nil && byName.ID == byID.ID
		if !alike && e.misnamed == nil {
			e.misnamed = &column
		}
		from, stored := written.declared[column.Key]
		if to := read.declared[column.Key]; stored && !from.castsPlainlyTo(to) {
			e.casts = append(e.casts, survey.ColumnIssue(finding.TypeChangeUnsupported, column,
				"is %s, and live files hold it as %s. Paimon casts it while reading, by a rule that xlate does not follow.", to, from))
		}
	}
	return e
}

// nodesOf lays fields out as a file would hold them. Each node has its field's ID, even if the file is to have none.
func nodesOf(fields []history.Field, hasIDs bool) []history.Node {
	nodes := make([]history.Node, len(fields))
	for i, field := range fields {
		nodes[i] = history.Node{Name: field.Name, ID: field.ID, HasID: hasIDs, Type: history.Type{Kind: field.Type.Kind}}
		nodes[i].Children = nodesOf(field.Type.Fields, hasIDs)
	}
	return nodes
}

// checkFieldIDs blocks the versions with a file whose ids are not Paimon's, as one that it took over from another table may have.
func checkFieldIDs(s *survey.Survey) {
	s.CheckLayouts(func(v *survey.Version, example survey.Example[*history.Layout]) []history.Issue {
		if !example.Fact.HasIDs {
			return nil
		}
		name := foreignID(v.Schema.Fields, v.Schema.Mapping, example.Fact.Nodes)
		if name == "" {
			return nil
		}
		return []history.Issue{survey.SubjectIssue(finding.ColumnUnresolvable, "field ids",
			"%s does not give %q the field id that the table does. Paimon goes by the name, and %s would not.",
			example.Path, name, s.TargetTitle)}
	})
}

// foreignID names a node that has a column's name without its id, or its id without its name.
func foreignID(fields []history.Field, mapping []history.MappedName, nodes []history.Node) string {
	byID := make(map[int32]*history.Field, len(fields))
	for i := range fields {
		byID[fields[i].ID] = &fields[i]
	}
	names := make(map[string]bool, len(mapping))
	uses := make(map[pastName][]history.MappedName, len(mapping))
	for _, entry := range mapping {
		names[entry.Names[0]] = true
		uses[pastName{entry.Names[0], entry.ID}] = entry.Fields
	}
	for i := range nodes {
		node := &nodes[i]
		children, used := uses[pastName{node.Name, node.ID}]
		field := byID[node.ID]
		switch {
		case !node.HasID && names[node.Name], node.HasID && !used && (names[node.Name] || field != nil):
			return node.Name
		case node.HasID && field != nil:
			if name := foreignChildID(field, children, node); name != "" {
				return name
			}
		}
	}
	return ""
}

func foreignChildID(field *history.Field, mapping []history.MappedName, node *history.Node) string {
	switch {
	case field.Type.Kind != node.Type.Kind || !field.Type.Kind.Nested():
		return ""
	case field.Type.Kind == history.Struct:
		return foreignID(field.Type.Fields, mapping, node.Children)
	}
	for i := range min(len(field.Type.Fields), len(node.Children)) {
		child, stored := &field.Type.Fields[i], &node.Children[i]
		if stored.HasID && stored.ID != child.ID {
			return node.Name
		}
		for _, entry := range mapping {
			if entry.ID == child.ID && foreignChildID(child, entry.Fields, stored) != "" {
				return node.Name
			}
		}
	}
	return ""
}
