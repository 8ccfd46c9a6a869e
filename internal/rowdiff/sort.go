package rowdiff

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/xlate-tables/xlate/internal/tempfile"
)

// record is a row of one version.
type record struct {
	// key is empty for a row without one. Identity is the row under the later schema,
	// and shown, unless that is the same, the row under its own.
	key, identity, shown, partition []byte
	isLater, matches                bool
}

func (r *record) text() []byte {
	if len(r.shown) > 0 {
		return r.shown
	}
	return r.identity
}

func (r *record) fields() [4]*[]byte { return [4]*[]byte{&r.key, &r.identity, &r.shown, &r.partition} }

// set makes r a copy of another, in its own buffers.
func (r *record) set(other record) {
	r.isLater, r.matches = other.isLater, other.matches
	for i, field := range r.fields() {
		*field = append((*field)[:0], *other.fields()[i]...)
	}
}

const (
	laterFlag = 1 << iota
	matchesFlag
)

func (r *record) appendTo(dst []byte) []byte {
	for _, field := range r.fields() {
		dst = append(binary.AppendUvarint(dst, uint64(len(*field))), *field...)
	}
	var flags byte
	if r.isLater {
		flags |= laterFlag
	}
	if r.matches {
		flags |= matchesFlag
	}
	return append(dst, flags)
}

func decodeRecord(data []byte) (r record) {
	r.key, data = cutField(data)
	r.identity, data = cutField(data)
	r.shown, data = cutField(data)
	r.partition, data = cutField(data)
	r.isLater, r.matches = data[0]&laterFlag != 0, data[0]&matchesFlag != 0
	return r
}

func cutField(data []byte) (field, rest []byte) {
	length, width := binary.Uvarint(data)
	return data[width:][:length], data[width:][length:]
}

// compareEncoded orders records by key, then row. Shorter keys come first, which puts most numbers in order.
func compareEncoded(a, b []byte) int {
	keyA, restA := cutField(a)
	keyB, restB := cutField(b)
	if order := cmp.Or(len(keyA)-len(keyB), bytes.Compare(keyA, keyB)); order != 0 {
		return order
	}
	rowA, restA := cutField(restA)
	rowB, restB := cutField(restB)
	if order := bytes.Compare(rowA, rowB); order != 0 {
		return order
	}
	return cmp.Or(laterFirst(decodeRecord(a), decodeRecord(b)), bytes.Compare(restA, restB))
}

func laterFirst(a, b record) int {
	switch {
	case a.isLater == b.isLater:
		return 0
	case a.isLater:
		return -1
	default:
		return 1
	}
}

// sorter is an external merge sort. Its add is safe for concurrent use.
type sorter struct {
	mu     sync.Mutex
	memory int
	// held has the records in memory, which lie in blocks, and size counts their bytes.
	held           [][]byte
	block, encoded []byte
	size           int
	// file holds the sorted runs, each of which ends at one of ends.
	file *tempfile.File
	ends []int64
}

func newSorter(memory int) *sorter { return &sorter{memory: cmp.Or(memory, defaultMemory)} }

func (s *sorter) add(r record) error {
	const largestBlock, overhead = 1 << 20, 32
	s.mu.Lock()
	defer s.mu.Unlock()
	s.encoded = r.appendTo(s.encoded[:0])
	if cap(s.block)-len(s.block) < len(s.encoded) {
		s.block = make([]byte, 0, max(min(s.size, largestBlock), len(s.encoded)))
	}
	s.block = append(s.block, s.encoded...)
	s.held = append(s.held, s.block[len(s.block)-len(s.encoded):])
	s.size += len(s.encoded) + overhead
	if s.size > s.memory {
		return s.spill()
	}
	return nil
}

func diskError(err error) error {
	return fmt.Errorf("the changed rows are too many for memory, and sorting them on disk failed: %w; set TMPDIR to a folder with room", err)
}

func (s *sorter) spill() (err error) {
	if s.file == nil {
		s.file, err = tempfile.Create("diff")
		if err != nil {
			return diskError(err)
		}
	}
	slices.SortFunc(s.held, compareEncoded)
	out := bufio.NewWriterSize(s.file, 1<<20)
	for _, data := range s.held {
		_, _ = out.Write(append(binary.AppendUvarint(out.AvailableBuffer(), uint64(len(data))), data...)) // Flush reports it
	}
	if err := out.Flush(); err != nil {
		return diskError(err)
	}
	end, err := s.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return diskError(err)
	}
	s.ends = append(s.ends, end)
	clear(s.held)
	s.held = s.held[:0]
	s.size = 0
	return nil
}

func (s *sorter) close() { s.file.Discard() }

// each passes on the records in order. Their bytes last until the next.
func (s *sorter) each(ctx context.Context, take func(record) error) error {
	if s.file != nil {
		return s.merge(ctx, take)
	}
	slices.SortFunc(s.held, compareEncoded)
	for _, data := range s.held {
		if err := cmp.Or(ctx.Err(), take(decodeRecord(data))); err != nil {
			return err
		}
	}
	return nil
}

func (s *sorter) merge(ctx context.Context, take func(record) error) error {
	if err := s.spill(); err != nil {
		return err
	}
	var open runs
	var start int64
	for _, end := range s.ends {
		r := &run{in: bufio.NewReaderSize(io.NewSectionReader(s.file, start, end-start), 32<<10)}
		start = end
		more, err := r.advance()
		if err != nil {
			return err
		}
		if more {
			heap.Push(&open, r)
		}
	}
	for len(open) > 0 {
		if err := cmp.Or(ctx.Err(), take(decodeRecord(open[0].head))); err != nil {
			return err
		}
		switch more, err := open[0].advance(); {
		case err != nil:
			return err
		case more:
			heap.Fix(&open, 0)
		default:
			heap.Pop(&open)
		}
	}
	return nil
}

// run reads one sorted part of the file.
type run struct {
	in   *bufio.Reader
	head []byte
}

func (r *run) advance() (more bool, err error) {
	length, err := binary.ReadUvarint(r.in)
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	if err == nil {
		r.head = slices.Grow(r.head[:0], int(length))[:length]
		_, err = io.ReadFull(r.in, r.head)
	}
	if err != nil {
		return false, diskError(err)
	}
	return true, nil
}

// runs is a heap, with the run that has the least record first.
type runs []*run

func (r *runs) Len() int           { return len(*r) }
func (r *runs) Less(i, j int) bool { return compareEncoded((*r)[i].head, (*r)[j].head) < 0 }
func (r *runs) Swap(i, j int)      { (*r)[i], (*r)[j] = (*r)[j], (*r)[i] }
func (r *runs) Push(added any)     { *r = append(*r, added.(*run)) }

func (r *runs) Pop() any {
	last := (*r)[len(*r)-1]
	*r = (*r)[:len(*r)-1]
	return last
}
