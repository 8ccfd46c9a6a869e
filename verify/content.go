package verify

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/rows"
)

// pairByContent pairs the target versions that no marker names with source
// versions that have the same columns, files and deleted rows.
func (a *alignment) pairByContent(ctx context.Context, p *pair, depth Depth) error {
	unmarked := func(target int) bool { return p.claimOf(target).ID == "" }
	needed := false
	for target := range a.sourceOf {
		needed = needed || unmarked(target)
	}
	if !needed {
		return nil
	}
	sourceKeys, err := contentKeys(ctx, p.source, depth)
	if err != nil {
		return err
	}
	targetKeys, err := contentKeys(ctx, p.target, depth)
	if err != nil {
		return err
	}
	byKey := map[digest][]int{}
	for i, key := range sourceKeys {
		byKey[key] = append(byKey[key], i)
	}
	floors := make([]int, len(a.sourceOf))
	floor := 0
	for target, source := range a.sourceOf {
		floors[target] = floor
		floor = max(floor, source+1)
	}
	// From the newest back, so that a restored state pairs with the restore.
	ceiling := len(sourceKeys)
	for target := len(a.sourceOf) - 1; target >= 0; target-- {
		if unmarked(target) {
			a.sourceOf[target] = bestMatch(p, byKey[targetKeys[target]], target, floors[target], ceiling)
		}
		if a.sourceOf[target] != none {
			ceiling = a.sourceOf[target]
		}
	}
	if p.marker == nil && !a.pairInStep(sourceKeys, targetKeys) {
		a.pairLeftovers()
	}
	return nil
}

// pairInStep pairs histories of one length version by version, unless that
// matches fewer. A damaged version may otherwise pass for its neighbour.
func (a *alignment) pairInStep(sourceKeys, targetKeys []digest) bool {
	if len(sourceKeys) != len(targetKeys) {
		return false
	}
	gained := 0
	for i := range a.sourceOf {
		if sourceKeys[i] == targetKeys[i] {
			gained++
		}
		if a.sourceOf[i] != none {
			gained--
		}
	}
	if gained < 0 {
		return false
	}
	for i := range a.sourceOf {
		a.sourceOf[i] = i
	}
	return true
}

// bestMatch picks among source versions from floor up to, not including,
// ceiling: the one at the target version's time, or else the newest.
func bestMatch(p *pair, candidates []int, target, floor, ceiling int) int {
	start, _ := slices.BinarySearch(candidates, floor)
	end, _ := slices.BinarySearch(candidates, ceiling)
	if start >= end {
		return none
	}
	for _, source := range slices.Backward(candidates[start:end]) {
		if p.source.commits[source].Time.Equal(p.target.commits[target].Time) {
			return source
		}
	}
	return candidates[end-1]
}

// pairLeftovers pairs versions whose content matches nothing, so that their
// differences get explained: runs of equal length one to one, and else the heads.
func (a *alignment) pairLeftovers() {
	source, target := 0, 0 // where the unpaired runs start
	for end := 0; end <= len(a.sourceOf); end++ {
		limit := len(a.targetOf)
		if end < len(a.sourceOf) {
			limit = a.sourceOf[end]
			if limit == none {
				continue
			}
		}
		switch {
		case limit-source == end-target:
			for i := range end - target {
				a.sourceOf[target+i] = source + i
			}
		case end == len(a.sourceOf) && end > target && limit > source:
			a.sourceOf[end-1] = limit - 1
		}
		source = limit + 1
		target = end + 1
	}
}

// contentKeys digests each version in terms that both formats share.
func contentKeys(ctx context.Context, table *outline, depth Depth) ([]digest, error) {
	var keys []digest
	var files, columns digest
	var schema *history.Schema
	live := map[string]digest{}
	for v, err := range table.changes(ctx, nil) {
		if err != nil {
			return nil, err
		}
		if len(keys) == len(table.commits) {
			return nil, table.errChangedDuringRead()
		}
		for _, file := range v.Removed {
			files = files.minus(live[file.Path])
			delete(live, file.Path)
		}
		for _, file := range v.Added {
			key := []byte(file.Path)
			if depth != Metadata || !needsScan(file) {
				deleted, err := rows.Deleted(ctx, file)
				if err != nil && !errors.Is(err, fs.ErrNotExist) {
					return nil, err
				}
				key = appendPositions(key, deleted)
			}
			sum := digestOf(key)
			files = files.minus(live[file.Path]).plus(sum)
			live[file.Path] = sum
		}
		if next := table.commits[len(keys)].schema; next != schema {
			schema = next
			columns = namesDigest(next)
		}
		keys = append(keys, files.plus(columns))
	}
	if len(keys) != len(table.commits) {
		return nil, table.errChangedDuringRead()
	}
	return keys, nil
}

func namesDigest(schema *history.Schema) digest {
	var names []byte
	for column := range schema.Columns() {
		if !isVoid(column.Type) {
			names = appendText(names, column.Path)
		}
	}
	return digestOf(names)
}
