package storage_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/xlate-tables/xlate/internal/storage"
)

func TestConfinedStoreChangesNothingOutside(t *testing.T) {
	root := t.TempDir()
	outside := t.TempDir()
	kept := filepath.Join(outside, "kept")
	if err := errors.Join(
		os.WriteFile(kept, []byte("kept"), 0o666), os.Mkdir(root+"/log", 0o777),
		os.Symlink(outside, root+"/log/link"), os.Symlink(kept, root+"/log/pointer"), os.Symlink(kept, root+"/log/staged"),
	); err != nil {
		t.Fatal(err)
	}
	ctx := t.Context()
	data := []byte("new")
	store := storage.Confine(storage.New(), root, root+"/log", "s3://lake/t/log")
	for _, location := range []string{
		kept, root + "/data.parquet", root + "/log2/a", root + "/log/../../" + filepath.Base(outside) + "/kept",
		root + "/log/link/kept", root + "/log/link/new/a", root + "/log/link/../kept",
		"s3://lake/t/log/../../u/a", "s3://other/t/log/a", "s3://lake/t/log2/a",
	} {
		for change, err := range map[string]error{
			"Stage": store.Stage(ctx, location, data),
			"Publish": store.Publish(
				ctx,
				storage.AtOnce,
				storage.File{Location: root + "/log/a", Data: data},
				storage.File{Location: location, Data: data},
			),
			"Replace": store.Replace(ctx, location, data),
			"Delete":  store.Delete(ctx, location),
		} {
			if !errors.Is(err, storage.ErrOutside) {
				t.Errorf("%s of %s: %v", change, location, err)
			}
		}
	}
	// A link in a file's place is replaced, not followed.
	if err := errors.Join(store.Replace(ctx, root+"/log/pointer", data), store.Stage(ctx, root+"/log/staged", data)); err != nil {
		t.Error(err)
	}
	entries, _ := os.ReadDir(outside)
	if now, err := os.ReadFile(kept); err != nil || string(now) != "kept" || len(entries) != 1 {
		t.Errorf("the other folder holds %v, and its file %q (%v)", entries, now, err)
	}
}
