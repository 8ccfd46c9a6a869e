package iceberg

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
)

// state is the live files of one snapshot. Moving it to another snapshot costs
// only the manifests in which the two differ.
type state struct {
	source     *Source
	manifests  map[manifestKey]*liveManifest
	listed     []*liveManifest      // the same, in their list's order
	files      map[uint64]*dataFile // by the hash of the recorded path
	partitions map[string]*partition
	deletes    deleteIndex
	// foreign holds the live files that are not plain Parquet, with what they are.
	foreign map[string]string
	repeats repeats
	// touched holds the files that the current step may change.
	touched []touch
	step    int
	key     []byte
	specs   []int32 // of the live data files
	schema  *schema
	scans   scanCost
	// trustsBounds lets the manifests rule equality deletes out. The verifier goes by the files themselves.
	trustsBounds, keepsMetrics bool
	// isLast means that no step follows the current one.
	isLast bool
	// visit, if set, is shown the next step's files in place of their being listed.
	visit   func(*history.File)
	visited history.File
	share   func(string) string // see history.Scan
	// unread holds the manifests that a partial scan left out at its start, newest first, and unreadIn their snapshot.
	unread   []*liveManifest
	unreadIn *snapshot
}

type liveManifest struct {
	key     manifestKey
	place   int // among the listed
	spec    *spec
	lacking string // see manifest
	files   []*dataFile
	deletes []*deleteFile
	step    int // the last one that listed it
	// unread is its line in a list, until a partial scan has needed its files.
	unread *manifestRef
}

// partition is one tuple of one spec.
type partition struct {
	spec   *spec
	values []history.PartitionValue
	files  []*dataFile
	// equality is replaced, never changed: yielded files refer to it.
	equality equalityList
	// unread holds position delete files that may name any of the files.
	unread []*deleteFile
}

// dataFile is a live listing of a file. There is one for each, so it is kept small.
type dataFile struct {
	recorded             string
	size, rows, sequence int64
	statsHash            uint64
	partition            *partition
	next                 *dataFile // with the same hash of its path
	deletes              *deleteState
	place                int32 // among its partition's files
	touch                int32 // one more than its index among the touched, or zero
}

// deleteState is what a file that has had deletes keeps of them.
type deleteState struct {
	yielded history.Deletes
	reach   *reach // nil unless the table has had equality deletes
}

// touch is what the current step does to a file.
type touch struct {
	file           *dataFile
	metrics        *metrics // if the step lists it anew
	isNew, leaving bool
}

func newState(source *Source) *state {
	return &state{
		source: source, manifests: map[manifestKey]*liveManifest{}, files: map[uint64]*dataFile{},
		partitions: map[string]*partition{}, deletes: newDeleteIndex(), foreign: map[string]string{},
	}
}

// recognise finds the live manifests among those of the next step. A list
// mostly repeats the one before, so that few need looking up.
func (s *state) recognise(refs []manifestRef) {
	next := 0
	for i := range refs {
		ref := &refs[i]
		if next < len(s.listed) && s.listed[next].key == ref.manifestKey {
			ref.known = s.listed[next]
		} else {
			ref.known = s.manifests[ref.manifestKey]
		}
		if ref.known != nil {
			next = ref.known.place + 1
		}
	}
}

// specsAfter returns the specs of the data files that a step will leave live.
func (s *state) specsAfter(f *fetched) []int32 {
	if f.fault != nil && s.specs != nil {
		return s.specs
	}
	s.specs = s.listedSpecs(f)
	return s.specs
}

