package paimon

import (
	"fmt"

	"github.com/zeebo/xxh3"
)

// stampTotals lets a partial scan start from a version of a large table. It holds the totals, to which the unread buckets add.
// It vouches that no bucket has an issue, that every manifest's bounds hold, and that no file is astray: an unread
// bucket could list such a file too, and once one that a search found has moved, only the digest of all files shows that.
const stampTotals = "xlate.paimon.totals"

const totalsLayout = "%d %d %d %d %x"

// anchor tells a snapshot from one that took its id and time, since each commit names its lists anew.
func (st step) anchor() uint64 {
	if st.snapshot == nil {
		return 0
	}
	return xxh3.Hash(fmt.Appendf(nil, "%q %q %q %v",
		st.snapshot.BaseManifestList, st.snapshot.DeltaManifestList, st.indexManifest(), st.schema.rules))
}

// stamp ends with a sum that binds the totals to their step.
func (t totals) stamp(st step) string {
	withSum := func(sum uint64) string {
		return fmt.Sprintf(totalsLayout, t.unseenFiles, t.unseenRows, t.mergedFiles, t.mergedBytes, sum)
	}
	return withSum(xxh3.HashString(withSum(st.anchor())))
}

// parseTotals gives those with which a whole scan from the step would start, and reports whether the stamp is the step's.
func parseTotals(stamp string, st step) (t totals, ok bool) {
	_, err := fmt.Sscanf(stamp, totalsLayout, &t.unseenFiles, &t.unseenRows, &t.mergedFiles, &t.mergedBytes, new(uint64))
	t.scannedFiles = t.mergedFiles
	t.scannedBytes = t.mergedBytes
	return t, err == nil && stamp == t.stamp(st)
}

// stamps returns those of a step to which the live files have just advanced.
func (r *replay) stamps(f *fetched) map[string]string {
	if f.schema != r.applied.schema {
		r.bounded = nil
	}
	var files int64
	for _, ref := range f.refs {
		files += ref.growth
	}
	if files <= r.source.largeAbove || len(r.live.conditions) > 0 || r.live.strayFiles > 0 || !r.boundsHold() {
		return nil
	}
	return map[string]string{stampTotals: r.live.stamp(f.step)}
}

func (r *replay) boundsHold() bool {
	known := r.bounded
	r.bounded = make(map[manifestRef]bool, len(r.live.manifests))
	all := true
	for ref, entries := range r.live.manifests {
		hold, checked := known[ref]
		if !checked {
			hold = ref.bounds.holdFor(entries, r.live.schema)
		}
		r.bounded[ref] = hold
		all = all && hold
	}
	return all
}
