package icebergwrite

import (
	"encoding/json"

	"github.com/xlate-tables/xlate/internal/history"
)

// nameMapping is nil for a table without one.
func (m *metadata) nameMapping() (mapping []history.MappedName, err error) {
	if text := m.Properties[nameMappingProperty]; text != "" {
		err = json.Unmarshal([]byte(text), &mapping)
	}
	return mapping, err
}

// nameElements adds names to the table's name mapping.
func (w *writer) nameElements(names history.ElementNames) error {
	mapping, err := w.table.nameMapping()
	if err != nil {
		return damaged(w.base, err)
	}
	text, err := json.Marshal(names.AddedTo(mapping))
	w.table.Properties[nameMappingProperty] = string(text)
	return err
}

// mappingText is the name mapping of the newest version. It keeps the names that a mend has added, which the plan's own mapping lacks.
func (w *writer) mappingText() (string, error) {
	stored, err := w.table.nameMapping()
	if err != nil {
		return "", damaged(w.base, err)
	}
	text, err := json.Marshal(history.ElementNamesOf(stored).AddedTo(w.schema.Mapping))
	return string(text), err
}
