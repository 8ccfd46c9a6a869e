package tohudi

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/hudi/hudiwrite"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/survey"
)

// rules implements survey.Rules.
type rules struct{}

// choices hold for the whole table. A plan saves them.
type choices struct {
	// Partitioning names the columns after which the folders are named, from the outermost.
	Partitioning []string `json:"partitioning,omitempty"`
}

// Settle implements survey.Rules.
func (rules) Settle(surveyed *survey.Survey) (survey.Settlement, error) {
	surveyed.CheckSchemas(checkSchema)
	chosen := choices{Partitioning: choosePartitioning(surveyed)}
	surveyed.CheckVersions(func(v *survey.Version) []history.Issue {
		fitting := sharedStart(chosen.Partitioning, possiblePartitioning(v))
		if len(fitting) == len(chosen.Partitioning) {
			return nil
		}
		name := chosen.Partitioning[len(fitting)]
		return []history.Issue{survey.SubjectIssue(finding.PartitioningUnrepresentable, name,
			"The target is partitioned by %s. The source is not, at this version, or has a value that no folder's name gives back.", name)}
	})
	notePartitioning(surveyed, chosen.Partitioning)
	return survey.Settlement{Choices: chosen, Properties: map[string]string{}}, nil
}

// partitionColumns lists the source's, up to the first by which Hudi cannot partition. It leaves one column for the files.
func partitionColumns(schema *history.Schema) (fields []*history.Field) {
	for _, part := range schema.Partition {
		at := slices.IndexFunc(schema.Fields, func(f history.Field) bool { return f.Key == part.Key })
		if part.Transform != history.Identity || at < 0 || len(fields)+1 == len(schema.Fields) {
			break
		}
		field := &schema.Fields[at]
		if !hudiwrite.CanPartition(field.Type.Kind) || slices.Contains(fields, field) {
			break
		}
		fields = append(fields, field)
	}
	return fields
}

// possiblePartitioning names the partition columns for which each live file has a folder's name.
func possiblePartitioning(v *survey.Version) (names []string) {
	for _, field := range partitionColumns(v.Schema) {
		if hasTrait(v, traitUnspellable, field.Key) {
			break
		}
		names = append(names, field.Name)
	}
	return names
}

func hasTrait(v *survey.Version, name, key string) bool {
	wanted := survey.Trait{Name: name, Key: key}
	return slices.ContainsFunc(v.Live.Traits, func(e survey.Example[survey.Trait]) bool { return e.Fact == wanted })
}

func sharedStart(a, b []string) []string {
	count := 0
	for count < min(len(a), len(b)) && a[count] == b[count] {
		count++
	}
	return a[:count]
}

// choosePartitioning follows the source's folders where Hudi can. Files that hold their own values, in other folders, do without.
func choosePartitioning(surveyed *survey.Survey) (names []string) {
	if base := surveyed.Base; base != nil {
		for _, part := range base.Schema.Partition {
			names = append(names, history.FindField(base.Schema.Fields, part.Key).Name)
		}
		return names
	}
	kept := surveyed.Kept()
	if len(kept) == 0 {
		return nil
	}
	head := kept[len(kept)-1]
	names = possiblePartitioning(head)
	var needed, misplaced, anyFile bool
	surveyed.CheckVersions(func(v *survey.Version) []history.Issue {
		shared := sharedStart(names, possiblePartitioning(v))
		for _, field := range partitionColumns(v.Schema)[:len(shared)] {
			needed = needed || hasTrait(v, survey.TraitPartitionOnly, field.Key)
			misplaced = misplaced || hasTrait(v, traitOtherFolder, field.Key)
		}
		anyFile = anyFile || len(v.Live.Layouts) > 0
		return nil
	})
	// With no file to go by, columns that have ids are taken to be in the files, as their formats demand.
	if !anyFile {
		misplaced = head.Schema.Lookup == history.ByIDOrMapping
	}
	if misplaced && !needed {
		return nil
	}
	if surveyed.Options.Repair || !needed {
		// Leaving a column out then costs no version.
		surveyed.CheckVersions(func(v *survey.Version) []history.Issue {
			names = sharedStart(names, possiblePartitioning(v))
			return nil
		})
	}
	return names
}

// notePartitioning names the head's partitioning that the target lacks, and the columns that its own moves.
func notePartitioning(surveyed *survey.Survey, partitioning []string) {
	kept := surveyed.Kept()
	if len(kept) == 0 {
		return
	}
	schema := kept[len(kept)-1].Schema
	last := schema.Fields[len(schema.Fields)-len(partitioning):]
	if !slices.EqualFunc(last, partitioning, func(field history.Field, name string) bool { return field.Name == name }) {
		surveyed.Report(finding.PartitionColumnsLast,
			"Spark shows the target's columns %s after the others.", strings.Join(partitioning, ", "))
	}
	columns := schema.ByKey()
	for _, part := range schema.Partition[len(partitioning):] {
		if column, present := columns[part.Key]; present && part.Transform != "void" {
			surveyed.ReportOn(finding.PruningLost, part.Transform+"("+column.Path+")",
				"The target is not partitioned by %s(%s). It keeps no statistics either, so a query opens every file's footer.",
				part.Transform, column.Path)
		}
	}
}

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
}

// Schema implements survey.Translator.
func (t *translator) Schema(at history.Mark, source *history.Schema) (*history.Schema, error) {
	if source == t.source {
		return t.target, nil
	}
	target := &history.Schema{Fields: hudiFields(source.Fields, history.Struct), Lookup: history.ByName}
	columns := partitionColumns(source)
	for i, name := range t.Partitioning {
		if i >= len(columns) || columns[i].Name != name {
			return nil, survey.Stale("version %s is not partitioned by %s", at.ID, name)
		}
		target.Partition = append(target.Partition, history.PartitionField{Key: columns[i].Key, Transform: history.Identity})
	}
	t.source = source
	t.target = target
	return target, nil
}

// File implements survey.Translator.
func (*translator) File(_, _ *history.Schema, file *history.File, _ *parquetfile.Footer) *history.File {
	return file
}
