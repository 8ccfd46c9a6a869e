package survey

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/storage"
)

// probe is one added file, and what storage says of it.
type probe struct {
	file       *history.File
	schema     *history.Schema
	wantFooter bool
	// measures is set beforehand if the plan kept them.
	measures parquetfile.Measures

	size    int64
	footer  *parquetfile.Footer
	deleted *roaring64.Bitmap
	// fault is why the file cannot be read. It wraps fs.ErrNotExist if the
	// file, or one that holds its deletes, is gone.
	fault error
}

func (p *probe) needsSize() bool { return !p.wantFooter && p.file.Recipe == nil }

// release lets go of what was read, since a batch can hold millions of probes.
func (p *probe) release() {
	p.footer.Release()
	p.footer = nil
	p.deleted = nil
}

// examiner checks files against storage.
type examiner struct {
	store   storage.Store
	root    string
	footers *parquetfile.Footers
	columns parquetfile.Columns
	// scan allows loading the deletes that take a scan of data to find.
	scan bool
	// present holds the delete files that were found. Each may serve every data file, at every version.
	present sync.Map
}

func newExaminer(store storage.Store, source history.Source) *examiner {
	return &examiner{store: store, root: source.Table().Location, footers: parquetfile.NewFooters(store)}
}

// lacksMetadata reports whether only the footer can say what the file holds.
func lacksMetadata(file *history.File) bool { return file.Rows < 0 || file.Stats == nil }

// examine fills in each probe and passes it to done, concurrently. A fault of
// one file goes in its probe; a fault of the store is returned.
func (e *examiner) examine(ctx context.Context, probes []probe, done func(i int) error) error {
	locations := make([]string, 0, len(probes))
	for _, p := range probes {
		if p.needsSize() {
			locations = append(locations, p.file.Path)
		}
	}
	sizes, err := e.store.Sizes(ctx, locations)
	if err != nil {
		return err
	}
	for i := range probes {
		if p := &probes[i]; p.needsSize() {
			p.size = sizes[0]
			sizes = sizes[1:]
		}
	}
	workers := e.store.Parallelism(e.root)
	if len(locations) < len(probes) {
		workers = parquetfile.InFlight(e.store, e.root)
	}
	return parallel.Each(ctx, workers, len(probes), func(ctx context.Context, i int) error {
		p := &probes[i]
		err := e.readFile(ctx, p)
		if err == nil {
			err = e.readDeletes(ctx, p)
		}
		if err != nil && !history.IsLost(err) {
			return err
		}
		p.fault = err
		return done(i)
	})
}

func missing(location string) error {
	return &fs.PathError{Op: "open", Path: location, Err: fs.ErrNotExist}
}

func (e *examiner) checkExist(ctx context.Context, locations []string) error {
	sizes, err := e.store.Sizes(ctx, locations)
	if at := slices.Index(sizes, storage.Missing); err == nil && at >= 0 {
		return missing(locations[at])
	}
	return err
}

func (e *examiner) checkExistOnce(ctx context.Context, locations []string) error {
	var unknown []string
	for _, location := range locations {
		if _, found := e.present.Load(location); !found {
			unknown = append(unknown, location)
		}
	}
	err := e.checkExist(ctx, unknown)
	for i := 0; err == nil && i < len(unknown); i++ {
		e.present.Store(unknown[i], true)
	}
	return err
}

func (e *examiner) readFile(ctx context.Context, p *probe) (err error) {
	if p.file.Recipe != nil {
		p.size = p.file.Size
		return e.checkExist(ctx, p.file.Recipe.Inputs())
	}
	if !p.wantFooter && p.size == storage.Missing {
		return missing(p.file.Path)
	}
	// A file of another size than the source says may have other rows too.
	if p.wantFooter || p.size != p.file.Size {
		p.footer, err = e.footers.Read(ctx, p.file.Path)
		if err == nil {
			p.size = p.footer.Size
		}
	}
	return err
}

func (e *examiner) readDeletes(ctx context.Context, p *probe) (err error) {
	if p.file.Deletes == nil {
		return nil
	}
	if p.file.Deletes.NeedsScan() && !e.scan {
		return e.checkExistOnce(ctx, p.file.Deletes.Locations())
	}
	p.deleted, err = p.file.Deletes.Positions(ctx)
	if err != nil {
		return err
	}
	if rows := p.rows(); rows >= 0 && !p.deleted.IsEmpty() && p.deleted.Maximum() >= uint64(rows) {
		// Readers ignore such positions, but counts that include them mislead.
		inside := roaring64.New()
		inside.AddRange(0, uint64(rows))
		inside.And(p.deleted)
		p.deleted = inside
	}
	return nil
}

func (p *probe) rows() int64 {
	if p.footer != nil {
		return p.footer.Rows
	}
	return p.file.Rows
}

// bearsOutSource needs the footer. A file of another size or length than the source says may have other values too.
func (p *probe) bearsOutSource() bool {
	return !lacksMetadata(p.file) && p.size == p.file.Size && p.footer.Rows == p.file.Rows
}

func (e *examiner) measure(p *probe) (err error) {
	p.measures, err = e.columns.Measure(p.schema, p.footer)
	return p.malformed(err)
}

// statsBuffer is reused for each file's statistics, to save allocations.
type statsBuffer struct {
	stored  []parquetfile.ColumnStats
	claimed []history.ColumnStats
}

var statsBuffers = sync.Pool{New: func() any { return new(statsBuffer) }}

// readStored fills the buffer with the footer's statistics.
func (e *examiner) readStored(p *probe, buffer *statsBuffer) (err error) {
	buffer.stored, err = e.columns.AppendStats(buffer.stored[:0], p.schema, p.footer)
	return p.malformed(err)
}

// malformed blames the file for an error in decoding its footer, if there is one.
func (p *probe) malformed(err error) error {
	if err == nil {
		return nil
	}
	return &parquetfile.MalformedError{Location: p.file.Path, Cause: fmt.Errorf("not a readable Parquet file: %w", err)}
}
