package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/audit/facts"
	"github.com/xlate-tables/xlate/internal/history"
)

// columns gathers what decides whether a new column starts out empty.
type columns struct {
	// head is the newest schema, and translated the newest that xlate wrote.
	head, translated *history.Schema
	lastID           int32 // of any schema
	// own holds the files that the target's own writers added.
	own map[string]bool
	// inherited holds the layouts of the live files that came from the source, each with its first path.
	inherited map[*history.Layout]string
	// past holds the layouts of the files that only earlier versions have, if they were read.
	past map[*history.Layout]bool
}

func (c *columns) see(v *history.Version, translated bool) {
	if v.Schema != c.head {
		c.head = v.Schema
		for column := range v.Schema.Columns() {
			c.noteID(column.ID)
		}
	}
	if translated {
		c.translated, c.own = v.Schema, nil
		return
	}
	if c.translated == nil {
		return // the log has been cleaned up, so these files may be anybody's
	}
	if c.own == nil {
		c.own = map[string]bool{}
	}
	updated := make(map[string]bool, len(v.Removed))
	for _, file := range v.Removed {
		updated[file.Path] = true
	}
	for _, file := range v.Added {
		c.own[file.Path] = c.own[file.Path] || !updated[file.Path]
	}
}

func (c *columns) noteID(id int32) {
	if id <= history.LastOrdinaryID {
		c.lastID = max(c.lastID, id)
	}
}

func (c *columns) noteMapped(mapping []history.MappedName) {
	for _, entry := range mapping {
		c.noteID(entry.ID)
		c.noteMapped(entry.Fields)
	}
}

func (c *columns) seeLive(path string, layout *history.Layout) {
	if c.inherited == nil {
		c.inherited = map[*history.Layout]string{}
	}
	if first, known := c.inherited[layout]; !c.own[path] && (!known || path < first) {
		c.inherited[layout] = path
	}
}

// layouts are in the order of their paths, so that reports do not vary.
func (c *columns) layouts() []*history.Layout {
	return slices.SortedFunc(maps.Keys(c.inherited), func(a, b *history.Layout) int {
		return strings.Compare(c.inherited[a], c.inherited[b])
	})
}

func (c *columns) check(r *Report, table history.Table, format *facts.Target, scope Scope) {
	if c.head == nil || len(c.head.Fields) == 0 {
		return
	}
	var stored int32
	for layout := range c.inherited {
		stored = max(stored, layout.LastID())
	}
	c.noteMapped(c.head.Mapping)
	for _, id := range []int32{stored, scope.SourceLastColumnID, table.LastColumnID} {
		c.noteID(id)
	}
	numbered := c.head.Fields[0].HasID
	if numbered && (stored > table.LastColumnID || table.LastColumnID > history.LastOrdinaryID) {
		step := "" // a server keeps that count itself
		if !table.Served {
			r.Mends.LastColumnID = c.lastID
			step = fmt.Sprintf("Sets %s to %d.", format.LastIDSetting, c.lastID)
		}
		r.add(ColumnIDs, step, "New columns would be numbered from %d, and data files use ids up to %d, "+
			"so one could read a dropped column's values or take a reserved id.",
			int64(table.LastColumnID)+1, stored)
	}
	c.checkRevived(r)
	if format.NameMapping {
		c.checkListNames(r)
	}
	if !scope.Owner {
		return
	}
	if format.NameMapping {
		c.checkTakenNames(r, table)
	}
	if format.OptionalColumnMapping && !numbered {
		c.checkHidden(r)
	}
	if format.RefusesNestedNotNull {
		c.checkNestedNulls(r)
	}
}

func (c *columns) checkTakenNames(r *Report, table history.Table) {
	r.TakenNames = c.takenNames()
	// A cutover's decision names them and leaves this property, unless the first release made the cutover.
	_, asked := table.Properties[TakenNamesProperty]
	if !asked && len(r.TakenNames) > 0 && table.IsCutOver() {
		r.add(TakenNames, "", "%s", TakenNamesHarm(r.TakenNames))
	}
}

// TakenNamesProperty lists the Report.TakenNames that a cutover's approver was told of.
const TakenNamesProperty = "xlate.taken-names"

// TakenNamesHarm says what Report.TakenNames put at risk.
func TakenNamesHarm(names []string) string {
	const harm = "ADD COLUMN under one of these names would give the new column the values that old files hold under it: "
	return harm + strings.Join(names, ", ") + "."
}

