package deltawrite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/storage"
)

// Folders lists the folders in which a target at root has files.
func Folders(root string) []string {
	return []string{storage.Join(root, delta.LogFolder), storage.Join(root, vectorFolder), storage.Join(root, copyFolder)}
}

// Revert implements history.Target.
func (t *Target) Revert(ctx context.Context, revert history.Revert) (history.Reverted, error) {
	log, err := delta.ListLog(ctx, t.store, t.root)
	if err != nil {
		return history.Reverted{}, err
	}
	survivor, err := t.survivor(ctx, log, revert)
	if err != nil {
		return history.Reverted{}, err
	}
	logFiles, err := t.logFilesAfter(ctx, survivor)
	if err != nil {
		return history.Reverted{}, err
	}
	vectors, err := t.vectorFilesOf(ctx, storage.Join(t.root, vectorFolder), revert.Plan)
	if err == nil && len(vectors) > 0 {
		err = t.refuseVectorsInUse(ctx, log, survivor, vectors)
	}
	if err != nil {
		return history.Reverted{}, err
	}
	copies, err := t.copiesOf(ctx, revert.Plan)
	listed := slices.Concat(vectors, copies)
	removed := history.Reverted{
		Versions: int(log.Head() - survivor),
		Files:    storage.CountLasting(logFiles, pointerName) + len(vectors) + storage.CountLasting(copies, pointerName),
		Commit:   t.commitAfter(log, survivor),
	}
	if err != nil || revert.DryRun {
		return removed, err
	}
	// With no version to remove, nothing shows that the pointer is xlate's.
	if removed.Versions > 0 {
		if err := t.pointAt(ctx, log.CheckpointAtOrBefore(survivor)); err != nil {
			return removed, err
		}
	}
	return removed, t.remove(ctx, logFiles, listed, storage.Join(t.root, vectorFolder))
}

// commitAfter returns the file of the version that follows one, or "" for the head.
func (t *Target) commitAfter(log *delta.Log, version int64) string {
	if version == log.Head() {
		return ""
	}
	return delta.CommitLocation(t.root, version+1)
}

// survivor returns the version that is the head after the revert, or -1.
func (t *Target) survivor(ctx context.Context, log *delta.Log, revert history.Revert) (int64, error) {
	head := log.Head()
	builtOn := fmt.Errorf("%s, at version %d, is not as the plan left it: %w", t.Ref(), head, history.ErrBuiltOn)
	version := head
	backwards := func(ctx context.Context, i int) (*delta.Actions, error) {
		return log.ReadCommit(ctx, head-int64(i), delta.NoFiles)
	}
	for commit, err := range parallel.Ordered(ctx, t.store.Parallelism(t.root), int(head+1), backwards) {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return 0, builtOn // the log was cleaned up
		case err != nil:
			return 0, err
		case strings.HasPrefix(revert.Before, strconv.FormatInt(version, 10)+"-"): // a mend may have changed the token's hash
			return version, nil
		case commit.Info == nil || commit.Info.Text[history.StampPlan] != revert.Plan:
			return 0, builtOn
		}
		version--
	}
	if head >= 0 && revert.Before != "" {
		return 0, builtOn
	}
	return -1, nil
}

var (
	versionedFile = regexp.MustCompile(`^(\d{20})(\..*)$`)
	ourCheckpoint = regexp.MustCompile(`^\.checkpoint(\.\d{10}\.\d{10})?\.parquet$`)
)

// logFilesAfter lists the log's files past a version, in an order of deletion
// that leaves a whole table at each step.
func (t *Target) logFilesAfter(ctx context.Context, survivor int64) ([]string, error) {
	objects, err := t.store.List(ctx, storage.Join(t.root, delta.LogFolder), storage.SizesAndTimes)
	if err != nil {
		return nil, err
	}
	var first, commits []string
	for _, object := range slices.Backward(objects) {
		name := storage.Base(object.Location)
		if strings.HasSuffix(name, storage.TemporarySuffix) {
			first = append(first, object.Location)
			continue
		}
		match := versionedFile.FindStringSubmatch(name)
		if match == nil {
			continue
		}
		switch version, _ := strconv.ParseInt(match[1], 10, 64); {
		case version <= survivor:
		case match[2] == ".json":
			commits = append(commits, object.Location)
		case ourCheckpoint.MatchString(match[2]):
			if err := t.checkOwnCheckpoint(ctx, object.Location); err != nil {
				return nil, err
			}
			first = append(first, object.Location)
		default:
			return nil, foreignFile(object.Location)
		}
	}
	return append(first, commits...), nil
}

