package deltawrite

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// originalWriter adds commits to an Original. Of a writer it uses the clock, the outbox and the encoding of files.
type originalWriter struct {
	*writer
	log    *delta.Log
	schema *originalSchema
	// live holds the table's files by location. It is nil until the first version.
	live map[string]*originalFile
	// lastRowID is the highest that the table has given out. It is nil without row tracking.
	lastRowID *int64
	// widened holds the columns whose bounds appendUnbounded has taken out.
	widened [][]string
}

// Begin implements history.Target.
func (o *Original) Begin(ctx context.Context, commit history.Commit) (history.Writer, error) {
	if err := commit.CheckOnlyAdds(); err != nil {
		return nil, err
	}
	log, head, err := o.readHeadAt(ctx, commit.Base)
	if err != nil {
		return nil, err
	}
	schema, err := parseOriginalSchema(head.Metadata)
	if err != nil {
		return nil, &delta.DamageError{Location: storage.Join(o.root, delta.LogFolder), Cause: err}
	}
	w := &originalWriter{writer: o.newWriter(commit), log: log, schema: schema}
	w.version = log.Head() + 1
	w.time = commit.Base.Head.Time
	w.protocol = head.Protocol
	w.metadata = head.Metadata
	return w, nil
}

// Write implements history.Writer.
func (w *originalWriter) Write(ctx context.Context, v *history.Version) (string, error) {
	if w.live == nil {
		if err := w.loadLive(ctx); err != nil {
			return "", err
		}
	}
	w.time = history.After(w.time, v.Time)
	if w.encoder == nil || w.encoder.schema != v.Schema {
		w.encoder = newAddEncoder(v.Schema)
	}
	metadata, err := w.nextMetadata(v)
	if err != nil {
		return "", err
	}
	data := w.commitInfo(v, isOn(metadata.Configuration[inCommitTimesProperty]))
	if !reflect.DeepEqual(protocolOf(w.protocol), w.commit.Protocol) {
		w.protocol = upgradedProtocol(w.commit.Protocol)
		data, err = appendAction(data, "protocol", w.protocol)
	}
	if err == nil && !sameMetadata(metadata, w.metadata) {
		w.metadata = metadata
		data, err = appendAction(data, "metaData", metadataRowOf(metadata))
	}
	if err == nil {
		data, err = w.appendChanges(ctx, data, v)
	}
	if err != nil {
		return "", err
	}
	w.queue(storage.File{Location: delta.CommitLocation(w.root, w.version), Data: data, Modified: w.time})
	w.version++
	return strconv.FormatInt(w.version-1, 10), w.flushIfFull(ctx)
}

func isOn(property string) bool { return strings.EqualFold(property, "true") }

// The versions of the protocol from which it names its features.
const listsReaderFeatures, listsWriterFeatures = 3, 7

func upgradedProtocol(p history.Protocol) *delta.Protocol {
	action := &delta.Protocol{MinReaderVersion: p.DeltaReader, MinWriterVersion: p.DeltaWriter}
	if p.DeltaWriter >= listsWriterFeatures {
		action.WriterFeatures = p.Features
	}
	if p.DeltaReader >= listsReaderFeatures {
		action.ReaderFeatures = slices.DeleteFunc(slices.Clone(p.Features), func(f string) bool { return !delta.BindsReaders(f) })
	}
	return action
}

// nextMetadata changes only what the version or the plan calls for.
func (w *originalWriter) nextMetadata(v *history.Version) (*delta.Metadata, error) {
	m := *w.metadata
	m.Configuration = map[string]string{}
	maps.Copy(m.Configuration, w.metadata.Configuration)
	maps.Copy(m.Configuration, w.commit.Properties)
	if cutovers := v.Stamps[history.PropertyTookBack]; cutovers != "" {
		m.Configuration[history.PropertyTookBack] = cutovers
	}
	if isOn(m.Configuration[inCommitTimesProperty]) && !isOn(w.metadata.Configuration[inCommitTimesProperty]) {
		m.Configuration["delta.inCommitTimestampEnablementVersion"] = strconv.FormatInt(w.version, 10)
		m.Configuration["delta.inCommitTimestampEnablementTimestamp"] = strconv.FormatInt(w.time.UnixMilli(), 10)
	}
	if w.commit.Comment != nil {
		m.Description = *w.commit.Comment
	}
	m.PartitionColumns = nil
	for _, field := range partitionFields(v.Schema) {
		m.PartitionColumns = append(m.PartitionColumns, field.Name)
	}
	var err error
	m.SchemaString, err = w.schema.at(v)
	return &m, err
}

// Publish implements history.Writer.
func (w *originalWriter) Publish(ctx context.Context) error {
	if err := w.flush(ctx); err != nil {
		return err
	}
	return w.settle()
}
