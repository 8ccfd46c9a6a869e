package migrate

import (
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/plans"
)

// columnTable builds a plan's schema mapping from each version's schemas.
type columnTable struct {
	columns        []plans.Column
	indexOf        map[string]int
	source, target *history.Schema // the last seen
}

func (t *columnTable) see(source, target *history.Schema) {
	if source == t.source && target == t.target {
		return
	}
	t.source, t.target = source, target
	if t.indexOf == nil {
		t.indexOf = map[string]int{}
	}
	for i := range t.columns {
		t.columns[i].Dropped = true
	}
	translated := target.ByKey()
	for column := range source.Columns() {
		at, known := t.indexOf[column.Key]
		if !known {
			at = len(t.columns)
			t.indexOf[column.Key] = len(t.columns)
			t.columns = append(t.columns, plans.Column{Name: column.Path})
		}
		line := &t.columns[at]
		if line.Name != column.Path && !slices.Contains(line.FormerNames, line.Name) {
			line.FormerNames = append(line.FormerNames, line.Name)
		}
		*line = plans.Column{Name: column.Path, FormerNames: line.FormerNames, SourceType: column.Type.String()}
		physical := column.Physical
		if other, kept := translated[column.Key]; kept {
			line.ID = other.ID
			line.TargetType = other.Type.String()
			if other.Physical != "" {
				physical = other.Physical
			}
		}
		if physical != column.Name {
			line.Physical = physical
		}
	}
}

func partitioningOf(schema *history.Schema) []string {
	if schema == nil {
		return nil
	}
	var fields []string
	columns := schema.ByKey()
	for _, field := range schema.Partition {
		name := field.Key
		if column, ok := columns[field.Key]; ok {
			name = column.Path
		}
		if field.Transform != history.Identity {
			name = field.Transform + "(" + name + ")"
		}
		fields = append(fields, name)
	}
	return fields
}
