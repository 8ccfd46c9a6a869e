package survey

import (
	"context"
	"errors"
	"io/fs"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/measurecache"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/storage"
)

// Completer gives added files what a writer needs: their true sizes and rows,
// statistics, and loaded deletes.
type Completer struct {
	*examiner
	FooterUse
}

// FooterUse says what a Completer takes from footers, beyond what the source's metadata lacks.
type FooterUse struct {
	// Overrule takes rows and statistics from every footer, whatever the source says.
	Overrule bool
	// Sizes takes the columns' sizes from the footers that are read, and ReadAll reads them all.
	Sizes, ReadAll bool
	// Measured stands in for the footers that would be read only for that. It may be nil.
	Measured *measurecache.Reader
}

// NewCompleter returns one for a source's files.
func NewCompleter(store storage.Store, source history.Source, use FooterUse) *Completer {
	c := &Completer{examiner: newExaminer(store, source), FooterUse: use}
	c.scan = true
	return c
}

// Complete returns the steps' added files in order, as restate makes them. It
// calls restate concurrently, with the index of the file's step and perhaps its footer.
func (c *Completer) Complete(
	ctx context.Context, steps []Step, restate func(step int, file *history.File, footer *parquetfile.Footer) *history.File,
) ([]*history.File, error) {
	probes := make([]probe, 0, addedIn(steps))
	stepOf := make([]int, 0, addedIn(steps))
	for i, s := range steps {
		measures := c.Measured.Advance(s.Version)
		for at, file := range s.Added {
			wantFooter := c.Overrule || c.ReadAll && measures[at] == nil || lacksMetadata(file)
			probes = append(probes, probe{file: file, schema: s.Schema, wantFooter: wantFooter, measures: measures[at]})
			stepOf = append(stepOf, i)
		}
	}
	files := make([]*history.File, len(probes))
	return files, c.examine(ctx, probes, func(i int) error {
		p := &probes[i]
		file, err := c.complete(p, steps[stepOf[i]].ID)
		if err == nil {
			files[i] = restate(stepOf[i], file, p.footer)
		}
		p.release()
		return err
	})
}

func (c *Completer) complete(p *probe, version string) (*history.File, error) {
	if p.fault != nil {
		return nil, unusable(p.fault, p.file.Path, version)
	}
	file := *p.file
	file.Size = p.size
	file.Rows = p.rows()
	file.Deletes = nil
	if p.deleted != nil && !p.deleted.IsEmpty() {
		file.Deletes = history.LoadedDeletes{Name: p.file.Deletes.ID(), Bitmap: p.deleted}
	}
	var err error
	if p.footer != nil && (c.Overrule || !p.bearsOutSource()) {
		file.Stats, err = c.footerStats(p)
	}
	if err == nil && p.footer != nil && c.Sizes {
		err = c.measure(p)
	}
	if p.measures != nil {
		file.Stats = c.columns.WithMeasures(file.Stats, p.schema, p.measures)
	}
	return &file, err
}

func (c *Completer) footerStats(p *probe) (history.Stats, error) {
	buffer := statsBuffers.Get().(*statsBuffer)
	defer statsBuffers.Put(buffer)
	if err := c.readStored(p, buffer); err != nil {
		return nil, err
	}
	column := func(i int) history.ColumnStats { return buffer.stored[i].ColumnStats }
	return history.PackStats(c.columns.Keys(p.schema, p.footer.Layout), column), nil
}

// unusable is the error for the fault of a file that a plan found in order.
func unusable(fault error, path, version string) error {
	if errors.Is(fault, fs.ErrNotExist) {
		return Stale("%s, which version %s needs, is gone", missingPath(fault, path), version)
	}
	return fault
}
