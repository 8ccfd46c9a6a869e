package icebergwrite

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/progress"
	"github.com/xlate-tables/xlate/internal/storage"
)

type update = map[string]any

// moment is what the table looks like when one snapshot is its head.
type moment struct {
	specs, defaultSpec int
	lastColumnID       int32
	mapping            string
}

// recordingWriter notes each snapshot's moment, so that every commit of a run
// leaves a table that a later run can continue.
type recordingWriter struct {
	*writer
	moments map[int64]moment
	mapped  *tableSchema
	mapping string
}

func (w *recordingWriter) Write(ctx context.Context, v *history.Version) (string, error) {
	id, err := w.writer.Write(ctx, v)
	if err != nil {
		return "", err
	}
	if w.mapped != w.schema {
		mapping, err := w.mappingText()
		if err != nil {
			return "", err
		}
		w.mapped = w.schema
		w.mapping = mapping
	}
	spec, err := w.set.specs.of(w.schema, w.schema.Partition)
	if err == nil {
		w.moments[w.head.ID] = moment{len(w.table.Specs), spec.ID, w.table.LastColumnID, w.mapping}
	}
	return id, err
}

func (p *catalogPointer) beyondREST(what string) error {
	return fmt.Errorf(
		"%s: a REST catalog cannot %s; nothing was changed; plan again with --target at a new name: %w",
		p.name,
		what,
		errors.ErrUnsupported,
	)
}

// commit takes the server from base to next. A server logs only the last
// snapshot of a commit, so each has its own. It dates a commit without one at
// the present, and then refuses past times, so other changes go with a snapshot.
func (p *catalogPointer) commit(ctx context.Context, base string, next *metadata) error {
	loaded, err := p.target.load(ctx, base)
	if err != nil {
		return err
	}
	now := loaded.metadata
	kept := len(now.Snapshots)
	sameID := func(a, b *snapshot) bool { return a.ID == b.ID }
	switch {
	case kept > len(next.Snapshots) || !slices.EqualFunc(now.Snapshots, next.Snapshots[:kept], sameID):
		return p.beyondREST("record why snapshots were taken out")
	case !reflect.DeepEqual(now.Specs, next.Specs[:len(now.Specs)]):
		return p.beyondREST("rename the partition field whose name a column has taken")
	}
	// On local disk, this makes the manifests durable.
	if storage.IsLocal(base) {
		if err := p.target.store.Publish(ctx, storage.AtOnce); err != nil {
			return err
		}
	}
	if kept == len(next.Snapshots) {
		_, err := p.catalog.Commit(
			ctx,
			p.name,
			now.requirements(),
			append(now.setLocation(next.Location), now.setProperties(next.Properties)...),
		)
		return err
	}
	for i, s := range next.Snapshots[kept:] {
		requirements := now.requirements()
		updates, err := now.advance(next, s, p.moments[s.ID])
		if err != nil {
			return err
		}
		answer, err := p.catalog.Commit(ctx, p.name, requirements, updates)
		if err != nil && !errors.Is(err, fs.ErrExist) && ctx.Err() == nil {
			return fmt.Errorf("%w; the table has %d of this run's snapshots, and running apply again goes on from there", err, i)
		} else if err != nil {
			return err
		}
		if err := now.checkAnswer(answer, s); err != nil {
			return fmt.Errorf("%s: %w; drop the table without purging it, and use a path or another catalog as the target", p.name, err)
		}
		progress.From(ctx)("Committing snapshots", i+1, len(next.Snapshots)-kept)
	}
	return nil
}

