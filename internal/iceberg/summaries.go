package iceberg

import (
	"fmt"

	ice "github.com/apache/iceberg-go"
	"github.com/zeebo/xxh3"

	"github.com/xlate-tables/xlate/internal/history"
)

// keepSummaries has the manifest checked against what its list says of its
// partition values, and checked again if a later list says otherwise.
func (r *manifestRef) keepSummaries(summaries []ice.FieldSummary) {
	r.summaries = summaries
	for i, s := range summaries {
		flags := uint64(i) << 4
		for bit, set := range []bool{s.ContainsNull, s.ContainsNaN == nil || *s.ContainsNaN, s.LowerBound == nil, s.UpperBound == nil} {
			if set {
				flags |= 1 << bit
			}
		}
		r.summaryHash += xxh3.HashSeed(valueOf(s.UpperBound), xxh3.HashSeed(valueOf(s.LowerBound), flags))
	}
}

// checkSummaries finds a live file that engines would skip, with its whole
// manifest, under a filter that the file matches.
func (m *manifest) checkSummaries(summaries []ice.FieldSummary) error {
	for i, s := range summaries[:min(len(summaries), len(m.spec.fields))] {
		// The bounds have the type that the column had when they were written.
		var left *entry
		for _, kind := range m.spec.kinds[i] {
			left = m.leftOut(i, s, kind)
			if left == nil {
				break
			}
		}
		if left != nil {
			return fmt.Errorf("the manifest list's summary of partition field %d leaves out the value %s of %s, so filters lose rows",
				m.spec.fieldIDs[i], left.partition[i].Format(m.spec.types[i]), left.recorded)
		}
	}
	return nil
}

// leftOut returns an entry whose value of a partition field a summary does not cover.
func (m *manifest) leftOut(field int, s ice.FieldSummary, kind history.Kind) *entry {
	lower, upper := boundValue(valueOf(s.LowerBound), kind), boundValue(valueOf(s.UpperBound), kind)
	for i := range m.entries {
		var covered bool
		switch value := m.entries[i].partition[field]; {
		case value.IsNull():
			covered = s.ContainsNull
		case value.IsNaN():
			covered = s.ContainsNaN == nil || *s.ContainsNaN
		case s.LowerBound != nil && s.UpperBound != nil:
			// Writers differ on the order of UUIDs.
			covered = kind == history.UUID || (lower.IsNull() || lower.Compare(value) <= 0) && (upper.IsNull() || upper.Compare(value) >= 0)
		}
		if !covered {
			return &m.entries[i]
		}
	}
	return nil
}
