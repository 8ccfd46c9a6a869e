package deltawrite

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/jsondoc"
	"github.com/xlate-tables/xlate/internal/storage"
)

// amendment is a commit that changes the table's definition, and no rows.
type amendment struct {
	base       *history.TargetState
	plan       string
	time       time.Time
	stamps     map[string]string
	properties map[string]string
	unset      []string
	mends      history.Mends
	// openToWriters drops in-commit timestamps.
	openToWriters bool
	// tombstonesSince, if set, repeats the removes made since then.
	tombstonesSince *time.Time
}

func (t *Target) amend(ctx context.Context, a amendment) error {
	log, head, err := t.readHeadAt(ctx, a.base)
	if err != nil {
		return err
	}
	protocol := *head.Protocol
	metadata := head.Metadata
	maps.Copy(metadata.Configuration, a.properties)
	for _, key := range a.unset {
		delete(metadata.Configuration, key)
	}
	if a.openToWriters {
		protocol.WriterFeatures = slices.DeleteFunc(protocol.WriterFeatures, func(f string) bool { return f == inCommitTimesFeature })
	}
	if err := mendDefinition(&protocol, metadata, a.mends); err != nil {
		return fmt.Errorf("%s: %w", t.root, err)
	}
	w := &writer{Target: t, commit: history.Commit{Plan: a.plan}, version: log.Head() + 1, time: history.After(a.base.Head.Time, a.time)}
	version := &history.Version{NativeOperation: "SET TBLPROPERTIES", Stamps: a.stamps}
	data := w.commitInfo(version, isOn(metadata.Configuration[inCommitTimesProperty]))
	if a.openToWriters || len(a.mends.MapColumns) > 0 {
		data, err = appendAction(data, "protocol", protocol)
	}
	if err == nil {
		data, err = appendAction(data, "metaData", metadataRowOf(metadata))
	}
	if err == nil && (a.mends.Paths || a.tombstonesSince != nil) {
		data, err = appendVacuumGuards(ctx, data, log, a.tombstonesSince)
	}
	if err != nil {
		return err
	}
	return t.store.Publish(
		ctx,
		storage.AtOnce,
		storage.File{Location: delta.CommitLocation(t.root, w.version), Data: data, Modified: w.time},
	)
}

// mendDefinition edits the schema as JSON, which keeps what other writers have noted in it.
func mendDefinition(protocol *delta.Protocol, metadata *delta.Metadata, mends history.Mends) error {
	if mends.LastColumnID > 0 {
		metadata.Configuration[delta.MaxColumnIDProperty] = strconv.Itoa(int(mends.LastColumnID))
	}
	if mends.StopCollection {
		maps.Copy(metadata.Configuration, retentionProperties(history.Forever))
	}
	if len(mends.MapColumns) > 0 {
		metadata.Configuration[delta.ColumnMappingProperty] = string(history.ByName)
		requireColumnMapping(protocol)
	} else if !mends.NestedNulls {
		return nil
	}
	schema, err := jsondoc.ParseExactly([]byte(metadata.SchemaString))
	if err != nil {
		return err
	}
	mendType(schema, "", false, mends)
	text, err := json.Marshal(schema)
	metadata.SchemaString = string(text)
	return err
}

func requireColumnMapping(protocol *delta.Protocol) {
	const feature = "columnMapping"
	protocol.MinReaderVersion = max(protocol.MinReaderVersion, 2)
	protocol.MinWriterVersion = max(protocol.MinWriterVersion, 5)
	with := func(features []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(append(features, feature))))
	}
	if protocol.MinWriterVersion >= listsWriterFeatures {
		protocol.WriterFeatures = with(protocol.WriterFeatures)
	}
	if protocol.MinReaderVersion >= listsReaderFeatures {
		protocol.ReaderFeatures = with(protocol.ReaderFeatures)
	}
}

// mendType takes the key of the type's column, and whether a list or map holds it.
func mendType(raw any, key string, repeated bool, mends history.Mends) {
	compound, _ := raw.(object)
	relax := func(holder object, flag string) {
		if _, has := holder[flag]; has && repeated && mends.NestedNulls {
			holder[flag] = true
		}
	}
	relax(compound, "containsNull")
	relax(compound, "valueContainsNull")
	for _, child := range []string{"element", "key", "value"} {
		if inner, ok := compound[child+"Type"]; ok {
			mendType(inner, history.ChildKey(key, child), true, mends)
		}
	}
	fields, _ := compound["fields"].([]any)
	for _, member := range fields {
		field, _ := member.(object)
		name, _ := field["name"].(string)
		relax(field, "nullable")
		if id, mapped := mends.MapColumns[history.ChildKey(key, name)]; mapped {
			notes := object{columnIDNote: id, physicalNameNote: name}
			earlier, _ := field["metadata"].(object)
			maps.Copy(notes, earlier)
			field["metadata"] = notes
		}
		mendType(field["type"], history.ChildKey(key, name), repeated, mends)
	}
}
