package hudi

import (
	"context"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/xlate-tables/xlate/internal/history"
)

// stampCensus, on a version of a large table, shows a later partial scan whether the commits up to that version are still the
// same. A slow clock can add one among them at any time, and neither its name nor its file's time need give that away.
//
// It holds the archive's newest segment, and the sum of the active commits up to the version. Whichever of
// those are archived later lie in newer segments, so the rest of the archive need not be read.
const stampCensus = "xlate.hudi.census"

const censusLayout = "%x %x"

// census makes a scan's stamps.
type census struct {
	// archiveEnd is the id of the newest segment, or 0.
	archiveEnd uint64
	// sums has, for each active commit, the sum of it and those before it.
	sums []uint64
}

func newCensus(active []*instant, segments []segment) *census {
	c := &census{sums: make([]uint64, len(active))}
	if len(segments) > 0 {
		c.archiveEnd = segments[len(segments)-1].id()
	}
	var sum uint64
	for i, at := range active {
		sum += xxh3.HashString(at.requested)
		c.sums[i] = sum
	}
	return c
}

// stampCensus stamps a version from which a partial scan may start.
func (r *scanner) stampCensus(v *history.Version, route *route) {
	index, active := r.indexOf(v.ID)
	large := route.partial || len(r.live.groups.table().byID) > r.largeAbove
	if active && large && route.census != nil && !r.config.isMergeOnRead() {
		v.Carry[stampCensus] = fmt.Sprintf(censusLayout, route.census.archiveEnd, route.census.sums[index])
	}
}

// continueCensus reports whether the origin holds the commits that its translation did, and none after it is archived.
// The census is nil for a scan that continues no translation of a large table.
func (s *Source) continueCensus(ctx context.Context, origin int, stamps map[string]string) (next *census, same bool, err error) {
	var archiveEnd, stamped uint64
	if _, err := fmt.Sscanf(stamps[stampCensus], censusLayout, &archiveEnd, &stamped); err != nil {
		return nil, stamps[history.StampSourceTally] == "", nil
	}
	segments, err := listSegments(ctx, s.store, s.root, s.config)
	if err != nil {
		return nil, false, err
	}
	end := slices.IndexFunc(segments, func(held segment) bool { return held.id() == archiveEnd })
	if end < 0 && archiveEnd != 0 {
		return nil, false, nil // it was merged with others, or deleted
	}
	next = newCensus(s.commits, segments)
	sum := next.sums[origin]
	for _, newer := range segments[end+1:] {
		err := newer.read(ctx, false, func(entry archivedEntry) {
			if _, active := s.indexOf(entry.requested); writesData[entry.action] && !active {
				sum += xxh3.HashString(entry.requested)
			}
		})
		if err != nil {
			return nil, false, err
		}
	}
	return next, sum == stamped, nil
}
