// Package hudiwrite writes a translated history as a read-only Hudi table: one
// commit for each version, and a metadata table that lists the files.
package hudiwrite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/hudi"
	"github.com/xlate-tables/xlate/internal/hudi/filelist"
	"github.com/xlate-tables/xlate/internal/storage"
)

const (
	// MetadataFolder, in the table's root, holds all that is written but copies.
	MetadataFolder = ".hoodie"
	// CopyFolder holds the copies of data files, in the root or in each partition. Its underscore hides it from the other formats.
	CopyFolder = "_hudi_copies"
)

// Target is the Hudi table in a folder, which need not exist yet.
type Target struct {
	// store changes only the metadata folder, and anywhere is confined for each use.
	store, anywhere storage.Store
	// root is canonical.
	root, spelled string
	list          filelist.Table
	// journalBudget is about the most bytes of commits that one generation publishes.
	journalBudget int
	// copyFolders has, as keys, the partitions' folders of the copies that were listed. Finding them all takes a listing of the table.
	copyFolders sync.Map
	// needsMending means that the last state had a commit as a run which stalled has left it.
	needsMending atomic.Bool
}

// New returns the target whose timeline is in root/.hoodie.
func New(store storage.Store, root string) (*Target, error) {
	t := &Target{anywhere: store, root: storage.Canonical(root), spelled: root, journalBudget: 256 << 20}
	confined := storage.Confine(store, root, t.inTimeline(), t.CopyFolder())
	t.store = confined
	t.list = filelist.Table{Store: confined, Root: t.root}
	return t, confined.CheckFolders()
}

func (t *Target) inTimeline(name ...string) string {
	return storage.Join(t.root, append([]string{MetadataFolder}, name...)...)
}

// Abilities implements history.Target.
func (t *Target) Abilities() history.Abilities { return history.Abilities{RelativePaths: true} }

// Steps implements history.Target. With a step, even a plan that has no version to write is applied.
func (t *Target) Steps() []string {
	if !t.needsMending.Load() {
		return nil
	}
	return []string{"Puts right the commits that a stalled run wrote after others had restated or retired them."}
}

// Ref implements history.Target.
func (t *Target) Ref() string { return string(history.Hudi) + ":" + t.spelled }

// Folder implements history.Target.
func (t *Target) Folder() string { return t.spelled }

// CopyFolder implements history.Target.
func (t *Target) CopyFolder() string { return storage.Join(t.root, CopyFolder) }

// contents is what the metadata folder holds at one moment.
type contents struct {
	// generations are the metadata table's, and commits the names of the table's. Both are oldest first.
	generations []int
	commits     []string
	// journals has the generations whose publication is not finished.
	journals []int
	// foreign names the instants, of either table, that are of no kind that xlate writes.
	foreign       []string
	hasProperties bool
}

// newest is the newest generation or, if there is none, the one before the first.
func (c *contents) newest() int {
	if len(c.generations) == 0 {
		return filelist.FirstGeneration - 1
	}
	return c.generations[len(c.generations)-1]
}

func (c *contents) head() string {
	if len(c.commits) == 0 {
		return ""
	}
	return instantOf(c.commits[len(c.commits)-1])
}

var (
	commitName  = regexp.MustCompile(`^\d{17}\.(replace)?commit$`)
	journalName = regexp.MustCompile(`^` + hudi.JournalPrefix + `(\d{1,9})$`)
)

// look lists the generations first. If the newest is unfinished, its journal is then among what it finds.
func (t *Target) look(ctx context.Context) (*contents, error) {
	c := &contents{}
	var err error
	c.generations, c.foreign, err = t.list.Commits(ctx)
	if err != nil {
		return nil, err
	}
	objects, err := t.store.List(ctx, t.inTimeline(), storage.Names)
	for _, object := range objects {
		name := storage.Base(object.Location)
		switch journal := journalName.FindStringSubmatch(name); {
		case name == propertiesFile:
			c.hasProperties = true
		case journal != nil:
			generation, _ := strconv.Atoi(journal[1]) // the pattern admits nothing else
			c.journals = append(c.journals, generation)
		case commitName.MatchString(name):
			c.commits = append(c.commits, name)
		case strings.IndexAny(name, "0123456789") == 0, name == "timeline": // to which an upgrade moves the instants
			c.foreign = append(c.foreign, name)
		}
	}
	return c, err
}

