package hudiwrite

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/hudi/filelist"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

// Hudi reads every replacecommit for each query, and no other commit but the one that gives the schema.
const (
	plainSuffix   = ".commit"
	replaceSuffix = ".replacecommit"
)

// commit is a file of the timeline, as Hudi's JSON has it.
type commit struct {
	Writes    map[string][]writeStat `json:"partitionToWriteStats"`
	Replaced  map[string][]string    `json:"partitionToReplaceFileIds,omitempty"`
	Extra     map[string]string      `json:"extraMetadata"`
	Operation string                 `json:"operationType"`
}

type writeStat struct {
	Group string `json:"fileId"`
	Path  string `json:"path"`
	Rows  int64  `json:"numWrites"`
	Size  int64  `json:"fileSizeInBytes"`
}

// namedCommit is a commit with the name of its file.
type namedCommit struct {
	Name string
	commit
}

func instantOf(name string) string {
	instant, _, _ := strings.Cut(name, ".")
	return instant
}

const instantLayout = "20060102150405.000"

func instantAt(at time.Time) string {
	return strings.Replace(at.UTC().Format(instantLayout), ".", "", 1)
}

func (c *namedCommit) written() history.Written {
	w := history.Written{Mark: history.Mark{ID: instantOf(c.Name)}, Stamps: maps.Clone(c.Extra)}
	if seconds := len(instantLayout) - len(".000"); len(w.ID) > seconds {
		w.Time, _ = time.Parse(instantLayout, w.ID[:seconds]+"."+w.ID[seconds:]) // another program's may have no time
	}
	maps.DeleteFunc(w.Stamps, func(key, _ string) bool { return !strings.HasPrefix(key, "xlate.") })
	return w
}

// token leaves out the files, which reviving one changes.
func (c *namedCommit) token() string {
	stamps, _ := json.Marshal(c.Extra) // strings always encode
	return fmt.Sprintf("%s-%016x", instantOf(c.Name), xxh3.Hash(stamps))
}

func (c *namedCommit) list(id filelist.GroupID, size, rows int64) {
	alias := filelist.Entry{GroupID: id, Instant: instantOf(c.Name)}.Alias()
	c.Writes[id.Partition] = append(c.Writes[id.Partition], writeStat{id.Group, path.Join(id.Partition, alias), rows, size})
}

func (c *namedCommit) replace(id filelist.GroupID) {
	if c.Replaced == nil {
		c.Replaced = map[string][]string{}
	}
	c.Replaced[id.Partition] = append(c.Replaced[id.Partition], id.Group)
}

func (c *namedCommit) replacedGroups() iter.Seq[filelist.GroupID] {
	return func(yield func(filelist.GroupID) bool) {
		for partition, groups := range c.Replaced {
			for _, group := range groups {
				if !yield(filelist.GroupID{Partition: partition, Group: group}) {
					return
				}
			}
		}
	}
}

// letReturn restates how the commit takes some files out. A replaced group is gone for
// good, while one that is listed with the size 0 has no rows only until it is listed again. It reports whether any returns.
func (c *namedCommit) letReturn(returning map[filelist.GroupID]bool) (restated bool) {
	groups := slices.Collect(c.replacedGroups())
	c.Replaced = nil
	for _, id := range groups {
		if returning[id] {
			c.list(id, 0, 0)
			restated = true
		} else {
			c.replace(id)
		}
	}
	return restated
}

// isRestated reports whether the commit takes out a file that returns.
func (c *namedCommit) isRestated() bool {
	return slices.ContainsFunc(c.entries(), func(entry filelist.Entry) bool { return entry.Size == 0 })
}

// replaceForGood undoes letReturn.
func (c *namedCommit) replaceForGood(gone map[filelist.GroupID]bool) {
	for partition, stats := range c.Writes {
		c.Writes[partition] = slices.DeleteFunc(stats, func(stat writeStat) bool {
			id := filelist.GroupID{Partition: partition, Group: stat.Group}
			if stat.Size > 0 || !gone[id] {
				return false
			}
			c.replace(id)
			return true
		})
		if len(c.Writes[partition]) == 0 {
			delete(c.Writes, partition)
		}
	}
}

func (c *namedCommit) forgetRemovals() {
	removed := map[filelist.GroupID]bool{}
	for _, entry := range c.entries() {
		removed[entry.GroupID] = entry.Size == 0
	}
	c.replaceForGood(removed)
	c.Replaced = nil
}

func (c *namedCommit) entries() (entries []filelist.Entry) {
	instant := instantOf(c.Name)
	for partition, stats := range c.Writes {
		for _, stat := range stats {
			id := filelist.GroupID{Partition: partition, Group: stat.Group}
			entries = append(entries, filelist.Entry{GroupID: id, Instant: instant, Size: stat.Size})
		}
	}
	return entries
}

// sort makes the commit's bytes the same however it came to its content.
func (c *namedCommit) sort() {
	for _, stats := range c.Writes {
		slices.SortFunc(stats, func(a, b writeStat) int { return cmp.Compare(a.Group, b.Group) })
	}
	for _, groups := range c.Replaced {
		slices.Sort(groups)
	}
}

func (t *Target) fileOf(c *namedCommit) storage.File {
	c.sort()
	data, _ := json.Marshal(c.commit) // strings and numbers always encode
	return storage.File{Location: t.inTimeline(c.Name), Data: data, Modified: c.written().Time}
}

// rewrite replaces a commit with one that gives the same rows.
func (t *Target) rewrite(ctx context.Context, c *namedCommit) error {
	file := t.fileOf(c)
	if err := t.store.Replace(ctx, file.Location, file.Data); err != nil {
		return err
	}
	return storage.Backdate(file.Location, file.Modified)
}

// readCommit gives no content for a commit in Avro, as later versions of Hudi write them.
func (t *Target) readCommit(ctx context.Context, name string) (*namedCommit, error) {
	data, err := t.store.Read(ctx, t.inTimeline(name))
	if err != nil {
		return nil, err
	}
	c := &namedCommit{Name: name}
	if err := json.Unmarshal(data, &c.commit); err != nil && !strings.HasPrefix(string(data), "Obj") {
		return nil, t.list.Damaged(t.inTimeline(name), err)
	}
	if c.Writes == nil {
		c.Writes = map[string][]writeStat{}
	}
	return c, nil
}

func (t *Target) readCommits(ctx context.Context, names []string) iter.Seq2[*namedCommit, error] {
	return parallel.Ordered(ctx, t.store.Parallelism(t.root), len(names), func(ctx context.Context, i int) (*namedCommit, error) {
		return t.readCommit(ctx, names[i])
	})
}

// among returns the wanted names that a sorted list has.
func among(names, wanted []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(name string) bool {
		_, found := slices.BinarySearch(names, name)
		return !found
	})
}

// replacing keeps the names of the commits that may replace groups.
func replacing(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasSuffix(name, replaceSuffix) })
}
