package icebergwrite

import (
	"context"
	"math/bits"
)

const (
	// Tiers hold manifests of 1 to 15 entries, 16 to 255, and 256 to 4095.
	// Larger ones are left alone.
	tierBits  = 4
	tierCount = 3
	// entryCost is roughly how many manifest list rows weigh as much as one entry.
	entryCost = 8
	// A tier is merged from minMerged members on, and a small one at maxSmall at the latest.
	minMerged, maxSmall = 8, 64
)

// tier is the manifests of one kind and about one size.
type tier struct {
	specID  int
	content content
	level   int

	members, entries int64
	// listed is how many rows the members have taken in manifest lists.
	listed int64
}

func (t *tier) holds(m *manifest) bool {
	return t.specID == m.specID && t.content == m.content && t.level == levelOf(m)
}

func levelOf(m *manifest) int { return (bits.Len64(uint64(m.live)) - 1) / tierBits }

// due reports whether listing the members again and again has by now cost as
// much as rewriting them once. That keeps the bytes written within a logarithm
// of the changes, and spares large commits a rewrite that would not pay.
func (t *tier) due() bool {
	return t.members >= minMerged && t.listed >= entryCost*t.entries || t.level < tierCount-1 && t.members >= maxSmall
}

// merge combines the earlier snapshots' manifests of each tier that is due.
func (s *manifestSet) merge(ctx context.Context) error {
	mergeable := func(m *manifest) bool { return m.sequence < s.sequence && levelOf(m) < tierCount }
	var tiers []tier
	for _, m := range s.list {
		if !mergeable(m) {
			continue
		}
		at := 0
		for at < len(tiers) && !tiers[at].holds(m) {
			at++
		}
		if at == len(tiers) {
			tiers = append(tiers, tier{specID: m.specID, content: m.content, level: levelOf(m)})
		}
		t := &tiers[at]
		t.members++
		t.entries += m.live
		t.listed += s.sequence - m.sequence
	}
	for _, t := range tiers {
		if !t.due() {
			continue
		}
		members := map[*manifest]bool{}
		for _, m := range s.list {
			members[m] = mergeable(m) && t.holds(m)
		}
		if err := s.combine(ctx, t, s.take(members)); err != nil {
			return err
		}
	}
	return nil
}

func (s *manifestSet) combine(ctx context.Context, t tier, members []*manifest) error {
	var pending []entry
	flush := func() error {
		entries := pending
		pending = nil
		return s.write(ctx, t.content, s.specs.byID(t.specID), entries, maxEntries)
	}
	err := s.each(ctx, members, func(_ *manifest, entries []entry) error {
		for _, e := range entries {
			e.status = existing
			pending = append(pending, e)
		}
		if len(pending) >= maxEntries/2 {
			return flush()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}
