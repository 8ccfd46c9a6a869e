package hudiwrite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/copyname"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/hudi"
	"github.com/xlate-tables/xlate/internal/hudi/filelist"
	"github.com/xlate-tables/xlate/internal/storage"
)

// reversal is what a revert removes.
type reversal struct {
	*Target
	history.Revert
	// kept is the table that stays.
	kept contents
	// commits, then metadata, then copies are deleted, each in its order. Between the first two, the old lists come back.
	commits, metadata, copies []string
	versions                  int
	// newestList is the generation of the newest HFile that counts, from which the old ones follow.
	newestList int
}

// Revert implements history.Target.
func (t *Target) Revert(ctx context.Context, revert history.Revert) (history.Reverted, error) {
	r := &reversal{Target: t, Revert: revert}
	temporary, err := t.temporaryFiles(ctx)
	if err == nil {
		err = r.find(ctx)
	}
	removed := history.Reverted{Versions: r.versions, Files: len(r.commits) + len(r.metadata) + len(r.copies)}
	if r.versions > 0 {
		removed.Commit = r.commits[len(r.commits)-1]
	}
	for _, location := range temporary {
		// The others may be a revert's own, and come only with files that count.
		name := storage.Base(location)
		if strings.HasPrefix(name, "."+hudi.JournalPrefix) || strings.HasPrefix(name, storage.ProbePrefix) {
			removed.Files++
		}
	}
	if err != nil || revert.DryRun {
		return removed, err
	}
	if err := deleteAll(ctx, t.store, slices.Concat(temporary, r.commits)); err != nil {
		return removed, err
	}
	if err := r.restore(ctx); err != nil {
		return removed, err
	}
	if err := deleteAll(ctx, t.store, r.metadata); err != nil {
		return removed, err
	}
	for _, folder := range t.folders() {
		if _, err := storage.DeleteIfEmpty(ctx, t.store, folder); err != nil {
			return removed, err
		}
	}
	return removed, r.deleteCopies(ctx)
}

func (r *reversal) builtOn() error {
	return fmt.Errorf("%s is not as the plan left it: %w", r.Ref(), history.ErrBuiltOn)
}

