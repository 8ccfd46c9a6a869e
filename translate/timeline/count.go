package timeline

import (
	"context"
	"errors"
	"io/fs"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/progress"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/travel"
)

// batchFiles is how many files are looked at together, so that small commits keep a remote store busy.
const batchFiles = 2048

// tally sums over live files.
type tally struct {
	files, rows int64
	// uncounted files have no known number of rows. Gone and damaged ones cannot be read.
	uncounted, gone, damaged int64
}

func (t *tally) add(other tally, sign int64) {
	t.files += sign * other.files
	t.rows += sign * other.rows
	t.uncounted += sign * other.uncounted
	t.gone += sign * other.gone
	t.damaged += sign * other.damaged
}

// counter follows a table's live files, at a cost in proportion to the changes.
type counter struct {
	store    storage.Store
	root     string
	footers  *parquetfile.Footers
	live     map[string]tally
	total    tally
	versions []Version
}

func lineOf(v *history.Version) Version {
	return Version{
		Version:         v.ID,
		Time:            v.Time,
		Operation:       v.Operation,
		NativeOperation: v.NativeOperation,
		Author:          v.Author,
		stamps:          v.Stamps,
		schema:          v.Schema,
		followsGap:      v.FollowsGap(),
		undated:         v.Undated,
		inert:           len(v.Added)+len(v.Removed)+len(v.Issues) == 0 && !v.FollowsGap(),
	}
}

// list returns a table's versions without looking at their files.
func list(ctx context.Context, source history.Source) ([]Version, error) {
	var versions []Version
	for v, err := range source.Versions(ctx, history.Scan{}) {
		if err != nil {
			return nil, err
		}
		versions = append(versions, lineOf(v))
		progress.From(ctx)("reading the other side", len(versions), 0)
	}
	return versions, nil
}

// count returns a table's versions with their files, rows and state.
func count(ctx context.Context, store storage.Store, source history.Source) ([]Version, error) {
	c := counter{store: store, root: source.Table().Location, footers: parquetfile.NewFooters(store), live: map[string]tally{}}
	var batch []*history.Version
	files := 0
	for v, err := range source.Versions(ctx, history.Scan{}) {
		if err != nil {
			return nil, err
		}
		batch = append(batch, v)
		files = files + 1 + len(v.Added)
		if files >= batchFiles {
			if err := c.advance(ctx, batch); err != nil {
				return nil, err
			}
			batch = nil
			files = 0
		}
	}
	err := c.advance(ctx, batch)
	return c.versions, err
}

func (c *counter) advance(ctx context.Context, batch []*history.Version) error {
	added, err := c.measureAll(ctx, batch)
	if err != nil {
		return err
	}
	for _, v := range batch {
		for _, file := range v.Removed {
			c.total.add(c.live[file.Path], -1)
			delete(c.live, file.Path)
		}
		for i, file := range v.Added {
			entry := c.live[file.Path] // not empty if the table lists the file twice
			entry.add(added[i], 1)
			c.live[file.Path] = entry
			c.total.add(added[i], 1)
		}
		added = added[len(v.Added):]
		c.versions = append(c.versions, describe(v, c.total))
		c.versions[len(c.versions)-1].info = v.Info
		if old := len(c.versions) - 1 - infosKept; old >= 0 {
			c.versions[old].info = ""
		}
	}
	progress.From(ctx)("counting rows", len(c.versions), 0)
	return nil
}

func (c *counter) measureAll(ctx context.Context, batch []*history.Version) ([]tally, error) {
	var files []*history.File
	var paths []string
	var addedBy []*history.Version
	for _, v := range batch {
		for _, file := range v.Added {
			files = append(files, file)
			paths = append(paths, file.Path)
			addedBy = append(addedBy, v)
		}
	}
	sizes, err := c.store.Sizes(ctx, paths)
	if err != nil {
		return nil, err
	}
	tallies := make([]tally, len(files))
	return tallies, parallel.Each(ctx, c.store.Parallelism(c.root), len(files), func(ctx context.Context, i int) error {
		t := &tallies[i]
		rows, err := c.liveRows(ctx, files[i])
		switch {
		case errors.Is(err, fs.ErrNotExist):
			*t = tally{uncounted: 1, gone: 1}
		case errors.Is(err, history.ErrDamaged):
			*t = tally{uncounted: 1, damaged: 1}
		case err != nil:
			return err
		case files[i].Recipe == nil && (sizes[i] == storage.Missing || travel.IsOverwritten(addedBy[i], files[i], sizes[i])):
			*t = tally{rows: rows, gone: 1}
		default:
			t.rows = rows
		}
		t.files = 1
		return nil
	})
}

func (c *counter) liveRows(ctx context.Context, file *history.File) (int64, error) {
	if file.Recipe != nil {
		return file.Recipe.Count(ctx)
	}
	rows := file.Rows
	// Some writers record no rows when they mean that they did not count.
	if rows <= 0 {
		footer, err := c.footers.Read(ctx, file.Path)
		if err != nil {
			return 0, err
		}
		rows = footer.Rows
	}
	if file.Deletes == nil || rows == 0 {
		return rows, nil
	}
	deleted, err := file.Deletes.Positions(ctx)
	if err != nil {
		return 0, err
	}
	return rows - int64(deleted.Rank(uint64(rows-1))), nil
}

func describe(v *history.Version, total tally) Version {
	line := lineOf(v)
	for _, issue := range v.Issues {
		if issue.Code == finding.HistoryVacuumed {
			line.State, line.Detail = Vacuumed, issue.Detail
			return line
		}
		if line.State == "" && issue.RulesOut() {
			line.State, line.Detail = Unchecked, string(issue.Code)+": "+issue.Detail
		}
	}
	if line.State != "" {
		return line
	}
	line.Files = &total.files
	if total.uncounted == 0 {
		line.Rows = &total.rows
	}
	switch {
	case total.gone > 0:
		line.State, line.Detail = Vacuumed, "Files that it needs are gone."
	case total.damaged > 0:
		line.State, line.Detail = Unchecked, "Files that it needs are damaged."
	default:
		line.State = Readable
	}
	return line
}