// lookWithinGeneration looks again if the timeline may show the work of a generation that was committed after they were listed.
func (t *Target) lookWithinGeneration(ctx context.Context) (*contents, error) {
	for unseen := 0; ; {
		c, err := t.look(ctx)
		if err != nil {
			return nil, err
		} else if c.newest() < unseen {
			return nil, t.overtaken() // by a revert
		}
		unseen = c.newest() + 1
		_, err = t.store.Stat(ctx, t.list.CommitOf(unseen))
		if errors.Is(err, fs.ErrNotExist) {
			return c, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// isForeign reports whether another program made the table, or has rewritten its properties without xlate's mark.
func (t *Target) isForeign(ctx context.Context, c *contents) (bool, error) {
	if !c.hasProperties {
		return false, nil
	}
	text, err := t.store.Read(ctx, t.inTimeline(propertiesFile))
	if err == nil && !isOwnProperties(text) {
		// The reader tells a file that is cut short from another table's.
		_, err = hudi.Open(ctx, t.store, t.root, hudi.Options{})
		return err == nil, err
	}
	return false, err
}

// State implements history.Target. It shows what readers see, whatever a journal has yet to publish.
func (t *Target) State(ctx context.Context) (*history.TargetState, error) {
	_, state, err := t.steadyState(ctx)
	return state, err
}

// steadyState believes that a file is gone only if the folder stood still meanwhile.
// No listing is of one moment, and another run deletes files as it adds them.
func (t *Target) steadyState(ctx context.Context) (*contents, *history.TargetState, error) {
	c, err := t.look(ctx)
	for err == nil {
		state, failure := t.stateOf(ctx, c)
		if !errors.Is(failure, fs.ErrNotExist) && (state == nil || !state.Remnant) {
			return c, state, failure
		}
		before := c
		c, err = t.look(ctx)
		if err == nil && reflect.DeepEqual(c, before) {
			return c, state, failure
		}
	}
	return nil, nil, err
}

func (t *Target) stateOf(ctx context.Context, c *contents) (*history.TargetState, error) {
	t.needsMending.Store(false)
	if foreign, err := t.isForeign(ctx, c); err != nil {
		return nil, err
	} else if foreign {
		return t.foreignState(ctx)
	} else if len(c.foreign) > 0 {
		detail := fmt.Sprintf("Hudi has written %s to the target. Delete %s, and plan again.", c.foreign[0], t.inTimeline())
		return &history.TargetState{Token: "foreign", Issues: []history.Issue{{Code: finding.RebuildRequired, Detail: detail}}}, nil
	} else if len(c.commits) == 0 {
		return nil, nil
	}
	head, err := t.readCommit(ctx, c.commits[len(c.commits)-1])
	if err != nil {
		return nil, err
	}
	state := &history.TargetState{Token: head.token(), Head: head.written()}
	if state.Head.Stamps[history.StampPlan] == "" {
		return state, nil
	}
	newest, whole, err := t.newestIfWhole(ctx, c)
	state.Remnant = !whole && err == nil
	if !whole {
		return state, err
	}
	late, err := t.findLateWrites(ctx, c, newest)
	if err != nil {
		return state, err
	}
	t.needsMending.Store(len(late) > 0)
	state.Properties, state.Schema, err = hudi.DescribeTranslation(ctx, t.store, t.root)
	return state, err
}

func (t *Target) foreignState(ctx context.Context) (*history.TargetState, error) {
	table, err := hudi.Open(ctx, t.store, t.root, hudi.Options{})
	if err != nil {
		return nil, err
	}
	state := &history.TargetState{Token: "foreign", Head: history.Written{Mark: table.Table().Head}}
	if table.Table().Derived {
		detail := fmt.Sprintf("Apache XTable wrote %s. A folder holds one Hudi table: stop XTable's sync, and move %s away.",
			t.Ref(), t.inTimeline())
		state.Issues = append(state.Issues, history.Issue{Code: finding.TargetXTable, Detail: detail})
	}
	return state, nil
}

// newestIfWhole reads the newest generation, unless something other than a revert,
// which takes the newest commits, has deleted part of the table.
func (t *Target) newestIfWhole(ctx context.Context, c *contents) (newest filelist.Generation, whole bool, err error) {
	if !c.hasProperties || len(c.generations) == 0 {
		return newest, false, nil
	}
	needed := []string{t.list.FileOf(c.newest()), storage.Join(t.list.Timeline(), propertiesFile)}
	sizes, err := t.store.Sizes(ctx, needed)
	if err != nil || slices.Contains(sizes, storage.Missing) {
		return newest, false, err
	}
	newest, err = t.list.Generation(ctx, c.newest())
	if err != nil || len(c.journals) > 0 {
		return newest, err == nil, err
	}
	// Retired commits that have come back are mended. Any others too many are those of a plan that was reverted while it ran.
	retired, _ := slices.BinarySearch(c.commits, newest.First)
	otherCommits := instantOf(c.commits[0]) > newest.First || c.head() == newest.Head && len(c.commits)-retired != newest.Instants
	return newest, !otherCommits && c.head() <= newest.Head, nil // a commit is never published before its generation
}

// History implements history.Target.
func (t *Target) History(ctx context.Context) (versions []history.Written, err error) {
	c, err := t.look(ctx)
	if err != nil {
		return nil, err
	}
	for commit, err := range t.readCommits(ctx, c.commits) {
		if err != nil {
			return nil, err
		}
		versions = append(versions, commit.written())
	}
	return versions, nil
}

// MayList implements history.Target. It also reports a file that only an earlier version has.
func (t *Target) MayList(ctx context.Context, paths []string) (bool, error) {
	// Any of a path's folders may be its partition.
	groups := map[filelist.GroupID]bool{}
	for _, path := range paths {
		relative, inside := storage.Relative(t.root, path)
		if !inside {
			return true, nil // as a copy, perhaps
		}
		for depth := range strings.Count(relative, "/") + 1 {
			groups[groupOf(relative, depth)] = true
		}
	}
	generations, _, err := t.list.Commits(ctx)
	if err != nil || len(generations) == 0 {
		return true, err
	}
	_, found, err := t.list.Read(ctx, slices.Max(generations), func(entry filelist.Entry) bool { return groups[entry.GroupID] })
	return err != nil || len(found) > 0, err
}

// Leftovers implements history.Target. Retiring a version always erases what it used.
func (t *Target) Leftovers(context.Context) (int, error) { return 0, nil }

// Sweep implements history.Target.
func (t *Target) Sweep(ctx context.Context) {
	for _, folder := range append(t.folders(), t.CopyFolder()) {
		storage.Sweep(ctx, t.store, folder, nil)
	}
	for key := range t.copyFolders.Range {
		folder, _ := key.(string)
		storage.Sweep(ctx, storage.Confine(t.anywhere, t.root, folder), folder, nil)
		t.copyFolders.Delete(key)
	}
}

// folders lists those of the metadata, the deepest first.
func (t *Target) folders() []string {
	return []string{t.list.Files(), t.list.Timeline(), t.list.Folder(), t.inTimeline()}
}

func (t *Target) overtaken() error {
	return fmt.Errorf("%s: another writer has committed: %w", t.root, fs.ErrExist)
}

// ExpiryHazards implements history.Target.
func (t *Target) ExpiryHazards(context.Context, string) (version, outside string, err error) {
	return "", "", nil
}

// CutoverProperties implements history.Target.
func (t *Target) CutoverProperties(history.Cutover) (set map[string]string, unset []string) {
	return nil, nil
}

// CutOver implements history.Target.
func (t *Target) CutOver(context.Context, history.Cutover) error {
	return fmt.Errorf("%s is read-only, so it cannot take over the data files: %w", t.Ref(), errors.ErrUnsupported)
}
