package audit

import (
	"maps"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
)

// ListsProperty marks a table whose name mapping was made with its lists' forms in mind.
// Its plan looked for the flaw ListNames, as not every plan that left history.StampAudited did.
const ListsProperty = "xlate.lists-mapped"

// MapsLists reports whether a table with a name mapping can have the flaw ListNames.
func MapsLists(mapping []history.MappedName) bool { return len(history.ElementNamesOf(mapping)) > 0 }

// ListsUnchecked reports whether no plan has yet looked for that flaw in a table that can have it.
func ListsUnchecked(schema *history.Schema, properties map[string]string) bool {
	return schema != nil && properties[ListsProperty] == "" && MapsLists(schema.Mapping)
}

func (c *columns) checkListNames(r *Report) {
	missing := history.ElementNames{}
	for _, layout := range slices.Concat(c.layouts(), slices.Collect(maps.Keys(c.past))) {
		missing.NoteMissing(c.head.Mapping, layout)
	}
	if len(missing) == 0 {
		return
	}
	r.Mends.ElementNames = missing
	names := slices.Concat(slices.Collect(maps.Values(missing))...)
	slices.Sort(names)
	r.add(ListNames, "Adds those names to the name mapping.",
		"DuckDB gives null for the elements of lists that data files store under names which the name mapping lacks: %s.",
		strings.Join(slices.Compact(names), ", "))
}
