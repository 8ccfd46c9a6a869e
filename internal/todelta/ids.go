package todelta

import (
	"strconv"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
)

// publishedColumns returns the target's columns by the keys that the source has
// for them. A source without field ids is matched by path, at the version that
// the target holds or, if the source has lost that, at the first to be written.
func (r rules) publishedColumns(surveyed *survey.Survey) map[string]history.Column {
	published := map[string]history.Column{}
	if surveyed.Base == nil {
		return published
	}
	source := surveyed.BaseSchema
	if kept := surveyed.Kept(); source == nil && len(kept) > 0 {
		source = kept[0].Schema
	}
	keys := map[string]string{}
	if source != nil {
		for column := range source.Columns() {
			keys[column.Path] = column.Key
		}
	}
	for column := range surveyed.Base.Schema.Columns() {
		key, known := keys[column.Path]
		if r.source.FieldIDs {
			key, known = strconv.Itoa(int(column.ID)), true
		}
		if column.HasID && known {
			published[key] = column
		}
	}
	return published
}

// numberFields gives ids, by key, to the struct fields of a source that has
// none. New ones follow every id that the target has had or a file holds.
func (r rules) numberFields(surveyed *survey.Survey) map[string]int32 {
	ids := map[string]int32{}
	for key, column := range r.publishedColumns(surveyed) {
		ids[key] = column.ID
	}
	last := lastColumnID(surveyed)
	if surveyed.Base != nil {
		earlier, _ := strconv.ParseInt(surveyed.Base.Properties[delta.MaxColumnIDProperty], 10, 32) // absent while it has no mapping
		last = max(last, int32(earlier))
	}
	var schema *history.Schema
	for _, v := range surveyed.Versions {
		if v.Schema == schema {
			continue
		}
		schema = v.Schema
		for column := range schema.Columns() {
			if _, numbered := ids[column.Key]; column.InStruct() && !numbered {
				last++
				ids[column.Key] = last
			}
		}
	}
	return ids
}

// lastColumnID is at least every id that the source has used or that a file holds,
// since a new column with such an id would read a dropped column's values.
func lastColumnID(surveyed *survey.Survey) int32 {
	last := surveyed.Table.LastColumnID
	if last > history.LastOrdinaryID {
		last = 0
	}
	var live *survey.Live
	seen := map[*history.Layout]bool{}
	for _, v := range surveyed.Versions {
		for i := 0; v.Live != live && i < len(v.Live.Layouts); i++ {
			if layout := v.Live.Layouts[i].Fact; !seen[layout] {
				seen[layout] = true
				last = max(last, layout.LastID())
			}
		}
		live = v.Live
	}
	return last
}
