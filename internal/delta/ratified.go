package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// stagedFolder holds every commit that was proposed to the catalog, the losers too, so it is never listed.
const stagedFolder = "_staged_commits"

// listRatified lists the log as a catalog has it, or as it is if ratified is nil.
func listRatified(ctx context.Context, store storage.Store, root string, ratified *history.Ratified) (*Log, error) {
	listed, err := ListLog(ctx, store, root)
	if err != nil || ratified == nil {
		return listed, err
	}
	log := listed.UpTo(ratified.Latest)
	log.publishedHead = listed.Head()
	maps.DeleteFunc(log.compactions, func(last int64, _ []compaction) bool { return last > ratified.Latest })
	log.staged = make(map[int64]history.RatifiedCommit, len(ratified.Commits))
	for _, commit := range ratified.Commits {
		log.staged[commit.Version] = commit
	}
	log.Commits = slices.DeleteFunc(log.Commits, func(published CommitFile) bool {
		_, overruled := log.staged[published.Version]
		return overruled
	})
	for _, commit := range ratified.Commits {
		file := storage.Object{Location: log.commitLocation(commit.Version), Size: commit.Size, Modified: commit.Modified}
		log.Commits = append(log.Commits, CommitFile{commit.Version, file})
	}
	slices.SortFunc(log.Commits, func(a, b CommitFile) int { return cmp.Compare(a.Version, b.Version) })

	first := int64(0)
	if checkpoint := log.CheckpointAtOrBefore(ratified.Latest); checkpoint != nil {
		first = checkpoint.Version + 1
	}
	switch missing, hasGap := log.firstMissing(first, ratified.Latest); {
	case !hasGap:
		return log, nil
	case listed.checkpointAtOrAfter(missing) != nil:
		return nil, fmt.Errorf("%s: the log was cleaned up after its catalog had named version %d as the latest; %w",
			root, ratified.Latest, history.ErrChanged)
	default:
		cause := fmt.Errorf("the catalog has ratified version %d, and neither it nor the log holds that commit", missing)
		return nil, &DamageError{CommitLocation(root, missing), cause}
	}
}

// commitLocation is the file from which a version's commit is read.
func (l *Log) commitLocation(version int64) string {
	if commit, ok := l.staged[version]; ok {
		return storage.Join(l.Root, LogFolder, stagedFolder, commit.File)
	}
	return CommitLocation(l.Root, version)
}

// readStaged reads the file that the catalog named. That can be cleaned up once it is published,
// and the published one then serves if it has the same size and time.
func (l *Log) readStaged(ctx context.Context, commit history.RatifiedCommit, detail Detail) (*Actions, error) {
	staged := l.commitLocation(commit.Version)
	location := staged
	data, err := l.store.Read(ctx, location)
	if errors.Is(err, fs.ErrNotExist) {
		location = CommitLocation(l.Root, commit.Version)
		data, err = l.store.Read(ctx, location)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, &DamageError{staged, errors.New("the catalog has ratified this commit, which is missing and is not published")}
	case err != nil:
		return nil, err
	case int64(len(data)) != commit.Size:
		cause := fmt.Errorf("it has %d bytes, and the commit that the catalog ratified has %d", len(data), commit.Size)
		return nil, &DamageError{location, cause}
	}
	actions, err := parseCommit(data, detail)
	if err != nil {
		return nil, &DamageError{location, err}
	}
	if millis, _ := actions.Info.millis("inCommitTimestamp"); location != staged && millis != commit.Time.UnixMilli() {
		return nil, &DamageError{staged, fmt.Errorf("the catalog has ratified this commit, which is missing, and %s is another", location)}
	}
	return actions, nil
}

// checkManaged refuses a log that is not that of the catalog's table.
func checkManaged(root string, head *Actions, ratified *history.Ratified) error {
	if ratified == nil {
		return nil
	}
	if !head.Protocol.needsCatalog() {
		return fmt.Errorf("%s: the catalog says that it decides the table's commits, and the log's protocol does not, "+
			"so writers may pass the catalog by; have the catalog's entry corrected, or name the table by its location", root)
	}
	properties := head.Metadata.Configuration
	if id := cmp.Or(properties["io.unitycatalog.tableId"], properties["ucTableId"]); !strings.EqualFold(id, ratified.TableID) {
		return fmt.Errorf("%s: the log gives %.100q as io.unitycatalog.tableId, and the catalog's table is %.100q, "+
			"so its commits are another table's; restore the folder, or name the table that the log belongs to", root, id, ratified.TableID)
	}
	return nil
}

func (p *Protocol) needsCatalog() bool {
	return slices.ContainsFunc(p.ReaderFeatures, func(feature string) bool { return slices.Contains(catalogFeatures, feature) })
}
