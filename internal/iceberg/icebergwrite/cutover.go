package icebergwrite

import (
	"context"
	"maps"
	"strconv"

	"github.com/xlate-tables/xlate/internal/copyname"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

// MetricsModeProperty says which statistics a table keeps, and so which
// aggregates Spark answers from them.
const MetricsModeProperty = "write.metadata.metrics.default"

// CutOver implements history.Target.
func (t *Target) CutOver(ctx context.Context, cutover history.Cutover) error {
	w := &writer{target: t, commit: history.Commit{Base: cutover.Base, Plan: cutover.Plan, Properties: cutover.Properties}}
	if err := w.loadBase(ctx); err != nil {
		return err
	}
	m := w.table
	if err := m.retire(cutover.Retire); err != nil {
		return err
	}
	for _, key := range cutover.Unset {
		delete(m.Properties, key)
	}
	retention, _ := t.CutoverProperties(cutover)
	maps.Copy(m.Properties, retention)
	if err := w.mend(cutover.Mends); err != nil {
		return err
	}
	return w.swap(ctx)
}

// CutoverProperties implements history.Target.
func (t *Target) CutoverProperties(cutover history.Cutover) (set map[string]string, unset []string) {
	return map[string]string{
		gcProperty:                           strconv.FormatBool(cutover.Collect),
		"history.expire.max-snapshot-age-ms": formatID(cutover.Retain.Milliseconds()),
	}, nil
}

// ExpiryHazards implements history.Target, over the snapshots that xlate wrote.
func (t *Target) ExpiryHazards(ctx context.Context, root string) (version, outside string, err error) {
	if _, err := t.History(ctx); err != nil || t.loaded == nil {
		return "", "", err
	}
	var ours []*snapshot
	for _, s := range t.loaded.Snapshots {
		if s.summary()[history.StampSourceVersion] != "" {
			ours = append(ours, s)
		}
	}
	removedBy := map[string]int{}
	hazard := -1
	afterGap := func(i int) bool { return i == 0 || ours[i].ParentID == nil || *ours[i].ParentID != ours[i-1].ID }
	read := func(ctx context.Context, i int) ([]entry, error) { return t.changedEntries(ctx, ours[i], afterGap(i)) }
	at := 0
	for entries, err := range parallel.Ordered(ctx, t.store.Parallelism(t.dir), len(ours), read) {
		if err != nil {
			return "", "", err
		}
		if afterGap(at) {
			// What precedes a retired snapshot is no ancestor of the head any
			// more, and Iceberg deletes the files that such snapshots added.
			hazard = at - 1
		}
		for _, e := range entries {
			if e.status == deleted {
				removedBy[e.path] = at
			}
		}
		for _, e := range entries {
			if remover, ok := removedBy[e.path]; ok && e.status == added {
				hazard = max(hazard, remover)
			}
			path := storage.Canonical(e.path)
			_, inside := storage.Relative(root, path)
			_, copied := copyname.Parse(storage.Canonical(t.CopyFolder()), path)
			if !inside && !copied && outside == "" {
				outside = e.path
			}
		}
		at++
	}
	if hazard >= 0 {
		version = formatID(ours[hazard].ID)
	}
	return version, outside, nil
}

// changedEntries returns the data files that a snapshot added or removed, and
// with all, those that it inherited too.
func (t *Target) changedEntries(ctx context.Context, s *snapshot, all bool) ([]entry, error) {
	version := t.loaded.FormatVersion
	manifests, err := t.readList(ctx, s, version)
	var changed []entry
	for _, m := range manifests {
		if m.content != dataContent || m.sequence != s.SequenceNumber && !all {
			continue
		}
		data, err := storage.ReadWhole(ctx, t.store, storage.Canonical(m.path))
		if err != nil {
			return nil, err
		}
		err = eachEntry(data, version, m.content, func(e entry) {
			if e.snapshotID == s.ID || all && e.status != deleted {
				changed = append(changed, entry{status: e.status, path: e.path})
			}
		})
		if err != nil {
			return nil, damaged(m.path, err)
		}
	}
	return changed, err
}

func (t *Target) readList(ctx context.Context, s *snapshot, version int) ([]*manifest, error) {
	data, err := storage.ReadWhole(ctx, t.store, storage.Canonical(s.ManifestList))
	if err != nil {
		return nil, err
	}
	manifests, err := decodeList(data, version)
	if err != nil {
		return nil, damaged(s.ManifestList, err)
	}
	return manifests, nil
}
