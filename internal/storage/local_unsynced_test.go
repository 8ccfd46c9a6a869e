package storage

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"
)

// The system reports a lost write only to the first flush after it.
func TestAFailedEarlyFlushFailsThePublish(t *testing.T) {
	flushEarly = func(string) error { return syscall.EIO }
	t.Cleanup(func() { flushEarly = syncFileSystem })
	store := &Local{}
	dir := Canonical(t.TempDir()) + "/metadata"
	for i := range filesPerEarlyFlush {
		if err := store.Stage(t.Context(), fmt.Sprint(dir, "/", i), nil); err != nil {
			t.Fatal(err)
		}
	}
	if err := store.Publish(t.Context(), AtOnce, File{Location: dir + "/head"}); !errors.Is(err, syscall.EIO) {
		t.Errorf("Publish returned %v", err)
	}
	if _, err := os.Stat(dir + "/head"); err == nil {
		t.Error("the head was published over files that may be lost")
	}
}
