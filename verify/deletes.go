package verify

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/xlate-tables/xlate/internal/history"
)

func needsScan(file *history.File) bool {
	return file.Deletes != nil && file.Deletes.NeedsScan()
}

// deletedRows is never nil, even with an error.
func deletedRows(ctx context.Context, file *history.File) (*roaring64.Bitmap, error) {
	if file == nil || file.Deletes == nil {
		return noRows, nil
	}
	positions, err := file.Deletes.Positions(ctx)
	if err != nil || positions == nil {
		return noRows, err
	}
	return positions, nil
}

var noRows = roaring64.New()

func (in *inspection) loadDeletes(ctx context.Context) error {
	for at, file := range in.files {
		if in.deleted[at] = noRows; file != nil && in.options.Depth == Metadata && needsScan(file) {
			in.outcome.unscanned, in.outcome.undigested = true, true
			continue
		}
		var err error
		in.deleted[at], err = deletedRows(ctx, file)
		switch {
		case err == nil:
		case !errors.Is(err, fs.ErrNotExist):
			return err
		case side(at) == sourceSide:
			in.outcome.missing, in.outcome.undigested = true, true
			rare := in.info.editExtras()
			if rare.lostDeletes == nil {
				rare.lostDeletes = map[string]bool{}
			}
			rare.lostDeletes[file.Deletes.ID()] = true
		case !in.outcome.missing:
			in.deleted[at] = in.deleted[sourceSide]
			in.report(problem{kind: kindDeletes, target: "missing", detail: fmt.Sprintf("The target cannot read its deletes for this file: %v.", err)})
		}
	}
	return nil
}

// clipDeletes drops positions past the file's end, which delete no row.
func (in *inspection) clipDeletes() {
	rows := uint64(in.info.rows)
	for at, deleted := range in.deleted {
		if in.info.layout != nil && !deleted.IsEmpty() && deleted.Maximum() >= rows {
			in.deleted[at] = roaring64.And(deleted, roaring64.Flip(noRows, 0, rows))
		}
	}
}

func (in *inspection) compareDeletes() {
	source, target := in.deleted[sourceSide], in.deleted[targetSide]
	if source == target || source.Equals(target) {
		return
	}
	revived, hidden := roaring64.AndNot(source, target), roaring64.AndNot(target, source)
	p := problem{
		kind: kindDeletes, positions: firstPositions(roaring64.Or(revived, hidden)), rows: int64(revived.GetCardinality() + hidden.GetCardinality()),
		source: fmt.Sprintf("%d deleted", source.GetCardinality()), target: fmt.Sprintf("%d deleted", target.GetCardinality()),
	}
	if !revived.IsEmpty() {
		p.detail = fmt.Sprintf("The target shows %s that the source deleted, the first at position %d.", plural(int64(revived.GetCardinality()), "row"), revived.Minimum())
	}
	if !hidden.IsEmpty() && p.detail != "" {
		p.detail += " "
	}
	if !hidden.IsEmpty() {
		p.detail += fmt.Sprintf("The target deletes %s that the source shows, the first at position %d.", plural(int64(hidden.GetCardinality()), "row"), hidden.Minimum())
	}
	if p.rows > 0 {
		in.report(p)
	}
}
