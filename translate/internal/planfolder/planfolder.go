// Package planfolder saves files in a folder of plans, on a disk or in a bucket, for batches and for syncs.
package planfolder

import (
	"bytes"
	"context"
	"fmt"
	"os"

	"github.com/xlate-tables/xlate/internal/jsondoc"
	"github.com/xlate-tables/xlate/internal/outfile"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/plans"
)

// These tell a batch's folder from a sync's.
const (
	BatchIndex = "batch.json"
	SyncSuffix = ".sync.json"
)

// Folder has a store that changes nothing outside its location.
type Folder struct {
	Store    *storage.Confined
	Location string
}

// Open makes no request, and the folder need not exist.
func Open(ctx context.Context, dir string) (Folder, error) {
	ref, err := tables.ParseRef(dir)
	if err != nil {
		return Folder{}, err
	}
	if ref.Format != "" || tables.IsCatalog(ref.Location) {
		return Folder{}, fmt.Errorf("%w: %s names a table; give a folder for plans", plans.ErrUsage, dir)
	}
	store := storage.From(ctx)
	store.Admit(ref.Location, storage.Access{})
	return Folder{storage.Confine(store, ref.Location, ref.Location), ref.Location}, nil
}

// Write saves a value as JSON. It leaves a file alone if it has the content already.
func (f Folder) Write(ctx context.Context, location string, value any) error {
	data, err := jsondoc.Marshal(value)
	if err != nil {
		return err
	}
	if existing, err := f.Store.Read(ctx, location); err == nil && bytes.Equal(existing, data) {
		return nil
	}
	if err := f.replace(ctx, location, data); err != nil {
		return fmt.Errorf("%s cannot be saved: %w; choose a folder that you may write", location, err)
	}
	return nil
}

// replace keeps a local file's permissions, so that approving does not publish a private plan.
func (f Folder) replace(ctx context.Context, location string, data []byte) error {
	info, err := os.Lstat(location)
	if !storage.IsLocal(location) || err != nil || !info.Mode().IsRegular() {
		return f.Store.Replace(ctx, location, data)
	}
	if err := f.Store.Check(location); err != nil {
		return err
	}
	return outfile.Replace(location, data)
}
