package hudi

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
)

// liveFiles turns changes to file groups into changes to a version's files.
type liveFiles struct {
	beingCleaned map[string]bool
	groups       fileGroups

	schema *tableSchema
	// logged holds the groups that have live logs.
	logged map[*group]groupID
	// folders holds the reading of each folder's sound files.
	folders map[string]*reading
	// faults counts the live files that give rise to each issue.
	faults map[history.Issue]int
}

type liveFile struct {
	base *dataFile
	*reading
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
	return history.File{Path: f.base.location, Size: f.base.size, Rows: history.Unknown, Partition: f.partition}
}

func newLiveFiles(beingCleaned map[string]bool, groups fileGroups) *liveFiles {
	return &liveFiles{
		beingCleaned: beingCleaned, groups: groups, folders: map[string]*reading{},
		logged: map[*group]groupID{}, faults: map[history.Issue]int{},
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
func (l *liveFiles) changes(schema *tableSchema, visit func(*history.File)) (removed, added []*history.File) {
	table := l.groups.table()
	reread := l.schema != nil && l.schema != schema
	l.schema = schema
	if reread {
		clear(l.folders)
		for _, g := range table.byID {
			table.touch(g)
		}
	}
	var visited history.File
	for g := table.takeTouched(); g != nil; g = table.takeTouched() {
		base, log := l.groups.slice(g)
		delete(l.logged, g)
		if log != nil {
			l.logged[g] = log.group
		}
		old := g.live
		if base == old.base && !reread {
			continue
		}
		l.replace(g, base)
		if base == old.base && old.listed() && slices.Equal(old.partition, g.live.partition) {
			continue
		}
		if old.listed() {
			removed = append(removed, new(old.file()))
		}
		if g.live.listed() && visit != nil {
			visited = g.live.file()
			visit(&visited)
		} else if g.live.listed() {
			added = append(added, new(g.live.file()))
		}
	}
	byPath := func(a, b *history.File) int { return strings.Compare(a.Path, b.Path) }
	slices.SortFunc(removed, byPath)
	slices.SortFunc(added, byPath)
	return removed, added
}

func (l *liveFiles) replace(g *group, base *dataFile) {
	if g.live.base != nil {
		l.count(g.live.faults, -1)
	}
	g.live = liveFile{}
	if base != nil {
		g.live = liveFile{base, l.read(base)}
		l.count(g.live.faults, 1)
	}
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
		live.faults = append(live.faults, history.Issue{
			Code:   finding.HistoryVacuumed,
			Omit:   true,
			Detail: "A clean that is under way deletes files that they need.",
		})
	}
	if reused := l.schema.reusedName; base.written < reused.since {
		detail := fmt.Sprintf(
			"The name %q meant another column before commit %s, and files from before then are live.",
			reused.path,
			reused.since,
		)
		live.faults = append(live.faults, history.Issue{
			Code:    finding.ColumnUnresolvable,
			Subject: reused.path,
			Column:  true,
			Detail:  detail,
		})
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

// toCompact names the file groups that have live logs.
func (l *liveFiles) toCompact(omit bool) history.Issue {
	names := make([]string, 0, len(l.logged))
	for _, id := range l.logged {
		names = append(names, id.String())
	}
	slices.Sort(names)
	return history.Issue{Code: finding.CompactionNeeded, Omit: omit, Detail: "File groups with live logs: " + someOf(names) + "."}
}
