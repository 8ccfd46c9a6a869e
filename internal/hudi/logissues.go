package hudi

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
)

// viewReadOptimized is the stamp that labels a version whose logs are ignored.
const viewReadOptimized = "read-optimized"

// logReport holds a scan's running totals.
type logReport struct {
	// merged is for the versions whose logs are merged, and skipped for those that would be with a repair.
	merged, skipped mergeCost
	lastObstacle    string
}

// reportLogs says what becomes of a version's live logs. The target holds it already if it is not isNew.
func (r *scanner) reportLogs(v *history.Version, isNew, isHead bool) {
	if isNew && !r.options.ReadOptimized {
		r.merged.note(r.live.relogged)
		r.skipped.note(r.live.relogged)
	}
	if len(r.live.logged) == 0 {
		return
	}
	issue := r.logIssue(v, isNew)
	v.Issues = append(v.Issues, issue)
	if issue.Code == finding.ReadOptimized {
		v.Carry[history.StampView] = viewReadOptimized
		v.Stamps = map[string]string{history.StampView: viewReadOptimized}
	}
	if isHead && (issue.Omit || issue.Code == finding.ReadOptimized) {
		v.Issues = append(v.Issues, r.live.toCompact(issue.Omit))
	}
}

func (r *scanner) logIssue(v *history.Version, isNew bool) history.Issue {
	if r.options.ReadOptimized {
		return history.Issue{Code: finding.ReadOptimized, Detail: "Commits with live log files show their base files only."}
	}
	if damaged := r.live.firstIn(logsDamaged); damaged != nil {
		return damaged.obstacle
	}
	unsupported := r.live.firstIn(logsUnsupported)
	if unsupported != nil && r.options.Repair {
		return unsupported.obstacle
	} else if unsupported != nil {
		r.lastObstacle = " " + unsupported.obstacle.Detail
		return r.skippedIssue()
	}
	lost := r.live.logStates[logsMissing] > 0 || slices.ContainsFunc(v.Issues, history.Issue.RulesOut)
	if r.live.logStates[logsNeedRepair] > 0 {
		if isNew && !lost {
			r.skipped.addVersion()
		}
		return r.skippedIssue()
	}
	if isNew && !lost {
		r.merged.addVersion()
	}
	return history.Issue{Code: finding.LogsMerged, Detail: "Merging the logs " + r.merged.String()}
}

func (r *logReport) skippedIssue() history.Issue {
	detail := "Commits with live log files are left out."
	if r.skipped.versions > 0 {
		detail += fmt.Sprintf(" --repair would make %d of them exact. That %s", r.skipped.versions, &r.skipped)
	}
	return history.Issue{Code: finding.LogFilesSkipped, Omit: true, Detail: detail + r.lastObstacle}
}

// mergeCost is what merging the logs of some versions reads and writes.
type mergeCost struct {
	versions int
	// changed holds the groups whose logs changed since the last of them, and read the base files and blocks so far.
	changed map[*group]bool
	read    map[any]bool

	baseFiles, mergedFiles           int
	baseBytes, logBytes, mergedBytes uint64
}

func (c *mergeCost) note(changed []*group) {
	if c.changed == nil {
		c.changed, c.read = map[*group]bool{}, map[any]bool{}
	}
	for _, g := range changed {
		c.changed[g] = true
	}
}

func (c *mergeCost) addVersion() {
	c.versions++
	for g := range c.changed {
		if g.live.logged != nil {
			c.addGroup(g.live.logged)
		}
	}
	c.changed = map[*group]bool{} // a cleared map would cost its old size to walk
}

func (c *mergeCost) addGroup(g *loggedGroup) {
	if g.base != nil && c.isFirstRead(g.base) {
		c.baseFiles++
		c.baseBytes += uint64(g.base.size)
	}
	for _, block := range g.blocks {
		if c.isFirstRead(block) {
			c.logBytes += uint64(block.Extent.Length)
		}
		if block.HoldsRows() {
			c.mergedBytes += uint64(block.Content.Length)
		}
	}
	if g.holdsRows() {
		c.mergedFiles++
	}
}

func (c *mergeCost) isFirstRead(input any) bool {
	first := !c.read[input]
	c.read[input] = true
	return first
}

// String continues a sentence after its subject.
func (c *mergeCost) String() string {
	text := fmt.Sprintf("reads up to %s: %s of logs, and the key and ordering columns of %s of %s in all.",
		humanize.IBytes(c.logBytes+c.baseBytes), humanize.IBytes(c.logBytes),
		english.Plural(c.baseFiles, "base file", ""), humanize.IBytes(c.baseBytes))
	if c.mergedFiles > 0 {
		text += fmt.Sprintf(" It writes %s of winning rows, from at most %s of log records.",
			english.Plural(c.mergedFiles, "file", ""), humanize.IBytes(c.mergedBytes))
	}
	return text
}
