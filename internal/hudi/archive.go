package hudi

import (
	"context"
	"fmt"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/zeebo/xxh3"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

// archivedEntry is a completed instant in an archive.
type archivedEntry struct {
	instant
	// commit is nil for other actions, and for a commit that was archived
	// without its metadata.
	commit *commitRecord
	undone []string
}

// segment is one file of an archive.
type segment struct {
	location string
	size     int64
	// read passes each entry to visit. Commit records may be left empty unless
	// bodies is set.
	read func(ctx context.Context, bodies bool, visit func(archivedEntry)) error
}

// id changes when Hudi appends to the segment.
func (s segment) id() uint64 { return xxh3.HashStringSeed(storage.Base(s.location), uint64(s.size)) }

// archive indexes both forms of archived timeline. It keeps only a few
// segments' metadata in memory, since commits are read in order.
type archive struct {
	commits  map[string]*instant
	undone   map[string]bool
	cleaned  bool
	segments []segment

	mu     sync.Mutex
	loaded *lru.Cache[string, map[string]*commitRecord]
}

func unreadableArchive(location string, cause error) error {
	return fmt.Errorf("%w, or move the archive's folder away to translate from the active timeline alone", unreadable(location, cause))
}

// listSegments returns the archive's files, oldest first. An upgrade or downgrade converts it, so only one form is current.
func listSegments(ctx context.Context, store storage.Store, root string, cfg *config) ([]segment, error) {
	if cfg.version < 8 {
		return logSegments(ctx, store, cfg.folder(storage.Join(root, metaFolder), "archivelog.folder", "archived"))
	}
	return lsmSegments(ctx, store, cfg.folder(cfg.timelineFolder(root), "timeline.history.path", "history"))
}

func readArchive(ctx context.Context, store storage.Store, root string, cfg *config) (*archive, error) {
	segments, err := listSegments(ctx, store, root, cfg)
	if err != nil {
		return nil, err
	}
	a := &archive{commits: map[string]*instant{}, undone: map[string]bool{}, segments: segments}
	a.loaded, _ = lru.New[string, map[string]*commitRecord](3) // fails only for a size below 1
	workers := store.Parallelism(root)
	indexes := parallel.Ordered(ctx, workers, len(segments), func(ctx context.Context, i int) (entries []archivedEntry, err error) {
		err = segments[i].read(ctx, false, func(entry archivedEntry) {
			if entry.commit != nil {
				entry.commit = &commitRecord{}
			}
			entries = append(entries, entry)
		})
		return entries, err
	})
	for entries, err := range indexes {
		if err == nil {
			err = a.index(entries)
		}
		if err != nil {
			return nil, err
		}
	}
	return a, nil
}

func (a *archive) index(entries []archivedEntry) error {
	for _, entry := range entries {
		at := entry.instant
		if err := at.checkAction(); err != nil {
			return err
		}
		at.archived = true
		at.state = stateCompleted
		if entry.commit != nil {
			a.commits[at.requested] = &at
		}
		for _, undone := range entry.undone {
			a.undone[undone] = true
		}
		a.cleaned = a.cleaned || at.action == actionClean
	}
	return nil
}

func (a *archive) record(ctx context.Context, at *instant) (*commitRecord, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	records, ok := a.loaded.Get(at.location)
	if !ok {
		records = map[string]*commitRecord{}
		holder := slices.IndexFunc(a.segments, func(s segment) bool { return s.location == at.location })
		err := a.segments[holder].read(ctx, true, func(entry archivedEntry) {
			if entry.commit != nil {
				records[entry.requested] = entry.commit
			}
		})
		if err != nil {
			return nil, err
		}
		a.loaded.Add(at.location, records)
	}
	if records[at.requested] == nil {
		return nil, changedWhileRead(at.location)
	}
	return records[at.requested], nil
}

func changedWhileRead(location string) error {
	return fmt.Errorf("%s was archived, cleaned or rolled back while the table was being read; %w", location, history.ErrChanged)
}
