package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/xlate-tables/xlate/internal/parallel"
)

// maxSweeps is how often in a row a write may lose its temporary file to
// other runs' sweeps.
const maxSweeps = 16

var temporaryFile = regexp.MustCompile(`^\..+\.[A-Z2-7]{10}` + regexp.QuoteMeta(TemporarySuffix) + `$`)

// Sweep removes a folder's temporary files, and those that abandoned, if it is
// not nil, picks from the names of the rest. A live writer that loses a
// temporary file writes it again. Sweep reports no failure: nothing reads these
// files, a writer may lack the right to delete, and the next run tries again.
func Sweep(ctx context.Context, store Store, dir string, abandoned func(names []string) []string) {
	var unwanted, others []string
	for _, name := range fileNames(ctx, store, dir) {
		if strings.HasSuffix(name, TemporarySuffix) && temporaryFile.MatchString(name) {
			unwanted = append(unwanted, name)
		} else {
			others = append(others, name)
		}
	}
	if abandoned != nil {
		unwanted = append(unwanted, abandoned(others)...)
	}
	_ = parallel.Each(ctx, store.Parallelism(dir), len(unwanted), func(ctx context.Context, i int) error {
		return store.Delete(ctx, Join(dir, unwanted[i]))
	})
}

func fileNames(ctx context.Context, store Store, dir string) (names []string) {
	objects, _ := store.List(ctx, dir, Names)
	for _, object := range objects {
		if !object.IsDir {
			names = append(names, Base(object.Location))
		}
	}
	return names
}

// retryIfSwept repeats a write whose temporary file another run took for a dead one's.
func retryIfSwept(write func() error) error {
	err := write()
	for attempt := 0; attempt < maxSweeps && lostTemporary(err); attempt++ {
		err = write()
	}
	return err
}

func lostTemporary(err error) bool {
	var path string
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		path = onPath.Path
	} else if onLink, ok := errors.AsType[*os.LinkError](err); ok {
		path = onLink.Old
	}
	return errors.Is(err, fs.ErrNotExist) && strings.HasSuffix(path, TemporarySuffix)
}
