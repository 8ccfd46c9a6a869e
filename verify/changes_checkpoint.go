package verify

import (
	"context"
	"runtime"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
)

// checkpointRestatesCommits returns errNeedsWhole unless a table's newest checkpoint says of every file just
// what the commits do. Those have been compared with the source, so neither it nor a data file need be read.
func checkpointRestatesCommits(ctx context.Context, table history.Source) error {
	live := map[digest]digest{}
	var schema *history.Schema
	for v, err := range table.Versions(ctx, history.Scan{}) {
		if err != nil {
			return err
		}
		// A replay that starts or restarts at the checkpoint would compare it with itself.
		if v.Whole && v.ID == table.Table().Checkpoint || slices.ContainsFunc(v.Issues, history.Issue.Blocks) {
			return errNeedsWhole
		}
		for _, file := range v.Removed {
			delete(live, digestOf([]byte(file.Path)))
		}
		if err := eachListing(ctx, v.Added, func(path, listing digest) { live[path] = listing }); err != nil {
			return err
		}
		schema = v.Schema
		if v.ID == table.Table().Checkpoint {
			break
		}
	}
	same := true
	err := table.Checkpointed(ctx, func(portion *history.Version) error {
		same = same && portion.Schema.Fingerprint() == schema.Fingerprint()
		return eachListing(ctx, portion.Added, func(path, listing digest) {
			same = same && live[path] == listing
			delete(live, path)
		})
	})
	if err == nil && (!same || len(live) > 0) {
		return errNeedsWhole
	}
	return err
}

// eachListing passes on digests of each file's path, and of all that the table says of it.
func eachListing(ctx context.Context, files []*history.File, take func(path, listing digest)) error {
	listings := make([]digest, len(files))
	err := parallel.Each(ctx, runtime.GOMAXPROCS(0), len(files), func(_ context.Context, i int) error {
		listed := *files[i]
		listed.Overwritten = false // which only a commit can tell
		listings[i] = digestOf(history.PackFiles([]byte(history.DeletesID(listed.Deletes)), []*history.File{&listed}, true))
		return nil
	})
	for i, file := range files {
		take(digestOf([]byte(file.Path)), listings[i])
	}
	return err
}
