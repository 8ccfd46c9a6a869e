package iceberg

import (
	"bytes"
	"context"
	"fmt"
	"strconv"

	ice "github.com/apache/iceberg-go"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// The field ids of a position delete file's columns.
const (
	deletedPathID     = 2147483546
	deletedPositionID = 2147483545
)

// entry is a live line of a manifest.
type entry struct {
	content      ice.ManifestEntryContent
	recorded     string // the path as written, which is what deletes match
	format       string
	keyed        bool // it has key metadata
	size, rows   int64
	sequence     int64
	partition    []history.Value
	metrics      *metrics // nil if there are none
	*deleteScope          // nil for a data file
}

// deleteScope says what a delete file deletes.
type deleteScope struct {
	path           string // of the delete file itself
	equalityIDs    []int
	referenced     string
	offset, length int64 // of a deletion vector
}

// inherit gives an entry its manifest's sequence number, where it may have it.
func (e *entry) inherit(status ice.ManifestEntryStatus, ref manifestRef) {
	if e.sequence < 0 && (status == ice.EntryStatusADDED || ref.sequence == 0) {
		e.sequence = ref.sequence
	}
}

// manifest is a manifest's live entries.
type manifest struct {
	spec    *spec
	entries []entry
	// lacking names an identity partition field for which the manifest has no values, if any.
	lacking string
}

func (s *Source) readManifest(ctx context.Context, ref manifestRef, snapshot *snapshot) (*manifest, error) {
	location := s.resolve(ref.path)
	data, err := s.store.Read(ctx, location)
	if err != nil {
		return nil, missing(err, "manifest", snapshot)
	}
	defer storage.Recycle(data)
	var m *manifest
	err = decoding(location, "manifest", func() (err error) {
		m, err = s.decodeManifest(data, ref)
		if err != nil {
			return err
		}
		if int64(len(data)) < ref.length && (ref.live == history.Unknown || int64(len(m.entries)) < ref.live) {
			return fmt.Errorf("it has %d of its %d bytes", len(data), ref.length)
		}
		for i := range m.entries {
			if err := s.finishEntry(&m.entries[i]); err != nil {
				return err
			}
		}
		return m.checkSummaries(ref.summaries)
	})
	return m, err
}

func (s *Source) finishEntry(e *entry) error {
	switch {
	case e.sequence < 0:
		return fmt.Errorf("the entry of %s has no sequence number", e.recorded)
	case e.size < 0 || e.rows < 0:
		return fmt.Errorf("the entry of %s has a negative size or row count", e.recorded)
	case e.content == ice.EntryContentEqDeletes && len(e.equalityIDs) == 0:
		return fmt.Errorf("the equality deletes in %s name no columns", e.recorded)
	}
	if e.deleteScope != nil {
		e.path = s.resolve(e.recorded)
	}
	if e.content == ice.EntryContentPosDeletes && e.referenced == "" && e.metrics != nil {
		if lower := boundOf(e.metrics.lower, deletedPathID); bytes.Equal(lower, boundOf(e.metrics.upper, deletedPathID)) {
			e.referenced = string(lower)
		}
	}
	return nil
}

func (s *Source) specByID(id int32) (*spec, error) {
	if found := s.schemas.specs[id]; found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("it uses partition spec %d, which the table lacks", id)
}

func (s *Source) decodeManifest(data []byte, ref manifestRef) (*manifest, error) {
	file, err := parseContainer(data)
	if err != nil {
		return nil, err
	}
	if ref.spec == unknownSpec {
		id, _ := strconv.ParseInt(string(file.specID), 10, 32) // 0 when absent
		ref.spec = int32(id)
	}
	spec, err := s.specByID(ref.spec)
	if err != nil {
		return nil, err
	}
	file, shape, err := s.manifestShapes.usual(file, spec)
	if err != nil {
		return nil, err
	}
	var m *manifest
	if s.options.Independent {
		m, err = s.decodeByLibrary(file, ref, spec)
	} else {
		m, err = decodeManifestDirectly(file, shape, ref, spec)
	}
	if err != nil {
		return nil, err
	}
	tuple := fieldsOf(fieldsOf(shape, dataFileID), partitionID)
	for i, id := range spec.fieldIDs {
		if !hasSlot(tuple, id) && spec.fields[i].Transform == history.Identity && len(m.entries) > 0 {
			m.lacking = spec.names[i]
		}
	}
	return m, nil
}

// decodeByLibrary restates a usual file too if iceberg-go, which is stricter than engines, refuses it.
func (s *Source) decodeByLibrary(file *container, ref manifestRef, spec *spec) (*manifest, error) {
	if m, err := s.decoders.decode(file, ref, spec); err == nil {
		return m, nil
	}
	restated, err := restate(file, spec)
	if err != nil {
		return nil, err
	}
	return s.decoders.decode(restated, ref, spec)
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func missing(err error, kind string, snapshot *snapshot) error {
	if history.IsLost(err) {
		return fmt.Errorf(
			"a %s of snapshot %d is missing: %w; restore it, or give --rewrite-prefix if the table has moved",
			kind,
			snapshot.id,
			err,
		)
	}
	return err
}
