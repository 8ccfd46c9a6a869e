package storage_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"testing"

	"github.com/xlate-tables/xlate/internal/storage"
)

func streamed(location, text string) storage.File {
	return storage.File{Location: location, Size: int64(len(text)), Stream: func(to io.Writer) error {
		_, err := io.WriteString(to, text)
		return err
	}}
}

func TestAStreamedFileIsPublishedOnlyWholeAndOnlyOnce(t *testing.T) {
	for _, store := range []storage.Store{storage.New(), storage.WithoutLocalFiles(storage.New(), storage.Canonical(os.TempDir()))} {
		dir := storage.Canonical(t.TempDir())
		publish := func(file storage.File) error {
			return store.Publish(t.Context(), func() error { return nil }, file)
		}
		broken := streamed(dir+"/file", "")
		broken.Stream = func(io.Writer) error { return io.ErrUnexpectedEOF }
		if err := publish(broken); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("a stream that fails: %v", err)
		}
		if err := errors.Join(publish(streamed(dir+"/file", "one")), publish(streamed(dir+"/file", "one"))); err != nil {
			t.Errorf("the same bytes twice: %v", err)
		}
		if err := publish(streamed(dir+"/file", "two")); !errors.Is(err, fs.ErrExist) {
			t.Errorf("other bytes: %v", err)
		}
	}
}

func TestNothingAppearsBeforeItsTurn(t *testing.T) {
	errEarlier := errors.New("an earlier batch failed")
	for name, wrap := range map[string]func(dir string) storage.Store{
		"confined": func(dir string) storage.Store { return storage.Confine(storage.New(), dir, dir) },
		"plain":    func(string) storage.Store { return storage.New() },
	} {
		for _, outcome := range []error{nil, errEarlier} {
			dir := storage.Canonical(t.TempDir())
			file := streamed(dir+"/1.json", "one")
			asked := false
			err := wrap(dir).Publish(t.Context(), func() error {
				if _, err := os.Stat(file.Location); err == nil {
					t.Errorf("%s: the file is there before its turn", name)
				}
				asked = true
				return outcome
			}, file)
			data, _ := os.ReadFile(file.Location)
			left, _ := os.ReadDir(dir)
			published := outcome == nil
			wrongFiles := (string(data) == "one") != published || (len(left) == 1) != published || len(left) > 1
			if !asked || !errors.Is(err, outcome) || wrongFiles {
				t.Errorf("%s, after %v: asked %v, returned %v, and left %v", name, outcome, asked, err, left)
			}
		}
	}
}

func TestPublishingInTurnIsConfined(t *testing.T) {
	dir := storage.Canonical(t.TempDir())
	store := storage.Confine(storage.New(), dir, dir+"/log")
	if err := store.Publish(t.Context(), func() error { return nil }, streamed(dir+"/data", "")); !errors.Is(err, storage.ErrOutside) {
		t.Errorf("outside the folder: %v", err)
	}
}