// checkRevived finds a column that was added after the cutover, and that a file from before it has.
func (c *columns) checkRevived(r *Report) {
	if c.translated == nil || c.translated == c.head {
		return
	}
	translated := c.translated.ByKey()
	for _, layout := range c.layouts() {
		nodes := c.head.Bind(layout)
		for column := range c.head.Columns() {
			if _, old := translated[column.Key]; !old && nodes[column.Key] != nil {
				r.add(RevivedColumn, "", "Column %s was added after the cutover, yet reads the values that %s holds as %q. "+
					"Drop the column, and add it under another name or after rewriting the old files.",
					column.Path, c.inherited[layout], nodes[column.Key].Name)
				return
			}
		}
	}
}

// eachStoredField visits the struct fields that a layout holds, with the field that reads each, or nil.
func (c *columns) eachStoredField(layout *history.Layout, visit func(path string, node *history.Node, field *history.Field)) {
	readers := map[*history.Node]*history.Field{}
	columns := c.head.ByKey()
	for key, node := range c.head.Bind(layout) {
		readers[node] = columns[key].Field
	}
	var walk func(prefix string, nodes []history.Node, inStruct bool)
	walk = func(prefix string, nodes []history.Node, inStruct bool) {
		for i := range nodes {
			node, field := &nodes[i], readers[&nodes[i]]
			if inStruct && (field != nil || !isMetaColumn(node)) {
				visit(prefix+node.Name, node, field)
			}
			if field != nil && field.Type.Kind.Nested() {
				walk(prefix+field.Name+".", node.Children, field.Type.Kind == history.Struct)
			}
		}
	}
	walk("", layout.Nodes, true)
}

// isMetaColumn recognises the columns that formats add to files for themselves.
func isMetaColumn(node *history.Node) bool {
	return node.ID > history.LastOrdinaryID ||
		node.Name == "_change_type" ||
		strings.HasPrefix(node.Name, "_hoodie_") ||
		strings.HasPrefix(node.Name, "_row-")
}

// takenNames matters because Iceberg gives a new column its name in the name mapping.
func (c *columns) takenNames() []string {
	var names []string
	for _, layout := range c.layouts() {
		c.eachStoredField(layout, func(path string, node *history.Node, field *history.Field) {
			if !layout.HasIDs && !strings.HasPrefix(node.Name, "col-") && (field == nil || !strings.EqualFold(field.Name, node.Name)) {
				names = append(names, path)
			}
		})
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// checkHidden maps a Delta table's columns if its files hold others. A new
// column then gets a physical name of its own.
func (c *columns) checkHidden(r *Report) {
	var hidden, file string
	ids := map[string]int32{}
	holders := map[int32]string{}
	for _, layout := range c.layouts() {
		c.eachStoredField(layout, func(path string, node *history.Node, field *history.Field) {
			if field == nil && hidden == "" {
				hidden, file = path, c.inherited[layout]
			}
			// The files' own ids serve the readers that look at ids whatever the mode.
			if field == nil || !node.HasID || holders[node.ID] != "" {
				return
			}
			if _, known := ids[field.Key]; !known {
				ids[field.Key], holders[node.ID] = node.ID, field.Key
			}
		})
	}
	if hidden == "" {
		return
	}
	for column := range c.head.Columns() {
		if _, known := ids[column.Key]; !known && column.InStruct() {
			c.lastID++
			ids[column.Key] = c.lastID
		}
	}
	r.Mends.MapColumns, r.Mends.LastColumnID = ids, c.lastID
	r.add(HiddenColumns, fmt.Sprintf("Sets delta.columnMapping.mode to name and delta.columnMapping.maxColumnId to %d.", c.lastID),
		"%s holds the dropped column %s, whose values would come back under a new column of that name.", file, hidden)
}

func (c *columns) checkNestedNulls(r *Report) {
	inElement := map[*history.Field]bool{}
	for column := range c.head.Columns() {
		inElement[column.Field] = column.Repeated
		isKey := column.Parent != nil && column.Parent.Type.Kind == history.Map && column.Name == "key"
		if column.Required && inElement[column.Parent] && !isKey {
			r.Mends.NestedNulls = true
			r.add(NestedNotNull, "Declares the fields inside lists and maps nullable.",
				"Column %s is NOT NULL inside a list or map, and Spark refuses to alter such a table.", column.Path)
			return
		}
	}
}
