package iceberg

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"
)

// clockSkew is how far, in milliseconds, engines let a log's times go backwards.
const clockSkew = 60_000

// check refuses what engines refuse to load.
func (m *metadata) check() error {
	for _, check := range []func() error{
		m.checkFields,
		m.checkSchemas,
		m.checkSpecs,
		m.checkSortOrder,
		m.checkSnapshots,
		m.checkRefs,
		m.checkLogs,
	} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (m *metadata) checkFields() error {
	for _, field := range []struct {
		name    string
		since   int
		present bool
	}{
		{"location", 1, m.Location != ""}, {"last-updated-ms", 1, m.Updated != nil}, {"last-column-id", 1, m.LastColumnID >= 0},
		{"current-schema-id", 1, m.SchemaID >= 0}, {"table-uuid", 2, m.UUID != uuid.Nil}, {"sort-orders", 2, m.SortOrders != nil},
		{"default-sort-order-id", 2, m.SortOrderID >= 0},
		{"default-spec-id", 2, m.SpecID >= 0},
		{"last-partition-id", 2, m.LastPartitionID != nil},
		{"last-sequence-number", 2, m.LastSequence != nil && *m.LastSequence != -1},
		{"next-row-id", 3, m.NextRowID != nil && *m.NextRowID >= 0},
	} {
		if !field.present && m.FormatVersion >= field.since {
			return fmt.Errorf("its %s is missing or invalid", field.name)
		}
	}
	if m.FormatVersion < 2 && m.LastSequence != nil || m.FormatVersion < 3 && (m.NextRowID != nil || len(m.EncryptionKeys) > 0) {
		return fmt.Errorf("it has fields of a later format version than its own, %d", m.FormatVersion)
	}
	return nil
}

func (m *metadata) checkSchemas() error {
	seen := map[int]bool{}
	for _, s := range m.Schemas {
		if s == nil {
			return errors.New("one of its schemas is null")
		} else if seen[s.ID] {
			return fmt.Errorf("it has two schemas with the id %d", s.ID)
		}
		seen[s.ID] = true
	}
	if !seen[m.SchemaID] {
		return fmt.Errorf("it lacks its current schema, %d", m.SchemaID)
	}
	return nil
}

func (m *metadata) checkSpecs() error {
	seen := map[int]bool{}
	for _, spec := range m.specs {
		if seen[spec.ID()] {
			return fmt.Errorf("it has two partition specs with the id %d", spec.ID())
		}
		seen[spec.ID()] = true
	}
	if !seen[m.SpecID] {
		return fmt.Errorf("it lacks its default partition spec, %d", m.SpecID)
	}
	return nil
}

func (m *metadata) checkSortOrder() error {
	order := m.sortOrder()
	if order == nil {
		return fmt.Errorf("it lacks its default sort order, %d", m.SortOrderID)
	}
	for _, field := range order.Fields {
		ids := field.SourceIDs
		if ids == nil {
			ids = []int{field.SourceID}
		}
		for _, id := range ids {
			if _, found := m.currentSchema().FindFieldByID(id); !found && order.ID != 0 {
				return fmt.Errorf("it is sorted by column %d, which its schema lacks", id)
			}
		}
	}
	return nil
}

func (m *metadata) checkSnapshots() error {
	for _, s := range m.listed {
		switch {
		case m.snapshots[s.id] != s:
			return fmt.Errorf("it has two snapshots with the id %d", s.id)
		case m.FormatVersion >= 2 && s.sequence > *m.LastSequence:
			return fmt.Errorf(
				"snapshot %d has the sequence number %d, which is past the table's last, %d",
				s.id,
				s.sequence,
				*m.LastSequence,
			)
		case m.FormatVersion >= 3 && s.firstRowID < 0:
			return fmt.Errorf("snapshot %d has a negative first-row-id", s.id)
		}
	}
	return nil
}

func (m *metadata) checkRefs() error {
	invalid := func(limit *int64) bool { return limit != nil && *limit <= 0 }
	for _, name := range slices.Sorted(maps.Keys(m.Refs)) {
		switch ref := m.Refs[name]; {
		case ref.SnapshotID == nil || ref.Type != "branch" && ref.Type != tagRef:
			return fmt.Errorf("the ref %q lacks its snapshot-id, or is neither a branch nor a tag", name)
		case invalid(ref.MinSnapshots) || invalid(ref.SnapshotAge) || invalid(ref.RefAge),
			ref.Type == tagRef && (ref.MinSnapshots != nil || ref.SnapshotAge != nil):
			return fmt.Errorf("the ref %q has invalid retention settings", name)
		case m.snapshots[*ref.SnapshotID] == nil:
			return fmt.Errorf("the ref %q names snapshot %d, which the table lacks", name, *ref.SnapshotID)
		case name == mainBranch && (m.CurrentID == nil || *m.CurrentID != *ref.SnapshotID):
			return fmt.Errorf("its main branch is at snapshot %d, which is not its current-snapshot-id", *ref.SnapshotID)
		}
	}
	return nil
}

func (m *metadata) checkLogs() error {
	check := func(name string, count int, millis func(i int) int64) error {
		for i := range count {
			next := *m.Updated
			if i+1 < count {
				next = millis(i + 1)
			}
			if next-millis(i) < -clockSkew {
				return fmt.Errorf("its %s has the time %d, which is later than the next entry's or than last-updated-ms", name, millis(i))
			}
		}
		return nil
	}
	return errors.Join(
		check("snapshot-log", len(m.log), func(i int) int64 { return m.log[i].millis }),
		check("metadata-log", len(m.MetadataLog), func(i int) int64 { return m.MetadataLog[i].Millis }),
	)
}
