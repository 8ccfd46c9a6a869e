// Package delta reads Delta Lake tables.
package delta

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/storage"
)

// LogFolder is the folder of a table's root that holds its log.
const LogFolder = "_delta_log"

const versionDigits = 20

// Log is one listing of a table's log. _last_checkpoint adds nothing to a
// listing, and compacted commits hide versions, so they are only checked.
type Log struct {
	store storage.Store
	// Root is the table's folder.
	Root string
	// Commits and Checkpoints are in order of version. Checkpoints are complete.
	Commits     []CommitFile
	Checkpoints []Checkpoint
	// checksums holds the versions that have a .crc file.
	checksums map[int64]bool
	// compactions are listed by their last version.
	compactions map[int64][]compaction
	// staged holds the commits that a catalog named, which overrule any published ones.
	staged map[int64]history.RatifiedCommit
	// publishedHead is the newest version in the listing, if a catalog chose the head.
	publishedHead int64
}

// CommitFile is a commit's JSON file.
type CommitFile struct {
	Version int64
	storage.Object
}

// Checkpoint is the files that hold a version's whole state, less sidecars.
type Checkpoint struct {
	Version int64
	Parts   []storage.Object
}

var checkpointName = regexp.MustCompile(`^\.checkpoint(?:\.parquet|\.\d{10}\.(\d{10})\.parquet|\.[^.]+\.(?:json|parquet))$`)

// CommitLocation returns where a version's commit is kept.
func CommitLocation(root string, version int64) string {
	return storage.Join(root, LogFolder, fmt.Sprintf("%020d.json", version))
}

// ListLog lists a table's log, which may be empty.
func ListLog(ctx context.Context, store storage.Store, root string) (*Log, error) {
	objects, err := store.List(ctx, storage.Join(root, LogFolder), storage.SizesAndTimes)
	if err != nil {
		return nil, err
	}
	log := &Log{store: store, Root: root, checksums: map[int64]bool{}, compactions: map[int64][]compaction{}}
	type partSet struct{ version, parts int64 }
	partial := map[partSet][]storage.Object{}
	complete := map[int64]Checkpoint{}
	for _, object := range objects {
		name := storage.Base(object.Location)
		if object.IsDir || len(name) <= versionDigits {
			continue
		}
		parsed, err := strconv.ParseUint(name[:versionDigits], 10, 62)
		if err != nil {
			continue
		}
		version := int64(parsed)
		switch suffix := name[versionDigits:]; suffix {
		case ".json":
			log.Commits = append(log.Commits, CommitFile{version, object})
		case ".crc":
			log.checksums[version] = true
		default:
			log.noteCompaction(version, suffix, object.Location)
			// Like Delta's own readers, pass over a checkpoint that was never written.
			match := checkpointName.FindStringSubmatch(suffix)
			if match == nil || object.Size == 0 {
				continue
			}
			count, _ := strconv.ParseInt(match[1], 10, 64)
			parts := []storage.Object{object}
			if set := (partSet{version, count}); count > 1 {
				parts = append(partial[set], object)
				partial[set] = parts
			}
			if int64(len(parts)) >= count {
				complete[version] = Checkpoint{version, parts}
			}
		}
	}
	log.Checkpoints = slices.SortedFunc(maps.Values(complete), func(a, b Checkpoint) int { return cmp.Compare(a.Version, b.Version) })
	return log, nil
}

// Head returns the newest version, or -1 for an empty log.
func (l *Log) Head() int64 {
	head := int64(-1)
	if n := len(l.Commits); n > 0 {
		head = l.Commits[n-1].Version
	}
	if n := len(l.Checkpoints); n > 0 {
		head = max(head, l.Checkpoints[n-1].Version)
	}
	return head
}

// UpTo returns the log as it stood at a version.
func (l *Log) UpTo(version int64) *Log {
	earlier := *l
	earlier.Commits = slices.DeleteFunc(slices.Clone(l.Commits), func(c CommitFile) bool { return c.Version > version })
	earlier.Checkpoints = slices.DeleteFunc(slices.Clone(l.Checkpoints), func(c Checkpoint) bool { return c.Version > version })
	return &earlier
}

// commitIndex returns the index of the first commit at or after a version.
func (l *Log) commitIndex(version int64) (int, bool) {
	return slices.BinarySearchFunc(l.Commits, version, func(c CommitFile, v int64) int { return cmp.Compare(c.Version, v) })
}

// CheckpointAtOrBefore returns the newest checkpoint up to a version, or nil.
func (l *Log) CheckpointAtOrBefore(version int64) *Checkpoint {
	for i, checkpoint := range slices.Backward(l.Checkpoints) {
		if checkpoint.Version <= version {
			return &l.Checkpoints[i]
		}
	}
	return nil
}

func (l *Log) checkpointAtOrAfter(version int64) *Checkpoint {
	for i, checkpoint := range l.Checkpoints {
		if checkpoint.Version >= version {
			return &l.Checkpoints[i]
		}
	}
	return nil
}

// firstMissing returns the first version from first to last that has no commit.
func (l *Log) firstMissing(first, last int64) (int64, bool) {
	at, _ := l.commitIndex(first)
	for version := first; version <= last; version, at = version+1, at+1 {
		if at == len(l.Commits) || l.Commits[at].Version != version {
			return version, true
		}
	}
	return 0, false
}

func (l *Log) gap(version int64) error {
	return &DamageError{
		CommitLocation(l.Root, version),
		fmt.Errorf("the commit of version %d is missing, which leaves a gap in the log", version),
	}
}

// DamageError means that a file of the log is missing, cannot be understood or is past a limit.
type DamageError struct {
	Location string
	Cause    error
}

func (e *DamageError) Error() string {
	nextStep := limit.NextStep(e.Cause, "restore the file from a backup or from the table's original")
	return fmt.Sprintf("%s: %v; %s", e.Location, e.Cause, nextStep)
}

func (e *DamageError) Unwrap() []error { return []error{e.Cause, history.ErrDamaged} }
