package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
)

// notKeptNotes gives the note that takes a difference's place where another tool wrote the target.
var notKeptNotes = map[string]string{KindTime: NoteTimesNotKept, KindOperation: NoteOperationsNotKept, KindAuthor: NoteAuthorsNotKept}

// compareProvenance compares when, how and by whom a pair of versions was
// made. The net change is that since the pair before, if versions lie between.
func (c *comparison) compareProvenance(e *entry, i int, net *history.Version) {
	source, target := &c.source.commits[e.source], &c.target.commits[e.target]
	report := func(kind, from, to string) {
		if c.ours() {
			detail := fmt.Sprintf("The version's %s is %s in the source and %s in the target.", kind, from, to)
			e.problems = append(e.problems, problem{kind: kind, source: from, target: to, detail: detail})
		} else {
			e.note(notKeptNotes[kind], "The target does not keep the source's "+kind+"s.")
		}
	}
	expected := source.Time
	if claimed := c.claimOf(e.target).Time; strings.Contains(source.ID, schemaInfix) && !claimed.IsZero() && claimed.Before(expected) {
		expected = claimed // the schema came then, and either came again or its metadata file is gone
	}
	if e.target > 0 {
		expected = history.After(c.target.commits[e.target-1].Time, expected)
	}
	switch {
	case target.unlogged && !source.unlogged:
		report(KindTime, source.Time.Format(history.TimeLayout), "absent from the snapshot log")
	case !target.Time.Equal(source.Time) && !target.Time.Equal(expected):
		report(KindTime, source.Time.Format(history.TimeLayout), target.Time.Format(history.TimeLayout))
	}
	if c.rollbackForgotten(i) {
		return
	}
	if !c.operationFits(i, net) {
		report(KindOperation, string(source.operation), string(target.operation))
	} else if c.ours() && source.native != "" && target.native != source.native && e.source > 0 {
		report(KindOperation, fmt.Sprintf("%q", source.native), fmt.Sprintf("%q", target.native))
	}
	for _, author := range []string{target.author, cmp.Or(target.stampedAuthor, target.author)} {
		if author != source.author {
			report(KindAuthor, showAuthor(source.author), showAuthor(author))
			break
		}
	}
}

// rollbackForgotten reports whether the target records a rollback that the source
// may no longer show. Once Iceberg's log has lost the snapshot's first entry, or the
// entry just before, it reads as the snapshot's own commit, with that commit's operation and author.
func (c *comparison) rollbackForgotten(i int) bool {
	source, target := &c.source.commits[c.steps[i].source], &c.target.commits[c.steps[i].target]
	if !c.source.facts.Log.Snapshots || target.native != nativeRollback || source.native == nativeRollback {
		return false
	}
	// The first entry may be among those that the target left out.
	leftOut := slices.ContainsFunc(c.target.commits[:c.steps[i].target+1], func(earlier commit) bool { return len(earlier.omitted) > 0 })
	lostEntry := func(s step) bool { return s.source == none && (leftOut || c.claimOf(s.target).ID == source.ID) }
	return i > 0 && c.steps[i-1].source == none || slices.ContainsFunc(c.steps[:i], lostEntry)
}

const nativeRollback = "rollback"

func (c *comparison) operationFits(i int, net *history.Version) bool {
	s := c.steps[i]
	source, target := c.source.commits[s.source].operation, c.target.commits[s.target].operation
	switch {
	case retires(c.source.commits[s.source].withheld()):
		return true // the source can no longer tell what the version changed
	case slices.ContainsFunc(c.target.commits[s.target].omitted, func(o history.Omission) bool { return o.Code == string(finding.VersionsRetired) }):
		return true // the target no longer has the state that its operation starts from
	case s.target == 0 && len(c.target.commits[0].omitted) == 0:
		return target == source || target == history.Append
	case i == c.firstPair || c.steps[i-1].source == none || retires(c.source.commits[c.steps[i-1].source].withheld()):
		return true // the source no longer has the state that the target's operation starts from
	case c.target.facts.Log.OnlyMarksReplace && target != history.Replace && source != history.Replace:
		return true // the target records no more of the net effect than that; the files show the rest
	case c.steps[i-1].target == none && c.ours():
		return target == history.NetOperation(net.Removed, net.Added) || target == source
	default:
		return target == source
	}
}

func showAuthor(author string) string {
	if author == "" {
		return "unknown"
	}
	return fmt.Sprintf("%q", author)
}

// setAside leaves a pair uncompared if either table cannot be read exactly there.
func (c *comparison) setAside(ctx context.Context, e *entry) error {
	source, target := &c.source.commits[e.source], &c.target.commits[e.target]
	if issue := c.source.obstacle(source); retires(issue) {
		e.leave(ReasonVacuumed, "The source can no longer read this version (%s). %s", issue.Code, issue.Detail)
	} else if issue != nil {
		e.leave(ReasonUnreadable, "The source cannot be read exactly (%s). %s", issue.Code, issue.Detail)
	} else if issue = c.target.obstacle(target); retires(issue) {
		// The target has lost metadata, which matters unless the data is gone too.
		gone, err := c.live.sourceLacksFiles(ctx, c.store)
		if e.leave(ReasonVacuumed, vacuumedDetail); !gone {
			e.leave(ReasonUnreadable, "The target can no longer read this version.")
			e.differ(KindTargetUnreadable, "The source can read this version, and the target cannot. %s", issue.Detail)
		}
		return err
	} else if issue != nil {
		e.leave(ReasonUnreadable, "The target cannot be read exactly (%s). %s", issue.Code, issue.Detail)
		if issue.Code == c.target.facts.Log.Damaged {
			e.differ(KindTargetUnreadable, "The target's metadata for this version is damaged. %s", issue.Detail)
		}
	}
	return nil
}

func (e *entry) leave(reason, format string, args ...any) {
	e.reason, e.detail = reason, fmt.Sprintf(format, args...)
}

func (e *entry) note(code, message string) {
	e.notes = append(e.notes, Note{Code: code, Message: message})
}
