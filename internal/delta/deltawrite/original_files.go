package deltawrite

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

const rowTrackingDomain = "delta.rowTracking"

// originalFile is a live file of an Original. Its path and partition values stay as their writer spelled them.
type originalFile struct {
	*record
	rowIDs *delta.RowIDs
	// ownStats are those that the file had before this run, in a table with floats.
	ownStats []byte
}

func (w *originalWriter) loadLive(ctx context.Context) error {
	var rowIDs map[string]delta.RowIDs
	if slices.Contains(w.commit.Protocol.Features, RowTrackingFeature) && !isOn(w.metadata.Configuration["delta.rowTrackingSuspended"]) {
		state, err := w.log.ReadWriterState(ctx)
		if err != nil {
			return err
		}
		tracking := struct{ RowIDHighWaterMark int64 }{-1}
		if err := json.Unmarshal([]byte(cmp.Or(state.Domains[rowTrackingDomain], "{}")), &tracking); err != nil {
			return &delta.DamageError{Location: storage.Join(w.root, delta.LogFolder), Cause: fmt.Errorf("%s: %w", rowTrackingDomain, err)}
		}
		w.lastRowID = &tracking.RowIDHighWaterMark
		rowIDs = state.RowIDs
	}
	detail := delta.WithoutStats
	if w.schema.hasFloats() {
		detail = delta.WithStats
	}
	logged := map[delta.Identity]*originalFile{}
	err := w.log.Replay(ctx, nil, detail, func(actions []delta.FileAction) {
		for i := range actions {
			if action := &actions[i]; action.Remove {
				delete(logged, action.Identity())
			} else {
				logged[action.Identity()] = &originalFile{record: recordOf(action), ownStats: bytes.Clone(action.StatsJSON())}
			}
		}
	})
	if err != nil {
		return err
	}
	w.live = make(map[string]*originalFile, len(logged))
	for _, r := range logged {
		location, err := w.log.Resolve(r.path)
		location = storage.Canonical(location)
		if err != nil || w.live[location] != nil {
			return cmp.Or(err, fmt.Errorf("%s lists %s twice; translate the source to a new --target", w.root, r.path))
		}
		w.live[location] = r
		if ids, has := rowIDs[r.path]; has {
			r.rowIDs = &ids
		}
	}
	return nil
}

// appendChanges adds the actions that take the table's files to the version's.
func (w *originalWriter) appendChanges(ctx context.Context, data []byte, v *history.Version) ([]byte, error) {
	leaving, err := history.Leaving(w.live, v)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", w.root, err)
	}
	dataChange := v.Operation != history.Replace || v.Whole
	firstRowID := w.nextRowID()
	var adds []byte
	for files := range slices.Chunk(v.Added, groupSize) {
		adds, err = w.appendAdds(ctx, adds, files, leaving, dataChange)
		if err != nil {
			return nil, err
		}
	}
	for _, location := range slices.Sorted(maps.Keys(leaving)) {
		old := leaving[location]
		data = old.withRowIDs(appendRemove(data, old.record, w.time, dataChange))
		if w.live[location] == old {
			delete(w.live, location)
		}
	}
	data = append(data, adds...)
	if widened := w.schema.widenedFloats(v.Schema.Fields, "", nil); !slices.EqualFunc(widened, w.widened, slices.Equal) {
		w.widened = widened
		data = w.appendUnbounded(data, widened)
	}
	if w.nextRowID() == firstRowID {
		return data, nil
	}
	configuration := fmt.Sprintf(`{"rowIdHighWaterMark":%d}`, *w.lastRowID)
	return appendAction(data, "domainMetadata", object{"domain": rowTrackingDomain, "configuration": configuration, "removed": false})
}

func (w *originalWriter) nextRowID() int64 {
	if w.lastRowID == nil {
		return 0
	}
	return *w.lastRowID + 1
}

// appendAdds takes out of leaving the files that stay as they are.
func (w *originalWriter) appendAdds(
	ctx context.Context, data []byte, files []*history.File, leaving map[string]*originalFile, dataChange bool,
) ([]byte, error) {
	var vectors vectorFile
	var changed []*history.File
	for _, file := range files {
		old := w.live[file.Path]
		if old != nil && leaving[file.Path] != old {
			return nil, fmt.Errorf("the source lists %s twice, which a Delta table cannot; remove one listing from the source", file.Path)
		}
		listed, err := w.list(ctx, file, old, &vectors)
		if err != nil {
			return nil, err
		}
		if old != nil && old.vector == listed.vector {
			delete(leaving, file.Path)
			continue
		}
		w.live[file.Path] = listed
		changed = append(changed, file)
	}
	if len(vectors.vectors) > 0 {
		id := vectorID(w.commit.Plan, vectors.data)
		for _, v := range vectors.vectors {
			v.StorageType = "u"
			v.PathOrInlineDv = originalVectorFolder + encodeZ85(id)
		}
		if err := w.store.Stage(ctx, storage.Join(w.root, originalVectorFolder, vectorName(id)), vectors.data); err != nil {
			return nil, err
		}
	}
	var room scratch
	for _, file := range changed {
		listed := w.live[file.Path]
		room.stats = w.encoder.appendStats(room.stats[:0], file, listed.vector != nil, &room)
		data = listed.withRowIDs(appendAdd(data, listed.record, room.stats, quoteOwnJSON, dataChange))
	}
	return data, nil
}

// list returns a file as the log is to have it. One that is live already keeps its row ids.
func (w *originalWriter) list(ctx context.Context, file *history.File, old *originalFile, vectors *vectorFile) (*originalFile, error) {
	listed := &originalFile{record: &record{size: file.Size, modified: w.time.UnixMilli()}}
	var before *record
	var err error
	if old != nil {
		before = old.record
		listed.path = old.path
		listed.partition = old.partition
		listed.rowIDs = old.rowIDs
	} else {
		listed.path = delta.LogPath(w.root, storage.Respell(file.Path, w.root))
		listed.partition, err = w.encoder.partitionValues(file)
		if err != nil {
			return nil, err
		}
	}
	listed.vector, err = w.vectorOf(ctx, file, before, vectors)
	if errors.Is(err, fs.ErrNotExist) && before != nil {
		listed.vector, err = w.vectorOf(ctx, file, nil, vectors) // the earlier vector is gone
	}
	if w.lastRowID != nil && listed.rowIDs == nil && (old == nil || old.vector != listed.vector) {
		listed.rowIDs = &delta.RowIDs{Base: w.nextRowID(), CommitVersion: w.version}
		*w.lastRowID += file.Rows
	}
	return listed, err
}

// withRowIDs completes the action with which data ends.
func (f *originalFile) withRowIDs(data []byte) []byte {
	const end = "}}\n"
	if f.rowIDs == nil {
		return data
	}
	return fmt.Appendf(data[:len(data)-len(end)], `,"baseRowId":%d,"defaultRowCommitVersion":%d`+end, f.rowIDs.Base, f.rowIDs.CommitVersion)
}
