package todelta

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
)

var unnumbered = rules{history.FormatInfo{PartitionsFromFolders: true}}

// named has columns without ids, as Hudi's are.
func named(names ...string) *history.Schema {
	schema := &history.Schema{Lookup: history.ByName}
	for _, name := range names {
		schema.Fields = append(schema.Fields, history.Field{Key: name, Name: name, Physical: name, Type: text})
	}
	return schema
}

// headOf returns the target's schema for a version with a file that holds some columns.
func headOf(t *testing.T, s *survey.Survey, schema *history.Schema, stored ...string) *history.Schema {
	t.Helper()
	layout := &history.Layout{}
	for _, name := range stored {
		layout.Nodes = append(layout.Nodes, history.Node{Name: name, Type: text})
	}
	live := &survey.Live{Layouts: []survey.Example[*history.Layout]{{Fact: layout}}}
	for _, trait := range unnumbered.Inspect(schema, &history.File{}, nil) {
		live.Traits = append(live.Traits, survey.Example[survey.Trait]{Fact: trait})
	}
	s.Versions = []*survey.Version{{Schema: schema, Live: live}}
	settled, err := unnumbered.Settle(s)
	if err != nil {
		t.Fatal(err)
	}
	saved, _ := json.Marshal(settled.Choices)
	translator, err := unnumbered.Translator(saved, settled.Protocol)
	if err != nil {
		t.Fatal(err)
	}
	target, _ := translator.Schema(history.Mark{}, schema)
	return target
}

func TestADroppedColumnsIDIsNotGivenAgain(t *testing.T) {
	s := &survey.Survey{}
	s.Options.ColumnMapping = modeName
	published := headOf(t, s, named("a", "b", "c"), "a", "b", "c")
	s.BaseSchema = named("a", "b", "c")
	s.Base = &history.TargetState{Schema: published, Properties: map[string]string{"delta.columnMapping.maxColumnId": "3"}}
	var ids []int32
	for _, field := range headOf(t, s, named("d", "b"), "d", "b").Fields {
		ids = append(ids, field.ID)
	}
	if !slices.Equal(ids, []int32{4, 2}) {
		t.Errorf("the ids are %v", ids)
	}
}

func TestAColumnThatAFolderGivesNoValueForDoesNotPartition(t *testing.T) {
	schema := named("a", "p")
	schema.Partition = []history.PartitionField{{Key: "p", Transform: history.Identity}}
	if target := headOf(t, &survey.Survey{}, schema, "a", "p"); len(target.Partition) > 0 {
		t.Errorf("partitioned by %v", target.Partition)
	}
}

func TestARequiredColumnThatAFileLacksIsNullable(t *testing.T) {
	schema := named("a", "added")
	schema.Fields[0].Required, schema.Fields[1].Required = true, true
	if fields := headOf(t, &survey.Survey{}, schema, "a").Fields; !fields[0].Required || fields[1].Required {
		t.Errorf("the fields are %+v", fields)
	}
}
