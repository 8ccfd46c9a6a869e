package toiceberg

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/survey"
)

// originalChoices continue an original's schema. A plan saves them.
type originalChoices struct {
	// Fields has the source's columns by fieldKey.
	Fields  map[string]*originalField `json:"fields"`
	Mapping []history.MappedName      `json:"name_mapping"`
}

// originalField is the choices for one column, while it has one type.
type originalField struct {
	ID       int32 `json:"id"`
	Optional bool  `json:"optional,omitempty"`
	// Kind and Length are the original's, where the source has only a stand-in for its type.
	Kind   history.Kind `json:"kind,omitempty"`
	Length int          `json:"length,omitempty"`
	// Unbounded means that the original's writers record no bounds for it.
	Unbounded bool `json:"unbounded,omitempty"`
}

func fieldKey(field *history.Field) string { return field.Key + " " + field.Type.String() }

// standIns gives the kinds in which another format holds the values of those that only Iceberg has.
var standIns = map[history.Kind]history.Kind{history.UUID: history.Binary, history.Fixed: history.Binary, history.Time: history.Long}

// keepsID reports whether Iceberg lets a column keep its id from one type to the next.
func keepsID(from, to history.Type) bool {
	from, to = widened(from), widened(to)
	return from.String() == to.String() ||
		from.Kind == history.Int && to.Kind == history.Long ||
		from.Kind == history.Float && to.Kind == history.Double ||
		from.Kind == history.Decimal && to.Kind == history.Decimal && from.Scale == to.Scale && from.Precision < to.Precision
}

func widened(t history.Type) history.Type {
	if t.Kind == history.Byte || t.Kind == history.Short {
		t.Kind = history.Int
	}
	return t
}

// continueIDs keeps the original's ids. A new column gets the source's, which its files may carry, unless the original has used that.
func continueIDs(surveyed *survey.Survey, own map[string]history.Column, used int32) *originalChoices {
	c := &originalChoices{Fields: map[string]*originalField{}, Mapping: surveyed.Base.Schema.Mapping}
	type typed struct {
		*originalField
		history.Type
	}
	latest := map[string]typed{}
	for key, column := range own {
		latest[key] = typed{&originalField{ID: column.ID, Optional: !column.Required}, column.Type}
	}
	nulls := nullKeys(surveyed)
	next := used
	taken := map[int32]bool{}
	var unnumbered []*originalField
	sameID := map[*originalField]*originalField{}
	surveyed.CheckSchemas(func(schema *history.Schema) []history.Issue {
		added := map[*history.Field]bool{}
		for column := range schema.Columns() {
			if c.Fields[fieldKey(column.Field)] != nil {
				continue
			}
			field := &originalField{Unbounded: recordsNoBounds(surveyed.Base.Properties, column.Path)}
			switch before, known := latest[column.Key]; {
			case known && standIns[before.Type.Kind] == column.Type.Kind:
				field.Kind = before.Type.Kind
				field.Length = before.Type.Length
				fallthrough
			case known && keepsID(before.Type, column.Type):
				field.Optional = before.Optional
				sameID[field] = cmp.Or(sameID[before.originalField], before.originalField)
			case column.HasID && column.ID > used && column.ID <= history.LastOrdinaryID && !taken[column.ID]:
				field.ID = column.ID
				taken[column.ID] = true
				next = max(next, column.ID)
			default:
				unnumbered = append(unnumbered, field)
			}
			// Iceberg adds only optional columns, though what they hold may be required.
			added[column.Field] = sameID[field] == nil
			inStruct := column.InStruct()
			field.Optional = field.Optional || nulls[column.Key] || added[column.Field] && inStruct && !added[column.Parent]
			c.Fields[fieldKey(column.Field)] = field
			latest[column.Key] = typed{field, column.Type}
		}
		return nil
	})
	for _, v := range surveyed.Kept() {
		for _, layout := range v.Live.Layouts {
			next = max(next, layout.Fact.LastID())
		}
	}
	for _, field := range unnumbered {
		next++
		field.ID = next
	}
	for field, first := range sameID {
		field.ID = first.ID
	}
	return c
}

func recordsNoBounds(properties map[string]string, path string) bool {
	mode := cmp.Or(properties[columnMetrics+path], properties[defaultMetrics])
	return mode == "none" || mode == onlyCounts
}

// extendMapping adds the names under which files without ids hold columns, the newest first, and reports whether
// it added any. A name that is mapped already stays as it is, since the original's own snapshots may rely on it.
func (c *originalChoices) extendMapping(surveyed *survey.Survey) bool {
	x := mappingExtender{choices: c, mapped: map[int32]bool{}}
	c.Mapping = x.clone(c.Mapping)
	var last *history.Schema
	for _, v := range slices.Backward(surveyed.Kept()) {
		unnumbered := func(layout survey.Example[*history.Layout]) bool { return !layout.Fact.HasIDs }
		if v.Schema != last && slices.ContainsFunc(v.Live.Layouts, unnumbered) {
			last = v.Schema
			c.Mapping = x.extend(c.Mapping, v.Schema.Fields)
		}
	}
	aliases := history.ElementNames{}
	for layout := range surveyed.Lifetimes() {
		aliases.NoteMissing(c.Mapping, layout)
	}
	if len(aliases) > 0 {
		c.Mapping = aliases.AddedTo(c.Mapping)
	}
	return x.extended || len(aliases) > 0
}

