package todelta

import (
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/delta/deltawrite"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/survey"
)

// Traits of a file's partition values.
const (
	// traitUnspellable marks an identity value that Delta's log cannot hold, or that is lacking.
	traitUnspellable = "unspellable-partition"
	// traitPartitioned marks a file that has a value for a partition field.
	traitPartitioned = "partitioned"
)

// Inspect implements survey.Rules.
func (r rules) Inspect(schema *history.Schema, file *history.File, footer *parquetfile.Footer) []survey.Trait {
	var traits []survey.Trait
	if r.source.PartitionsFromFolders {
		traits = valuesLacking(schema, file)
	}
	for _, part := range file.Partition {
		traits = append(traits, survey.Trait{Name: traitPartitioned, Key: part.Key, Transform: part.Transform})
		if part.Transform != history.Identity {
			continue
		}
		field := history.FindField(schema.Fields, part.Key)
		if field == nil {
			continue
		}
		if _, ok := deltawrite.PartitionText(part.Value, deltaType(field.Type)); !ok {
			traits = append(traits, survey.Trait{Name: traitUnspellable, Key: part.Key})
		}
		if footer != nil && survey.IsPartitionOnly(schema, footer, field, part.Value) {
			traits = append(traits, survey.Trait{Name: survey.TraitPartitionOnly, Key: part.Key})
		}
	}
	return traits
}

// valuesLacking marks the partition fields for which a file's folder gives no
// value. The target then reads the column from the file, as the source does.
func valuesLacking(schema *history.Schema, file *history.File) (traits []survey.Trait) {
	for _, field := range schema.Partition {
		if _, given := file.Constant(field.Key); !given {
			traits = append(traits,
				survey.Trait{Name: traitPartitioned, Key: field.Key, Transform: field.Transform},
				survey.Trait{Name: traitUnspellable, Key: field.Key})
		}
	}
	return traits
}

func fileWith(live *survey.Live, name, key string) (string, bool) {
	for _, trait := range live.Traits {
		if trait.Fact == (survey.Trait{Name: name, Key: key}) {
			return trait.Path, true
		}
	}
	return "", false
}

// partitioner follows the target's partition columns from version to version.
type partitioner struct {
	surveyed *survey.Survey
	// needed holds the columns that some file has only as a partition value,
	// and neededBefore those that files already in the target may need.
	needed, neededBefore []string
	keys                 []string
	// offered holds the columns whose values the next version gives for every file.
	offered  []string
	previous *history.Schema
}

// settlePartitioning partitions each version by the top-level identity columns
// that all its files have, and blocks one whose files need any other.
func settlePartitioning(surveyed *survey.Survey, properties map[string]string) (changes, untimely []partitioning) {
	p := newPartitioner(surveyed)
	if len(p.needed) > 0 {
		properties[deltawrite.PartitionOnlyProperty] = strings.Join(p.needed, ",")
	}
	var all []partitioning
	for _, v := range surveyed.Versions {
		p.follow(v.Schema)
		if v.Omitted() {
			continue
		}
		keys := p.choose(v)
		p.check(v, keys)
		if v.Omitted() {
			continue
		}
		if len(changes) == 0 || !slices.Equal(keys, p.keys) {
			changes = append(changes, partitioning{v.ID, v.Time, keys})
		}
		p.keys = keys
		p.offered = nil
		all = append(all, partitioning{v.ID, v.Time, keys})
	}
	if len(changes) == 1 && len(p.keys) == 0 {
		return nil, nil
	}
	byTime := choices{Partitioning: changes}
	return changes, slices.DeleteFunc(all, func(v partitioning) bool {
		return slices.Equal(v.Keys, byTime.partitionAt(history.Mark{ID: v.From, Time: v.FromTime}))
	})
}

// recordUnreadPartitions marks the partition columns that Delta would not find
// in some file, such as one written before a rename. A later plan does not look
// at those files, and must not stop partitioning by the column.
func recordUnreadPartitions(surveyed *survey.Survey, chosen *choices, properties map[string]string) {
	keys := splitKeys(properties[deltawrite.PartitionOnlyProperty])
	t := translator{choices: *chosen}
	unread := survey.NewIssueCheck(surveyed, func(piece history.Piece, layout survey.LayoutExample) []history.Issue {
		for _, part := range piece.Target.Partition {
			got := piece.Target.Bind(layout.Fact)[part.Key]
			unfit := got != nil && !got.Fits(history.FindField(piece.Target.Fields, part.Key).Type)
			if !slices.Contains(keys, part.Key) && (unfit || got != piece.Source.Bind(layout.Fact)[part.Key]) {
				keys = append(keys, part.Key)
			}
		}
		return nil
	})
	surveyed.CheckVersions(func(v *survey.Version) []history.Issue {
		if target, _ := t.Schema(v.Mark, v.Schema); len(target.Partition) > 0 {
			unread.At(v.Schema, target, v.Live.Layouts)
		}
		return nil
	})
	slices.Sort(keys)
	if len(keys) > 0 {
		properties[deltawrite.PartitionOnlyProperty] = strings.Join(keys, ",")
	}
}

