package paimon

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// A partial scan takes in what its origin has in a bucket just before a later snapshot touches that bucket.
// It does so for a mere append too, whose file an earlier entry may have added or taken away already.

// errNeedsWhole reaches a person only from apply, where the table's files have changed since the plan read them.
var errNeedsWhole = errors.New("a new schema, an unreadable snapshot or a stray file needs all of the table's manifests; plan again")

// inheritance is what a partial scan has of its origin.
type inheritance struct {
	totals totals
	// refs lists the manifests that no later snapshot has dropped. The live files hold only their entries in known buckets.
	refs []manifestRef
	// waiting has the other entries of those that were read.
	waiting map[manifestRef]map[bucketID][]entry
	known   map[bucketID]bool
	// named gives the bucket of each file that those manifests add.
	named map[string]bucketID
}

// inheritanceFrom returns nil for a scan that must be whole.
func inheritanceFrom(origin step, scan history.Scan) *inheritance {
	if !scan.Partial || origin.snapshot == nil {
		return nil
	}
	stamped, ok := parseTotals(scan.Stamps[stampTotals], origin)
	if !ok {
		return nil
	}
	return &inheritance{
		totals: stamped, waiting: map[manifestRef]map[bucketID][]entry{}, known: map[bucketID]bool{}, named: map[string]bucketID{},
	}
}

// completeInPart reads what a step and the buckets that it touches need.
func (r *replay) completeInPart(ctx context.Context, f *fetched) error {
	isOrigin := r.applied.schema == nil
	if !f.isReadable() || !isOrigin && f.schema != r.applied.schema {
		return errNeedsWhole
	}
	if isOrigin {
		r.inherited.refs = f.refs
		r.live.totals = r.inherited.totals
		for _, ref := range f.refs {
			r.live.manifests[ref] = nil
		}
	}
	switch err := r.complete(ctx, f); {
	case err != nil:
		return err
	case f.fault != nil:
		return errNeedsWhole
	case isOrigin:
		return r.checkInheritedExist(ctx)
	default:
		return r.catchUp(ctx, f)
	}
}

// checkInheritedExist is for the verifier, since no engine reads a snapshot that lacks a manifest.
func (r *replay) checkInheritedExist(ctx context.Context) error {
	if !r.source.options.Independent {
		return nil
	}
	refs := r.inherited.refs
	locations := make([]string, len(refs))
	for i, ref := range refs {
		locations[i] = storage.Join(r.source.root, "manifest", ref.name)
	}
	sizes, err := r.source.store.Sizes(ctx, locations)
	for i, size := range sizes {
		if err == nil && size != refs[i].size {
			return fmt.Errorf("the manifest %s is missing, or has another size than the table records", locations[i])
		}
	}
	return err
}

// catchUp makes known the buckets that a step touches, as they were before it.
func (r *replay) catchUp(ctx context.Context, f *fetched) error {
	h := r.inherited
	stays := make(map[manifestRef]bool, len(f.refs))
	for _, ref := range f.refs {
		stays[ref] = true
	}
	dropped := slices.DeleteFunc(slices.Clone(h.refs), func(ref manifestRef) bool { return stays[ref] })
	if err := r.readInherited(ctx, dropped); err != nil {
		return err
	}
	buckets := r.newlyTouched(f, dropped)
	concerned := slices.DeleteFunc(slices.Clone(h.refs), func(ref manifestRef) bool {
		return len(buckets) == 0 || len(buckets.within(ref.bounds, f.schema)) == 0
	})
	if err := r.readInherited(ctx, concerned); err != nil {
		return err
	}
	if h.hasElsewhere(f) {
		return errNeedsWhole
	}
	var arriving [][]entry
	for _, ref := range concerned {
		for _, bucket := range buckets.within(ref.bounds, f.schema) {
			entries := h.waiting[ref][bucket]
			delete(h.waiting[ref], bucket)
			r.live.manifests[ref] = append(r.live.manifests[ref], entries...)
			arriving = append(arriving, entries)
		}
	}
	h.refs = slices.DeleteFunc(slices.Clone(h.refs), func(ref manifestRef) bool { return !stays[ref] })
	return r.live.takeInLate(ctx, arriving)
}

// hasElsewhere reports whether a step adds a file whose name another bucket has.
// Two encodings of a partition share a folder, and so do null and blank values.
func (h *inheritance) hasElsewhere(f *fetched) bool {
	for _, entries := range f.manifests {
		for _, e := range entries {
			if e.file == nil {
				continue
			}
			if bucket, named := h.named[e.file.name]; named && bucket != e.bucket {
				return true
			}
		}
	}
	return false
}

// newlyTouched returns the buckets that a step is the first to touch, and marks them as known.
func (r *replay) newlyTouched(f *fetched, dropped []manifestRef) bucketSet {
	h := r.inherited
	buckets := bucketSet{}
	touch := func(bucket bucketID) {
		if !h.known[bucket] {
			h.known[bucket] = true
			buckets.add(bucket, f.schema)
		}
	}
	for _, entries := range f.manifests {
		for _, e := range entries {
			touch(e.bucket)
		}
	}
	for _, ref := range dropped {
		for bucket := range h.waiting[ref] {
			touch(bucket)
		}
	}
	if f.vectors != nil {
		for _, id := range r.live.withOtherVectors(f.vectors) {
			touch(id.bucket)
		}
	}
	return buckets
}

func (r *replay) readInherited(ctx context.Context, refs []manifestRef) error {
	waiting := r.inherited.waiting
	unread := slices.DeleteFunc(slices.Clone(refs), func(ref manifestRef) bool { return waiting[ref] != nil })
	read := &fetched{manifests: map[manifestRef][]entry{}}
	if err := r.source.readManifests(ctx, read, unread); err != nil {
		return err
	}
	for ref, entries := range read.manifests {
		waiting[ref] = map[bucketID][]entry{}
		for _, e := range entries {
			waiting[ref][e.bucket] = append(waiting[ref][e.bucket], e)
			if e.file != nil {
				r.inherited.named[e.file.name] = e.bucket
			}
		}
	}
	return nil
}

// takeInLate adds entries as if the origin had shown them. The totals include them already.
func (l *liveFiles) takeInLate(ctx context.Context, arriving [][]entry) error {
	before := l.totals
	touched := map[fileID]bool{}
	l.swapEntries(arriving, nil, touched)
	_, err := l.review(ctx, touched)
	l.totals = before
	if err == nil && l.strayFiles > 0 {
		return errNeedsWhole
	}
	return err
}