type mappingExtender struct {
	choices *originalChoices
	// mapped holds the ids that have an entry. Iceberg's Java library refuses a second.
	mapped   map[int32]bool
	extended bool
}

func (x *mappingExtender) clone(mapping []history.MappedName) []history.MappedName {
	cloned := slices.Clone(mapping)
	for i, entry := range cloned {
		x.mapped[entry.ID] = true
		cloned[i].Names = slices.Clone(entry.Names)
		cloned[i].Fields = x.clone(entry.Fields)
	}
	return cloned
}

func (x *mappingExtender) extend(mapping []history.MappedName, fields []history.Field) []history.MappedName {
	for i := range fields {
		field := &fields[i]
		id := x.choices.Fields[fieldKey(field)].ID
		name := cmp.Or(field.Physical, field.Name)
		taken := slices.ContainsFunc(mapping, func(m history.MappedName) bool { return slices.Contains(m.Names, name) })
		at := slices.IndexFunc(mapping, func(m history.MappedName) bool { return m.ID == id })
		if at < 0 && (taken || x.mapped[id]) {
			continue
		}
		if at < 0 {
			at = len(mapping)
			mapping = append(mapping, history.MappedName{ID: id})
			x.mapped[id] = true
		}
		if !taken {
			mapping[at].Names = append(mapping[at].Names, name)
			x.extended = true
		}
		mapping[at].Fields = x.extend(mapping[at].Fields, field.Type.Fields)
	}
	return mapping
}

// Translator implements survey.Rules.
func (originalRules) Translator(saved json.RawMessage, protocol history.Protocol) (survey.Translator, error) {
	var c originalChoices
	if err := survey.DecodeRules(saved, &c); err != nil {
		return nil, err
	}
	return c.translator(protocol.IcebergVersion), nil
}

func (c *originalChoices) translator(version int) *originalTranslator {
	return &originalTranslator{originalChoices: c, version: version}
}

type originalTranslator struct {
	*originalChoices
	version        int
	source, target *history.Schema
}

// Schema implements survey.Translator.
func (t *originalTranslator) Schema(_ history.Mark, source *history.Schema) (*history.Schema, error) {
	if source == t.source {
		return t.target, nil
	}
	fields, err := t.fields(source.Fields)
	if err != nil {
		return nil, err
	}
	t.source = source
	t.target = &history.Schema{Fields: fields, Lookup: history.ByIDOrMapping, Mapping: t.Mapping, Partition: source.Partition}
	return t.target, nil
}

func (t *originalTranslator) fields(source []history.Field) ([]history.Field, error) {
	var fields []history.Field
	for _, field := range source {
		chosen := t.Fields[fieldKey(&field)]
		if chosen == nil {
			return nil, fmt.Errorf("the plan has no field id for column %s", field.Name)
		}
		if dropped(&field, t.version) {
			continue
		}
		field.ID = chosen.ID
		field.HasID = true
		field.Physical = ""
		field.Default = history.Value{}
		field.Required = field.Required && !chosen.Optional && field.Type.Kind != history.Void
		field.Type = widened(field.Type)
		if chosen.Kind != "" {
			field.Type = history.Type{Kind: chosen.Kind, Length: chosen.Length}
		}
		var err error
		field.Type.Fields, err = t.fields(field.Type.Fields)
		if err != nil {
			return nil, err
		}
		fields = append(fields, field)
	}
	return fields, nil
}

// File implements survey.Translator. It keeps only the bounds that are values of the file, and that the original's writers would record.
func (t *originalTranslator) File(source, _ *history.Schema, file *history.File, _ *parquetfile.Footer) *history.File {
	if file.Stats == nil {
		return file
	}
	unbounded := map[string]bool{}
	for column := range source.Columns() {
		chosen := t.Fields[fieldKey(column.Field)]
		// A footer's floats leave out NaN, and the sign of zero.
		isFloat := column.Type.Kind == history.Float || column.Type.Kind == history.Double
		if isFloat || chosen != nil && chosen.Unbounded {
			unbounded[column.Key] = true
		}
	}
	kept := exactStats{file.Stats.AppendTo(nil), file.Stats.ColumnSizes()}
	for i := range kept.StatsList {
		if stats := &kept.StatsList[i]; unbounded[stats.Key] {
			stats.Lower = history.Value{}
			stats.Upper = history.Value{}
		}
	}
	listed := *file
	listed.Stats = kept
	return &listed
}

type exactStats struct {
	history.StatsList
	sizes iter.Seq2[string, int64]
}

func (s exactStats) ColumnSizes() iter.Seq2[string, int64] { return s.sizes }
