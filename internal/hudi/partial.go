package hudi

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

// A partial scan replays the commits after its origin and, for the file groups that
// those touch, the commits that wrote what the origin has of them. It suits
// copy-on-write alone: elsewhere a version's issues follow from every group's logs.

var errSchemaChanged = errors.New("a new schema may change how the files that were not read are partitioned")

// anchor changes with the table's settings, and when a commit turns up in place of another.
func (r *scanner) anchor(at *instant) uint64 {
	if r.config.isMergeOnRead() {
		return 0
	}
	return xxh3.HashStringSeed(at.requested, r.settings+uint64(at.size))
}

func (c *config) isMergeOnRead() bool { return c.is("table.type", "MERGE_ON_READ") }

func (c *config) hash() (sum uint64) {
	for key, value := range c.values {
		sum += xxh3.HashStringSeed(value, xxh3.HashString(key))
	}
	return sum
}

// partialRoute returns nil where only a whole replay is exact.
func (s *Source) partialRoute(ctx context.Context, scan history.Scan) (*route, error) {
	origin, active := s.indexOf(scan.From.ID)
	// A savepoint keeps its commit active while later ones are archived.
	if !active || scan.From.ID < s.start || s.config.isMergeOnRead() || !s.completedInOrder(scan) {
		return nil, nil
	}
	census, same, err := s.continueCensus(ctx, origin, scan.Stamps)
	if !same || err != nil {
		return nil, err
	}
	route, err := s.routeFrom(ctx, origin, scan)
	if route != nil {
		route.census = census
	}
	return route, err
}

// routeFrom returns nil if it cannot tell what the origin has of the touched groups.
func (s *Source) routeFrom(ctx context.Context, origin int, scan history.Scan) (*route, error) {
	commits, err := s.readCommits(ctx, s.commits[origin:])
	if err != nil {
		return nil, err
	}
	if s.options.FromListing {
		return s.listedRoute(ctx, origin, commits)
	}
	writers := newWriterSearch(scan.From.ID, commits[1:], s.timeline)
	if scan.Appended == nil { // else a plan has found that the commits supersede no file
		if sure, err := s.findWriters(ctx, writers); !sure || err != nil {
			return nil, err
		}
	}
	earlier, err := s.readEarlier(ctx, origin, commits[0], writers.commits())
	if earlier == nil || err != nil || !writers.allNamedBy(earlier) {
		return nil, err
	}
	for _, c := range earlier {
		c.files = slices.DeleteFunc(c.files, func(file *dataFile) bool { return !writers.touched[file.group] })
	}
	return s.routeThrough(ctx, &past{}, nil, earlier, commits[1:])
}

// routeThrough starts from some files, and replays the commits that end with the origin, and then the later ones.
func (s *Source) routeThrough(ctx context.Context, p *past, files []*dataFile, earlier, later []*commit) (*route, error) {
	var steps []step
	for _, c := range slices.Concat(earlier, later) {
		p.commits = append(p.commits, c.instant)
		steps = append(steps, step{commit: c})
	}
	steps[0].unrecorded = files
	each := func(yield func(step, error) bool) {
		for i := 0; i < len(steps) && yield(steps[i], nil); i++ {
		}
	}
	return &route{past: p, order: p.commits, first: len(earlier) - 1, steps: each, partial: true}, s.findPendingCleans(ctx, p)
}

// completedInOrder reports whether the origin left out no write that was known to precede it, and holds none that follows it.
func (s *Source) completedInOrder(scan history.Scan) bool {
	for pending := range s.pending {
		if pending < scan.From.ID {
			return false
		}
	}
	return scan.Stamps[stampThrough] == "" && scan.Stamps[stampPending] == ""
}

func (s *Source) readCommits(ctx context.Context, active []*instant) ([]*commit, error) {
	commits := make([]*commit, len(active))
	return commits, parallel.Each(ctx, s.store.Parallelism(s.root), len(active), func(ctx context.Context, i int) (err error) {
		commits[i], err = s.readCommit(ctx, nil, active[i])
		return err
	})
}

// writerSearch finds, for each touched group, the last commit up to the origin that wrote to it.
type writerSearch struct {
	origin   string
	timeline *timeline
	touched  map[groupID]bool
	// last has no group that the origin lacks.
	last map[groupID]string
}

func newWriterSearch(origin string, later []*commit, t *timeline) *writerSearch {
	w := &writerSearch{origin, t, groupsTouchedBy(later), map[groupID]string{}}
	for _, c := range later {
		for _, file := range c.files {
			w.note(file.group, file.previous())
		}
	}
	return w
}

func groupsTouchedBy(commits []*commit) map[groupID]bool {
	touched := map[groupID]bool{}
	for _, c := range commits {
		for _, id := range c.replaced {
			touched[id] = true
		}
		for _, file := range c.files {
			touched[file.group] = true
		}
	}
	return touched
}

func (w *writerSearch) commits() map[string]bool {
	commits := map[string]bool{}
	for _, written := range w.last {
		commits[written] = true
	}
	return commits
}

