package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

// ReadCheckpoint reads a checkpoint of any kind, with its sidecars.
func (l *Log) ReadCheckpoint(ctx context.Context, checkpoint *Checkpoint, detail Detail) (*Actions, error) {
	if index := l.indexOf(ctx, checkpoint); index != nil && detail == NoFiles {
		return index.definition(), nil
	}
	return l.readCheckpoint(ctx, checkpoint, reading{detail: detail})
}

// reading says what to take from a checkpoint.
type reading struct {
	detail Detail
	// keep, if set, picks the files of which more is read than it is shown. It is called concurrently.
	keep func(path string, vector *Vector) bool
	// take, if set, is given each part's files in turn instead of their being kept.
	take func([]FileAction) error
	// byRowGroup gives take smaller portions, at the price of reading one part at a time.
	byRowGroup bool
}

func (l *Log) readCheckpoint(ctx context.Context, checkpoint *Checkpoint, how reading) (*Actions, error) {
	var parts []string
	for _, part := range checkpoint.Parts {
		parts = append(parts, part.Location)
	}
	state := &Actions{}
	if err := l.readParts(ctx, parts, how, state); err != nil {
		return nil, err
	}
	if state.Protocol == nil || state.Metadata == nil {
		return nil, &DamageError{parts[0], errors.New("the checkpoint lacks the table's protocol or metadata")}
	}
	if how.detail == NoFiles {
		return state, nil
	}
	sidecars, err := l.sidecarLocations(parts[0], state.sidecars)
	if err != nil {
		return nil, err
	}
	return state, l.readParts(ctx, sidecars, how, state)
}

func (l *Log) sidecarLocations(checkpoint string, paths []string) ([]string, error) {
	var sidecars []string
	for _, path := range paths {
		// Sidecars always sit in this folder, so the name finds them in a moved table too.
		name, err := unescapePath(storage.Base(path))
		if err != nil || strings.Contains(name, "/") {
			return nil, &DamageError{checkpoint, fmt.Errorf("the sidecar path %q is malformed", path)}
		}
		sidecars = append(sidecars, storage.Join(l.Root, LogFolder, "_sidecars", name))
	}
	return sidecars, nil
}

func (l *Log) readParts(ctx context.Context, locations []string, how reading, state *Actions) error {
	read := func(ctx context.Context, i int) (*Actions, error) {
		reader := l.readParquet
		if strings.HasSuffix(locations[i], ".json") {
			reader = l.readJSONPart
		}
		part, err := reader(ctx, locations[i], how)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, &DamageError{locations[i], errors.New("this part of a checkpoint is missing")}
		}
		return part, err
	}
	parts := parallel.Ordered(ctx, l.store.Parallelism(l.Root), len(locations), read)
	if how.byRowGroup {
		parts = func(yield func(*Actions, error) bool) {
			for i := 0; i < len(locations) && yield(read(ctx, i)); i++ {
			}
		}
	}
	for part, err := range parts {
		if err != nil {
			return err
		}
		if part.Protocol != nil {
			state.Protocol = part.Protocol
		}
		if part.Metadata != nil {
			state.Metadata = part.Metadata
		}
		state.sidecars = append(state.sidecars, part.sidecars...)
		switch {
		case how.take != nil:
			if err := how.take(part.Files); err != nil {
				return err
			}
		case state.Files == nil:
			state.Files = part.Files
		default:
			state.Files = append(state.Files, part.Files...)
		}
	}
	return nil
}

func (l *Log) readJSONPart(ctx context.Context, location string, how reading) (*Actions, error) {
	part, err := l.readJSON(ctx, location, 0, how.detail)
	if err != nil {
		return nil, err
	}
	part.Files = slices.DeleteFunc(part.Files, func(a FileAction) bool { return a.Remove || how.keep != nil && !how.keep(a.Path, a.Vector) })
	return part, nil
}
