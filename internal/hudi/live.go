package hudi

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
)

// liveFiles turns changes to file groups into changes to a version's files.
type liveFiles struct {
	source       *Source
	beingCleaned map[string]bool
	groups       fileGroups

	schema *tableSchema
	// reread means that the last version changed the schema, and so how each file reads.
	reread bool
	// logged holds the groups that have live logs, and unmerged those of them whose logs are not merged.
	logged, unmerged map[*group]bool
	// relogged are the groups whose logs the last version changed.
	relogged []*group
	// cutShort has an issue for each of their logs that has lost its end.
	cutShort  []history.Issue
	logStates [logStates]int
	// folders holds the reading of each folder's sound files.
	folders map[string]*reading
	// faults counts the live files that give rise to each issue.
	faults map[history.Issue]int
}

type liveFile struct {
	base *dataFile
	*reading
	logged *loggedGroup // nil without live logs
}

// reading is what the schema makes of a base file. Most files share their folder's.
type reading struct {
	// foreign means that the file is not Parquet, and so in no version.
	foreign   bool
	partition []history.PartitionValue
	faults    []history.Issue
}

func (f liveFile) listed() bool { return f.base != nil && !f.foreign }

func (f liveFile) file() history.File {
	// An unknown row count makes the planner read every footer.
	return history.File{Path: f.base.location, Size: f.base.size, Rows: history.Unknown, Partition: f.partition, Deletes: f.deletes()}
}

func (f liveFile) deletes() history.Deletes {
	if f.logged == nil {
		return nil
	}
	return f.logged.deletes
}

func (f liveFile) extra() *history.File {
	if f.logged == nil {
		return nil
	}
	return f.logged.extra
}

// sameBase reports whether a version that has one of the two in place of the other need not list the base file again.
func (f liveFile) sameBase(other liveFile) bool {
	return f.base == other.base && f.listed() && slices.Equal(f.partition, other.partition) &&
		history.DeletesID(f.deletes()) == history.DeletesID(other.deletes())
}

func newLiveFiles(source *Source, beingCleaned map[string]bool, groups fileGroups) *liveFiles {
	return &liveFiles{
		source: source, beingCleaned: beingCleaned, groups: groups, folders: map[string]*reading{},
		logged: map[*group]bool{}, unmerged: map[*group]bool{}, faults: map[history.Issue]int{},
	}
}

func (l *liveFiles) apply(next step) {
	for _, file := range next.unrecorded {
		l.groups.add(file)
	}
	l.groups.apply(next.commit)
}

// changes returns the net change since it was last called. If visit is set, it
// is shown the added files instead.
func (l *liveFiles) changes(
	ctx context.Context, schema *tableSchema, visit func(*history.File),
) (removed, added []*history.File, err error) {
	table := l.groups.table()
	l.reread = l.schema != nil && l.schema != schema
	l.schema = schema
	if l.reread {
		clear(l.folders)
		for _, g := range table.byID {
			table.touch(g)
		}
	}
	net := netChange{visit: visit}
	var withLogs []*loggedGroup
	l.relogged = nil
	l.cutShort = nil
	for g := table.takeTouched(); g != nil; g = table.takeTouched() {
		base, logs := l.groups.slice(g)
		if len(logs) > 0 {
			withLogs = append(withLogs, l.newLoggedGroup(g, base, logs))
			l.relogged = append(l.relogged, g)
		} else if base != g.live.base || l.reread || g.live.logged != nil {
			l.replace(g, base, nil, &net)
		}
	}
	merger := logMerger{l.source, schema}
	err = parallel.Each(ctx, l.source.store.Parallelism(l.source.root), len(withLogs), func(ctx context.Context, i int) error {
		return merger.describe(ctx, withLogs[i])
	})
	if err != nil {
		return nil, nil, err
	}
	for i, logged := range withLogs {
		l.replace(l.relogged[i], logged.base, logged.unlessEmpty(), &net)
		for _, log := range logged.cutShort {
			l.cutShort = append(l.cutShort, history.Issue{
				Code: finding.LogCutShort, Subject: log.path(), Detail: log.location + " is smaller than its commit says.",
			})
		}
	}
	byPath := func(a, b *history.File) int { return strings.Compare(a.Path, b.Path) }
	slices.SortFunc(net.removed, byPath)
	slices.SortFunc(net.added, byPath)
	return net.removed, net.added, nil
}

// netChange gathers a version's files.
type netChange struct {
	removed, added []*history.File
	visit          func(*history.File)
	visited        history.File
}

func (n *netChange) add(file history.File) {
	if n.visit == nil {
		n.added = append(n.added, new(file))
		return
	}
	n.visited = file
	n.visit(&n.visited)
}

func (n *netChange) note(old, next liveFile) {
	if old.listed() && !old.sameBase(next) {
		n.removed = append(n.removed, new(old.file()))
	}
	if next.listed() && !old.sameBase(next) {
		n.add(next.file())
	}
	before, after := old.extra(), next.extra()
	if before != nil && after != nil && before.Path == after.Path {
		return
	}
	if before != nil {
		n.removed = append(n.removed, before)
	}
	if after != nil {
		n.add(*after)
	}
}

