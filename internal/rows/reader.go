// Package rows reads a data file's rows as its table exposes them: columns
// found by the format's rule and converted to the schema's types, partition
// values and defaults filled in, and deleted rows left out.
//
// Reader does all of that for one table. Resolver and Deleted are its parts,
// for a caller that decodes a file itself.
package rows

import (
	"context"
	"fmt"
	"iter"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/xlate-tables/xlate/internal/audit/facts"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/storage"
)

// Reader reads the files of tables of one format. It is safe for concurrent use.
type Reader struct {
	store   storage.Store
	footers *parquetfile.Footers
	format  *facts.Format
}

// NewReader returns a reader of the data files in store.
func NewReader(store storage.Store, format history.Format) (*Reader, error) {
	known, err := facts.Of(format)
	if err != nil {
		return nil, err
	}
	return &Reader{store: store, footers: parquetfile.NewFooters(store), format: known}, nil
}

// Read yields a file's live rows in order, with a column for each of the schema's
// fields. It stops after an error, which it gives rather than values that the
// format's engines would not.
func (r *Reader) Read(ctx context.Context, schema *history.Schema, file *history.File) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		columns, scan, err := r.resolve(ctx, schema, file)
		if err != nil {
			yield(Row{}, err)
			return
		}
		deleted, err := Deleted(ctx, file)
		if err != nil {
			yield(Row{}, err)
			return
		}
		var position uint64
		for cells, err := range parquetfile.ReadRows(ctx, r.store, scan) {
			if err != nil {
				yield(Row{}, err)
				return
			}
			if !deleted.Contains(position) && !yield(Row{columns, cells}, nil) {
				return
			}
			position++
		}
	}
}

func (r *Reader) resolve(ctx context.Context, schema *history.Schema, file *history.File) ([]Column, parquetfile.RowScan, error) {
	scan := parquetfile.RowScan{Location: file.Path}
	footer, err := r.footers.Read(ctx, file.Path)
	if err != nil {
		return nil, scan, err
	}
	resolver := Resolver{File: file, Nodes: footer.Bind(schema), FloatsByDigits: r.format.Readers.WidenFloatsByDigits}
	columns := make([]Column, len(schema.Fields))
	var projection Projection
	for i := range columns {
		columns[i] = resolver.Column(&schema.Fields[i], &projection)
	}
	scan.Size, scan.Nodes = footer.Size, projection
	if err := r.checkTypes(file.Path, "", columns); err != nil {
		return nil, scan, err
	}
	return columns, scan, r.checkCalendar(ctx, schema, file.Path, footer)
}

func (r *Reader) checkTypes(path, prefix string, columns []Column) error {
	for _, column := range columns {
		name := prefix + column.Field.Name
		wanted := column.Field.Type
		if column.Node != nil && !r.format.Readers.CanRead(column.Node, wanted) {
			const cause = "%s stores %q as %s, which xlate does not convert to %s in %s tables; read it with an engine, or rewrite the file"
			return fmt.Errorf(cause, path, name, column.Node.Type, wanted, r.format.Name)
		}
		if err := r.checkTypes(path, name+".", column.Children); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) checkCalendar(ctx context.Context, schema *history.Schema, path string, footer *parquetfile.Footer) error {
	if !r.format.Readers.ConvertLegacyCalendar || !footer.UsesLegacyCalendar() {
		return nil
	}
	legacy, err := footer.LegacyColumns(ctx, r.store, path, schema, nil)
	if err != nil || len(legacy) == 0 {
		return err
	}
	const cause = "%s holds very old values of %q in Spark's legacy calendar, which xlate does not convert; read it with Spark"
	return fmt.Errorf(cause, path, legacy[0].Path)
}

// NoneDeleted is the deleted positions of a file that has none. It must not be changed.
var NoneDeleted = roaring64.New()

// Deleted returns the positions of a file's deleted rows, which the caller must
// not change. They are never nil, even with an error or for a nil file.
func Deleted(ctx context.Context, file *history.File) (*roaring64.Bitmap, error) {
	if file == nil || file.Deletes == nil {
		return NoneDeleted, nil
	}
	positions, err := file.Deletes.Positions(ctx)
	if err != nil || positions == nil {
		return NoneDeleted, err
	}
	return positions, nil
}
