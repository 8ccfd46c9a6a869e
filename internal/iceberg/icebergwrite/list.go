package icebergwrite

import (
	"slices"
	"strconv"
	"sync"
)

// rowsPerRepack is how many rows a manifest list gains before all are compressed anew.
const rowsPerRepack = 8

// listStart is the rows that a manifest list starts with, as one Avro block.
// Each list mostly repeats the one before, so several share it.
type listStart struct {
	manifests []*manifest
	block     func() []byte
}

func newListStart(manifests []*manifest) listStart {
	manifests = slices.Clone(manifests)
	return listStart{manifests, sync.OnceValue(func() []byte { return appendBlock(nil, true, len(manifests), joinRows(manifests)) })}
}

func joinRows(manifests []*manifest) []byte {
	rows := make([]byte, 0, sizeOfRows(manifests))
	for _, m := range manifests {
		rows = append(rows, m.row...)
	}
	return rows
}

func sizeOfRows(manifests []*manifest) (size int) {
	for _, m := range manifests {
		size += len(m.row)
	}
	return size
}

func (w *writer) listHeader(s *snapshot) []string {
	parent := "null"
	if s.ParentID != nil {
		parent = formatID(*s.ParentID)
	}
	header := []string{
		"avro.schema", w.listSchema, "snapshot-id", formatID(s.ID), "parent-snapshot-id", parent,
		"sequence-number", formatID(s.SequenceNumber), "format-version", strconv.Itoa(w.table.FormatVersion),
	}
	if s.FirstRowID != nil {
		header = append(header, "first-row-id", formatID(*s.FirstRowID))
	}
	return header
}

func (w *writer) stageList(s *snapshot) {
	header := w.listHeader(s)
	list := w.set.list
	if size := sizeOfRows(list); size < worthDeflating {
		w.files.stage(s.ManifestList, appendBlock(containerHeader(false, size, header...), false, len(list), joinRows(list)))
		return
	}
	shared := len(w.listStart.manifests)
	reusable := shared > 0 && shared <= len(list) && slices.Equal(w.listStart.manifests, list[:shared])
	if !reusable || len(list)-shared >= rowsPerRepack {
		w.listStart = newListStart(list)
	}
	start := w.listStart
	rest := list[len(w.listStart.manifests):]
	count := len(rest)
	rows := joinRows(rest)
	w.files.stageEncoded(s.ManifestList, func() []byte {
		first := start.block()
		return appendBlock(append(containerHeader(true, len(first)+len(rows), header...), first...), false, count, storedInDeflate(rows))
	})
}
