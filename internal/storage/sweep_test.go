package storage

import (
	"context"
	"fmt"
	"os"
	"testing"
)

// sweptOnce sweeps a folder when it is first asked for its error, which Publish
// does between writing its temporary files and linking them.
type sweptOnce struct {
	context.Context
	sweep func()
}

func (c *sweptOnce) Err() error {
	if sweep := c.sweep; sweep != nil {
		c.sweep = nil
		sweep()
	}
	return nil
}

func TestPublishOutlivesATwinsSweep(t *testing.T) {
	dir := t.TempDir()
	count := func() int { return len(fileNames(t.Context(), &Local{}, dir)) }
	ctx := &sweptOnce{t.Context(), func() {
		before := count()
		Sweep(t.Context(), New(), dir, nil)
		if before != 2 || count() != 0 {
			t.Errorf("the sweep left %d of %d files", count(), before)
		}
	}}
	if err := New().Publish(
		ctx,
		AtOnce,
		File{Location: dir + "/0", Data: []byte("0")},
		File{Location: dir + "/1", Data: []byte("1")},
	); err != nil {
		t.Fatal(err)
	}
	for i := range 2 {
		if data, err := os.ReadFile(fmt.Sprint(dir, "/", i)); string(data) != fmt.Sprint(i) || count() != 2 {
			t.Errorf("file %d of %d holds %q: %v", i, count(), data, err)
		}
	}
}
