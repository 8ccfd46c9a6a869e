package todelta

import (
	"encoding/json"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/survey"
)

// Translator implements survey.Rules.
func (rules) Translator(saved json.RawMessage, _ history.Protocol) (survey.Translator, error) {
	t := &translator{}
	if err := survey.DecodeRules(saved, &t.choices); err != nil {
		return nil, err
	}
	return t, nil
}

type translator struct {
	choices
	source, target *history.Schema
	partition      []string
}

// Schema implements survey.Translator.
func (t *translator) Schema(at history.Mark, source *history.Schema) (*history.Schema, error) {
	if partition := t.partitionAt(at); source != t.source || !slices.Equal(partition, t.partition) {
		t.source = source
		t.partition = partition
		t.target = t.schema(source, partition)
	}
	return t.target, nil
}

// File implements survey.Translator.
func (*translator) File(_, _ *history.Schema, file *history.File, _ *parquetfile.Footer) *history.File {
	return file
}

func (c *choices) partitionAt(at history.Mark) []string {
	for _, version := range c.Untimely {
		if version.From == at.ID && version.FromTime.Equal(at.Time) {
			return version.Keys
		}
	}
	for _, change := range slices.Backward(c.Partitioning) {
		if change.FromTime.Before(at.Time) || change.FromTime.Equal(at.Time) && change.From == at.ID {
			return change.Keys
		}
	}
	if len(c.Partitioning) > 0 {
		return c.Partitioning[0].Keys
	}
	return nil
}

func (c *choices) schema(source *history.Schema, partition []string) *history.Schema {
	nullable := make(map[string]bool, len(c.Nullable))
	for _, key := range c.Nullable {
		nullable[key] = true
	}
	target := &history.Schema{Fields: c.fields(source.Fields, true, nullable), Lookup: history.ByName}
	if c.Mode == modeID {
		target.Lookup = history.ByID
	}
	for _, key := range partition {
		target.Partition = append(target.Partition, history.PartitionField{Key: key, Transform: history.Identity})
	}
	return target
}

func (c *choices) fields(source []history.Field, inStruct bool, nullable map[string]bool) []history.Field {
	var fields []history.Field
	for _, from := range source {
		if from.Type.Kind == history.Void && inStruct {
			continue
		}
		field := history.Field{
			Key: from.Key, Name: from.Name, Physical: from.Name, Doc: from.Doc, Type: deltaType(from.Type),
			Required: from.Required && !nullable[from.Key],
		}
		if inStruct && c.Mode != modeNone {
			field.ID = c.id(from)
			field.HasID = true
			field.Physical = c.physical(from)
		}
		field.Type.Fields = c.fields(from.Type.Fields, from.Type.Kind == history.Struct, nullable)
		fields = append(fields, field)
	}
	return fields
}
