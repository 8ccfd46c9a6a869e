package icebergwrite

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"

	"github.com/google/uuid"

	"github.com/xlate-tables/xlate/internal/harmless"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/iceberg"
)

// metadataLogLength is Iceberg's default for earlier metadata files to list.
const metadataLogLength = 100

// writer adds snapshots to a table, and publishes them in one metadata file:
// a file for each would be quadratic.
type writer struct {
	target *Target
	commit history.Commit
	base   string // the metadata file that is replaced, or ""
	table  *metadata
	// baseUpdated is the replaced file's last-updated-ms.
	baseUpdated int64
	changed     bool

	files      *fileWriter
	set        *manifestSet
	head       *snapshot
	schema     *tableSchema
	totals     totals
	listSchema string
	listStart  listStart
	// summary is the head's. Unpacked means that the head has yet to be given it.
	summary  map[string]string
	unpacked bool
	standing standing
	packer   summaryPacker
}

// Begin implements history.Target.
func (t *Target) Begin(ctx context.Context, commit history.Commit) (history.Writer, error) {
	w := &writer{target: t, commit: commit, summary: map[string]string{}}
	if err := w.loadBase(ctx); err != nil {
		return nil, err
	}
	w.changed = len(commit.Drop)+len(commit.Retire) > 0
	w.table.drop(commit.Drop)
	if commit.Mends != nil {
		if err := w.mend(*commit.Mends); err != nil {
			return nil, err
		}
	}
	w.files = newFileWriter(ctx, t.store, t.dir, commit.Plan)
	w.listSchema = listSchema(w.table.FormatVersion)
	if w.table.Properties[history.PropertyCutover] != "" {
		return w, nil // only mends follow a cutover, and the manifests may be another program's
	}
	err := w.startAtHead()
	if err == nil && w.head != nil {
		w.summary = w.head.summary()
		w.totals = parseTotals(w.summary)
		w.set.list, err = t.readList(ctx, w.head, w.table.FormatVersion)
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// startAtHead leaves the head's manifests for the caller to load.
func (w *writer) startAtHead() error {
	specs, err := loadSpecs(w.table)
	if err != nil {
		return damaged(w.base, err)
	}
	w.set = &manifestSet{files: w.files, specs: specs, version: w.table.FormatVersion}
	if w.table.NextRowID != nil {
		w.set.nextRowID = *w.table.NextRowID
	}
	w.head = w.table.head()
	return nil
}

func (w *writer) loadBase(ctx context.Context) (err error) {
	base := w.commit.Base
	loaded := w.target.loaded
	w.target.loaded = nil
	if base == nil {
		w.table = &metadata{
			FormatVersion:   w.commit.Protocol.IcebergVersion,
			Location:        cmp.Or(w.target.newLocation, w.target.location),
			LastPartitionID: firstPartitionFieldID - 1,
			UUID:            uuid.NewSHA1(uuid.NameSpaceURL, []byte(w.commit.Seed+" "+w.target.Ref())).String(),
			SortOrders:      json.RawMessage(`[{"order-id":0,"fields":[]}]`),
			// The source owns the data files, so nothing here may delete them.
			Properties: map[string]string{gcProperty: "false"},
		}
		return nil
	}
	if loaded == nil || loaded.token != base.Token {
		loaded, err = w.target.load(ctx, base.MetadataLocation)
		if err != nil {
			return err
		}
	}
	if loaded.token != base.Token {
		return fmt.Errorf("%s was replaced: %w", loaded.file, fs.ErrExist)
	}
	w.table = loaded.metadata
	w.base = loaded.file
	w.baseUpdated = loaded.LastUpdated
	return nil
}

// Publish implements history.Writer.
func (w *writer) Publish(ctx context.Context) error {
	if w.unpacked {
		w.head.Summary = w.packer.pack(w.summary)
	}
	err := w.files.wait()
	if err == nil && w.head != nil {
		w.table.CurrentSnapshotID = &w.head.ID // so that the old head can be retired too
		err = w.table.retire(w.commit.Retire)
	}
	if err == nil {
		err = w.rewriteHistory(ctx)
	}
	if err == nil {
		err = w.swap(ctx)
	}
	if err == nil && w.commit.Erase {
		err = w.target.erase(ctx)
	}
	if err == nil && w.commit.BlankStamps {
		err = w.target.blankStamps(ctx)
	}
	return err
}

func (w *writer) swap(ctx context.Context) error {
	if !w.changed {
		return w.target.pointer.Settle(ctx, w.base)
	}
	if err := w.finishMetadata(); err != nil {
		return err
	}
	w.set = nil
	w.listStart = listStart{} // the manifests are no longer needed, and the text takes much memory
	data, err := w.table.marshal()
	if err != nil {
		return err
	}
	w.target.published = w.table
	w.target.publishedSum = sha256.Sum256(data)
	if w.commit.BlankStamps {
		if blanked := harmless.Blank(data); blanked != nil {
			data = blanked
		}
	}
	return w.target.pointer.Swap(ctx, w.base, data)
}

func (w *writer) finishMetadata() error {
	m := w.table
	maps.Copy(m.Properties, w.commit.Properties)
	if comment := w.commit.Comment; comment != nil && *comment == "" {
		delete(m.Properties, iceberg.CommentProperty)
	} else if comment != nil {
		m.Properties[iceberg.CommentProperty] = *comment
	}
	if w.schema == nil {
		m.Properties[planProperty] = w.commit.Plan
	} else {
		spec, err := w.set.specs.of(w.schema, w.schema.Partition)
		if err != nil {
			return err
		}
		// Without a mapping, Iceberg's Java reader matches columns by position.
		mapping, err := w.mappingText()
		if err != nil {
			return err
		}
		m.CurrentSchemaID = w.schema.id
		m.DefaultSpecID = spec.ID
		m.Properties[nameMappingProperty] = mapping
	}
	if w.head != nil {
		main := m.Refs["main"]
		main.SnapshotID = w.head.ID
		main.Type = "branch"
		if m.Refs == nil {
			m.Refs = map[string]ref{}
		}
		m.Refs["main"] = main
		m.CurrentSnapshotID = &w.head.ID
		m.LastUpdated = max(m.LastUpdated, w.head.Timestamp)
	}
	if m.FormatVersion >= 3 && w.set != nil {
		m.NextRowID = &w.set.nextRowID
	}
	if w.base != "" {
		m.follow(metadataEntry{w.baseUpdated, w.base}, !w.target.served && m.Properties[history.PropertyCutover] == "")
	} else if w.target.served {
		maps.Copy(m.Properties, serverDeletes)
	}
	return m.resolveSpecNames()
}

// Close implements history.Writer.
func (w *writer) Close() { _ = w.files.wait() }