func (s *state) listedSpecs(f *fetched) []int32 {
	var ids []int32
	for i := range f.refs {
		var id int32
		switch ref := &f.refs[i]; {
		case ref.deletes || f.fault != nil:
			continue
		case ref.known != nil:
			id = ref.known.spec.id
		default:
			id = f.manifests[ref.manifestKey].spec.id
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	if len(ids) == 0 {
		// Unlike the default spec, this stays the same as the table evolves.
		return []int32{s.source.schemas.firstSpec}
	}
	slices.Sort(ids)
	return ids
}

// advance moves to the snapshot that f describes, and records the difference in v.
func (s *state) advance(ctx context.Context, f *fetched, schema *schema, v *history.Version) error {
	s.step++
	for i := range f.refs {
		if live := f.refs[i].known; live != nil {
			live.step = s.step
		}
	}
	relist := !s.source.options.Independent && s.gainsPartitionColumn(schema)
	if err := s.readUnread(ctx, func(live *liveManifest) bool { return relist || live.step != s.step }, nil); err != nil {
		return err
	}
	for _, live := range s.listed {
		if live.step != s.step {
			delete(s.manifests, live.key)
			for _, file := range live.files {
				s.touch(file).leaving = true
			}
			s.deletes.release(live.deletes)
		}
	}
	entries := 0
	for _, m := range f.manifests {
		entries += len(m.entries)
	}
	s.makeRoom(entries)
	clear(s.listed)
	s.listed = s.listed[:0]
	for i := range f.refs {
		ref := &f.refs[i]
		live := f.refs[i].known
		if live == nil {
			live = s.admit(ref, f.manifests[ref.manifestKey])
			delete(f.manifests, ref.manifestKey) // a first step has every live entry
		}
		live.place = i
		s.listed = append(s.listed, live)
	}
	if err := s.settleDeletes(ctx); err != nil {
		return err
	}
	if err := s.keepMetrics(ctx, f); err != nil {
		return err
	}
	s.schema = schema
	if relist {
		for _, p := range s.partitions {
			s.touchPartition(p)
		}
	}
	s.emit(v, relist)
	return nil
}

// makeRoom spares a large step from growing its lists again and again.
func (s *state) makeRoom(entries int) {
	s.touched = slices.Grow(s.touched, entries)
	if len(s.files) == 0 {
		s.files = make(map[uint64]*dataFile, entries)
	}
}

// gainsPartitionColumn reports whether all files now have an identity value
// that some lacked. A target can then partition by it, given every file again.
func (s *state) gainsPartitionColumn(next *schema) bool {
	return s.schema != nil && s.schema != next && slices.ContainsFunc(next.Partition, func(field history.PartitionField) bool {
		return field.Transform == history.Identity && !s.schema.PartitionedBy(field.Key)
	})
}

func (s *state) admit(ref *manifestRef, m *manifest) *liveManifest {
	live := s.enter(ref, m.spec)
	s.fill(live, m)
	return live
}

func (s *state) enter(ref *manifestRef, spec *spec) *liveManifest {
	live := &liveManifest{key: ref.manifestKey, spec: spec, step: s.step}
	live.key.path = strings.Clone(ref.path) // which lets go of the rest of the list
	s.manifests[live.key] = live
	return live
}

func (s *state) fill(live *liveManifest, m *manifest) {
	live.lacking = m.lacking
	if !live.key.deletes {
		live.files = make([]*dataFile, 0, len(m.entries))
	}
	var p *partition
	for i := range m.entries {
		e := &m.entries[i]
		if i == 0 || !slices.Equal(e.partition, m.entries[i-1].partition) {
			p = s.partition(m.spec, e.partition)
		}
		if live.key.deletes {
			live.deletes = append(live.deletes, s.deletes.retain(e, p, s.source.scanner))
		} else {
			live.files = append(live.files, s.list(e, p))
		}
	}
}

func (s *state) partition(spec *spec, values []history.Value) *partition {
	s.key = append(strconv.AppendInt(s.key[:0], int64(spec.id), 10), '/')
	for _, value := range values {
		s.key = value.AppendKey(s.key)
	}
	p := s.partitions[string(s.key)]
	if p == nil {
		p = &partition{spec: spec}
		for i, value := range values {
			p.values = append(p.values, history.PartitionValue{PartitionField: spec.fields[i], Value: value})
		}
		s.partitions[string(s.key)] = p
	}
	return p
}

// list makes an entry live. One that only moved between manifests keeps its record.
func (s *state) list(e *entry, p *partition) *dataFile {
	var statsHash uint64
	if s.source.options.Independent && e.metrics != nil {
		statsHash = e.metrics.hash()
	}
	hash := xxh3.HashString(e.recorded)
	first := s.files[hash]
	for file := first; file != nil; file = file.next {
		same := file.recorded == e.recorded && file.partition == p &&
			file.statsHash == statsHash && file.size == e.size && file.rows == e.rows
		// A translation adds a live path again only if its bytes are new.
		same = same && (file.sequence == e.sequence || !s.source.table.Derived)
		if same && file.touch > 0 && s.touch(file).leaving {
			*s.touch(file) = touch{file: file, metrics: e.metrics}
			file.sequence = e.sequence
			return file
		}
	}
	if s.share != nil {
		e.recorded = s.share(e.recorded)
	}
	file := &dataFile{
		recorded: e.recorded, size: e.size, rows: e.rows, sequence: e.sequence, statsHash: statsHash,
		partition: p, next: first, place: int32(len(p.files)),
	}
	if s.isListed(e.recorded) {
		s.repeats.count(e.recorded, 1)
	}
	s.files[hash] = file
	p.files = append(p.files, file)
	*s.touch(file) = touch{file: file, metrics: e.metrics, isNew: true}
	s.noteFormat(e, "PARQUET")
	return file
}

// listings yields each live listing of a recorded path.
func (s *state) listings(recorded string) iter.Seq[*dataFile] {
	return func(yield func(*dataFile) bool) {
		for file := s.files[xxh3.HashString(recorded)]; file != nil; file = file.next {
			if file.recorded == recorded && !yield(file) {
				return
			}
		}
	}
}

func (s *state) unlist(file *dataFile, path string) {
	p := file.partition
	last := len(file.partition.files) - 1
	p.files[last].place = file.place
	p.files[file.place] = p.files[last]
	p.files = slices.Delete(p.files, last, last+1)
	hash := xxh3.HashString(file.recorded)
	switch first := s.files[hash]; {
	case first != file:
		for first.next != file {
			first = first.next
		}
		first.next = file.next
	case file.next != nil:
		s.files[hash] = file.next
	default:
		delete(s.files, hash)
	}
	if s.isListed(file.recorded) {
		s.repeats.count(file.recorded, -1)
		return
	}
	delete(s.foreign, path)
}

// touch returns a pointer that lasts until another file is touched.
func (s *state) touch(file *dataFile) *touch {
	if file.touch == 0 {
		s.touched = append(s.touched, touch{file: file})
		file.touch = int32(len(s.touched))
	}
	return &s.touched[file.touch-1]
}

func (s *state) emit(v *history.Version, relist bool) {
	for _, t := range s.touched {
		t.file.touch = 0
		s.emitFile(v, t, relist)
	}
	s.touched = nil
	s.visit = nil
	slices.SortFunc(v.Removed, byPath)
	slices.SortFunc(v.Added, byPath)
}

func byPath(a, b *history.File) int { return strings.Compare(a.Path, b.Path) }

func (s *state) emitFile(v *history.Version, t touch, relist bool) {
	file := t.file
	old := history.File{Size: file.size, Rows: file.rows, Partition: file.partition.values, Deletes: valueOf(file.deletes).yielded}
	old.Path = s.source.resolve(file.recorded)
	if t.leaving {
		v.Removed = append(v.Removed, new(old))
		s.unlist(file, old.Path)
		return
	}
	deletes := s.deletesOf(file, old.Path)
	if !t.isNew {
		if !relist && history.DeletesID(old.Deletes) == history.DeletesID(deletes) {
			return
		}
		v.Removed = append(v.Removed, new(old))
	}
	added := &s.visited
	if s.visit == nil {
		added = new(history.File)
	}
	*added = old
	added.Deletes = deletes
	if file.deletes != nil {
		file.deletes.yielded = deletes
	}
	if t.metrics == nil && s.visit == nil && deletes != nil && deletes.NeedsScan() {
		t.metrics = file.reach().metrics // or its footer would be read for every version that deletes more
	}
	if t.metrics != nil {
		added.Stats = &fileStats{t.metrics, s.schema}
	}
	if s.visit != nil {
		s.visit(added)
	} else {
		v.Added = append(v.Added, added)
	}
}

func (s *state) noteFormat(e *entry, readable ...string) {
	// Without a table key, engines ignore a file's key metadata. Its footer still shows whether it is encrypted.
	if e.keyed && s.source.metadata.encrypts() {
		s.foreign[s.source.resolve(e.recorded)] = "encrypted"
	} else if !slices.Contains(readable, e.format) {
		s.foreign[s.source.resolve(e.recorded)] = e.format
	}
}

func (s *state) issues() []history.Issue {
	var issues []history.Issue
	if s.scans.dataFiles > 0 && !s.source.options.Independent {
		issues = append(issues, s.scans.issue())
	}
	if at := slices.IndexFunc(s.listed, func(m *liveManifest) bool { return m.lacking != "" }); at >= 0 {
		m := s.listed[at]
		issues = append(issues, history.Issue{
			Code:    finding.PartitionValueAmbiguous,
			Subject: m.lacking,
			Detail: fmt.Sprintf("The manifest %s lacks the partition field %s. "+
				"The plan and Spark read that column as null, whatever the files hold.",
				s.source.resolve(m.key.path), m.lacking),
		})
	}
	if len(s.foreign) == 0 {
		return issues
	}
	examples := map[string]string{}
	for path, kind := range s.foreign {
		if example, ok := examples[kind]; !ok || path < example {
			examples[kind] = path
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(examples)) {
		issues = append(issues, history.Issue{
			Code:    finding.FileFormatUnsupported,
			Subject: kind,
			Detail:  fmt.Sprintf("The table has %s files, such as %s.", kind, examples[kind]),
		})
	}
	return issues
}
