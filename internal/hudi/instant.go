package hudi

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The actions that matter here.
const (
	actionCommit    = "commit"
	actionDelta     = "deltacommit"
	actionReplace   = "replacecommit"
	actionClean     = "clean"
	actionRollback  = "rollback"
	actionRestore   = "restore"
	actionSavepoint = "savepoint"
)

// writesData lists every known action, and says whether it writes data files.
var writesData = map[string]bool{
	actionCommit: true, actionDelta: true, actionReplace: true, "compaction": true, "logcompaction": true, "clustering": true,
	actionClean: false, actionRollback: false, actionRestore: false, actionSavepoint: false, "indexing": false, "schemacommit": false,
}

// The states of an instant.
const (
	stateRequested = "requested"
	stateInflight  = "inflight"
	stateCompleted = "completed"
)

// skeletonInstant is the commit of a metadata-only bootstrap.
const skeletonInstant = "00000000000001"

// instant is one state of one action on the timeline. Hudi orders instants by
// comparing their times as text.
type instant struct {
	requested string
	completed string // empty in the older layout
	action    string
	state     string
	// location is the instant's own file, or the archive file that holds it.
	location string
	size     int64
	modified time.Time
	archived bool
}

func isInstant(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

var actionName = regexp.MustCompile(`^[A-Za-z][\w-]*$`)

// parseInstantName reads REQUESTED[_COMPLETED].ACTION[.STATE]. It reports false
// for any other file, such as a writer's temporary one or an editor's backup.
func parseInstantName(name string) (instant, bool) {
	times, rest, _ := strings.Cut(name, ".")
	requested, completed, hasCompletion := strings.Cut(times, "_")
	action, state, hasState := strings.Cut(rest, ".")
	switch {
	case !isInstant(requested), hasCompletion && !isInstant(completed), !actionName.MatchString(action):
		return instant{}, false
	case rest == stateInflight:
		action = actionCommit
		state = stateInflight
	case !hasState:
		state = stateCompleted
	case state != stateRequested && state != stateInflight:
		return instant{}, false
	}
	return instant{requested: requested, completed: completed, action: action, state: state}, true
}

func (i *instant) checkAction() error {
	if _, known := writesData[i.action]; !known {
		return fmt.Errorf("%s: instant %s has the unknown action %q, which may change the table's rows; "+
			"use a release of xlate that knows it",
			i.location, i.requested, i.action)
	}
	return nil
}

// instantTime reads an instant as a time on the zone's clocks.
func instantTime(text string, zone *time.Location) (time.Time, error) {
	const seconds = "20060102150405"
	if !isInstant(text) || len(text) != len(seconds) && len(text) < len(seconds)+3 {
		return time.Time{}, fmt.Errorf("the instant %q is not of the form yyyyMMddHHmmssSSS", text)
	}
	if strings.HasPrefix(text, "0000000000000") { // bootstrap commits, which precede all others
		return time.UnixMilli(int64(text[len(seconds)-1] - '0')).UTC(), nil
	}
	at, err := time.ParseInLocation(seconds, text[:len(seconds)], zone)
	if err != nil {
		return time.Time{}, fmt.Errorf("the instant %q is not a date and time", text)
	}
	millis, _ := strconv.Atoi((text + "999")[len(seconds):][:3]) // as Hudi pads the old, shorter form
	return at.Add(time.Duration(millis) * time.Millisecond).UTC(), nil
}
