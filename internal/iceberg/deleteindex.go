package iceberg

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	ice "github.com/apache/iceberg-go"
	"github.com/zeebo/xxh3"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
)

// deleteFile is a live position delete file, deletion vector or equality
// delete file. Only uses changes once the step that added it is over.
type deleteFile struct {
	entry
	key  deleteKey
	hash uint64
	uses int
	// positions holds what a file that names several data files deletes in
	// each, and fault why that could not be read.
	positions map[string]*roaring64.Bitmap
	fault     error
	// equality is nil for other kinds of file.
	equality *equalityDelete
}

type deleteKey struct {
	recorded, referenced   string
	offset, rows, sequence int64
	partition              *partition
}

func (d *deleteFile) isVector() bool { return d.format == "PUFFIN" }

// deleteIndex finds the deletes that apply to a data file.
type deleteIndex struct {
	live   map[deleteKey]*deleteFile
	byPath map[string][]*deleteFile
	// global holds the equality deletes of unpartitioned specs.
	global          equalityList
	added, released []*deleteFile
	hadEquality     bool
}

func newDeleteIndex() deleteIndex {
	return deleteIndex{live: map[deleteKey]*deleteFile{}, byPath: map[string][]*deleteFile{}}
}

func (x *deleteIndex) release(files []*deleteFile) {
	for _, d := range files {
		d.uses--
		if d.uses == 0 {
			x.released = append(x.released, d)
		}
	}
}

func (x *deleteIndex) retain(e *entry, p *partition, scanner *keyScanner) *deleteFile {
	key := deleteKey{e.recorded, e.referenced, e.offset, e.rows, e.sequence, p}
	d := x.live[key]
	if d == nil {
		d = &deleteFile{entry: *e, key: key, hash: xxh3.HashString(fmt.Sprint(e.offset, e.rows, e.equalityIDs, e.recorded))}
		if e.content == ice.EntryContentEqDeletes {
			columns := scanner.keyOf(e.equalityIDs)
			d.equality = &equalityDelete{key: columns, claimed: columns.claimed(e.metrics, e.rows, nil)}
			x.hadEquality = true
		}
		d.metrics = nil
		x.live[key] = d
		x.added = append(x.added, d)
	}
	d.uses++
	return d
}

// settleDeletes indexes the step's changes to delete files, and touches the
// data files that they concern.
func (s *state) settleDeletes(ctx context.Context) error {
	x := &s.deletes
	added := x.added
	gone := slices.DeleteFunc(x.released, func(d *deleteFile) bool { return d.uses > 0 })
	x.added = nil
	x.released = nil
	if err := s.readShared(ctx, added); err != nil {
		return err
	}
	if err := s.readConcerned(ctx, slices.Concat(gone, added)); err != nil {
		return err
	}
	equality := map[*equalityList][]*deleteFile{}
	for _, d := range slices.Concat(gone, added) {
		if d.uses == 0 {
			delete(x.live, d.key)
			delete(s.foreign, d.path)
		} else {
			s.noteFormat(&d.entry, "PARQUET", "PUFFIN")
		}
		switch p := d.key.partition; {
		case d.content != ice.EntryContentEqDeletes:
			s.indexPositions(d)
		case p.spec.unpartitioned():
			equality[&x.global] = append(equality[&x.global], d)
		default:
			equality[&p.equality] = append(equality[&p.equality], d)
		}
	}
	for list, changed := range equality {
		*list = list.with(changed)
		if list != &x.global {
			s.touchPartition(changed[0].key.partition)
			continue
		}
		for _, p := range s.partitions {
			s.touchPartition(p)
		}
	}
	return nil
}

// readShared reads the position delete files whose entries do not say which
// data file they concern. Otherwise each would touch its whole partition.
func (s *state) readShared(ctx context.Context, added []*deleteFile) error {
	shared := slices.DeleteFunc(slices.Clone(added), func(d *deleteFile) bool {
		return d.content != ice.EntryContentPosDeletes || d.referenced != ""
	})
	store := s.source.store
	return parallel.Each(ctx, store.Parallelism(s.source.location), len(shared), func(ctx context.Context, i int) error {
		d := shared[i]
		d.positions, d.fault = readPositionDeletes(ctx, store, d.path)
		if history.IsLost(d.fault) {
			return nil
		}
		return d.fault
	})
}

