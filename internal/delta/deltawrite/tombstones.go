package deltawrite

import (
	"context"
	"time"

	"github.com/xlate-tables/xlate/internal/delta"
)

// appendVacuumGuards adds the actions, none of which changes a row, without
// which VACUUM would delete files that the table needs.
//
// It repeats the removes made since a time, if one is given: our checkpoints
// hold no tombstones, so VACUUM would judge those files by their own age. And it
// moves each file that the log misspells to the spelling that Spark matches.
func appendVacuumGuards(ctx context.Context, data []byte, log *delta.Log, since *time.Time) ([]byte, error) {
	actions, err := log.LastActions(ctx)
	if err != nil {
		return nil, err
	}
	logged := make(map[delta.Identity]delta.FileAction, len(actions))
	for _, action := range actions {
		logged[action.Identity()] = action
	}
	var restated []delta.FileAction
	for _, action := range actions {
		if !action.Misspelled() {
			if action.Remove && since != nil && action.Deleted >= since.UnixMilli() {
				restated = append(restated, action)
			}
			continue
		}
		data = appendRemove(data, recordOf(&action), time.UnixMilli(delta.NeverExpires), false)
		action.Path = delta.Respell(action.Path)
		if respelled, known := logged[action.Identity()]; known && action.Remove {
			restated = append(restated, respelled)
		} else if action.Deleted != delta.NeverExpires {
			restated = append(restated, action)
		}
	}
	return appendRestated(data, restated), nil
}

// appendRestated writes each logical file once, and prefers its add. Adds come
// last, for the readers to which two spellings are one file.
func appendRestated(data []byte, actions []delta.FileAction) []byte {
	var adds []byte
	written := map[delta.Identity]bool{}
	for _, action := range actions {
		if !action.Remove && !written[action.Identity()] {
			r := recordOf(&action)
			r.modified = action.Deleted
			adds = appendAdd(adds, r, action.StatsJSON(), appendString, false)
			written[action.Identity()] = true
		}
	}
	for _, action := range actions {
		if !written[action.Identity()] {
			data = appendRemove(data, recordOf(&action), time.UnixMilli(action.Deleted), false)
			written[action.Identity()] = true
		}
	}
	return append(data, adds...)
}
