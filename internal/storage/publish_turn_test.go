package storage_test

import (
	"errors"
	"os"
	"testing"

	"github.com/xlate-tables/xlate/internal/storage"
)

func TestNothingAppearsBeforeItsTurn(t *testing.T) {
	errEarlier := errors.New("an earlier batch failed")
	type plain struct{ storage.Store }
	for name, wrap := range map[string]func(dir string) storage.Store{
		"early": func(dir string) storage.Store { return storage.Confine(storage.New(), dir, dir) },
		"plain": func(string) storage.Store { return plain{storage.New()} },
	} {
		for _, outcome := range []error{nil, errEarlier} {
			dir := storage.Canonical(t.TempDir())
			file, asked := storage.File{Location: dir + "/1.json", Data: []byte("one")}, false
			err := storage.PublishInTurn(t.Context(), wrap(dir), func() error {
				if _, err := os.Stat(file.Location); err == nil {
					t.Errorf("%s: the file is there before its turn", name)
				}
				asked = true
				return outcome
			}, file)
			data, _ := os.ReadFile(file.Location)
			left, _ := os.ReadDir(dir)
			if published := outcome == nil; !asked || !errors.Is(err, outcome) || (string(data) == "one") != published || (len(left) == 1) != published || len(left) > 1 {
				t.Errorf("%s, after %v: asked %v, returned %v, and left %v", name, outcome, asked, err, left)
			}
		}
	}
}

func TestPublishingInTurnIsConfined(t *testing.T) {
	dir := storage.Canonical(t.TempDir())
	store := storage.Confine(storage.New(), dir, dir+"/log")
	if err := storage.PublishInTurn(t.Context(), store, func() error { return nil }, storage.File{Location: dir + "/data"}); !errors.Is(err, storage.ErrOutside) {
		t.Errorf("outside the folder: %v", err)
	}
}
