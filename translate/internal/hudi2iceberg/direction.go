// Package hudi2iceberg holds the rules for translating Hudi into Iceberg.
package hudi2iceberg

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/harmless"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/migrate"
	"github.com/xlate-tables/xlate/translate/internal/toiceberg"
)

// Direction is a migrate.Direction.
type Direction struct{}

type rules struct {
	toiceberg.Rules
	// Unpartitioned holds the keys of the source's partition columns by which
	// the target is not partitioned.
	Unpartitioned []string `json:"unpartitioned,omitempty"`
}

const recordKeyProperty = "hoodie.table.recordkey.fields"

// carriedProperties are those that a later writer of the target would need.
var carriedProperties = []string{
	"hoodie.table.type", recordKeyProperty, "hoodie.table.precombine.field", "hoodie.table.ordering.fields", "hoodie.table.partition.fields",
}

// Settle implements migrate.Direction.
func (Direction) Settle(survey *migrate.Survey) (migrate.Settlement, error) {
	checkLayouts(survey)
	shared, protocol := toiceberg.Settle(survey)
	// A footer's bounds enclose the values but need not be among them. Under
	// any other mode Spark answers MIN and MAX from the bounds alone.
	properties := map[string]string{toiceberg.MetricsModeProperty: "counts"}
	for _, key := range carriedProperties {
		if value := survey.Table.Properties[key]; value != "" {
			properties[harmless.PropertyPrefix+key] = value
		}
	}
	if key := survey.Table.Properties[recordKeyProperty]; key != "" && survey.Base == nil {
		survey.Issues = append(survey.Issues, history.Issue{Code: finding.RuleNotCarried, Subject: "record key",
			Detail: fmt.Sprintf("Hudi upserts by the record key %s. Iceberg's writers will not.", key)})
	}
	return migrate.Settlement{Rules: rules{shared, settlePartitions(survey)}, Protocol: protocol, Properties: properties}, nil
}

// Translator implements migrate.Direction.
func (Direction) Translator(saved json.RawMessage, protocol history.Protocol) (migrate.Translator, error) {
	var r rules
	if err := json.Unmarshal(saved, &r); err != nil {
		return nil, fmt.Errorf("the plan's rules are malformed: %w", err)
	}
	return &translator{shared: toiceberg.NewTranslator(r.Rules, protocol), unpartitioned: r.Unpartitioned}, nil
}

type translator struct {
	shared        *toiceberg.Translator
	unpartitioned []string
	// target is the last result, and full the same with all of the source's partitioning.
	full, target *history.Schema
}

// Schema implements migrate.Translator.
func (t *translator) Schema(at history.Mark, source *history.Schema) (*history.Schema, error) {
	full, err := t.shared.Schema(at, source)
	if err != nil {
		return nil, err
	}
	if full != t.full {
		target := *full
		target.Partition = slices.DeleteFunc(slices.Clone(full.Partition), func(f history.PartitionField) bool { return slices.Contains(t.unpartitioned, f.Key) })
		t.full, t.target = full, &target
	}
	return t.target, nil
}
