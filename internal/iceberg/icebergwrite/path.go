package icebergwrite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/xlate-tables/xlate/internal/iceberg"
	"github.com/xlate-tables/xlate/internal/storage"
)

const hintName = "version-hint.text"

// pathPointer is a table without a catalog: the current metadata is the
// highest vN.metadata.json, and version-hint.text says where to start looking.
type pathPointer struct {
	store    storage.Store
	location string
}

func (p pathPointer) Ref() string { return "iceberg:" + p.location }

func (p pathPointer) file(name string) string { return storage.Join(p.location, "metadata", name) }

func (p pathPointer) hint() string { return p.file(hintName) }

func isMetadataFile(file string) bool { return iceberg.Format{}.IsMetadataFile(file) }

func versionOf(file string) (version int) {
	_, _ = fmt.Sscanf(storage.Base(file), "v%d.", &version) // 0 for any other name
	return version
}

func (p pathPointer) readHint(ctx context.Context) (int, error) {
	text, err := p.store.Read(ctx, p.hint())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	version, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return max(version, 0), nil
}

func (p pathPointer) Current(ctx context.Context) (string, error) {
	version, err := p.readHint(ctx)
	if err != nil {
		return "", err
	}
	current := ""
	for ; version > 0; version++ {
		file, err := p.find(ctx, version)
		if err != nil {
			return "", err
		}
		if file == "" {
			break
		}
		current = file
	}
	if current != "" {
		return current, nil
	}
	return p.newestListed(ctx)
}

// find returns a version's file, which other writers may have compressed.
func (p pathPointer) find(ctx context.Context, version int) (string, error) {
	for _, pattern := range []string{"v%d.metadata.json", "v%d.gz.metadata.json"} {
		file := p.file(fmt.Sprintf(pattern, version))
		if _, err := p.store.Stat(ctx, file); !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
	}
	return "", nil
}

// newestListed also finds a catalog's table, which must not be written over.
func (p pathPointer) newestListed(ctx context.Context) (string, error) {
	objects, err := p.store.List(ctx, storage.Join(p.location, "metadata"), storage.SizesAndTimes)
	newest := ""
	for _, object := range objects {
		if isMetadataFile(object.Location) && versionOf(object.Location) >= versionOf(newest) {
			newest = object.Location
		}
	}
	return newest, err
}

func (p pathPointer) Swap(ctx context.Context, base string, metadata []byte) error {
	next := p.file(fmt.Sprintf("v%d.metadata.json", versionOf(base)+1))
	if err := p.store.Publish(ctx, storage.AtOnce, storage.File{Location: next, Data: metadata}); err != nil {
		return err
	}
	if err := p.checkFirstOfItsName(ctx, next); err != nil {
		return err
	}
	return p.Settle(ctx, next)
}

func (p pathPointer) Settle(ctx context.Context, current string) error {
	hinted, err := p.readHint(ctx)
	if err != nil || hinted == versionOf(current) {
		return err
	}
	if later, err := p.find(ctx, max(hinted, versionOf(current)+1)); err != nil || later != "" && hinted > versionOf(current) {
		return err // a later run has moved the hint on already
	}
	return p.store.Replace(ctx, p.hint(), []byte(strconv.Itoa(versionOf(current))))
}
