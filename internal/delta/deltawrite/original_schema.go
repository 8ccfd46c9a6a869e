package deltawrite

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/jsondoc"
)

const (
	columnIDNote      = "delta.columnMapping.id"
	physicalNameNote  = "delta.columnMapping.physicalName"
	typeChangesNote   = "delta.typeChanges"
	highWaterMarkNote = "delta.identity.highWaterMark"
)

// originalSchema edits an Original's schema as JSON, which keeps all that its writers have noted in it.
// Columns are keyed by their physical paths.
type originalSchema struct {
	// fields holds each struct field as it was last written, even once it is dropped, and members each struct's at the start.
	fields  map[string]object
	members map[string][]any
	// types holds each column's first type, and spelled its JSON.
	types   map[string]history.Type
	spelled map[string]any

	// text is the table's schema, and canonical that as this file would write it.
	text, canonical string
	last            *history.Schema
}

func parseOriginalSchema(metadata *delta.Metadata) (*originalSchema, error) {
	parsed, err := metadata.Schema()
	if err != nil {
		return nil, err
	}
	root, err := jsondoc.ParseExactly([]byte(metadata.SchemaString))
	if err != nil {
		return nil, err
	}
	s := &originalSchema{
		fields: map[string]object{}, members: map[string][]any{}, types: map[string]history.Type{}, spelled: map[string]any{},
		text: metadata.SchemaString,
	}
	s.learn("", history.Type{Kind: history.Struct, Fields: parsed.Fields}, root)
	canonical, err := json.Marshal(root)
	s.canonical = string(canonical)
	return s, err
}

var childTypeKeys = map[string]string{"element": "elementType", "key": "keyType", "value": "valueType"}

func (s *originalSchema) learn(key string, t history.Type, raw any) {
	s.types[key] = t
	s.spelled[key] = raw
	compound, _ := raw.(object)
	for compound["type"] == "udt" {
		compound, _ = compound["sqlType"].(object)
	}
	members, _ := compound["fields"].([]any)
	s.members[key] = members
	for i, field := range t.Fields {
		child := compound[childTypeKeys[field.Name]]
		if t.Kind == history.Struct {
			s.fields[field.Key], _ = members[i].(object)
			child = s.fields[field.Key]["type"]
		}
		s.learn(field.Key, field.Type, child)
	}
}

// at returns the schema's text at a version, which is the table's own until something changes.
func (s *originalSchema) at(v *history.Version) (string, error) {
	numbered, err := s.raiseHighWaterMarks(v)
	if err != nil || v.Schema == s.last && !numbered {
		return s.text, err
	}
	s.last = v.Schema
	text, err := json.Marshal(s.structJSON("", v.Schema.Fields))
	if string(text) != s.canonical {
		s.canonical = string(text)
		s.text = s.canonical
	}
	return s.text, err
}

func (s *originalSchema) structJSON(parent string, fields []history.Field) object {
	members := make([]any, 0, len(fields))
	for _, field := range fields {
		members = append(members, s.fieldJSON(history.ChildKey(parent, field.Physical), field))
	}
	// The source left out the columns that hold nothing.
	for i, field := range s.types[parent].Fields {
		named := func(other history.Field) bool { return strings.EqualFold(other.Name, field.Name) }
		if field.Type.Kind == history.Void && i < len(s.members[parent]) && !slices.ContainsFunc(fields, named) {
			members = slices.Insert(members, min(i, len(members)), s.members[parent][i])
		}
	}
	return object{"type": "struct", "fields": members}
}

func (s *originalSchema) fieldJSON(key string, field history.Field) object {
	notes := object{}
	earlier, _ := s.fields[key]["metadata"].(object)
	maps.Copy(notes, earlier)
	delete(notes, "comment")
	if field.Doc != "" {
		notes["comment"] = field.Doc
	}
	if field.HasID {
		notes[columnIDNote] = json.Number(strconv.Itoa(int(field.ID)))
		notes[physicalNameNote] = field.Physical
	}
	return object{"name": field.Name, "type": s.typeJSON(key, "", field.Type, notes), "nullable": !field.Required, "metadata": notes}
}

