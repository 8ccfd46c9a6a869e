package todelta

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/delta/deltawrite"
	"github.com/xlate-tables/xlate/internal/features"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/migrate"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/plans"
)

// OpenOriginal is a targets.OriginalOpener. A catalog's entry stays as it is, since readers take the schema from the log.
func OpenOriginal(_ context.Context, place tables.Place, table history.Table) (migrate.TargetFormat, history.Target, error) {
	root := place.Ref.Spell(table.Location)
	if err := place.Confine(root, deltawrite.OriginalFolders(table.Location)...); err != nil {
		return nil, nil, err
	}
	original := deltawrite.NewOriginal(place.Store, root, table.Ref)
	return originalFormat{table: original}, original, nil
}

// originalFormat is Delta for a table whose mapping, partitioning and rules are settled already.
type originalFormat struct {
	Format
	table *deltawrite.Original
}

func (f originalFormat) Info() migrate.TargetInfo {
	info := f.Format.Info()
	info.CleanupHarm = "Files that the source wrote stay where they are, so its folder must stay too. " +
		"On the target, VACUUM goes by its own retention, counted from the versions' own times, " +
		"and deletes files that the source's versions need; Trino's vacuum deletes the source's metadata as well."
	return info
}

func (f originalFormat) Rules(source history.FormatInfo) survey.Rules {
	return originalRules{rules{source}, f.table}
}

func (originalFormat) Writes(versions int, place string) string {
	return fmt.Sprintf("%s, with any deletion vectors and no checkpoint, in the Delta log at %s.",
		english.Plural(versions, "commit", ""), place)
}

// Features leaves out those of a translation's folder of vectors.
func (f originalFormat) Features(usage migrate.Usage) []features.Use {
	return slices.DeleteFunc(f.Format.Features(usage), func(use features.Use) bool {
		return use.Feature == "relative-vectors" || use.Feature == "vectors-in-escaped-folder"
	})
}

type originalRules struct {
	rules
	table *deltawrite.Original
}

// Settle implements survey.Rules.
func (r originalRules) Settle(surveyed *survey.Survey) (survey.Settlement, error) {
	if mode := modeOf(surveyed.Base.Schema); surveyed.Options.ColumnMapping == modeID && mode != modeID {
		return survey.Settlement{}, fmt.Errorf("%w: the original's column mapping is %s, and cannot become id; leave out --column-mapping",
			plans.ErrUsage, mode)
	}
	surveyed.CheckSchemas(checkSchema)
	own := surveyed.OriginalColumns()
	chosen := choices{Nullable: nullableInOriginal(surveyed, own), columnMapping: continueMapping(surveyed, own)}
	chosen.Partitioning = []partitioning{{Keys: keepPartitioning(surveyed, own)}}
	surveyed.ReportRelaxed(own, func(column history.Column) bool { return slices.Contains(chosen.Nullable, column.Key) })
	if err := r.checkRules(surveyed, own); err != nil {
		return survey.Settlement{}, err
	}
	properties := map[string]string{}
	if chosen.Mode != modeNone {
		properties[delta.ColumnMappingProperty] = chosen.Mode
		// A later column must not get the id of one that a file holds.
		last := max(lastColumnID(surveyed), lastOwnID(surveyed.Base), slices.Max(append(slices.Collect(maps.Values(chosen.IDs)), 0)))
		properties[delta.MaxColumnIDProperty] = strconv.Itoa(int(last))
	}
	protocol := r.upgradeProtocol(surveyed, own, chosen.Mode, properties)
	maps.DeleteFunc(properties, func(key, value string) bool { return strings.EqualFold(surveyed.Base.Properties[key], value) })
	noteLostPruning(surveyed, &chosen)
	return survey.Settlement{Choices: chosen, Protocol: protocol, Properties: properties}, nil
}

// nullableInOriginal also lists the columns that the original does not require, and
// new ones inside lists and maps, where Spark cannot alter a table that requires them.
func nullableInOriginal(surveyed *survey.Survey, own map[string]history.Column) []string {
	keys := map[string]bool{}
	for _, key := range nullableKeys(surveyed) {
		keys[key] = true
	}
	surveyed.CheckSchemas(func(schema *history.Schema) []history.Issue {
		for column := range schema.Columns() {
			before, known := own[column.Key]
			if column.Required && (known && !before.Required || !known && column.Repeated) {
				keys[column.Key] = true
			}
		}
		return nil
	})
	return slices.Sorted(maps.Keys(keys))
}

