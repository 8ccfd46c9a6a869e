package icebergwrite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

// erasableFile matches a run's file, with its sequence number, or a rewritten
// one, which also has the number of the metadata file that it was written for.
var erasableFile = regexp.MustCompile(`^[0-9a-f]{16}-(\d+)-(?:m\d+|snap-\d+|deletes-\d+)(?:\.(\d+)-[0-9a-f]{16})?\.(?:avro|parquet|puffin)$`)

// erase deletes the table's own files that no snapshot uses. They hold the
// bounds and partition values of data files that the source has erased.
func (t *Target) erase(ctx context.Context) error {
	files, err := t.unusedFiles(ctx)
	if err != nil {
		return err
	}
	return parallel.Each(ctx, t.store.Parallelism(t.dir), len(files), func(ctx context.Context, i int) error { return t.store.Delete(ctx, files[i]) })
}

// Leftovers implements history.Target.
func (t *Target) Leftovers(ctx context.Context) (int, error) {
	files, err := t.unusedFiles(ctx)
	return len(files), err
}

// unusedFiles spares what a later plan may be writing: files for a sequence
// number or a metadata file that the table has yet to reach.
func (t *Target) unusedFiles(ctx context.Context) ([]string, error) {
	if state, err := t.State(ctx); state == nil {
		return nil, err
	}
	used, err := t.usedFiles(ctx)
	if err != nil {
		return nil, err
	}
	objects, err := t.store.List(ctx, t.dir)
	var unused []string
	for _, object := range objects {
		name := storage.Base(object.Location)
		match := erasableFile.FindStringSubmatch(name)
		if match == nil || used[name] {
			continue
		}
		sequence, _ := strconv.ParseInt(match[1], 10, 64)
		generation, _ := strconv.Atoi(match[2])
		if sequence <= t.loaded.LastSequenceNumber && generation <= generationOf(t.loaded.file) {
			unused = append(unused, object.Location)
		}
	}
	return unused, err
}

// usedFiles returns the names of the lists, manifests and delete files of every snapshot.
func (t *Target) usedFiles(ctx context.Context) (map[string]bool, error) {
	table, used := t.loaded, map[string]bool{}
	var deleteManifests []string
	read := func(ctx context.Context, i int) ([]*manifest, error) {
		return t.readList(ctx, table.Snapshots[i], table.FormatVersion)
	}
	for manifests, err := range parallel.Ordered(ctx, t.store.Parallelism(t.dir), len(table.Snapshots), read) {
		if err != nil {
			return nil, err
		}
		for _, m := range manifests {
			if m.content == deleteContent && !used[storage.Base(m.path)] {
				deleteManifests = append(deleteManifests, storage.Canonical(m.path))
			}
			used[storage.Base(m.path)] = true
		}
	}
	for _, s := range table.Snapshots {
		used[storage.Base(s.ManifestList)] = true
	}
	for _, path := range deleteManifests {
		data, err := t.store.Read(ctx, path)
		if err != nil {
			return nil, err
		}
		if err := eachEntry(data, table.FormatVersion, deleteContent, func(e entry) { used[storage.Base(e.path)] = true }); err != nil {
			return nil, damaged(path, err)
		}
	}
	return used, nil
}

// generationOf is a metadata file's number, in either way of naming one.
func generationOf(file string) int {
	number, _, _ := strings.Cut(storage.Base(file), "-")
	generation, err := strconv.Atoi(number)
	if err != nil {
		return versionOf(file)
	}
	return generation
}

