package paimon

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/paimon/records"
	"github.com/xlate-tables/xlate/internal/paimon/runmerge"
)

// liveFiles follows a table's files from one snapshot to the next. It compares their lists of
// manifests, so a step costs what changed, whether or not any snapshots lie between the two.
type liveFiles struct {
	source  *Source
	locator *locator
	reader  *records.Reader

	schema     *tableSchema
	evolutions map[*tableSchema]evolution
	manifests  map[manifestRef][]entry
	listings   map[entryID]*listing
	vectors    map[fileID]vectorRef
	groups     map[fileID]*group

	// conditions counts the groups that have each issue.
	conditions map[issueID]*condition
	// strayFiles counts the shown files that are astray.
	strayFiles int
	totals
}

// totals are what a version's findings say of all its groups.
type totals struct {
	unseenFiles, unseenRows int64
	// mergedFiles and mergedBytes are what the version's merges read, and scannedFiles and scannedBytes those of all versions so far.
	mergedFiles, mergedBytes   int64
	scannedFiles, scannedBytes int64
}

// listing is what the manifests say under one entryID. As in Paimon, a removal holds wherever it stands.
type listing struct {
	file           *dataFile
	adds, removals int
}

func (l *listing) isLive() bool { return l.adds > 0 && l.removals == 0 }

// group holds the files whose rows depend on each other: a bucket's where there is a primary key, and otherwise one.
type group struct {
	listings []*listing
	view     view
	merges   runmerge.Bucket
}

// groupID has no name for a bucket.
func (f *dataFile) groupID() fileID {
	if f.isKeyed() {
		return fileID{bucket: f.bucket}
	}
	return fileID{f.bucket, f.name}
}

type issueID struct {
	code    finding.Code
	subject string
}

type condition struct {
	issue  history.Issue
	groups int
}

func newLiveFiles(s *Source) *liveFiles {
	return &liveFiles{
		source: s, locator: newLocator(s), reader: records.NewReader(s.store),
		manifests: map[manifestRef][]entry{}, listings: map[entryID]*listing{}, groups: map[fileID]*group{},
		conditions: map[issueID]*condition{},
	}
}

func (l *liveFiles) holds(ref manifestRef) bool {
	_, held := l.manifests[ref]
	return held
}

// advance moves to a step whose metadata has been read.
func (l *liveFiles) advance(ctx context.Context, f *fetched) (*change, error) {
	touched := map[fileID]bool{}
	l.swapManifests(f, touched)
	if f.vectors != nil {
		l.swapVectors(f.vectors, touched)
	}
	if f.schema != l.schema {
		l.schema = f.schema
		l.evolutions = map[*tableSchema]evolution{}
		for id := range l.groups {
			touched[id] = true
		}
	}
	return l.review(ctx, touched)
}

// review brings the views of some groups up to date.
func (l *liveFiles) review(ctx context.Context, touched map[fileID]bool) (*change, error) {
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(touched)), func(id fileID) bool { return l.groups[id] == nil })
	slices.SortFunc(ids, func(a, b fileID) int {
		return cmp.Or(
			strings.Compare(a.bucket.partition, b.bucket.partition), cmp.Compare(a.bucket.number, b.bucket.number),
			strings.Compare(a.name, b.name))
	})
	if err := l.examine(ctx, ids); err != nil {
		return nil, err
	}
	c := &change{}
	for _, id := range ids {
		g := l.groups[id]
		after := l.viewOf(g)
		c.note(g.view, after)
		l.count(after, 1)
		l.count(g.view, -1)
		g.view = after
		if len(g.listings) == 0 {
			delete(l.groups, id)
		}
	}
	return c, nil
}

func (l *liveFiles) swapManifests(f *fetched, touched map[fileID]bool) {
	var arriving, leaving [][]entry
	wanted := make(map[manifestRef]bool, len(f.refs))
	for _, ref := range f.refs {
		wanted[ref] = true
		if !l.holds(ref) {
			l.manifests[ref] = f.manifests[ref]
			arriving = append(arriving, f.manifests[ref])
		}
	}
	for ref, entries := range l.manifests {
		if !wanted[ref] {
			delete(l.manifests, ref)
			leaving = append(leaving, entries)
		}
	}
	l.swapEntries(arriving, leaving, touched)
}

