package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
)

// checkCheckpoints reads a Delta head as engines do, from the newest
// checkpoint. The comparison itself replays the commits, and would miss a
// checkpoint that gives other rows.
func (c *comparison) checkCheckpoints(ctx context.Context, e *entry) error {
	for at, table := range [2]*outline{c.source, c.target} {
		index := [2]int{e.source, e.target}[at]
		if table.Format != history.Delta || index != len(table.commits)-1 || side(at) == sourceSide && !c.symmetric() {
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
	r := c.live.records[file.Path]
	if r == nil || r.files[at] == nil {
		return nil // the reader holds the schema and the list of files against the commits
	}
	listed := r.file(at)
	report := func(kind, what string) {
		detail := fmt.Sprintf("The %s's checkpoint, which engines read, gives this file %s than its commits.", at, what)
		found = append(found, problem{kind: kind, file: file.Path, rows: max(listed.Rows, 0), detail: detail})
	}
	if !slices.Equal(file.Partition, listed.Partition) {
		report(kindPartition, "other partition values")
	}
	if file.Size != listed.Size {
		report(kindFileSize, "another size")
	}
	return found
}
