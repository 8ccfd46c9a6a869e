package todelta

import (
	"strconv"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
)

// continueMapping keeps each of the original's columns under its physical name and id. A table
// without a mapping gets one by name only if its names would no longer find the right columns.
func continueMapping(surveyed *survey.Survey, own map[string]history.Column) columnMapping {
	m := columnMapping{Mode: modeOf(surveyed.Base.Schema), Physical: map[string]string{}, IDs: map[string]int32{}}
	names := gatherNames(surveyed)
	taken := map[slot]bool{}
	for column := range surveyed.Base.Schema.Columns() {
		taken[slotOf(column.ParentKey(), column.Physical)] = true
	}
	for _, field := range names.fields {
		if column, known := own[field.key]; known {
			m.Physical[field.key] = column.Physical
			continue
		}
		holder := field.parent
		if parent, known := own[field.parent]; known {
			holder = parent.Key
		} else if holder != "" {
			holder = "new " + holder
		}
		name := names.unshared(field)
		for taken[slotOf(holder, name)] {
			name = syntheticName(field.key + "-" + name)
		}
		taken[slotOf(holder, name)] = true
		m.Physical[field.key] = name
	}
	if m.Mode == modeNone && surveyed.Options.ColumnMapping != modeName && namesSuffice(surveyed, own, m.Physical) {
		return columnMapping{Mode: modeNone}
	}
	if m.Mode == modeNone {
		m.Mode = modeName
	}
	m.number(surveyed, own)
	return m
}

// unshared names a new field as files do, unless they hold another's values under that name. Its files are then the ones to copy.
func (n *storedNames) unshared(field namedField) string {
	n.preferCurrentOf(field)
	for _, name := range append(n.stored[field.key], sanitize(field.name)) {
		owners := n.owners[slotOf(field.parent, name)]
		if len(owners) == 0 || len(owners) == 1 && owners[field.key] {
			return name
		}
	}
	return syntheticName(field.key)
}

// namesSuffice reports whether every column keeps its physical name, and none is dropped: a later one of its name would get its values.
func namesSuffice(surveyed *survey.Survey, own map[string]history.Column, physical map[string]string) bool {
	suffice := true
	present := map[string]bool{}
	for key := range own {
		present[key] = true
	}
	for column := range surveyed.Base.Schema.Columns() {
		if _, kept := sourceKeyOf(own, column.Key); !kept && column.Type.Kind != history.Void {
			return false
		}
	}
	surveyed.CheckSchemas(func(schema *history.Schema) []history.Issue {
		count := 0
		for column := range schema.Columns() {
			count++
			present[column.Key] = true
			name, inStruct := physical[column.Key]
			suffice = suffice && (!inStruct || name == column.Name)
		}
		suffice = suffice && count == len(present)
		return nil
	})
	return suffice
}

func lastOwnID(base *history.TargetState) int32 {
	last, _ := strconv.ParseInt(base.Properties[delta.MaxColumnIDProperty], 10, 32) // absent without a mapping
	for column := range base.Schema.Columns() {
		last = max(last, int64(column.ID))
	}
	return int32(last)
}

// number gives a column without an id the source's, which its files carry, unless the original has used that.
func (m *columnMapping) number(surveyed *survey.Survey, own map[string]history.Column) {
	used := lastOwnID(surveyed.Base)
	var unnumbered []string
	next := max(used, lastColumnID(surveyed))
	surveyed.CheckSchemas(func(schema *history.Schema) []history.Issue {
		for column := range schema.Columns() {
			_, inStruct := m.Physical[column.Key]
			_, done := m.IDs[column.Key]
			switch before, known := own[column.Key]; {
			case !inStruct || done:
			case known && before.HasID:
				m.IDs[column.Key] = before.ID
			case column.HasID && column.ID > used:
				m.IDs[column.Key] = column.ID
				next = max(next, column.ID)
			default:
				m.IDs[column.Key] = 0
				unnumbered = append(unnumbered, column.Key)
			}
		}
		return nil
	})
	for _, key := range unnumbered {
		next++
		m.IDs[key] = next
	}
}
