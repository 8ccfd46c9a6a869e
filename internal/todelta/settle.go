package todelta

import (
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/delta/deltawrite"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
)

// rules implements survey.Rules.
type rules struct{ source history.FormatInfo }

// choices hold for the whole table. A plan saves them.
type choices struct {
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

// Settle implements survey.Rules.
func (r rules) Settle(surveyed *survey.Survey) (survey.Settlement, error) {
	surveyed.CheckSchemas(checkSchema)
	properties := map[string]string{}
	chosen := choices{Nullable: nullableKeys(surveyed)}
	chosen.Partitioning, chosen.Untimely = settlePartitioning(surveyed, properties)
	var err error
	chosen.columnMapping, err = r.settleColumnMapping(surveyed, &chosen)
	if err != nil {
		return survey.Settlement{}, err
	}
	if chosen.Mode != modeNone && !r.source.FieldIDs {
		chosen.IDs = r.numberFields(surveyed)
	}
	if chosen.Mode != modeNone {
		properties[delta.ColumnMappingProperty] = chosen.Mode
		properties[delta.MaxColumnIDProperty] = strconv.Itoa(int(lastColumnID(surveyed)))
	}
	recordUnreadPartitions(surveyed, &chosen, properties)
	protocol := r.settleProtocol(surveyed, chosen.Mode, properties)
	if err := settleVectors(surveyed, protocol, properties); err != nil {
		return survey.Settlement{}, err
	}
	noteLostPruning(surveyed, &chosen)
	maps.Copy(properties, deltawrite.Properties(protocol, surveyed.Base == nil))
	if r.source.ListsFolders {
		maps.Copy(properties, ownFolders)
	}
	if surveyed.Base == nil {
		surveyed.Report(finding.TargetReadOnly,
			"Both of Delta's retentions are set to %s. "+
				"In-commit timestamps shut out writers that lack the feature, such as delta-rs, and Delta Lake before 3.3.",
			strings.TrimPrefix(deltawrite.Retention, "interval "))
	}
	return survey.Settlement{Choices: chosen, Protocol: protocol, Properties: properties}, nil
}

// nullableKeys lists the required columns in which files hold nulls, counting
// those that an earlier plan found in files that this one does not look at.
func nullableKeys(surveyed *survey.Survey) []string {
	var keys []string
	listed := map[string]bool{}
	add := func(key string) {
		if !listed[key] {
			listed[key] = true
			keys = append(keys, key)
		}
	}
	if surveyed.Base != nil && surveyed.BaseSchema != nil {
		optional := map[string]bool{}
		for column := range surveyed.Base.Schema.Columns() {
			optional[column.Path] = optional[column.Path] || !column.Required
		}
		for column := range surveyed.BaseSchema.Columns() {
			if column.Required && optional[column.Path] {
				add(column.Key)
			}
		}
	}
	for _, v := range surveyed.Kept() {
		for _, trait := range v.Live.Traits {
			if trait.Fact.Name == survey.TraitNulls {
				add(trait.Fact.Key)
			}
		}
	}
	surveyed.CheckColumns(func(_ *survey.Version, schema *history.Schema, layout survey.LayoutExample) []history.Issue {
		for _, key := range requiredButAbsent(schema, layout.Fact) {
			add(key)
		}
		return nil
	})
	return keys
}

// requiredButAbsent lists the required columns that a layout lacks, and so leaves null.
func requiredButAbsent(schema *history.Schema, layout *history.Layout) (keys []string) {
	nodes := schema.Bind(layout)
	for column := range schema.Columns() {
		inStoredStruct := column.Parent == nil || column.Parent.Type.Kind == history.Struct && nodes[column.Parent.Key] != nil
		supplied := schema.PartitionedBy(column.Key) || !column.Default.IsNull()
		if column.Required && inStoredStruct && nodes[column.Key] == nil && !supplied {
			keys = append(keys, column.Key)
		}
	}
	return keys
}
