// Package iceberg2delta holds the rules for giving an Iceberg table a Delta log.
package iceberg2delta

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/delta/deltawrite"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/migrate"
)

// Direction implements migrate.Direction.
type Direction struct{}

// rules are the table-wide choices that a plan saves.
type rules struct {
	columnMapping
	// Partitioning lists the versions at which the partition columns change.
	Partitioning []partitioning `json:"partitioning,omitempty"`
	// Untimely lists the versions whose times would place them wrongly among
	// those changes: a log can hold equal times, and times that run backwards.
	Untimely []partitioning `json:"partitioning_at,omitempty"`
	// Nullable lists the keys of required columns in which files hold nulls.
	Nullable []string `json:"nullable,omitempty"`
}

type partitioning struct {
	From     string    `json:"from"`
	FromTime time.Time `json:"from_time"`
	Keys     []string  `json:"columns"`
}

// Settle implements migrate.Direction.
func (Direction) Settle(survey *migrate.Survey) (migrate.Settlement, error) {
	moveScanCost(survey)
	excuseOtherFormats(survey)
	checkSchemas(survey)
	properties := map[string]string{}
	r := rules{Nullable: nullableKeys(survey)}
	r.Partitioning, r.Untimely = settlePartitioning(survey, properties)
	var err error
	if r.columnMapping, err = settleColumnMapping(survey, &r); err != nil {
		return migrate.Settlement{}, err
	}
	if r.Mode != modeNone {
		properties[delta.ColumnMappingProperty] = r.Mode
		properties[delta.MaxColumnIDProperty] = strconv.Itoa(int(lastColumnID(survey)))
	}
	recordUnreadPartitions(survey, &r, properties)
	checkStoredVariants(survey)
	protocol := settleProtocol(survey, r.Mode, properties)
	noteLostPruning(survey, &r)
	maps.Copy(properties, deltawrite.Properties(protocol, survey.Base == nil))
	if survey.Base == nil {
		survey.Issues = append(survey.Issues, issue(finding.TargetReadOnly, "",
			"Both of Delta's retentions are set to %s. In-commit timestamps shut out writers that lack the feature, such as delta-rs, and Delta Lake before 3.3.",
			strings.TrimPrefix(deltawrite.Retention, "interval ")))
	}
	return migrate.Settlement{Rules: r, Protocol: protocol, Properties: properties}, nil
}

// nullableKeys lists the required columns in which files hold nulls, counting
// those that an earlier plan found in files that this one does not look at.
func nullableKeys(survey *migrate.Survey) []string {
	var keys []string
	if survey.Base != nil && survey.BaseSchema != nil {
		for _, field := range survey.BaseSchema.Fields {
			if field.Required && slices.ContainsFunc(survey.Base.Schema.Fields, func(f history.Field) bool { return f.Name == field.Name && !f.Required }) {
				keys = append(keys, field.Key)
			}
		}
	}
	for _, v := range survey.Kept() {
		for _, trait := range v.Live.Traits {
			if trait.Fact.Name == migrate.TraitNulls && !slices.Contains(keys, trait.Fact.Key) {
				keys = append(keys, trait.Fact.Key)
			}
		}
	}
	return keys
}

func issue(code finding.Code, subject, format string, args ...any) history.Issue {
	return history.Issue{Code: code, Subject: subject, Detail: fmt.Sprintf(format, args...)}
}

// moveScanCost keeps the last of the reader's running totals.
func moveScanCost(survey *migrate.Survey) {
	var total []history.Issue
	for _, v := range survey.Versions {
		if at := slices.IndexFunc(v.Issues, func(i history.Issue) bool { return i.Code == finding.EqualityDeletesScanned }); at >= 0 {
			total, v.Issues = []history.Issue{v.Issues[at]}, slices.Concat(v.Issues[:at], v.Issues[at+1:])
		}
	}
	survey.Issues = append(survey.Issues, total...)
}

// excuseOtherFormats keeps an ORC or Avro file from being called a damaged Parquet file too.
func excuseOtherFormats(survey *migrate.Survey) {
	for _, v := range survey.Versions {
		if slices.ContainsFunc(v.Issues, func(i history.Issue) bool { return i.Code == finding.FileFormatUnsupported }) {
			v.Issues = slices.DeleteFunc(slices.Clone(v.Issues), func(i history.Issue) bool { return i.Code == finding.FileDamaged })
		}
	}
}

// reportEach reports on each kept version what check finds, and checks a run
// of versions with one schema and the same kinds of file only once.
func reportEach(survey *migrate.Survey, check func(v *migrate.Surveyed) []history.Issue) {
	var last *migrate.Surveyed
	var issues []history.Issue
	for _, v := range survey.Kept() {
		if last == nil || last.Schema != v.Schema || last.Live != v.Live {
			last, issues = v, check(v)
		}
		for _, found := range issues {
			v.Report(found)
		}
	}
}

// Translator implements migrate.Direction.
func (Direction) Translator(saved json.RawMessage, _ history.Protocol) (migrate.Translator, error) {
	t := &translator{}
	if err := json.Unmarshal(saved, &t.rules); err != nil {
		return nil, fmt.Errorf("the plan's rules are malformed: %w", err)
	}
	return t, nil
}

type translator struct {
	rules
	source, target *history.Schema
	partition      []string
}

// Schema implements migrate.Translator.
func (t *translator) Schema(at history.Mark, source *history.Schema) (*history.Schema, error) {
	if partition := t.partitionAt(at); source != t.source || !slices.Equal(partition, t.partition) {
		t.source, t.partition, t.target = source, partition, t.schema(source, partition)
	}
	return t.target, nil
}

func (r *rules) partitionAt(at history.Mark) []string {
	for _, version := range r.Untimely {
		if version.From == at.ID && version.FromTime.Equal(at.Time) {
			return version.Keys
		}
	}
	for _, change := range slices.Backward(r.Partitioning) {
		if change.FromTime.Before(at.Time) || change.FromTime.Equal(at.Time) && change.From == at.ID {
			return change.Keys
		}
	}
	if len(r.Partitioning) > 0 {
		return r.Partitioning[0].Keys
	}
	return nil
}

func (r *rules) schema(source *history.Schema, partition []string) *history.Schema {
	target := &history.Schema{Fields: r.fields(source.Fields, true), Lookup: history.ByName}
	if r.Mode == modeID {
		target.Lookup = history.ByID
	}
	for _, key := range partition {
		target.Partition = append(target.Partition, history.PartitionField{Key: key, Transform: history.Identity})
	}
	return target
}

func (r *rules) fields(source []history.Field, inStruct bool) []history.Field {
	var fields []history.Field
	for _, from := range source {
		if from.Type.Kind == history.Void && inStruct {
			continue
		}
		field := history.Field{
			Key: from.Key, Name: from.Name, Physical: from.Name, Doc: from.Doc, Type: deltaType(from.Type),
			Required: from.Required && !slices.Contains(r.Nullable, from.Key),
		}
		if inStruct && r.Mode != modeNone {
			field.ID, field.HasID, field.Physical = from.ID, true, r.physical(from)
		}
		field.Type.Fields = r.fields(from.Type.Fields, from.Type.Kind == history.Struct)
		fields = append(fields, field)
	}
	return fields
}
