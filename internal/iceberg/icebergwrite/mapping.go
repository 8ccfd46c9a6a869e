package icebergwrite

import (
	"encoding/json"

	"github.com/xlate-tables/xlate/internal/history"
)

func (w *writer) storedMapping() (mapping []history.MappedName, err error) {
	if text := w.table.Properties[nameMappingProperty]; text != "" {
		if err := json.Unmarshal([]byte(text), &mapping); err != nil {
			return nil, damaged(w.base, err)
		}
	}
	return mapping, nil
}

// nameElements adds names to the table's name mapping.
func (w *writer) nameElements(names history.ElementNames) error {
	mapping, err := w.storedMapping()
	if err != nil {
		return err
	}
	text, err := json.Marshal(names.AddedTo(mapping))
	w.table.Properties[nameMappingProperty] = string(text)
	return err
}

// mappingText is the name mapping of the newest version. It keeps the names that a mend has added, which the plan's own mapping lacks.
func (w *writer) mappingText() (string, error) {
	stored, err := w.storedMapping()
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(history.ElementNamesOf(stored).AddedTo(w.schema.Mapping))
	return string(text), err
}
