package storage_test

import (
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/storage"
)

func TestSparingListingLeavesOutOnlyWhatIsNotWanted(t *testing.T) {
	dir := storage.Canonical(t.TempDir())
	store := storage.New()
	if err := errors.Join(
		os.WriteFile(dir+"/a", []byte("a"), 0o600), os.WriteFile(dir+"/b", []byte("b"), 0o600), os.WriteFile(dir+"/c", nil, 0o600),
		os.Mkdir(dir+"/folder", 0o700), os.Symlink("folder", dir+"/link"), os.Symlink("nothing", dir+"/loose"),
	); err != nil {
		t.Fatal(err)
	}
	want, err := store.List(t.Context(), dir, storage.SizesAndTimes)
	if err != nil {
		t.Fatal(err)
	}
	want[1].Size = 0
	want[1].Changed = 0
	want[1].Modified = time.Time{}
	want = slices.Delete(want, 2, 3)
	interests := map[string]storage.Interest{"a": storage.SizeAndTime, "b": storage.OnlyName}
	got, err := storage.Confine(store, dir).List(t.Context(), dir, func(name string) storage.Interest { return interests[name] })
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("listed %v, %v; want %v", got, err, want)
	}
}
