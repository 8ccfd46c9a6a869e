package icebergwrite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

// erasableFile matches a run's file, with its sequence number, or a rewritten
// one, which also has the number of the metadata file that it was written for.
var erasableFile = regexp.MustCompile(
	`^[0-9a-f]{16}-(\d+)-(?:m\d+|snap-\d+|deletes-\d+)(?:\.(\d+)-[0-9a-f]{16})?\.(?:avro|parquet|puffin)$`,
)

// erase deletes the table's own files that no snapshot uses. They hold the
// bounds and partition values of data files that the source has erased.
func (t *Target) erase(ctx context.Context) error {
	unused, patches, err := t.erasableFiles(ctx)
	if err != nil {
		return err
	}
	return t.deleteAll(ctx, append(unused, patches...)) // no revert reaches past an erasure
}

func (t *Target) deleteAll(ctx context.Context, files []string) error {
	return parallel.Each(ctx, t.store.Parallelism(t.dir), len(files), func(ctx context.Context, i int) error {
		return t.store.Delete(ctx, files[i])
	})
}

// Leftovers implements history.Target.
func (t *Target) Leftovers(ctx context.Context) (int, error) {
	unused, _, err := t.erasableFiles(ctx)
	return len(unused), err
}

// erasableFiles spares what a later plan may be writing: files for a sequence
// number or a metadata file that the table has yet to reach.
func (t *Target) erasableFiles(ctx context.Context) (unused, patches []string, _ error) {
	if state, err := t.State(ctx); state == nil {
		return nil, nil, err
	}
	used, err := t.usedFiles(ctx)
	if err != nil {
		return nil, nil, err
	}
	objects, err := t.listOwn(ctx)
	for _, object := range objects {
		if isPatch(object.Location) {
			patches = append(patches, object.Location)
		}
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
	return unused, patches, err
}

// usedFiles returns the names of the lists, manifests and delete files of every snapshot.
func (t *Target) usedFiles(ctx context.Context) (map[string]bool, error) {
	table := t.loaded
	used := map[string]bool{}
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
		data, err := storage.ReadWhole(ctx, t.store, path)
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

// recordsRetired picks the manifests that record the removal of a retired
// snapshot's files, since those entries keep the files' bounds.
func (w *writer) recordsRetired() func(*manifest) bool {
	kept := map[int64]bool{}
	hasParent := map[int64]bool{}
	for _, s := range w.table.Snapshots {
		hasParent[s.ID] = s.ParentID != nil && kept[*s.ParentID]
		kept[s.ID] = true
	}
	return func(m *manifest) bool { return m.removals > 0 && !hasParent[m.addedBy] }
}

// refuseSharedFolder looks for a metadata file that is not of the table's own
// line. The first release gave two catalogs' tables of one name the same folder.
func (t *Target) refuseSharedFolder(ctx context.Context, base *metadata, current string) error {
	own := map[string]bool{storage.Base(current): true}
	oldest := generationOf(current)
	for _, entry := range base.MetadataLog {
		own[storage.Base(entry.File)] = true
		oldest = min(oldest, generationOf(entry.File))
	}
	for _, name := range base.chain() {
		own[name] = true
	}
	files, err := t.metadataFiles(ctx)
	for _, file := range files {
		if own[storage.Base(file)] || generationOf(file) < oldest {
			continue
		}
		// A concurrent or failed run of this plan may have written it, and then no other table uses it.
		data, err := storage.ReadWhole(ctx, t.store, file)
		if errors.Is(err, fs.ErrNotExist) || err == nil && strings.Contains(string(data), storage.Base(current)) {
			continue
		} else if err != nil {
			return err
		}
		return fmt.Errorf("%s is not in the history of %s, so another table may use the files that --prune would delete; "+
			"if no catalog names that file, remove it and apply again: %w",
			file, t.Ref(), history.ErrBuiltOn)
	}
	return err
}