// allNamedBy reports whether each last writer names its group. A stray file would otherwise hide the one that is live.
func (w *writerSearch) allNamedBy(commits []*commit) bool {
	named := map[groupID]bool{}
	for _, c := range commits {
		for _, file := range c.files {
			if w.last[file.group] == c.requested {
				named[file.group] = true
			}
		}
	}
	return len(named) == len(w.last)
}

func (w *writerSearch) note(id groupID, written string) {
	if w.touched[id] && w.last[id] < written && written <= w.origin && w.timeline.committed(written) {
		w.last[id] = written
	}
}

func (w *writerSearch) notePath(below string) {
	folder, name := path.Split(below)
	if fileID, written, _, ok := parseFileName(name); ok {
		w.note(groupID{strings.TrimSuffix(folder, "/"), fileID}, written)
	}
}

func partitionsOf(groups map[groupID]bool) []string {
	partitions := map[string]bool{}
	for id := range groups {
		partitions[id.partition] = true
	}
	return slices.Sorted(maps.Keys(partitions))
}

// findWriters lists the touched partitions, since a commit need not say that it supersedes a file. It
// reads the cleans since the origin for the files that are gone, and is not sure if it may lack one of those.
func (s *Source) findWriters(ctx context.Context, w *writerSearch) (sure bool, err error) {
	folders := partitionsOf(w.touched)
	list := func(ctx context.Context, i int) ([]storage.Object, error) {
		return s.store.List(ctx, strings.TrimSuffix(storage.Join(s.root, folders[i]), "/"), func(name string) storage.Interest {
			if fileID, _, _, ok := parseFileName(name); ok && w.touched[groupID{folders[i], fileID}] {
				return storage.OnlyName
			}
			return storage.NotAtAll
		})
	}
	listed := 0
	for objects, err := range parallel.Ordered(ctx, s.store.Parallelism(s.root), len(folders), list) {
		if err != nil {
			return false, err
		}
		for _, object := range objects {
			if fileID, written, _, ok := parseFileName(storage.Base(object.Location)); ok {
				w.note(groupID{folders[listed], fileID}, written)
			}
		}
		listed++
	}
	// A clean that began since the timeline was read may have taken files from the listing.
	now, err := readTimeline(ctx, s.store, s.config.timelineFolder(s.root))
	if err != nil {
		return false, err
	}
	if _, active := now.indexOf(w.origin); !active {
		return false, nil
	}
	return s.noteCleaned(ctx, w, now.cleans)
}

func (s *Source) noteCleaned(ctx context.Context, w *writerSearch, cleans map[string]*instant) (sure bool, err error) {
	// Older releases archive cleans by their own count, but still in order.
	sure = len(cleans) == 0
	for at, plan := range cleans {
		if at <= w.origin {
			sure = true
			continue
		}
		if plan == nil {
			return false, nil
		}
		paths, err := s.readCleanPlan(ctx, plan)
		if err != nil {
			return false, err
		}
		for _, path := range paths {
			w.notePath(path)
		}
	}
	return sure, nil
}

// readEarlier returns, in order and ending with the origin, the wanted commits, those that
// replace groups and the one that gives the origin's schema. It is nil if one is lost.
func (s *Source) readEarlier(ctx context.Context, origin int, from *commit, wanted map[string]bool) ([]*commit, error) {
	delete(wanted, from.requested)
	earlier := []*commit{from}
	hasSchema := from.hasSchema() && !from.isService()
	var unread []*instant
	for _, at := range slices.Backward(s.commits[:origin]) {
		switch {
		case !hasSchema:
			c, err := s.readCommit(ctx, nil, at)
			if err != nil {
				return nil, err
			}
			earlier = append(earlier, c)
			hasSchema = c.hasSchema() && !c.isService()
		case wanted[at.requested], at.action == actionReplace: // a replaced group never returns
			unread = append(unread, at)
		}
		delete(wanted, at.requested)
	}
	active, err := s.readCommits(ctx, unread)
	if err != nil {
		return nil, err
	}
	archived, err := s.readArchived(ctx, wanted)
	if err != nil || !hasSchema || len(archived) < len(wanted) {
		return nil, err
	}
	earlier = slices.Concat(earlier, active, slices.Collect(maps.Values(archived)))
	slices.SortFunc(earlier, func(a, b *commit) int { return strings.Compare(a.requested, b.requested) })
	return earlier, nil
}

// readArchived reads the archive from its end, until it has the wanted commits.
func (s *Source) readArchived(ctx context.Context, wanted map[string]bool) (map[string]*commit, error) {
	if len(wanted) == 0 {
		return nil, nil
	}
	segments, err := listSegments(ctx, s.store, s.root, s.config)
	found := map[string]*commit{}
	for i := len(segments) - 1; i >= 0 && err == nil && len(found) < len(wanted); i-- {
		err = segments[i].read(ctx, true, func(entry archivedEntry) {
			if entry.commit == nil || !wanted[entry.requested] {
				return
			}
			entry.archived = true
			if c, err := newCommit(s.root, &entry.instant, entry.commit); err == nil { // a whole replay reports the others
				found[entry.requested] = c
			}
		})
	}
	return found, err
}
