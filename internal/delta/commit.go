package delta

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/xlate-tables/xlate/internal/jsonwalk"
	"github.com/xlate-tables/xlate/internal/limit"
)

// ReadCommit reads one commit.
func (l *Log) ReadCommit(ctx context.Context, version int64, detail Detail) (*Actions, error) {
	if commit, ok := l.staged[version]; ok {
		return l.readStaged(ctx, commit, detail)
	}
	var size int64
	if at, listed := l.commitIndex(version); listed {
		size = l.Commits[at].Size
	}
	return l.readJSON(ctx, CommitLocation(l.Root, version), size, detail)
}

// readJSON takes the file's size in the listing, or 0. A read that stops at the
// end of a line gives valid actions, so nothing else would show it.
func (l *Log) readJSON(ctx context.Context, location string, listedSize int64, detail Detail) (*Actions, error) {
	data, err := l.store.Read(ctx, location)
	if err != nil {
		return nil, err
	}
	if int64(len(data)) < listedSize {
		return nil, fmt.Errorf("%s: storage gave %d of the %d bytes that it lists; run the command again", location, len(data), listedSize)
	}
	actions, err := parseCommit(data, detail)
	if err != nil {
		return nil, &DamageError{location, err}
	}
	return actions, nil
}

func parseCommit(data []byte, detail Detail) (*Actions, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, errors.New("the file is empty, so it was truncated")
	}
	actions := &Actions{}
	if detail != NoFiles {
		const shortestAction = 32 // so that blank lines reserve no memory
		actions.Files = make([]FileAction, 0, min(bytes.Count(data, []byte{'\n'}), len(data)/shortestAction))
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if len(line) > limit.Line {
			past := fmt.Errorf("line %d is %w", number, limit.PastBytes(limit.Line))
			return nil, limit.WithNextStep(past, "translate a copy of the table that has a smaller schema or fewer statistics")
		}
		if len(bytes.TrimSpace(line)) == 0 || detail == NoFiles && isFileLine(line) {
			continue
		}
		w := jsonwalk.New(line)
		for name := range w.Members() {
			actions.read(w, name, detail)
		}
		if err := w.End(); errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, fmt.Errorf("line %d ends in the middle of an action, so the file is truncated", number)
		} else if errors.Is(err, limit.ErrPast) {
			return nil, fmt.Errorf("line %d is %w", number, err)
		} else if err != nil {
			return nil, actions.Protocol.explain(fmt.Errorf("line %d is not a valid action (%w)", number, err))
		}
	}
	return actions, nil
}

func isFileLine(line []byte) bool {
	return bytes.HasPrefix(line, []byte(`{"add":{`)) || bytes.HasPrefix(line, []byte(`{"remove":{`))
}

func (a *Actions) read(w *jsonwalk.Walker, name []byte, detail Detail) {
	if w.Peek() == 'n' {
		return
	}
	switch string(name) {
	case "add", "remove":
		action := readFileAction(w, string(name) == "remove", detail)
		if detail != NoFiles {
			a.Files = append(a.Files, action)
		}
	case "metaData":
		w.Fail(json.Unmarshal(w.Raw(), &a.Metadata))
	case "protocol":
		w.Fail(json.Unmarshal(w.Raw(), &a.Protocol))
	case "commitInfo":
		a.Info = readCommitInfo(w)
	case "sidecar":
		a.sidecars = append(a.sidecars, readFileAction(w, false, NoFiles).Path)
	case "txn", "cdc", "domainMetadata", "checkpointMetadata":
		// None of these changes which rows the table holds.
	default:
		if !slices.Contains(a.Unknown, string(name)) && len(a.Unknown) < 16 {
			a.Unknown = append(a.Unknown, string(name))
		}
	}
}

func readFileAction(w *jsonwalk.Walker, remove bool, detail Detail) FileAction {
	action := FileAction{Remove: remove, DataChange: true}
	for name := range w.Members() {
		if w.Peek() == 'n' {
			continue
		}
		switch string(name) {
		case "path":
			action.Path = w.Text()
		case "size":
			action.Size = w.Integer()
		case "deletionTimestamp":
			action.Deleted, _ = strconv.ParseInt(string(w.Raw()), 10, 64) // readers of rows ignore it
		case "dataChange":
			action.DataChange = string(w.Raw()) != "false"
		case "partitionValues":
			action.PartitionValues = string(w.Raw())
		case "deletionVector":
			w.Fail(json.Unmarshal(w.Raw(), &action.Vector))
		case "stats":
			if !remove && detail == WithStats && w.Peek() == '"' {
				action.stats = w.Raw()
				action.statsQuoted = true
			}
		}
	}
	if action.Path == "" {
		w.Fail(errors.New("a file has no path"))
	}
	return action
}

func readCommitInfo(w *jsonwalk.Walker) *CommitInfo {
	if w.Peek() != '{' {
		return nil
	}
	info := &CommitInfo{Text: map[string]string{}}
	info.JSON = strings.ToValidUTF8(string(w.Passed(func() { info.readText(w, true) })), "\uFFFD")
	return info
}

func (c *CommitInfo) readText(w *jsonwalk.Walker, top bool) {
	for name := range w.Members() {
		key := string(name)
		_, seen := c.Text[key]
		switch kind := w.Peek(); {
		case kind == '{' && top && key == "tags":
			c.readText(w, false)
		case seen && !top:
		case kind == '"':
			c.Text[key] = w.Text()
		case kind == '-' || kind-'0' <= 9:
			c.Text[key] = string(w.Raw())
		}
	}
}