func splitKeys(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

func newPartitioner(surveyed *survey.Survey) *partitioner {
	p := &partitioner{surveyed: surveyed, previous: surveyed.BaseSchema}
	if surveyed.Base != nil && surveyed.BaseSchema != nil {
		p.neededBefore = splitKeys(surveyed.Base.Properties[deltawrite.PartitionOnlyProperty])
		columns := surveyed.Base.Schema.ByKey()
		for _, part := range surveyed.Base.Schema.Partition {
			sameName := func(f history.Field) bool { return f.Name == columns[part.Key].Name }
			if at := slices.IndexFunc(surveyed.BaseSchema.Fields, sameName); at >= 0 {
				p.keys = append(p.keys, surveyed.BaseSchema.Fields[at].Key)
			}
		}
	}
	p.needed = slices.Clone(p.neededBefore)
	for _, v := range surveyed.Kept() {
		for _, trait := range v.Live.Traits {
			if trait.Fact.Name == survey.TraitPartitionOnly && !slices.Contains(p.needed, trait.Fact.Key) {
				p.needed = append(p.needed, trait.Fact.Key)
			}
		}
	}
	slices.Sort(p.needed)
	return p
}

// follow notes the columns that all files have just come to share. The reader
// lists every file again at such a version.
func (p *partitioner) follow(schema *history.Schema) {
	if p.previous != nil && p.previous != schema && p.previous.Fingerprint() != schema.Fingerprint() {
		p.neededBefore = nil // the survey now covers the older files too
	}
	for _, part := range schema.Partition {
		if part.Transform == history.Identity && (p.previous == nil || !p.previous.PartitionedBy(part.Key)) {
			p.offered = append(p.offered, part.Key)
		}
	}
	p.previous = schema
}

// awkward lists the kinds whose partition values readers parse differently.
var awkward = []history.Kind{history.Binary, history.Fixed, history.UUID, history.Float, history.Double}

func (p *partitioner) choose(v *survey.Version) []string {
	keys := []string{}
	for _, part := range v.Schema.Partition {
		at := slices.IndexFunc(v.Schema.Fields, func(f history.Field) bool { return f.Key == part.Key })
		_, unspellable := fileWith(v.Live, traitUnspellable, part.Key)
		switch {
		case part.Transform != history.Identity, at < 0, unspellable, slices.Contains(keys, part.Key):
		case !slices.Contains(p.keys, part.Key) && !slices.Contains(p.offered, part.Key):
		case slices.Contains(p.needed, part.Key) || !slices.Contains(awkward, v.Schema.Fields[at].Type.Kind):
			keys = append(keys, part.Key)
		}
	}
	// Delta wants one column left in the files.
	spare := slices.IndexFunc(keys, func(key string) bool { return !slices.Contains(p.needed, key) })
	if spare >= 0 && len(keys) == len(v.Schema.Fields) {
		keys = slices.Delete(keys, spare, spare+1)
	}
	return keys
}

func (p *partitioner) check(v *survey.Version, keys []string) {
	for _, key := range p.needed {
		field := history.FindField(v.Schema.Fields, key)
		if field == nil || slices.Contains(keys, key) {
			continue
		}
		if path, ok := fileWith(v.Live, survey.TraitPartitionOnly, key); ok && p.passedOver(v, key) {
			p.surveyed.ReportColumn(finding.RebuildRequired, v.Schema.ByKey()[key],
				"is only a partition value for %s, but the target was written without partitioning by it.", path)
		} else if ok {
			v.Report(survey.ColumnIssue(finding.ColumnUnresolvable, v.Schema.ByKey()[key],
				"is only a partition value for %s. "+
					"Delta cannot partition by it: it is nested, or some file has no value for it that Delta can hold.",
				path))
		} else if slices.Contains(p.neededBefore, key) && slices.Contains(p.keys, key) {
			v.Report(survey.ColumnIssue(finding.ColumnUnresolvable, v.Schema.ByKey()[key],
				"has a new value that Delta cannot partition by, and the target finds it only as a partition value in older files. "+
					"If it was renamed, plan with --target at a new location."))
		}
	}
}

// passedOver reports whether an earlier plan declined to partition by a column
// that no file needed then, and that a new target would be partitioned by.
func (p *partitioner) passedOver(v *survey.Version, key string) bool {
	_, unspellable := fileWith(v.Live, traitUnspellable, key)
	return p.surveyed.BaseSchema != nil && p.surveyed.BaseSchema.PartitionedBy(key) && v.Schema.PartitionedBy(key) && !unspellable &&
		slices.ContainsFunc(v.Schema.Fields, func(f history.Field) bool { return f.Key == key && slices.Contains(awkward, f.Type.Kind) })
}

// noteLostPruning names the head's partitioning that the target lacks.
func noteLostPruning(surveyed *survey.Survey, chosen *choices) {
	kept := surveyed.Kept()
	if len(kept) == 0 {
		return
	}
	head := kept[len(kept)-1]
	columns := head.Schema.ByKey()
	carried := chosen.partitionAt(head.Mark)
	for _, trait := range head.Live.Traits {
		transform := trait.Fact.Transform
		column, present := columns[trait.Fact.Key]
		if trait.Fact.Name != traitPartitioned || !present || transform == "void" || slices.Contains(carried, column.Key) {
			continue
		}
		effect := "Filters on the column still skip files by their bounds."
		switch kind := deltaType(column.Type).Kind; {
		case strings.HasPrefix(transform, "bucket"):
			effect = "A bucket's values span the column's range, so a lookup by value reads every bucket."
		case kind == history.Binary || kind == history.Boolean:
			effect = "Delta keeps no bounds for this type, so filters on the column skip no files."
		}
		surveyed.ReportOn(finding.PruningLost, transform+"("+column.Path+")",
			"The target is not partitioned by %s(%s). %s", transform, column.Path, effect)
	}
}