// forgetRetired rewrites the manifests that record the removal of a retired
// snapshot's files, since those entries keep the files' bounds.
func (w *writer) forgetRetired(ctx context.Context) error {
	kept := make(map[int64]bool, len(w.table.Snapshots))
	hasParent := map[int64]bool{}
	for _, s := range w.table.Snapshots {
		kept[s.ID], hasParent[s.ID] = true, s.ParentID != nil && kept[*s.ParentID]
	}
	rewritten := map[string]*manifest{}
	for _, s := range w.table.Snapshots {
		manifests, err := w.target.readList(ctx, s, w.table.FormatVersion)
		if err != nil {
			return err
		}
		changed := false
		for i, m := range manifests {
			if m.removals == 0 || hasParent[m.addedBy] {
				continue
			}
			if rewritten[m.path] == nil {
				if rewritten[m.path], err = w.withoutRemovals(ctx, m); err != nil {
					return err
				}
			}
			manifests[i], changed = rewritten[m.path], true
		}
		if !changed {
			continue
		}
		manifests = slices.DeleteFunc(manifests, func(m *manifest) bool { return m.live == 0 })
		s.ManifestList, w.changed = w.rewrittenName(s.ManifestList), true
		list := appendBlock(containerHeader(true, 0, w.listHeader(s)...), true, len(manifests), joinRows(manifests))
		if err := w.target.store.Stage(ctx, s.ManifestList, list); err != nil {
			return err
		}
	}
	return nil
}

// rewrittenName keeps the start of the name, by which a sweep knows whose files are published.
func (w *writer) rewrittenName(file string) string {
	stem, _, _ := strings.Cut(storage.Base(file), ".")
	return fmt.Sprintf("%s/%s.%d-%s.avro", storage.Dir(file), stem, generationOf(w.base)+1, w.commit.Plan)
}

// withoutRemovals stages a manifest's live entries under its own header, which
// has the types that they were written with.
func (w *writer) withoutRemovals(ctx context.Context, old *manifest) (*manifest, error) {
	m := *old
	m.path = w.rewrittenName(old.path)
	if m.live == 0 {
		return &m, nil
	}
	data, err := w.target.store.Read(ctx, storage.Canonical(old.path))
	if err != nil {
		return nil, err
	}
	file, codec, err := openManifest(data, w.table.FormatVersion, old.content)
	if err != nil {
		return nil, damaged(old.path, err)
	}
	var entries []entry
	var payload []byte
	err = file.records(func(d *decoder) {
		if e := codec.read(d); e.status != deleted {
			entries, payload = append(entries, e), codec.append(payload, &e)
		}
	})
	if err != nil {
		return nil, damaged(old.path, err)
	}
	var header []string
	for _, key := range slices.Sorted(maps.Keys(file.metadata)) {
		if key != "avro.codec" {
			header = append(header, key, file.metadata[key])
		}
	}
	data = appendBlock(containerHeader(true, len(payload), header...), true, len(entries), payload)
	m.row = m.encodeRow(w.table.FormatVersion, codec.partition, old.addedBy, int64(len(data)), entries)
	return &m, w.target.store.Stage(ctx, m.path, data)
}

// refuseSharedFolder looks for a metadata file that is not of the table's own
// line. The first release gave two catalogs' tables of one name the same folder.
func (t *Target) refuseSharedFolder(ctx context.Context, base *metadata, current string) error {
	own, oldest := map[string]bool{storage.Base(current): true}, generationOf(current)
	for _, entry := range base.MetadataLog {
		own[storage.Base(entry.File)], oldest = true, min(oldest, generationOf(entry.File))
	}
	files, err := t.metadataFiles(ctx)
	for _, file := range files {
		if own[storage.Base(file)] || generationOf(file) < oldest {
			continue
		}
		// A twin's file, or that of a run of this plan that failed, is no other table's.
		data, err := t.store.Read(ctx, file)
		if errors.Is(err, fs.ErrNotExist) || err == nil && strings.Contains(string(data), storage.Base(current)) {
			continue
		} else if err != nil {
			return err
		}
		return fmt.Errorf("%s is not in the history of %s, so another table may use the files that --prune would delete; if no catalog names that file, remove it and apply again: %w",
			file, t.Ref(), history.ErrBuiltOn)
	}
	return err
}