func foreignFile(location string) error {
	return fmt.Errorf("another program wrote %s: %w", location, history.ErrBuiltOn)
}

// checkOwnCheckpoint goes by the writer that the footer names, since engines give their checkpoints the same names.
func (t *Target) checkOwnCheckpoint(ctx context.Context, location string) error {
	footer, err := parquetfile.NewFooters(t.store).Read(ctx, location)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil // a concurrent run has removed it
	case errors.Is(err, history.ErrDamaged), err == nil && !strings.HasPrefix(footer.CreatedBy, "github.com/parquet-go/parquet-go"):
		return foreignFile(location)
	default:
		return err
	}
}

// refuseVectorsInUse fails if a version that stays uses a deletion vector that the revert would delete.
func (t *Target) refuseVectorsInUse(ctx context.Context, log *delta.Log, survivor int64, vectors []string) error {
	toDelete := map[string]string{}
	for _, location := range vectors {
		if id, err := uuid.Parse(strings.TrimSuffix(strings.TrimPrefix(storage.Base(location), "deletion_vector_"), ".bin")); err == nil {
			toDelete[vectorFolder+encodeZ85(id)] = location
			toDelete[vectorName(id)] = location
		}
	}
	check := func(actions *delta.Actions, err error) error {
		for i := 0; err == nil && i < len(actions.Files); i++ {
			v := actions.Files[i].Vector
			if v == nil {
				continue
			}
			if used := cmp.Or(toDelete[v.PathOrInlineDv], toDelete[storage.Base(v.PathOrInlineDv)]); used != "" {
				err = fmt.Errorf("a version that would stay uses %s: %w", used, history.ErrBuiltOn)
			}
		}
		return err
	}
	// Where the oldest commits were cleaned up, checkpoints stand for them.
	cleanedUp := len(log.Commits) == 0 || log.Commits[0].Version > 0
	for i := 0; cleanedUp && i < len(log.Checkpoints) && log.Checkpoints[i].Version <= survivor; i++ {
		if err := check(log.ReadCheckpoint(ctx, &log.Checkpoints[i], delta.WithoutStats)); err != nil {
			return err
		}
	}
	staying := slices.DeleteFunc(slices.Clone(log.Commits), func(c delta.CommitFile) bool { return c.Version > survivor })
	return parallel.Each(ctx, t.store.Parallelism(t.root), len(staying), func(ctx context.Context, i int) error {
		return check(log.ReadCommit(ctx, staying[i].Version, delta.WithoutStats))
	})
}

// vectorFilesOf lists a plan's deletion vectors, published or not.
func (t *Target) vectorFilesOf(ctx context.Context, folder, plan string) ([]string, error) {
	objects, err := t.store.List(ctx, folder, storage.SizesAndTimes)
	const planPart = len("deletion_vector_00000000-0000-0000")
	prefix := vectorName(vectorID(plan, nil))[:planPart]
	var files []string
	for _, object := range objects {
		if strings.HasPrefix(strings.TrimPrefix(storage.Base(object.Location), "."), prefix) {
			files = append(files, object.Location)
		}
	}
	return files, err
}

func (t *Target) remove(ctx context.Context, logFiles, listed []string, vectorsAt string) error {
	logFolder := storage.Join(t.root, delta.LogFolder)
	for _, location := range logFiles {
		if err := t.store.Delete(ctx, location); err != nil {
			return err
		}
	}
	// The commits must be gone for good before the files that they list.
	if err := storage.SyncFolder(logFolder); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err := parallel.Each(ctx, t.store.Parallelism(t.root), len(listed), func(ctx context.Context, i int) error {
		return t.store.Delete(ctx, listed[i])
	})
	for _, folder := range []string{vectorsAt, t.CopyFolder(), logFolder} {
		if err == nil {
			_, err = storage.DeleteIfEmpty(ctx, t.store, folder)
		}
	}
	return err
}