func (l *liveFiles) replace(g *group, base *dataFile, logged *loggedGroup, net *netChange) {
	old := g.live
	g.live = liveFile{base: base, logged: logged}
	if base != nil {
		g.live.reading = l.read(base)
	}
	l.countFaults(old, -1)
	l.countFaults(g.live, 1)
	delete(l.logged, g)
	delete(l.unmerged, g)
	if logged != nil {
		l.logged[g] = true
	}
	if logged != nil && logged.state != logsMerged {
		l.unmerged[g] = true
	}
	net.note(old, g.live)
}

func (l *liveFiles) countFaults(f liveFile, change int) {
	if f.base != nil {
		l.count(f.faults, change)
	}
	if f.logged != nil {
		l.count(f.logged.faults, change)
		l.logStates[f.logged.state] += change
	}
}

func (l *liveFiles) newLoggedGroup(g *group, base *dataFile, logs []*dataFile) *loggedGroup {
	logged := &loggedGroup{id: logs[0].group, base: base, logs: logs}
	if g.live.logged != nil {
		logged.series = g.live.logged.series
	}
	logged.partition, logged.lostValues = l.schema.folders.values(logged.id.partition)
	logged.beingCleaned = slices.ContainsFunc(logs, func(log *dataFile) bool { return l.beingCleaned[log.path()] })
	return logged
}

// firstIn returns the first group, by name, whose logs are in a state. It is nil if there is none.
func (l *liveFiles) firstIn(state logState) (first *loggedGroup) {
	if l.logStates[state] == 0 {
		return nil
	}
	for g := range l.unmerged {
		if next := g.live.logged; next.state == state && (first == nil || next.id.compare(first.id) < 0) {
			first = next
		}
	}
	return first
}

func (l *liveFiles) count(faults []history.Issue, change int) {
	for _, fault := range faults {
		l.faults[fault] += change
		if l.faults[fault] == 0 {
			delete(l.faults, fault)
		}
	}
}

func (l *liveFiles) read(base *dataFile) *reading {
	own := l.describe(base)
	if own.foreign || len(own.faults) > 0 {
		return new(own)
	}
	shared := l.folders[base.group.partition]
	if shared == nil {
		shared = new(own)
		l.folders[base.group.partition] = shared
	}
	return shared
}

var beingCleanedIssue = history.Issue{
	Code: finding.HistoryVacuumed, Omit: true, Detail: "A clean that is under way deletes files that they need.",
}

func (l *liveFiles) describe(base *dataFile) (live reading) {
	if format := baseFormat(base.path()); format != parquetFormat {
		format = cmp.Or(format, "of a kind that xlate does not know")
		live.foreign = true
		live.faults = []history.Issue{{
			Code:    finding.FileFormatUnsupported,
			Subject: baseFormat(base.path()),
			Detail:  "Live base files are " + format + ".",
		}}
		return live
	}
	values, lost := l.schema.folders.values(base.group.partition)
	live.partition = values
	live.faults = slices.Clone(lost)
	if base.written == skeletonInstant {
		live.faults = append(live.faults, history.Issue{
			Code:   finding.BootstrapSkeleton,
			Detail: "Skeleton files of the bootstrap commit are live.",
		})
	}
	if base.related != nil && base.related.duplicate != nil {
		detail := fmt.Sprintf("Both %s and %s may be the committed file.", base.related.duplicate.path(), path.Base(base.path()))
		live.faults = append(live.faults, history.Issue{Code: finding.BaseFileAmbiguous, Detail: detail})
	}
	if l.beingCleaned[base.path()] {
		live.faults = append(live.faults, beingCleanedIssue)
	}
	if reused := l.schema.reusedName; base.written < reused.since {
		live.faults = append(live.faults, reused.issue())
	}
	return live
}

// issues returns one issue for each code and subject among the live files.
func (l *liveFiles) issues() []history.Issue {
	issues := slices.SortedFunc(maps.Keys(l.faults), func(a, b history.Issue) int {
		return cmp.Or(cmp.Compare(a.Code, b.Code), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Detail, b.Detail))
	})
	return slices.CompactFunc(issues, func(a, b history.Issue) bool { return a.Code == b.Code && a.Subject == b.Subject })
}

// toCompact names the file groups that have live logs or, if the version is omitted, those that are to blame.
func (l *liveFiles) toCompact(omit bool) history.Issue {
	names := make([]string, 0, len(l.logged))
	for g := range l.logged {
		if !omit || l.unmerged[g] {
			names = append(names, g.live.logged.id.String())
		}
	}
	slices.Sort(names)
	return history.Issue{Code: finding.CompactionNeeded, Omit: omit, Detail: "File groups with live logs: " + someOf(names) + "."}
}
