package toiceberg

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
)

// translator implements survey.Translator.
type translator struct {
	choices
	rules
	version int
	byKey   map[string]fieldChoice
	relaxed []fieldChoice

	// target is the last result, which was for schema with that many columns relaxed.
	schema, target *history.Schema
	relaxedCount   int
}

func (r rules) Translator(saved json.RawMessage, protocol history.Protocol) (survey.Translator, error) {
	t := &translator{rules: r, version: protocol.IcebergVersion, byKey: map[string]fieldChoice{}}
	if err := survey.DecodeRules(saved, &t.choices); err != nil {
		return nil, err
	}
	for _, rule := range t.Fields {
		t.byKey[rule.Key] = rule
		if rule.OptionalFrom != 0 {
			t.relaxed = append(t.relaxed, rule)
		}
	}
	return t, nil
}

// Schema implements survey.Translator.
func (t *translator) Schema(at history.Mark, source *history.Schema) (*history.Schema, error) {
	now := max(at.Time.UnixMilli(), 1)
	relaxedCount := 0
	for _, rule := range t.relaxed {
		if rule.OptionalFrom <= now {
			relaxedCount++
		}
	}
	if source == t.schema && relaxedCount == t.relaxedCount {
		return t.target, nil
	}
	fields, err := t.fields(source.Fields, now)
	if err != nil {
		return nil, err
	}
	t.schema = source
	t.relaxedCount = relaxedCount
	t.target = &history.Schema{Fields: fields, Lookup: history.ByIDOrMapping, Mapping: t.Mapping}
	t.target.Partition = slices.DeleteFunc(slices.Clone(source.Partition), func(f history.PartitionField) bool {
		return slices.Contains(t.Unpartitioned, f.Key)
	})
	return t.target, nil
}

func (t *translator) fields(source []history.Field, now int64) ([]history.Field, error) {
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
		field.Physical = ""
		field.Default = history.Value{}
		if rule.OptionalFrom != 0 && rule.OptionalFrom <= now || field.Type.Kind == history.Void {
			field.Required = false
		}
		if field.Type.Kind == history.Byte || field.Type.Kind == history.Short {
			field.Type.Kind = history.Int
		}
		var err error
		field.Type.Fields, err = t.fields(field.Type.Fields, now)
		if err != nil {
			return nil, err
		}
		fields = append(fields, field)
	}
	return fields, nil
}