func (s *state) touchPartition(p *partition) {
	for _, file := range p.files {
		s.touch(file)
	}
}

// indexPositions adds a file to the index, or takes it out if it has no uses.
func (s *state) indexPositions(d *deleteFile) {
	update := func(list []*deleteFile) []*deleteFile {
		if d.uses > 0 {
			return append(list, d)
		}
		return slices.DeleteFunc(list, func(other *deleteFile) bool { return other == d })
	}
	link := func(path string) {
		s.deletes.byPath[path] = update(s.deletes.byPath[path])
		if len(s.deletes.byPath[path]) == 0 {
			delete(s.deletes.byPath, path)
		}
		for file := range s.listings(path) {
			s.touch(file)
		}
	}
	if d.referenced != "" {
		link(d.referenced)
	}
	for path := range d.positions {
		link(path)
	}
	if p := d.key.partition; d.fault != nil {
		p.unread = update(p.unread)
		s.touchPartition(p)
	}
}

// deletesOf applies the specification's rules on which deletes reach a file.
func (s *state) deletesOf(file *dataFile, path string) history.Deletes {
	var positional []*deleteFile
	for _, d := range slices.Concat(s.deletes.byPath[file.recorded], file.partition.unread) {
		// Iceberg's own library ignores the partition of deletes that name one
		// file. A translation follows it; the verifier holds to the specification.
		anyPartition := d.referenced != "" && !s.source.options.Independent
		if d.sequence >= file.sequence && (d.key.partition == file.partition || anyPartition) {
			positional = append(positional, d)
		}
	}
	if slices.ContainsFunc(positional, (*deleteFile).isVector) {
		positional = slices.DeleteFunc(positional, func(d *deleteFile) bool { return !d.isVector() })
	}
	equality := [2]equalityList{file.partition.equality.after(file.sequence), s.deletes.global.after(file.sequence)}
	if len(positional)+len(equality[0].files)+len(equality[1].files) == 0 {
		return nil
	}
	deletes := &fileDeletes{
		source: s.source, recorded: file.recorded, path: path, partition: file.partition.values, positional: positional,
	}
	for _, d := range positional {
		deletes.effect += d.hash
	}
	deletes.hash = deletes.effect + equality[0].hash() + equality[1].hash()
	if file.deletes == nil {
		file.deletes = &deleteState{}
	}
	if len(equality[0].files)+len(equality[1].files) > 0 {
		r := s.followReach(file, equality)
		if len(r.files) > 0 && r.scanned == nil {
			r.scanned = &scanResult{once: s.isLast}
		}
		deletes.equality = r.files
		deletes.effect += r.hash
		deletes.scanned = r.scanned
	}
	return deletes
}

// equalityList is equality delete files in the order of their sequence numbers.
type equalityList struct {
	files []*deleteFile
	// sums holds the sum of the hashes of each file and those after it.
	sums []uint64
}

// with returns a list that has the changed files that are in use, and lacks the others.
func (l equalityList) with(changed []*deleteFile) equalityList {
	files := slices.DeleteFunc(slices.Concat(l.files, changed), func(d *deleteFile) bool { return d.uses == 0 })
	slices.SortStableFunc(files, func(a, b *deleteFile) int { return cmp.Compare(a.sequence, b.sequence) })
	sums := make([]uint64, len(files))
	sum := uint64(0)
	for i, d := range slices.Backward(files) {
		sum += d.hash
		sums[i] = sum
	}
	return equalityList{files, sums}
}

// after returns the deletes that are strictly newer than a sequence number.
func (l equalityList) after(sequence int64) equalityList {
	first := sort.Search(len(l.files), func(i int) bool { return l.files[i].sequence > sequence })
	return equalityList{l.files[first:], l.sums[first:]}
}

func (l equalityList) hash() uint64 {
	if len(l.sums) == 0 {
		return 0
	}
	return l.sums[0]
}
