package todelta

import (
	"encoding/json"
	"strconv"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
)

var text = history.Type{Kind: history.String}

// columns numbers the names from 1. An empty name is a dropped column.
func columns(names ...string) *history.Schema {
	schema := &history.Schema{Lookup: history.ByIDOrMapping}
	for i, name := range names {
		if name != "" {
			schema.Fields = append(schema.Fields, history.Field{Key: strconv.Itoa(i + 1), ID: int32(i + 1), HasID: true, Name: name, Type: text})
		}
	}
	return schema
}

func bySecond(schema *history.Schema) *history.Schema {
	schema.Partition = []history.PartitionField{{Key: "2", Transform: history.Identity}}
	return schema
}

// version has a live file written under each of the schemas.
func version(schema *history.Schema, written ...*history.Schema) *survey.Version {
	v := &survey.Version{Schema: schema, Live: &survey.Live{}}
	for _, stored := range written {
		layout := &history.Layout{HasIDs: true}
		for _, field := range stored.Fields {
			layout.Nodes = append(layout.Nodes, history.Node{Name: field.Name, ID: field.ID, HasID: true, Type: text})
		}
		v.Live.Layouts = append(v.Live.Layouts, survey.Example[*history.Layout]{Fact: layout})
	}
	return v
}

func withTrait(v *survey.Version, name, key string) *survey.Version {
	v.Live.Traits = append(v.Live.Traits, survey.Example[survey.Trait]{Fact: survey.Trait{Name: name, Key: key}})
	return v
}

var numbered = rules{history.FormatInfo{FieldIDs: true}}

// settle returns each version's target schema, and leaves the survey as the next plan would start it.
func settle(t *testing.T, surveyed *survey.Survey, versions ...*survey.Version) (targets []*history.Schema) {
	t.Helper()
	surveyed.Versions, surveyed.Issues = versions, nil
	settled, err := numbered.Settle(surveyed)
	if err != nil {
		t.Fatal(err)
	}
	saved, err := json.Marshal(settled.Choices)
	if err != nil {
		t.Fatal(err)
	}
	translator, err := numbered.Translator(saved, settled.Protocol)
	if err != nil {
		t.Fatal(err)
	}
	for _, v := range versions {
		target, _ := translator.Schema(v.Mark, v.Schema)
		targets = append(targets, target)
		settled.Properties[delta.MaxColumnIDProperty] = v.Schema.Fields[len(v.Schema.Fields)-1].Key
		surveyed.BaseSchema, surveyed.Base = v.Schema, &history.TargetState{Schema: target, Protocol: settled.Protocol, Properties: settled.Properties}
	}
	return targets
}

func TestRenameOfCaseAloneIsMapped(t *testing.T) {
	before, after := columns("a", "b"), columns("a", "B")
	if got := settle(t, &survey.Survey{}, version(after, before))[0]; modeOf(got) != modeName || got.Fields[1].Physical != "b" {
		t.Errorf("with older files only: %+v", got)
	}
	if got := settle(t, &survey.Survey{}, version(after, before, after))[0]; modeOf(got) != modeID {
		t.Errorf("with both spellings: %+v", got)
	}
	surveyed := &survey.Survey{}
	settle(t, surveyed, version(before, before))
	inexact := version(after, before, after)
	target := settle(t, surveyed, inexact)[0]
	if got := (Format{}).LayoutFeatures(target, inexact.Live.Layouts[0].Fact); len(got) != 1 || got[0].Feature != "respelled-columns" {
		t.Errorf("where no mode is exact: %+v", got)
	}
}

func TestNewColumnDoesNotInheritADroppedOnesStatistics(t *testing.T) {
	surveyed := &survey.Survey{}
	surveyed.Options.ColumnMapping = modeID
	renamed := columns("a", "c")
	settle(t, surveyed, version(columns("a", "b"), columns("a", "b")))
	settle(t, surveyed, version(renamed, renamed))
	if got := settle(t, surveyed, version(columns("a", "c", "d"), renamed))[0].Fields; got[1].Physical != "b" || got[2].Physical != "d" {
		t.Errorf("before any drop: %+v", got)
	}
	if got := settle(t, surveyed, version(columns("a", "", "d", "b"), renamed))[0].Fields; got[1].Physical != "d" || got[2].Physical != "col-4" {
		t.Errorf("after a drop: %+v", got)
	}
}

func TestRenamedPartitionColumnStaysOne(t *testing.T) {
	for older, blocks := range map[string]bool{"p": true, "q": false} {
		surveyed, schema := &survey.Survey{}, bySecond(columns("a", "q"))
		settle(t, surveyed, version(schema, columns("a", older), schema))
		next := withTrait(version(schema, schema), traitUnspellable, "2")
		if settle(t, surveyed, next); next.Omitted() != blocks {
			t.Errorf("with older files that call it %s: %+v", older, next.Issues)
		}
	}
}

func TestNullsFoundEarlierKeepAColumnOptional(t *testing.T) {
	surveyed, schema := &survey.Survey{}, columns("a", "b")
	schema.Fields[0].Required, schema.Fields[1].Required = true, true
	settle(t, surveyed, withTrait(version(schema, schema), survey.TraitNulls, "2"))
	if got := settle(t, surveyed, version(schema, schema))[0].Fields; !got[0].Required || got[1].Required {
		t.Errorf("fields %+v", got)
	}
}

func TestNullsFoundEarlierKeepANestedFieldOptional(t *testing.T) {
	surveyed, schema := &survey.Survey{}, columns("", "", "outer")
	inner := columns("a", "b").Fields
	inner[0].Required, inner[1].Required = true, true
	schema.Fields[0].Required = true
	schema.Fields[0].Type = history.Type{Kind: history.Struct, Fields: inner}
	settle(t, surveyed, withTrait(version(schema), survey.TraitNulls, "2"))
	if got := settle(t, surveyed, version(schema))[0].Fields[0].Type.Fields; !got[0].Required || got[1].Required {
		t.Errorf("fields %+v", got)
	}
}

func TestPartitioningFollowsOrderNotTime(t *testing.T) {
	for _, times := range [][]int64{{1, 2, 3, 4}, {1, 2, 3, 3}, {1, 5, 3, 2}, {1, 1, 1, 1}} {
		plain, partitioned := columns("a", "p"), bySecond(columns("a", "p"))
		versions := []*survey.Version{version(plain), version(plain), version(partitioned), version(partitioned)}
		for i, v := range versions {
			v.Mark = history.Mark{ID: strconv.Itoa(i), Time: time.UnixMilli(times[i])}
		}
		for i, target := range settle(t, &survey.Survey{}, versions...) {
			if target.PartitionedBy("2") != (i >= 2) {
				t.Errorf("at the times %v, version %d is partitioned by %v", times, i, target.Partition)
			}
		}
	}
}
