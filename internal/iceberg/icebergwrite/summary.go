package icebergwrite

import "strconv"

// The measures that a snapshot's summary tracks.
const (
	dataFiles = iota
	records
	filesSize
	deleteFiles
	positionDeletes
	measureCount
)

var summaryKeys = [measureCount]struct{ total, added, removed string }{
	dataFiles:       {"total-data-files", "added-data-files", "deleted-data-files"},
	records:         {"total-records", "added-records", "deleted-records"},
	filesSize:       {"total-files-size", "added-files-size", "removed-files-size"},
	deleteFiles:     {"total-delete-files", "added-delete-files", "removed-delete-files"},
	positionDeletes: {"total-position-deletes", "added-position-deletes", "removed-position-deletes"},
}

type totals [measureCount]int64

func parseTotals(summary map[string]string) (t totals) {
	for i, keys := range summaryKeys {
		t[i], _ = strconv.ParseInt(summary[keys.total], 10, 64)
	}
	return t
}

func measure(entries [2][]entry) (t totals) {
	for _, e := range entries[dataContent] {
		t[dataFiles]++
		t[records] += e.rows
		t[filesSize] += e.size
	}
	for _, e := range entries[deleteContent] {
		if e.length > 0 {
			e.size = e.length // deletion vectors share their file
		}
		t[deleteFiles]++
		t[positionDeletes] += e.rows
		t[filesSize] += e.size
	}
	return t
}

// summarise moves the totals on by a change, and writes both into a summary.
func (t *totals) summarise(change fileChange, summary map[string]string) {
	gained, lost := measure(change.added), measure(change.removed)
	for i, keys := range summaryKeys {
		t[i] += gained[i] - lost[i]
		summary[keys.total] = formatID(t[i])
		if gained[i] != 0 {
			summary[keys.added] = formatID(gained[i])
		}
		if lost[i] != 0 {
			summary[keys.removed] = formatID(lost[i])
		}
	}
	summary["total-equality-deletes"] = "0"
}
