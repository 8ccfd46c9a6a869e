package iceberg

import (
	"context"
	"fmt"
	"sync"

	ice "github.com/apache/iceberg-go"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

// listsPerBatch is how many manifest lists are decoded as one stream.
const listsPerBatch = 32

const unknownSpec = -1

// manifestKey holds all that decides what a manifest's entries mean.
type manifestKey struct {
	path     string // as recorded
	sequence int64
	spec     int32 // unknownSpec where a version 1 snapshot names the manifest directly
	deletes  bool
	// repeat counts earlier mentions of the manifest in the same list.
	repeat int
	// summaryHash covers the summaries, where they are checked.
	summaryHash uint64
}

// manifestRef is a line of a manifest list.
type manifestRef struct {
	manifestKey
	length  int64
	addedBy int64
	live    int64 // entries that are added or existing, or history.Unknown
	// skipStats means that nobody needs the statistics of its entries.
	skipStats bool
	// summaries is nil unless they are to be checked.
	summaries []ice.FieldSummary
	// known is the manifest, if the step before listed it too.
	known *liveManifest
}

// manifestList is a snapshot's manifests, or why they are unknown.
type manifestList struct {
	location string
	data     []byte
	file     *container // lies in data
	refs     []manifestRef
	err      error
}

// listReader reads the manifest lists of a run of steps. For the verifier it
// reads a batch at a time.
type listReader struct {
	source  *Source
	steps   []step
	batches []listBatch
}

type listBatch struct {
	once  sync.Once
	lists []manifestList
}

func newListReader(source *Source, steps []step) *listReader {
	return &listReader{source, steps, make([]listBatch, len(steps)/listsPerBatch+1)}
}

// take returns a step's manifests, once.
func (r *listReader) take(ctx context.Context, i int) ([]manifestRef, error) {
	list := r.read(ctx, i)
	storage.Recycle(list.data)
	if list.err != nil || len(list.refs) > 0 || r.source.options.Independent {
		return list.refs, list.err
	}
	// A file cut just after its header is valid Avro.
	if total := summaryOf(r.steps[i].snapshot).get("total-data-files"); total != "" && total != "0" {
		return nil, damaged(list.location, "manifest list", fmt.Errorf("it is empty, but its snapshot has %s data files", total))
	}
	return nil, nil
}

func (r *listReader) read(ctx context.Context, i int) manifestList {
	if !r.source.options.Independent {
		list := r.source.readList(ctx, r.steps[i].snapshot)
		if list.file == nil {
			return list
		}
		list.err = decoding(list.location, "manifest list", func() error {
			file, shape, err := r.source.listShapes.usual(list.file, nil)
			if err == nil {
				list.refs, err = decodeListDirectly(file, shape)
			}
			return err
		})
		return list
	}
	b := &r.batches[i/listsPerBatch]
	b.once.Do(func() {
		first := i / listsPerBatch * listsPerBatch
		steps := r.steps[first:min(first+listsPerBatch, len(r.steps))]
		b.lists = make([]manifestList, len(steps))
		r.readBatch(ctx, steps, b.lists)
	})
	list := b.lists[i%listsPerBatch]
	b.lists[i%listsPerBatch] = manifestList{}
	return list
}

func (r *listReader) readBatch(ctx context.Context, steps []step, lists []manifestList) {
	err := parallel.Each(ctx, r.source.store.Parallelism(r.source.location), len(steps), func(ctx context.Context, i int) error {
		lists[i] = r.source.readList(ctx, steps[i].snapshot)
		return nil
	})
	byKind := map[string][]*manifestList{}
	for i := range lists {
		if list := &lists[i]; err != nil {
			list.err = err
		} else if list.file != nil {
			kind := list.file.kind()
			byKind[kind] = append(byKind[kind], list)
		}
	}
	for _, group := range byKind {
		if r.source.decodeLists(group) == nil {
			continue
		}
		for _, list := range group { // to find which is at fault
			list.err = r.source.decodeLists([]*manifestList{list})
		}
	}
}

func (s *Source) readList(ctx context.Context, snapshot *snapshot) manifestList {
	list := manifestList{location: s.location}
	if snapshot == nil {
		return list
	}
	if snapshot.list == "" {
		for _, path := range snapshot.manifests {
			list.refs = append(list.refs, manifestRef{manifestKey: manifestKey{path: path, spec: unknownSpec}, live: history.Unknown})
		}
		return list
	}
	list.location = s.resolve(snapshot.list)
	data, err := s.store.Read(ctx, list.location)
	if err != nil {
		list.err = missing(err, "manifest list", snapshot)
		return list
	}
	list.data = data
	list.file, err = parseContainer(data)
	if err != nil {
		list.err = damaged(list.location, "manifest list", err)
	}
	return list
}

// decodeLists decodes lists of one kind for the verifier. It restates usual ones
// too if iceberg-go refuses them, as it does any field that may be null.
func (s *Source) decodeLists(lists []*manifestList) error {
	// A translation never uses the summaries, so only a target's must be right.
	keepSummaries := s.table.Derived
	return decoding(lists[0].location, "manifest list", func() error {
		if s.listShapes.of(lists[0].file, listFields) != nil && decodeListsByLibrary(lists, keepSummaries) == nil {
			return nil
		}
		for _, list := range lists {
			restated, err := restate(list.file, nil)
			if err != nil {
				return err
			}
			list.file = restated
		}
		return decodeListsByLibrary(lists, keepSummaries)
	})
}