// swapEntries takes new entries in before it lets old ones go, so that a file which a merge of manifests repeats stays as it is.
func (l *liveFiles) swapEntries(arriving, leaving [][]entry, touched map[fileID]bool) {
	wasLive := map[entryID]bool{}
	tally := func(entries []entry, delta int) {
		for _, e := range entries {
			listed := l.listings[e.id]
			if listed == nil {
				listed = &listing{}
				l.listings[e.id] = listed
			}
			if _, seen := wasLive[e.id]; !seen {
				wasLive[e.id] = listed.isLive()
			}
			listed.file = cmp.Or(listed.file, e.file)
			if e.file == nil {
				listed.removals += delta
			} else {
				listed.adds += delta
			}
		}
	}
	for _, entries := range arriving {
		tally(entries, 1)
	}
	for _, entries := range leaving {
		tally(entries, -1)
	}
	for id, was := range wasLive {
		listed := l.listings[id]
		if was || listed.isLive() {
			l.regroup(listed, was)
			touched[listed.file.groupID()] = true
		}
		if listed.adds == 0 && listed.removals == 0 {
			delete(l.listings, id)
		}
	}
}

func (l *liveFiles) regroup(listed *listing, wasLive bool) {
	id := listed.file.groupID()
	g := l.groups[id]
	if g == nil {
		g = &group{}
		l.groups[id] = g
	}
	switch {
	case !wasLive:
		g.listings = append(g.listings, listed)
	case !listed.isLive():
		g.listings = slices.DeleteFunc(g.listings, func(other *listing) bool { return other == listed })
	}
}

func (l *liveFiles) swapVectors(vectors map[fileID]vectorRef, touched map[fileID]bool) {
	for _, id := range l.withOtherVectors(vectors) {
		touched[id] = true
		touched[fileID{bucket: id.bucket}] = true
	}
	l.vectors = vectors
}

// withOtherVectors lists the files whose vectors are not the given ones, perhaps twice.
func (l *liveFiles) withOtherVectors(vectors map[fileID]vectorRef) (ids []fileID) {
	for _, side := range []map[fileID]vectorRef{l.vectors, vectors} {
		for id := range side {
			if l.vectors[id] != vectors[id] {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// count adds a group's view to the totals, or takes it out.
func (l *liveFiles) count(v view, sign int) {
	for _, file := range v.unseen {
		l.unseenFiles += int64(sign)
		l.unseenRows += int64(sign) * file.rows
	}
	for _, file := range v.files {
		if file.merged && v.mergedBy != (readRules{}) {
			l.mergedFiles += int64(sign)
			l.mergedBytes += int64(sign) * file.Size
		}
		if file.data.astray {
			l.strayFiles += sign
		}
	}
	for _, issue := range v.issues {
		id := issueID{issue.Code, issue.Subject}
		if l.conditions[id] == nil {
			l.conditions[id] = &condition{issue: issue}
		}
		l.conditions[id].groups += sign
		if l.conditions[id].groups == 0 {
			delete(l.conditions, id)
		}
	}
}

func (l *liveFiles) issues() (issues []history.Issue) {
	for _, c := range l.conditions {
		issues = append(issues, c.issue)
	}
	slices.SortFunc(issues, func(a, b history.Issue) int {
		return cmp.Or(cmp.Compare(a.Code, b.Code), cmp.Compare(a.Subject, b.Subject))
	})
	if l.mergedFiles > 0 {
		issues = append(issues, history.Issue{Code: finding.KeysMerged, Detail: fmt.Sprintf(
			"Finding the replaced rows reads the key columns of %d data files that take %s in all. "+
				"A file is read again for each version that overlaps it anew.",
			l.scannedFiles, humanize.IBytes(uint64(l.scannedBytes)))})
	}
	return issues
}