// typeJSON records a widening in the notes of the nearest struct field, from which path leads to the column.
func (s *originalSchema) typeJSON(key, path string, t history.Type, notes object) any {
	first, known := s.types[key]
	if !known {
		first = t
		s.types[key] = t
	}
	if compound, _ := s.spelled[key].(object); compound["type"] == "udt" && sameShape(first, t) {
		return compound
	}
	child := func(i int) any {
		name := t.Fields[i].Name
		return s.typeJSON(history.ChildKey(key, name), strings.TrimPrefix(path+"."+name, "."), t.Fields[i].Type, notes)
	}
	switch {
	case t.Kind == history.Struct:
		return s.structJSON(key, t.Fields)
	case t.Kind == history.List:
		return object{"type": "array", "elementType": child(0), "containsNull": !t.Fields[0].Required}
	case t.Kind == history.Map:
		return object{"type": "map", "keyType": child(0), "valueType": child(1), "valueContainsNull": !t.Fields[1].Required}
	case s.spelled[key] != nil && first.String() == t.String():
		return s.spelled[key]
	case Widens(first, t):
		change := object{"fromType": TypeName(first), "toType": TypeName(t)}
		if path != "" {
			change["fieldPath"] = path
		}
		earlier, _ := notes[typeChangesNote].([]any)
		notes[typeChangesNote] = append(slices.Clip(earlier), change)
	}
	return TypeName(t)
}

func sameShape(a, b history.Type) bool {
	return a.String() == b.String() && slices.EqualFunc(a.Fields, b.Fields, func(a, b history.Field) bool {
		return a.Name == b.Name && sameShape(a.Type, b.Type)
	})
}

// Widens reports whether Delta's type widening leads from one type to the other, and Iceberg has both or their stand-ins.
func Widens(from, to history.Type) bool {
	if from.Kind == history.Byte || from.Kind == history.Short {
		return to.Kind == history.Int || to.Kind == history.Long
	}
	return widens(TypeName(from), to)
}

// raiseHighWaterMarks moves each identity column past the version's values, so that writers do not give one out again.
func (s *originalSchema) raiseHighWaterMarks(v *history.Version) (raised bool, _ error) {
	for _, field := range v.Schema.Fields {
		notes, _ := s.fields[history.ChildKey("", field.Physical)]["metadata"].(object)
		step := integerNote(notes, "delta.identity.step")
		start := integerNote(notes, "delta.identity.start")
		if step == nil || start == nil || step.Sign() == 0 {
			continue
		}
		for _, file := range v.Added {
			farthest := farthestValue(file, field.Key, step.Sign())
			if farthest == nil || farthest.Cmp(start)*step.Sign() < 0 {
				continue
			}
			// The mark must be one of the column's own values, so it is rounded away from the start.
			steps, rest := new(big.Int).QuoRem(new(big.Int).Sub(farthest, start), step, new(big.Int))
			mark := steps.Add(steps, big.NewInt(int64(rest.Sign()*rest.Sign())))
			mark.Add(mark.Mul(mark, step), start)
			if !mark.IsInt64() {
				return false, fmt.Errorf("%s leaves the identity column %s no further value; correct it in the source", file.Path, field.Name)
			}
			if current := integerNote(notes, highWaterMarkNote); current == nil || mark.Cmp(current)*step.Sign() > 0 {
				notes[highWaterMarkNote] = json.Number(mark.String())
				raised = true
			}
		}
	}
	return raised, nil
}

func integerNote(notes object, name string) *big.Int {
	number, _ := notes[name].(json.Number)
	value, _ := new(big.Int).SetString(string(number), 10)
	return value
}

// farthestValue returns a column's upper bound for a positive direction, and else its lower one. It is nil if there is none.
func farthestValue(file *history.File, key string, direction int) *big.Int {
	if file.Stats == nil {
		return nil
	}
	for _, stats := range file.Stats.AppendTo(nil) {
		bound := stats.Upper
		if direction < 0 {
			bound = stats.Lower
		}
		if stats.Key == key && !bound.IsNull() {
			return big.NewInt(bound.Int())
		}
	}
	return nil
}
