package hudi

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xlate-tables/xlate/internal/jsonwalk"
)

// decodeCommitJSON leaves whatever is unusual, and all errors, to the library.
func decodeCommitJSON(data []byte) (*commitRecord, error) {
	if record, ok := walkCommit(data); ok {
		return record, nil
	}
	return unmarshalCommit(data)
}

func unmarshalCommit(data []byte) (*commitRecord, error) {
	record := &commitRecord{}
	return record, json.Unmarshal(data, record, jsontext.AllowDuplicateNames(true))
}

var errUnusual = errors.New("it is not as Hudi writes it")

// walkCommit is quicker than unmarshalling. A sync reads every commit
// again, and they are nearly all write statistics.
func walkCommit(data []byte) (*commitRecord, bool) {
	if !utf8.Valid(data) || bytes.Contains(data, []byte(`\u`)) { // the walker passes broken characters
		return nil, false
	}
	record, w := &commitRecord{}, jsonwalk.New(data)
	for name := range w.Members() {
		var small any
		switch string(name) {
		case "partitionToWriteStats":
			record.walkWrites(w)
		case "partitionToReplaceFileIds":
			small = &record.Replaced
		case "extraMetadata":
			small = &record.Extra
		case "operationType":
			small = &record.Operation
		}
		if small != nil {
			w.Fail(json.Unmarshal(w.Raw(), small, jsontext.AllowDuplicateNames(true)))
		}
	}
	return record, w.End() == nil
}

func (r *commitRecord) walkWrites(w *jsonwalk.Walker) {
	if r.Writes != nil {
		w.Fail(errUnusual)
	}
	r.Writes = map[string][]writeStat{}
	var stats []writeStat
	for partition := range w.Members() {
		stats = stats[:0]
		for range w.Elements() {
			stats = append(stats, walkStat(w))
		}
		r.Writes[string(partition)] = append([]writeStat{}, stats...)
	}
}

func walkStat(w *jsonwalk.Walker) (stat writeStat) {
	text := func() string {
		if w.Peek() == 'n' {
			return ""
		}
		return w.Text()
	}
	for name := range w.Members() {
		switch string(name) {
		case "fileId":
			stat.FileID = text()
		case "path":
			stat.Path = text()
		case "prevCommit":
			stat.Previous = text()
		case "fileSizeInBytes":
			stat.Size = w.Integer()
		}
	}
	return stat
}
