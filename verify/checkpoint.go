package verify

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
)

// checkCheckpoints reads the head as engines do, from the newest
// checkpoint. The comparison itself replays the commits, and would miss a
// checkpoint that gives other rows.
func (c *comparison) checkCheckpoints(ctx context.Context, e *entry) error {
	for at, table := range [2]*outline{c.source, c.target} {
		index := [2]int{e.source, e.target}[at]
		if !table.Abilities.Checkpoints || index != len(table.commits)-1 || side(at) == sourceSide && !c.symmetric() {
			continue
		}
		var found []problem
		scan := history.Scan{From: table.commits[index].Mark, Share: c.live.sharePath, Visit: func(file *history.File) {
			found = append(found, c.compareCheckpointed(side(at), file)...)
		}}
		for _, err := range table.reader.Versions(ctx, scan) {
			if err != nil {
				return err
			}
		}
		slices.SortStableFunc(found, func(a, b problem) int { return strings.Compare(a.file, b.file) })
		e.problems = append(e.problems, found...)
	}
	return nil
}

func (c *comparison) compareCheckpointed(at side, file *history.File) (found []problem) {
	r := c.live.recordOf(file.Path)
	if r == nil || r.files[at] == nil {
		return nil // the reader holds the schema and the list of files against the commits
	}
	listed := r.file(at)
	report := func(kind, what string) {
		detail := fmt.Sprintf("The %s's checkpoint, which engines read, gives this file %s than its commits.", at, what)
		found = append(found, problem{kind: kind, file: file.Path, rows: max(listed.Rows, 0), detail: detail})
	}
	if !slices.Equal(file.Partition, listed.Partition) {
		report(KindPartition, "other partition values")
	}
	if file.Size != listed.Size {
		report(KindFileSize, "another size")
	}
	return found
}

func (c *comparison) noteAdded(at side, index int, v *history.Version) {
	if at == sourceSide || index == 0 || !c.source.Abilities.Unlogged || !c.target.Abilities.Checkpoints {
		return
	}
	if c.addedAt == nil {
		c.addedAt = map[string]int{}
	}
	for _, file := range v.Added {
		c.addedAt[file.Path] = index
	}
}

// checksCheckpointStats reports whether the entry is the head of a target of ours that has checkpoints.
func (c *comparison) checksCheckpointStats(e *entry) bool {
	isComparedHead := e.schemas != nil && e.target == len(c.target.commits)-1
	return isComparedHead && c.target.Abilities.Checkpoints && c.byXlate() && c.options.Depth != Metadata
}

// checkCheckpointStats checks the checkpoint's statistics, by which engines skip
// files. It runs after the entry's own checks, so statistics that equal the
// commits' need no reading. It skips a version that already differs.
func (c *comparison) checkCheckpointStats(ctx context.Context, e *entry) error {
	failed := func(k *check) bool { return k.outcome != nil && len(k.outcome.problems) > 0 }
	if c.ledger.differing > 0 || slices.ContainsFunc(e.checks, failed) {
		return nil
	}
	head := e.schemas.of[targetSide].Fingerprint()
	return c.target.reader.Checkpointed(ctx, func(portion *history.Version) error {
		if portion.Schema.Fingerprint() != head {
			return nil // the columns have changed since
		}
		// Engines take a file that was overwritten since from the later commit.
		made := slices.IndexFunc(c.target.commits, func(version commit) bool { return version.ID == portion.ID })
		portion.Added = slices.DeleteFunc(portion.Added, func(file *history.File) bool { return c.addedAt[file.Path] > max(made, 0) })
		found := make([][]problem, len(portion.Added))
		err := parallel.Each(ctx, c.store.Parallelism(c.source.Location), len(found), func(ctx context.Context, i int) (err error) {
			found[i], err = c.checkStatsOf(ctx, portion.Added[i], e.schemas)
			return err
		})
		for _, p := range slices.Concat(found...) {
			p.detail = "In the target's checkpoint, which engines read, the statistics are not its commits'. " + p.detail
			e.problems = append(e.problems, p)
		}
		return err
	})
}

func (c *comparison) checkStatsOf(ctx context.Context, file *history.File, schemas *schemas) ([]problem, error) {
	r := c.live.recordOf(file.Path)
	k := c.checker
	if r != nil && c.live.copies.isCopy(file) {
		r = r.info.extras().copy
		k = k.alone
		schemas = schemas.targetAlone(k.pair)
	}
	if r == nil || r.listed[sourceSide] == 0 || r.listed[targetSide] == 0 || r.info.layout == nil {
		return nil, nil
	}
	listed := *r.file(targetSide)
	if listed.Path != file.Path || history.DeletesID(listed.Deletes) != history.DeletesID(file.Deletes) {
		return nil, nil // a later commit has listed it again
	}
	if file.Rows != history.Unknown && file.Rows != r.info.rows {
		return []problem{{
			kind: KindRowCount, file: file.Path, rows: r.info.rows,
			source: strconv.FormatInt(r.info.rows, 10), target: strconv.FormatInt(file.Rows, 10),
			detail: fmt.Sprintf("They give the file's row count as %d, and it is %d.", file.Rows, r.info.rows),
		}}, nil
	}
	if file.Stats == nil || r.info.rows == 0 {
		return nil, nil
	}
	listed.Stats = file.Stats
	in := &inspection{
		checker: k, dataFiles: k.data[sourceSide], info: new(r.info), binding: schemas.bind(k.pair, r.info.layout),
		check: &check{
			record:  r,
			files:   [2]*history.File{r.file(sourceSide), &listed},
			listed:  r.listed,
			schemas: schemas,
			outcome: &outcome{},
		},
	}
	in.scratch = scratchPool.Get().(*scratch)
	defer scratchPool.Put(in.scratch)
	promises, _ := in.promises()
	if len(promises) == 0 || promisesDigest(promises).low == r.info.verified[0] {
		return nil, nil
	}
	in.info.extra = nil // the copy must not write to the record's
	if err := in.loadDeletes(ctx); err != nil || !in.outcome.clean() {
		return nil, err // the entry's own check has said what is missing
	}
	in.clipDeletes()
	var s scan
	err := in.watch(ctx, &s, promises)
	if err == nil && len(s.watched) > 0 {
		err = in.decode(ctx, &s)
	}
	if err != nil {
		return nil, err
	}
	for _, w := range s.watched {
		in.reportViolations(w.promise)
	}
	err = in.sample(ctx)
	return in.outcome.problems, err
}
