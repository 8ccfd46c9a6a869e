package hudiwrite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/hudi"
	"github.com/xlate-tables/xlate/internal/hudi/filelist"
	"github.com/xlate-tables/xlate/internal/storage"
)

// writer gathers commits in a journal.
type writer struct {
	*Target
	commit history.Commit
	// published is the table as the journal finds it.
	published *contents
	journal   journal
	// size is about that of the journal, in bytes.
	size int
	time time.Time

	schema     *history.Schema
	avro       string
	partitions int
}

// Begin implements history.Target.
func (t *Target) Begin(ctx context.Context, commit history.Commit) (history.Writer, error) {
	if len(commit.Drop) > 0 {
		return nil, errors.New("a Hudi translation cannot take back its newest versions")
	}
	if commit.Base != nil && commit.Base.Remnant {
		if err := t.clearRemnant(ctx); err != nil {
			return nil, err
		}
		commit.Base = nil
	}
	c, err := t.settled(ctx)
	if err != nil {
		return nil, err
	}
	w := &writer{Target: t, commit: commit, published: c}
	w.journal = journal{Plan: commit.Plan, After: c.head(), Properties: map[string]string{}}
	if err := w.resume(ctx); err != nil {
		return nil, err
	}
	maps.Copy(w.journal.Properties, commit.Properties)
	if commit.Comment != nil {
		w.journal.Properties[hudi.CommentProperty] = *commit.Comment
	}
	w.journal.Properties[history.StampPlan] = commit.Plan
	return w, nil
}

// resume fails unless the table still stands where the commit's base found it.
func (w *writer) resume(ctx context.Context) error {
	commits := w.published.commits
	if (w.commit.Base == nil) != (len(commits) == 0) {
		return w.overtaken()
	} else if len(commits) == 0 {
		return nil
	}
	head, err := w.readCommit(ctx, commits[len(commits)-1])
	if err != nil {
		return err
	} else if head.token() != w.commit.Base.Token {
		return w.overtaken()
	}
	w.time = head.written().Time
	w.partitions = len(w.commit.Base.Schema.Partition)
	newest, err := w.list.Generation(ctx, w.published.newest())
	if err == nil {
		err = w.mendLateWrites(ctx, w.published, newest)
	}
	// A head that is past its generation was written by a run that woke after a revert.
	if errors.Is(err, fs.ErrNotExist) || err == nil && w.published.head() > newest.Head {
		return w.overtaken()
	}
	w.journal.Follows = newest.Journal
	maps.Copy(w.journal.Properties, newest.Properties)
	return err
}

// Write implements history.Writer.
func (w *writer) Write(ctx context.Context, v *history.Version) (string, error) {
	if w.size > w.journalBudget {
		if err := w.flush(ctx); err != nil {
			return "", err
		}
	}
	if v.Schema != w.schema {
		w.schema = v.Schema
		w.avro = avroSchema(v.Schema, w.journal.Properties[hudi.CommentProperty])
	}
	if len(w.published.commits)+len(w.journal.Commits) == 0 {
		w.journal.Table = tableProperties(storage.Base(w.root), v.Schema)
		w.partitions = len(v.Schema.Partition)
	}
	w.time = history.After(w.time, v.Time)
	instant := instantAt(w.time)
	c := &namedCommit{Name: instant + plainSuffix, commit: commit{
		Writes: map[string][]writeStat{}, Extra: map[string]string{"schema": w.avro}, Operation: hudi.OperationTypes[v.Operation],
	}}
	if !commitName.MatchString(c.Name) {
		return "", fmt.Errorf("version %s is of %s, which no Hudi instant can name; plan with --since, to leave it out", v.ID, v.Time)
	}
	maps.Copy(c.Extra, v.Stamps)
	if err := w.listFiles(ctx, c, v); err != nil {
		return "", fmt.Errorf("version %s: %w", v.ID, err)
	}
	const bytesForFile, bytesForStamps = 300, 1000
	w.size += len(w.avro) + bytesForStamps + bytesForFile*(len(v.Added)+len(v.Removed))
	w.journal.Commits = append(w.journal.Commits, c)
	return instant, nil
}

