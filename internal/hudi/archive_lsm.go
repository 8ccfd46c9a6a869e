package hudi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/xlate-tables/xlate/internal/avrofile"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/storage"
)

// lsmSegments lists the archive of table versions from 8. Only the manifest
// tells the current files from those that a merge has superseded.
func lsmSegments(ctx context.Context, store storage.Store, folder string) ([]segment, error) {
	location, err := currentManifest(ctx, store, folder)
	if location == "" || err != nil {
		return nil, err
	}
	data, err := readLimited(ctx, store, location, maxMetadataSize)
	if err != nil {
		return nil, err
	}
	var manifest struct{ Files []struct{ FileName string } }
	if err := json.Unmarshal(trimByteOrderMark(data), &manifest); err != nil {
		return nil, unreadableArchive(location, err)
	}
	var segments []segment
	for _, entry := range manifest.Files {
		name, ok := insidePath(entry.FileName)
		if !ok || name == "" {
			return nil, unreadableArchive(location, fmt.Errorf("it names the file %q", entry.FileName))
		}
		object, err := store.Stat(ctx, storage.Join(folder, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue // owners may delete old archives
		}
		if err != nil {
			return nil, err
		}
		segments = append(segments, segment{object.Location, object.Size, lsmFile{store, object.Location}.read})
	}
	return segments, nil
}

// currentManifest follows _version_, or takes the newest manifest without it.
func currentManifest(ctx context.Context, store storage.Store, folder string) (string, error) {
	const prefix = "manifest_"
	pointer, _, err := store.ReadTail(ctx, storage.Join(folder, "_version_"), 64)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	objects, err := store.List(ctx, folder, storage.SizesAndTimes)
	newest := -1
	location := ""
	for _, object := range objects {
		number, isManifest := strings.CutPrefix(storage.Base(object.Location), prefix)
		if isManifest && number == strings.TrimSpace(string(pointer)) {
			return object.Location, nil
		}
		if n, err := strconv.Atoi(number); isManifest && err == nil && n > newest {
			newest = n
			location = object.Location
		}
	}
	return location, err
}

type lsmFile struct {
	store    storage.Store
	location string
}

type lsmRow struct {
	Requested, Completed, Action string
	Metadata                     []byte
}

var lsmColumns = []string{"instantTime", "completionTime", "action", "metadata"}

func (f lsmFile) read(ctx context.Context, bodies bool, visit func(archivedEntry)) error {
	err := f.eachRow(ctx, func(row lsmRow) error {
		entry, err := row.entry(f.location, bodies)
		if err != nil {
			return unreadableArchive(f.location, fmt.Errorf("the instant %q: %w", row.Requested, err))
		}
		visit(entry)
		return nil
	})
	if malformed := new(parquetfile.MalformedError); errors.As(err, &malformed) {
		return unreadableArchive(f.location, malformed.Cause)
	}
	return err
}

func (f lsmFile) eachRow(ctx context.Context, visit func(lsmRow) error) error {
	footer, err := parquetfile.NewFooters(f.store).Read(ctx, f.location)
	if err != nil {
		return err
	}
	scan := parquetfile.RowScan{Location: f.location, Size: footer.Size}
	root := history.Node{Children: footer.Layout.Nodes}
	for _, name := range lsmColumns {
		node := root.Child(name)
		if node == nil || node.Type.Kind != history.String && node.Type.Kind != history.Binary {
			return unreadableArchive(f.location, fmt.Errorf("it has no column %s of text or bytes", name))
		}
		scan.Nodes = append(scan.Nodes, node)
	}
	for cells, err := range parquetfile.ReadRows(ctx, f.store, scan) {
		if err == nil {
			err = visit(lsmRow{cells[0].Value.Bytes(), cells[1].Value.Bytes(), cells[2].Value.Bytes(), []byte(cells[3].Value.Bytes())})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r lsmRow) entry(location string, bodies bool) (entry archivedEntry, err error) {
	entry.instant = instant{requested: r.Requested, completed: r.Completed, action: r.Action, location: location}
	switch {
	case !isInstant(r.Requested):
		err = errors.New("it is not a time")
	case !avrofile.HasMagic(r.Metadata) && (!writesData[r.Action] || !json.Valid(r.Metadata)):
		// None, or a record without its schema, as an upgrade can leave. The listing makes up for it.
	case writesData[r.Action] && bodies:
		entry.commit, err = parseCommit(r.Metadata)
	case writesData[r.Action]:
		entry.commit = &commitRecord{}
	case r.Action == actionRollback || r.Action == actionRestore:
		entry.undone, err = parseUndone(r.Metadata)
	}
	return entry, err
}