// keepPartitioning blocks the versions whose files do not fit the original's partition columns.
func keepPartitioning(surveyed *survey.Survey, own map[string]history.Column) []string {
	keys := []string{}
	for _, part := range surveyed.Base.Schema.Partition {
		key, kept := sourceKeyOf(own, part.Key)
		if !kept {
			name := surveyed.Base.Schema.ByKey()[part.Key].Path
			surveyed.ReportOn(finding.WayBackUnsupported, name, "The source no longer has the original's partition column %s.", name)
		}
		keys = append(keys, key)
	}
	if surveyed.Blocked() {
		return keys
	}
	surveyed.CheckVersions(func(v *survey.Version) (issues []history.Issue) {
		for _, key := range keys {
			path, unspellable := fileWith(v.Live, traitUnspellable, key)
			switch present := slices.ContainsFunc(v.Schema.Fields, func(f history.Field) bool { return f.Key == key }); {
			case !present || v.Data.Files > 0 && !v.Schema.PartitionedBy(key):
				issues = append(issues, survey.ColumnIssue(finding.WayBackUnsupported, own[key],
					"partitions the original, and not all of the source's files. Partition the source by it again, and rewrite the others."))
			case unspellable:
				issues = append(issues, survey.ColumnIssue(finding.WayBackUnsupported, own[key],
					"partitions the original, and has a value in %s that Delta cannot hold, such as the empty string.", path))
			}
		}
		for _, trait := range v.Live.Traits {
			if trait.Fact.Name != survey.TraitPartitionOnly || slices.Contains(keys, trait.Fact.Key) {
				continue
			}
			if column, present := v.Schema.ByKey()[trait.Fact.Key]; present {
				issues = append(issues, survey.ColumnIssue(finding.WayBackUnsupported, column,
					"is only a partition value for %s, and does not partition the original. Rewrite the file in the source.", trait.Path))
			}
		}
		return issues
	})
	return keys
}

func sourceKeyOf(own map[string]history.Column, originalKey string) (string, bool) {
	for key, column := range own {
		if column.Key == originalKey {
			return key, true
		}
	}
	return "", false
}

// upgradeProtocol adds to the original's only what the returned versions cannot do without.
func (r originalRules) upgradeProtocol(
	surveyed *survey.Survey, own map[string]history.Column, mode string, properties map[string]string,
) history.Protocol {
	n := needs{reasons: map[string]string{}, narrow: map[string]history.Type{}}
	if mode != modeNone {
		n.add(columnMappingFeature, "columns were renamed or dropped, or files store them under other names")
	}
	noteWidening(surveyed, own, &n)
	stored := survey.NewIssueCheck(surveyed, n.inspectLayout)
	surveyed.CheckVersions(func(v *survey.Version) []history.Issue {
		n.inspect(v)
		return stored.At(v.Schema, v.Schema, v.Live.Layouts)
	})
	switchOn := func(feature, property string) {
		if n.reasons[feature] != "" && !strings.EqualFold(surveyed.Base.Properties[property], "true") {
			properties[property] = "true"
			surveyed.ReportOn(finding.PropertyChanged, property, "The original gets %s=true, because %s.", property, n.reasons[feature])
		}
	}
	if !storage.IsLocal(surveyed.TargetFolder) {
		n.add(inCommitTimestamp, "a bucket cannot date a commit's file in the past; writers that lack it, such as delta-rs, are shut out")
	}
	switchOn(inCommitTimestamp, "delta.enableInCommitTimestamps")
	switchOn(deletionVectors, "delta.enableDeletionVectors")
	protocol := surveyed.Base.Protocol
	for _, feature := range slices.Sorted(maps.Keys(n.reasons)) {
		if !slices.Contains(protocol.Features, feature) && !slices.Contains(protocol.Features, feature+"-preview") {
			protocol = withFeature(protocol, feature)
			surveyed.ReportOn(finding.ProtocolUpgrade, feature,
				"The original's readers or writers will need the feature %s, because %s.", feature, n.reasons[feature])
		}
	}
	if mode != modeOf(surveyed.Base.Schema) {
		surveyed.ReportOn(finding.PropertyChanged, delta.ColumnMappingProperty,
			"The original gets %s=%s, because %s.", delta.ColumnMappingProperty, mode, n.reasons[columnMappingFeature])
	}
	return protocol
}

func noteWidening(surveyed *survey.Survey, own map[string]history.Column, n *needs) {
	first := map[string]history.Type{}
	for key, column := range own {
		first[key] = column.Type
	}
	surveyed.CheckSchemas(func(schema *history.Schema) []history.Issue {
		for column := range schema.Columns() {
			now := deltaType(column.Type)
			if before, known := first[column.Key]; !known {
				first[column.Key] = now
			} else if deltawrite.Widens(before, now) {
				n.add(typeWidening, fmt.Sprintf("column %s goes from %s to %s", column.Path, before, now))
			}
		}
		return nil
	})
}

// withFeature returns the oldest protocol that has all that p has, and the feature.
func withFeature(p history.Protocol, feature string) history.Protocol {
	const mappingReader, mappingWriter, featureReader, featureWriter = 2, 5, 3, 7
	if feature == columnMappingFeature && p.DeltaWriter < featureWriter {
		legacy := &delta.Protocol{MinReaderVersion: max(p.DeltaReader, mappingReader), MinWriterVersion: max(p.DeltaWriter, mappingWriter)}
		return history.Protocol{DeltaReader: legacy.MinReaderVersion, DeltaWriter: legacy.MinWriterVersion, Features: legacy.Features()}
	}
	p.DeltaWriter = featureWriter
	p.Features = slices.Sorted(slices.Values(append(slices.Clone(p.Features), feature)))
	if feature == columnMappingFeature {
		p.DeltaReader = max(p.DeltaReader, mappingReader)
	} else if delta.BindsReaders(feature) {
		p.DeltaReader = featureReader
	}
	return p
}
