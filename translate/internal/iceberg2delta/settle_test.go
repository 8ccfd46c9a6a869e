package iceberg2delta

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/migrate"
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
func version(schema *history.Schema, written ...*history.Schema) *migrate.Surveyed {
	v := &migrate.Surveyed{Schema: schema, Live: &migrate.Live{}}
	for _, stored := range written {
		layout := &history.Layout{HasIDs: true}
		for _, field := range stored.Fields {
			layout.Nodes = append(layout.Nodes, history.Node{Name: field.Name, ID: field.ID, HasID: true, Type: text})
		}
		v.Live.Layouts = append(v.Live.Layouts, migrate.Example[*history.Layout]{Fact: layout})
	}
	return v
}

func withTrait(v *migrate.Surveyed, name, key string) *migrate.Surveyed {
	v.Live.Traits = append(v.Live.Traits, migrate.Example[migrate.Trait]{Fact: migrate.Trait{Name: name, Key: key}})
	return v
}

// settle returns each version's target schema, and leaves the survey as the next plan would start it.
func settle(t *testing.T, survey *migrate.Survey, versions ...*migrate.Surveyed) (targets []*history.Schema) {
	t.Helper()
	survey.Versions, survey.Issues = versions, nil
	settled, err := Direction{}.Settle(survey)
	if err != nil {
		t.Fatal(err)
	}
	saved, err := json.Marshal(settled.Rules)
	if err != nil {
		t.Fatal(err)
	}
	translator, err := Direction{}.Translator(saved, settled.Protocol)
	if err != nil {
		t.Fatal(err)
	}
	for _, v := range versions {
		target, _ := translator.Schema(v.Mark, v.Schema)
		targets = append(targets, target)
		settled.Properties[delta.MaxColumnIDProperty] = v.Schema.Fields[len(v.Schema.Fields)-1].Key
		survey.BaseSchema, survey.Base = v.Schema, &history.TargetState{Schema: target, Protocol: settled.Protocol, Properties: settled.Properties}
	}
	return targets
}

func TestRenameOfCaseAloneIsMapped(t *testing.T) {
	before, after := columns("a", "b"), columns("a", "B")
	if got := settle(t, &migrate.Survey{}, version(after, before))[0]; modeOf(got) != modeName || got.Fields[1].Physical != "b" {
		t.Errorf("with older files only: %+v", got)
	}
	if got := settle(t, &migrate.Survey{}, version(after, before, after))[0]; modeOf(got) != modeID {
		t.Errorf("with both spellings: %+v", got)
	}
	survey := &migrate.Survey{}
	settle(t, survey, version(before, before))
	settle(t, survey, version(after, before, after))
	if !slices.ContainsFunc(survey.Issues, func(i history.Issue) bool {
		return i.Code == finding.ReaderFault && strings.Contains(i.Detail, "delta-rs")
	}) {
		t.Errorf("where no mode is exact: %+v", survey.Issues)
	}
}

func TestNewColumnDoesNotInheritADroppedOnesStatistics(t *testing.T) {
	survey := &migrate.Survey{}
	survey.Options.ColumnMapping = modeID
	renamed := columns("a", "c")
	settle(t, survey, version(columns("a", "b"), columns("a", "b")))
	settle(t, survey, version(renamed, renamed))
	if got := settle(t, survey, version(columns("a", "c", "d"), renamed))[0].Fields; got[1].Physical != "b" || got[2].Physical != "d" {
		t.Errorf("before any drop: %+v", got)
	}
	if got := settle(t, survey, version(columns("a", "", "d", "b"), renamed))[0].Fields; got[1].Physical != "d" || got[2].Physical != "col-4" {
		t.Errorf("after a drop: %+v", got)
	}
}

func TestRenamedPartitionColumnStaysOne(t *testing.T) {
	for older, blocks := range map[string]bool{"p": true, "q": false} {
		survey, schema := &migrate.Survey{}, bySecond(columns("a", "q"))
		settle(t, survey, version(schema, columns("a", older), schema))
		next := withTrait(version(schema, schema), traitUnspellable, "2")
		if settle(t, survey, next); next.Omitted() != blocks {
			t.Errorf("with older files that call it %s: %+v", older, next.Issues)
		}
	}
}

func TestNullsFoundEarlierKeepAColumnOptional(t *testing.T) {
	survey, schema := &migrate.Survey{}, columns("a", "b")
	schema.Fields[0].Required, schema.Fields[1].Required = true, true
	settle(t, survey, withTrait(version(schema, schema), migrate.TraitNulls, "2"))
	if got := settle(t, survey, version(schema, schema))[0].Fields; !got[0].Required || got[1].Required {
		t.Errorf("fields %+v", got)
	}
}

func TestPartitioningFollowsOrderNotTime(t *testing.T) {
	for _, times := range [][]int64{{1, 2, 3, 4}, {1, 2, 3, 3}, {1, 5, 3, 2}, {1, 1, 1, 1}} {
		plain, partitioned := columns("a", "p"), bySecond(columns("a", "p"))
		versions := []*migrate.Surveyed{version(plain), version(plain), version(partitioned), version(partitioned)}
		for i, v := range versions {
			v.Mark = history.Mark{ID: strconv.Itoa(i), Time: time.UnixMilli(times[i])}
		}
		for i, target := range settle(t, &migrate.Survey{}, versions...) {
			if target.PartitionedBy("2") != (i >= 2) {
				t.Errorf("at the times %v, version %d is partitioned by %v", times, i, target.Partition)
			}
		}
	}
}
