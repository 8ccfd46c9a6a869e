package icebergwrite

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/xlate-tables/xlate/internal/copyname"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// planProperty names the plan that wrote a metadata file with no new snapshot.
const planProperty = history.StampPlan

func (p pathPointer) Unswap(ctx context.Context, current, previous string) (err error) {
	// Readers that probe past the hint see the newer table until its file goes.
	if previous == "" {
		err = p.store.Delete(ctx, p.hint())
	} else {
		err = p.store.Replace(ctx, p.hint(), []byte(strconv.Itoa(versionOf(previous))))
	}
	if err == nil {
		err = p.store.Delete(ctx, current)
	}
	if err != nil {
		return err
	}
	// The file must be gone for good before those that it lists are deleted.
	return storage.SyncFolder(storage.Dir(current))
}

// Revert implements history.Target.
func (t *Target) Revert(ctx context.Context, revert history.Revert) (history.Reverted, error) {
	var removed history.Reverted
	if _, err := t.State(ctx); err != nil {
		return removed, err
	}
	current := t.loaded
	t.loaded = nil
	survivor, err := t.survivor(ctx, current, revert)
	if err != nil {
		return removed, err
	}
	files, err := t.filesOf(ctx, revert.Plan, survivor.LastSequenceNumber)
	removed.Files = storage.CountLasting(files, hintName)
	if err != nil {
		return removed, err
	}
	published := current != nil && current != survivor.loadedMetadata
	if published {
		removed.Files++
		removed.Commit = current.file
		removed.Versions = int(current.LastSequenceNumber - survivor.LastSequenceNumber)
	}
	if _, file, err := t.lookAround(ctx, ""); err != nil {
		return history.Reverted{}, err
	} else if file != "" && removed.Files > 0 {
		return history.Reverted{}, fmt.Errorf(
			"another program wrote %s, so a catalog's table may use the plan's files: %w",
			file,
			history.ErrBuiltOn,
		)
	}
	if revert.DryRun {
		return removed, nil
	}
	err = t.restore(ctx, survivor)
	if err == nil && published {
		err = t.pointer.Unswap(ctx, current.file, survivor.file)
	}
	if err == nil {
		err = t.deleteAll(ctx, files)
	}
	if err == nil {
		_, err = storage.DeleteIfEmpty(ctx, t.store, deletesBeside(t.dir))
	}
	if err == nil && survivor.file == "" {
		_, err = storage.DeleteIfEmpty(ctx, t.store, t.dir)
	}
	return removed, err
}

// survivor returns the metadata that is current after the revert. It has no
// file if there will be no table.
func (t *Target) survivor(ctx context.Context, current *loadedMetadata, revert history.Revert) (earlierFile, error) {
	previous := earlierFile{loadedMetadata: &loadedMetadata{metadata: &metadata{}}}
	switch {
	case current == nil:
		return previous, nil
	case sameFile(current.token, revert.Before):
		return earlierFile{loadedMetadata: current}, nil
	}
	builtOn := fmt.Errorf("the newest commit of %s, %s, is not the plan's: %w", t.Ref(), storage.Base(current.file), history.ErrBuiltOn)
	if storage.Dir(storage.Canonical(current.file)) != storage.Canonical(t.dir) {
		return previous, builtOn // someone pointed the catalog at a copy
	}
	head := current.head()
	if current.Properties[planProperty] != revert.Plan && (head == nil || head.summary()[history.StampPlan] != revert.Plan) {
		return previous, builtOn
	}
	if n := len(current.MetadataLog); n > 0 {
		var err error
		previous, err = t.loadEarlier(ctx, storage.Join(t.dir, storage.Base(current.MetadataLog[n-1].File)), current)
		if err != nil {
			return previous, err
		}
	}
	// A commit that only changed a property has the same head as the one before.
	inherited := previous.Properties[planProperty] == revert.Plan ||
		previous.head() != nil && previous.head().summary()[history.StampPlan] == revert.Plan
	if !sameFile(previous.token, revert.Before) || inherited || previous.file == "" && versionOf(current.file) > 1 {
		return previous, builtOn
	}
	return previous, nil
}

// sameFile compares tokens by name, since a mend may have blanked part of the file.
func sameFile(token, other string) bool {
	name, _, _ := strings.Cut(token, ":")
	otherName, _, _ := strings.Cut(other, ":")
	return name == otherName
}

var (
	runFile = regexp.MustCompile(`^\.?([0-9a-f]{16})-(\d+)-(?:m\d+\.avro|snap-\d+\.avro|deletes-\d+\.(?:parquet|puffin))` +
		`(?:\.\w+` + regexp.QuoteMeta(storage.TemporarySuffix) + `)?$`)
	// strayFile is what a killed process leaves of a metadata file, a hint or a bucket's probe.
	strayFile = regexp.MustCompile(`^\.(?:(?:v\d+|\d+-[0-9a-f-]{36})\.metadata\.json|version-hint\.text|probe)\.\w+` +
		regexp.QuoteMeta(storage.TemporarySuffix) + `$`)
)

// filesOf lists a plan's files. Only those past the surviving table's sequence
// number count, since no surviving snapshot can refer to them.
func (t *Target) filesOf(ctx context.Context, plan string, lastSequence int64) ([]string, error) {
	objects, err := t.listOwn(ctx)
	var files []string
	for _, object := range objects {
		name := storage.Base(object.Location)
		ours := strayFile.MatchString(name) || copyname.WrittenBy(plan, name)
		if match := runFile.FindStringSubmatch(name); match != nil && match[1] == plan {
			sequence, _ := strconv.ParseInt(match[2], 10, 64)
			ours = sequence > lastSequence
		}
		// What a plan has rewritten, only its own metadata file names.
		rewritten := erasableFile.MatchString(name) && strings.Contains(name, "-"+plan+".")
		if (ours || rewritten) && !object.IsDir {
			files = append(files, object.Location)
		}
	}
	return files, err
}
