package hudi

import (
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xlate-tables/xlate/internal/jsonwalk"
)

// decodeCommitJSON walks the write statistics, which is quicker than unmarshalling
// them. They are nearly all of a commit, and a sync reads every commit again.
func decodeCommitJSON(data []byte) (*commitRecord, error) {
	if !utf8.Valid(data) {
		return nil, errors.New("it is not UTF-8")
	}
	record := &commitRecord{}
	w := jsonwalk.New(data)
	for name := range w.Members() {
		switch string(name) {
		case "partitionToWriteStats":
			record.readWrites(w)
		case "partitionToReplaceFileIds":
			unmarshalNext(w, &record.Replaced)
		case "extraMetadata":
			unmarshalNext(w, &record.Extra)
		case "operationType":
			record.Operation = readText(w)
		}
	}
	return record, w.End()
}

func unmarshalNext(w *jsonwalk.Walker, into any) {
	w.Fail(json.Unmarshal(w.Raw(), into, jsontext.AllowDuplicateNames(true)))
}

func (r *commitRecord) readWrites(w *jsonwalk.Walker) {
	if w.TakeNull() {
		r.Writes = nil
		return
	}
	if r.Writes == nil {
		r.Writes = map[string][]writeStat{}
	}
	var stats []writeStat
	for partition := range w.Members() {
		stats = stats[:0]
		if !w.TakeNull() {
			for range w.Elements() {
				stats = append(stats, readStat(w))
			}
		}
		r.Writes[string(partition)] = slices.Clone(stats)
	}
}

func readStat(w *jsonwalk.Walker) (stat writeStat) {
	if w.TakeNull() {
		return stat
	}
	for name := range w.Members() {
		switch string(name) {
		case "fileId":
			stat.FileID = readText(w)
		case "path":
			stat.Path = readText(w)
		case "prevCommit":
			stat.Previous = readText(w)
		case "fileSizeInBytes":
			stat.Size = 0
			if !w.TakeNull() {
				stat.Size = w.Integer()
			}
		}
	}
	return stat
}

func readText(w *jsonwalk.Walker) string {
	if w.TakeNull() {
		return ""
	}
	return w.Text()
}
