package parquetfile

import (
	"github.com/xlate-tables/xlate/internal/history"
)

// GroupRows returns the number of rows in each row group.
func (f *Footer) GroupRows(location string) ([]int64, error) {
	var counts []int64
	t := &thrift{data: f.data}
	for id := range t.fields() {
		if id != 4 || f.malformed {
			continue
		}
		groups, _ := t.list()
		counts = make([]int64, groups)
		for i := range counts {
			for id := range t.fields() {
				if id == 3 {
					counts[i] = t.int()
				}
			}
		}
	}
	left := f.Rows
	for _, count := range counts {
		if count < 0 || count > left {
			return nil, unreadable(location, errThrift)
		}
		left -= count
	}
	if t.err != nil || f.malformed || left != 0 {
		return nil, unreadable(location, errThrift)
	}
	return counts, nil
}

// GroupStats is LeafStats for one row group. Statistics that cannot be decoded are unknown.
func (f *Footer) GroupStats(group, leaf int) Stats {
	at := group*len(f.parsed.leaves) + leaf
	if f.malformed || at >= len(f.chunks) {
		return Stats{Nulls: history.Unknown}
	}
	var stats Stats
	stats.merge(f.parsed.leaves[leaf], &f.chunks[at], f.data)
	return stats
}
