package delta

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// NeverExpires is the deletion time, at the end of the year 9999, of a
// tombstone that retires a spelling of a path rather than its file. Once such a
// tombstone expired, Spark's VACUUM LITE would delete the file.
const NeverExpires = 253402300799000

// Identity is what makes two actions concern the same logical file.
type Identity struct{ Path, Vector string }

// Identity returns the action's path as the log spells it, and its vector.
func (a *FileAction) Identity() Identity { return Identity{a.Path, a.Vector.id()} }

// Misspelled reports whether Spark's VACUUM would fail to match the action to its file.
func (a *FileAction) Misspelled() bool {
	// The two forms of a local URI are equal to Spark.
	logged := strings.Replace(a.Path, "file:///", "file:/", 1)
	return Respell(logged) != logged
}

// HasSpellings reports whether writers disagree on how to spell a path in a log.
func HasSpellings(path string) bool {
	return strings.ContainsFunc(path, func(r rune) bool { return r >= utf8.RuneSelf || strings.ContainsRune("+!'()*:", r) })
}

// LastActions replays the log, and returns the last action on each logical file
// that is removed or whose path has several spellings, in the order of paths.
// An action with no deletion time is given that of its commit.
func (l *Log) LastActions(ctx context.Context) ([]FileAction, error) {
	last := map[Identity]FileAction{}
	take := func(actions *Actions) {
		committed, _ := actions.Info.millis("timestamp")
		for _, action := range actions.Files {
			if !action.Remove && !HasSpellings(action.Path) && !action.Misspelled() {
				delete(last, action.Identity())
				continue
			}
			action.stats = bytes.Clone(action.stats) // which lets go of the commit's text
			action.Deleted = cmp.Or(action.Deleted, committed)
			last[action.Identity()] = action
		}
	}
	first := l.UnbrokenFrom()
	if checkpoint := l.checkpointAtOrAfter(first - 1); first > 0 && checkpoint != nil {
		actions, err := l.ReadCheckpoint(ctx, checkpoint, WithStats)
		if err != nil {
			return nil, err
		}
		take(actions)
	}
	if err := l.commitsFrom(ctx, first, WithStats, func(_ int64, commit *Actions) { take(commit) }); err != nil {
		return nil, err
	}
	return slices.SortedFunc(maps.Values(last), func(a, b FileAction) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Vector.id(), b.Vector.id()))
	}), nil
}

// UnbrokenFrom returns the version from which every commit is there, up to the head.
func (l *Log) UnbrokenFrom() int64 {
	first := l.Head() + 1
	for _, commit := range slices.Backward(l.Commits) {
		if commit.Version != first-1 {
			break
		}
		first--
	}
	return first
}