func (r *reversal) find(ctx context.Context) error {
	c, err := r.look(ctx)
	if err != nil {
		return err
	}
	if foreign, err := r.isForeign(ctx, c); err != nil {
		return err
	} else if foreign || len(c.foreign) > 0 {
		return r.builtOn()
	}
	r.kept = *c
	r.newestList = c.newest()
	for _, step := range []func(context.Context) error{r.findJournals, r.findCommits, r.findGenerations, r.findCopies} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// findJournals puts them first, so that nobody finishes what is being taken back.
func (r *reversal) findJournals(ctx context.Context) error {
	for _, generation := range r.kept.journals {
		j, _, err := r.readJournal(ctx, generation)
		if err != nil {
			return err
		} else if j.Plan != r.Plan {
			return r.builtOn()
		}
		r.commits = append(r.commits, r.journalOf(generation))
	}
	return nil
}

func (r *reversal) findCommits(ctx context.Context) error {
	newestFirst := slices.Clone(r.kept.commits)
	slices.Reverse(newestFirst)
	for c, err := range r.readCommits(ctx, newestFirst) {
		switch {
		case err != nil:
			return err
		case c.token() == r.Before:
			return nil
		case c.Extra[history.StampPlan] != r.Plan:
			return r.builtOn()
		}
		r.commits = append(r.commits, r.inTimeline(c.Name))
		r.kept.commits = r.kept.commits[:len(r.kept.commits)-1]
		r.versions++
	}
	if r.Before != "" && len(newestFirst) > 0 {
		return r.builtOn()
	}
	return nil
}

// findGenerations takes the plan's, and any that an unfinished revert has left past the head.
func (r *reversal) findGenerations(ctx context.Context) error {
	for _, number := range slices.Backward(r.kept.generations) {
		generation, err := r.list.Generation(ctx, number)
		if err != nil {
			return err
		}
		if generation.Plan != r.Plan && generation.Head <= r.kept.head() {
			break
		} else if generation.Plan != r.Plan && (generation.Erased || len(r.metadata) == 0 && r.versions > 0) {
			return r.builtOn()
		}
		r.metadata = append(r.metadata, r.list.CommitOf(number))
		r.kept.generations = r.kept.generations[:len(r.kept.generations)-1]
	}
	slices.Reverse(r.metadata) // the newest, whose list is there, counts until the last is gone
	stored, err := r.list.Stored(ctx)
	for _, number := range stored {
		if number > r.kept.newest() {
			r.metadata = append(r.metadata, r.list.FileOf(number))
		}
	}
	if err != nil || len(r.kept.commits) > 0 {
		return err
	}
	fixed := r.fixedFiles()
	sizes, err := r.store.Sizes(ctx, fixed)
	for i, size := range sizes {
		if size != storage.Missing {
			r.metadata = append(r.metadata, fixed[i])
		}
	}
	return err
}

// fixedFiles are those that every table has. The last shows whose it is.
func (t *Target) fixedFiles() []string {
	return []string{
		storage.Join(t.list.Files(), partitionMarker), storage.Join(t.list.Timeline(), propertiesFile), t.inTimeline(propertiesFile),
	}
}

func (r *reversal) findCopies(ctx context.Context) error {
	files, err := copyname.List(ctx, r.store, r.CopyFolder(), true)
	r.copies = slices.DeleteFunc(files, func(location string) bool { return !copyname.WrittenBy(r.Plan, storage.Base(location)) })
	return err
}

// restore replaces for good the files that only the plan brought back, and writes the two lists that the table had.
func (r *reversal) restore(ctx context.Context) error {
	if len(r.kept.commits) == 0 || len(r.kept.generations) == 0 || r.newestList == r.kept.newest() {
		return nil
	}
	_, entries, err := r.list.Read(ctx, r.newestList, filelist.Every)
	if err != nil {
		return err
	}
	_, needless := asOf(entries, r.kept.head())
	gone := emptiedBy(needless)
	restated := slices.DeleteFunc(replacing(r.kept.commits), func(name string) bool { return gone[instantOf(name)] == nil })
	for c, err := range r.readCommits(ctx, restated) {
		if err == nil {
			c.replaceForGood(gone[instantOf(c.Name)])
			err = r.rewrite(ctx, c)
		}
		if err != nil {
			return err
		}
	}
	return r.restoreLists(ctx, entries)
}

// restoreLists leaves the newest its entries of size 0. With those a commit gives the same rows
// whether or not it is restated, as a run of the plan that has stalled may yet do.
func (r *reversal) restoreLists(ctx context.Context, entries []filelist.Entry) error {
	for _, number := range slices.Backward(r.kept.generations[max(len(r.kept.generations)-2, 0):]) {
		generation, err := r.list.Generation(ctx, number)
		if err != nil {
			return err
		}
		listed, needless := asOf(entries, generation.Head)
		if number == r.kept.newest() {
			listed = append(listed, needless...)
		}
		list, err := filelist.Encode(listed)
		if err != nil {
			return err
		}
		err = r.store.Publish(ctx, storage.AtOnce, storage.File{Location: r.list.FileOf(number), Data: list})
		if errors.Is(err, fs.ErrExist) {
			err = r.store.Replace(ctx, r.list.FileOf(number), list)
		}
		if err != nil || generation.Erased {
			return err
		}
	}
	return nil
}

// deleteCopies also removes the folders that held nothing else.
func (r *reversal) deleteCopies(ctx context.Context) error {
	store := storage.Confine(r.anywhere, r.root, r.root)
	if err := deleteAll(ctx, store, r.copies); err != nil {
		return err
	}
	folders, err := copyname.Folders(ctx, store, r.CopyFolder(), true)
	for _, folder := range folders {
		for empty := true; err == nil && empty && folder != r.root; folder = storage.Dir(folder) {
			empty, err = storage.DeleteIfEmpty(ctx, store, folder)
		}
	}
	return err
}

// deleteAll deletes files in order, and for good before it returns.
func deleteAll(ctx context.Context, store storage.Store, locations []string) error {
	for i, location := range locations {
		err := store.Delete(ctx, location)
		if folder := storage.Dir(location); err == nil && (i == len(locations)-1 || storage.Dir(locations[i+1]) != folder) {
			err = storage.SyncFolder(folder)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (t *Target) temporaryFiles(ctx context.Context) (locations []string, err error) {
	for _, folder := range t.folders() {
		objects, err := t.store.List(ctx, folder, storage.Names)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if strings.HasSuffix(object.Location, storage.TemporarySuffix) {
				locations = append(locations, object.Location)
			}
		}
	}
	return locations, nil
}

// clearRemnant deletes what is left of a table that has lost files. The lists go first, so that it stays a remnant until it is gone.
func (t *Target) clearRemnant(ctx context.Context) error {
	c, state, err := t.steadyState(ctx)
	if err != nil || state == nil {
		return err
	} else if !state.Remnant {
		return t.overtaken() // another run has rebuilt it
	}
	stored, err := t.list.Stored(ctx)
	if err != nil {
		return err
	}
	var files []string
	for _, generation := range c.journals {
		files = append(files, t.journalOf(generation))
	}
	for _, generation := range stored {
		files = append(files, t.list.FileOf(generation))
	}
	for _, generation := range c.generations {
		files = append(files, t.list.CommitOf(generation))
	}
	for _, name := range c.commits {
		files = append(files, t.inTimeline(name))
	}
	return deleteAll(ctx, t.store, files)
}
