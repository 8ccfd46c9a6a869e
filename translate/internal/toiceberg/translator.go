package toiceberg

import (
	"encoding/json"
	"fmt"

	"github.com/xlate-tables/xlate/internal/history"
)

// Translator restates schemas under settled rules. It is a migrate.Translator.
type Translator struct {
	rules   Rules
	version int
	byKey   map[string]FieldRule
	relaxed []FieldRule

	source, target *history.Schema
	relaxedCount   int
}

// NewTranslator returns a translator for rules that Settle returned.
func NewTranslator(rules Rules, protocol history.Protocol) *Translator {
	t := &Translator{rules: rules, version: protocol.IcebergVersion, byKey: make(map[string]FieldRule, len(rules.Fields))}
	for _, rule := range rules.Fields {
		if t.byKey[rule.Key] = rule; rule.OptionalFrom != 0 {
			t.relaxed = append(t.relaxed, rule)
		}
	}
	return t
}

// LoadTranslator is NewTranslator for rules that a plan holds.
func LoadTranslator(saved json.RawMessage, protocol history.Protocol) (*Translator, error) {
	var rules Rules
	if err := json.Unmarshal(saved, &rules); err != nil {
		return nil, fmt.Errorf("the plan's rules are malformed: %w", err)
	}
	return NewTranslator(rules, protocol), nil
}

// Schema implements migrate.Translator. It keeps the source's partitioning.
func (t *Translator) Schema(at history.Mark, source *history.Schema) (*history.Schema, error) {
	now, relaxedCount := max(at.Time.UnixMilli(), 1), 0
	for _, rule := range t.relaxed {
		if rule.OptionalFrom <= now {
			relaxedCount++
		}
	}
	if source == t.source && relaxedCount == t.relaxedCount {
		return t.target, nil
	}
	fields, err := t.fields(source.Fields, now)
	if err != nil {
		return nil, err
	}
	t.source, t.relaxedCount = source, relaxedCount
	t.target = &history.Schema{Fields: fields, Lookup: history.ByIDOrMapping, Mapping: t.rules.Mapping, Partition: source.Partition}
	return t.target, nil
}

func (t *Translator) fields(source []history.Field, now int64) ([]history.Field, error) {
	var fields []history.Field
	for _, field := range source {
		rule, ok := t.byKey[field.Key]
		if !ok {
			return nil, fmt.Errorf("the plan has no field id for column %s", field.Name)
		}
		if dropped(&field, t.version) {
			continue
		}
		field.ID, field.HasID = rule.ID, true
		field.Physical, field.Default = "", history.Value{}
		if rule.OptionalFrom != 0 && rule.OptionalFrom <= now || field.Type.Kind == history.Void {
			field.Required = false
		}
		if field.Type.Kind == history.Byte || field.Type.Kind == history.Short {
			field.Type.Kind = history.Int
		}
		var err error
		if field.Type.Fields, err = t.fields(field.Type.Fields, now); err != nil {
			return nil, err
		}
		fields = append(fields, field)
	}
	return fields, nil
}