func (w *writer) listFiles(ctx context.Context, c *namedCommit, v *history.Version) (err error) {
	leaving := map[filelist.GroupID]bool{}
	if v.Whole && len(w.published.commits) > 0 {
		leaving, err = w.liveGroups(ctx)
		if err != nil {
			return err
		}
	}
	for _, file := range v.Removed {
		relative, _ := storage.Relative(w.root, file.Path)
		leaving[groupOf(relative, w.partitions)] = true
	}
	for _, file := range v.Added {
		relative, inside := storage.Relative(w.root, file.Path)
		id := groupOf(relative, w.partitions)
		if !inside || file.Deletes != nil || !filelist.CanName(id.Group) || id.Partition != PartitionFolder(v.Schema, file) {
			return fmt.Errorf("%s cannot be listed in Hudi as it is; plan again with --repair and --footers all", file.Path)
		}
		if id.Partition != "" && strings.HasPrefix(id.Group, CopyFolder+"/") {
			w.copyFolders.Store(storage.Join(w.root, id.Partition, CopyFolder), nil)
		}
		delete(leaving, id)
		c.list(id, file.Size, file.Rows)
	}
	for id := range leaving {
		c.replace(id)
		c.Name = instantOf(c.Name) + replaceSuffix
	}
	return nil
}

// groupOf divides a path after the folders of its partition.
func groupOf(relative string, partitions int) filelist.GroupID {
	names := strings.SplitN(relative, "/", partitions+1)
	return filelist.GroupID{Partition: strings.Join(names[:len(names)-1], "/"), Group: names[len(names)-1]}
}

// liveGroups finds the files of the published head, which only the first version of a run can need.
func (w *writer) liveGroups(ctx context.Context) (map[filelist.GroupID]bool, error) {
	_, entries, err := w.listUpTo(ctx, w.published.newest(), w.published.head(), filelist.Every)
	if err != nil {
		return nil, err
	}
	replaced, err := w.replacedBy(ctx, w.published.commits, entries)
	if err != nil {
		return nil, err
	}
	live := map[filelist.GroupID]bool{}
	for _, entry := range entries {
		live[entry.GroupID] = entry.Size > 0 && !replaced[entry.GroupID]
	}
	maps.DeleteFunc(live, func(_ filelist.GroupID, isLive bool) bool { return !isLive })
	return live, nil
}

// Publish implements history.Writer.
func (w *writer) Publish(ctx context.Context) error {
	for _, retirement := range w.commit.Retire {
		w.journal.RetireThrough = max(w.journal.RetireThrough, retirement.ID)
	}
	if len(w.published.commits) == 0 || w.journal.RetireThrough < instantOf(w.published.commits[0]) {
		w.journal.RetireThrough = "" // an earlier run has done that
	}
	if len(w.journal.Commits) == 0 && w.journal.RetireThrough == "" {
		return w.recordPlan(ctx)
	}
	if len(w.journal.Commits) > 0 && w.journal.RetireThrough >= w.published.head() {
		w.journal.ThenRetireThrough = w.journal.RetireThrough
		w.journal.RetireThrough = ""
	}
	return w.flush(ctx)
}

// recordPlan commits a plan that has no version to write or retire, if it is to leave a record and has not yet.
func (w *writer) recordPlan(ctx context.Context) error {
	if w.commit.Mends == nil || w.commit.Base == nil || w.commit.Base.Properties[history.StampPlan] == w.commit.Plan {
		return nil
	}
	return w.flush(ctx)
}

func (w *writer) flush(ctx context.Context) error {
	w.journal.Generation = w.published.newest() + 1
	digest, err := w.claim(ctx, &w.journal)
	if err != nil {
		return err
	}
	w.published.generations = append(w.published.generations, w.journal.Generation)
	for _, c := range w.journal.Commits {
		w.published.commits = append(w.published.commits, c.Name)
	}
	w.journal = journal{Plan: w.journal.Plan, After: w.published.head(), Follows: digest, Properties: w.journal.Properties}
	w.size = 0
	return nil
}

// Close implements history.Writer.
func (w *writer) Close() {}

// listUpTo reads a generation's list, and the entries that are wanted, less any that a revert which was cut short has left.
func (t *Target) listUpTo(
	ctx context.Context, generation int, head string, wanted func(filelist.Entry) bool,
) (filelist.List, []filelist.Entry, error) {
	if head == "" {
		return filelist.List{}, nil, nil
	}
	return t.list.Read(ctx, generation, func(entry filelist.Entry) bool { return entry.Instant <= head && wanted(entry) })
}