func (m *metadata) requirements() []update {
	return []update{
		{"type": "assert-table-uuid", "uuid": m.UUID},
		{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": m.CurrentSnapshotID},
		{"type": "assert-current-schema-id", "current-schema-id": m.CurrentSchemaID},
		{"type": "assert-default-spec-id", "default-spec-id": m.DefaultSpecID},
	}
}

// advance makes s, a snapshot of next, the head, and returns the updates that do so.
func (m *metadata) advance(next *metadata, s *snapshot, at moment) ([]update, error) {
	updates := m.setLocation(next.Location)
	if _, known := m.schema(s.SchemaID); !known {
		schema, _ := next.schema(s.SchemaID)
		m.Schemas = append(m.Schemas, schema)
		updates = append(updates, update{"action": "add-schema", "schema": schema, "last-column-id": at.lastColumnID})
	}
	if m.CurrentSchemaID != s.SchemaID {
		m.CurrentSchemaID = s.SchemaID
		updates = append(updates, update{"action": "set-current-schema", "schema-id": s.SchemaID})
	}
	for _, spec := range next.Specs[len(m.Specs):at.specs] {
		m.Specs = append(m.Specs, spec)
		updates = append(updates, update{"action": "add-spec", "spec": spec})
	}
	if m.DefaultSpecID != at.defaultSpec {
		m.DefaultSpecID = at.defaultSpec
		updates = append(updates, update{"action": "set-default-spec", "spec-id": at.defaultSpec})
	}
	properties := maps.Clone(next.Properties)
	properties[nameMappingProperty] = at.mapping
	// The reference keeps whatever retention someone has set on it.
	main := update{}
	if other := m.Refs["main"].Other; len(other) > 0 {
		if err := json.Unmarshal(other, &main); err != nil {
			return nil, err
		}
	}
	maps.Copy(main, update{"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": s.ID})
	encoded, err := jsonv2.Marshal(s, jsontext.AllowInvalidUTF8(true))
	m.CurrentSnapshotID = &s.ID
	return append(
		append(updates, m.setProperties(properties)...),
		update{"action": "add-snapshot", "snapshot": json.RawMessage(encoded)},
		main,
	), err
}

func (m *metadata) setLocation(location string) []update {
	if m.Location == location {
		return nil
	}
	m.Location = location
	return []update{{"action": "set-location", "location": location}}
}

// setProperties replaces the properties, and returns the updates that do so.
func (m *metadata) setProperties(wanted map[string]string) (updates []update) {
	changed := maps.Clone(wanted)
	removed := []string{}
	for key, value := range m.Properties {
		if now, ok := wanted[key]; !ok {
			removed = append(removed, key)
		} else if now == value {
			delete(changed, key)
		}
	}
	m.Properties = wanted
	if len(changed) > 0 {
		updates = append(updates, update{"action": "set-properties", "updates": changed})
	}
	if len(removed) > 0 {
		updates = append(updates, update{"action": "remove-properties", "removals": removed})
	}
	return updates
}

// checkAnswer catches a server that dates or numbers things in its own way.
func (m *metadata) checkAnswer(answer []byte, s *snapshot) error {
	var theirs struct {
		Specs       []*specJSON `json:"partition-specs"`
		SnapshotLog []logEntry  `json:"snapshot-log"`
	}
	if err := jsonv2.Unmarshal(answer, &theirs); err != nil {
		return fmt.Errorf("the catalog answered a commit with unreadable metadata: %w", err)
	}
	if !slices.Contains(theirs.SnapshotLog, logEntry{s.Timestamp, s.ID}) {
		return fmt.Errorf("the catalog did not log snapshot %d at the source's time, so time travel would give other rows", s.ID)
	}
	for _, spec := range m.Specs {
		if !slices.ContainsFunc(theirs.Specs, func(other *specJSON) bool { return reflect.DeepEqual(spec, other) }) {
			return fmt.Errorf("the catalog changed partition spec %d, which manifests refer to", spec.ID)
		}
	}
	return nil
}

// respellSchemas rewrites the schemas' JSON as xlate spells it. A server has
// its own order of keys, and schemas are found again by their text.
func (m *metadata) respellSchemas() error {
	for i, entry := range m.Schemas {
		var fields []fieldJSON
		strict := jsonv2.RejectUnknownMembers(true)
		if jsonv2.Unmarshal(entry.Fields, &fields, strict) != nil {
			continue // someone else's schema, which xlate will not use again
		}
		for i := range fields {
			fields[i].Type = respellType(fields[i].Type)
		}
		var err error
		m.Schemas[i].Fields, err = json.Marshal(fields)
		if err != nil {
			return err
		}
	}
	return nil
}

func respellType(raw any) any {
	nested, ok := raw.(map[string]any)
	if !ok {
		return encodeType(decodePrimitive(fmt.Sprint(raw)))
	}
	for _, child := range []string{"element", "key", "value"} {
		if nested[child] != nil {
			nested[child] = respellType(nested[child])
		}
	}
	members, _ := nested["fields"].([]any)
	for i, member := range members {
		field, _ := member.(map[string]any)
		id, _ := field["id"].(float64)
		doc, _ := field["doc"].(string)
		members[i] = fieldJSON{int32(id), fmt.Sprint(field["name"]), field["required"] == true, respellType(field["type"]), doc}
	}
	return nested
}
