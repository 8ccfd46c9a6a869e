// Package delta2iceberg holds the rules for translating Delta into Iceberg.
package delta2iceberg

import (
	"encoding/json"

	"github.com/xlate-tables/xlate/internal/harmless"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/migrate"
	"github.com/xlate-tables/xlate/translate/internal/toiceberg"
)

// Direction is a migrate.Direction.
type Direction struct{}

// Settle implements migrate.Direction.
func (Direction) Settle(survey *migrate.Survey) (migrate.Settlement, error) {
	rules, protocol := toiceberg.Settle(survey)
	reportReaderFaults(survey)
	properties := map[string]string{
		// Delta's bounds enclose the values but need not be among them. Under
		// any other mode Spark answers MIN and MAX from the bounds alone.
		toiceberg.MetricsModeProperty: "counts",
	}
	for key, value := range survey.Table.Properties {
		if harmless.DeltaProperty(key) {
			properties[harmless.PropertyPrefix+key] = value
		}
	}
	return migrate.Settlement{Rules: rules, Protocol: protocol, Properties: properties}, nil
}

// Translator implements migrate.Direction.
func (Direction) Translator(rules json.RawMessage, protocol history.Protocol) (migrate.Translator, error) {
	return toiceberg.LoadTranslator(rules, protocol)
}
