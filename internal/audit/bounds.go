package audit

import (
	"context"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/storage"
)

// MayBeRounded reports whether a source's log rounds a column's bounds: Delta
// keeps milliseconds, and delta-rs passes decimals through a double.
func MayBeRounded(column history.Column) bool {
	const digitsOfADouble = 14
	t := column.Type
	isTimestamp := t.Kind == history.Timestamp || t.Kind == history.TimestampNTZ
	isLongDecimal := t.Kind == history.Decimal && t.Precision > digitsOfADouble
	return !column.Repeated && (isTimestamp || isLongDecimal)
}

// RoundedBounds returns the keys of the columns for which some version of a
// target gives bounds that the file's footer does not show to be values, and the newest schema.
func RoundedBounds(ctx context.Context, store storage.Store, target history.Source) (_ map[string]bool, head *history.Schema, _ error) {
	var byKey map[string]history.Column
	rounded := map[string]bool{}
	footers := parquetfile.NewFooters(store)
	var columns parquetfile.Columns
	for v, err := range target.Versions(ctx, history.Scan{}) {
		if err != nil {
			return nil, nil, err
		}
		if v.Schema != head {
			head = v.Schema
			byKey = v.Schema.ByKey()
		}
		for files := range slices.Chunk(v.Added, 1024) {
			var paths []string
			var claims [][]history.ColumnStats
			for _, file := range files {
				if open := openClaims(file, byKey, rounded); len(open) > 0 {
					paths = append(paths, file.Path)
					claims = append(claims, open)
				}
			}
			for footer, err := range readFooters(ctx, store, footers, paths) {
				if err == nil && footer != nil {
					err = noteRounded(&columns, v.Schema, footer, claims[0], rounded)
				}
				if err != nil {
					return nil, nil, err
				}
				claims = claims[1:]
			}
		}
	}
	return rounded, head, nil
}

// openClaims returns a file's bounds for the columns that are still in doubt.
func openClaims(file *history.File, columns map[string]history.Column, rounded map[string]bool) []history.ColumnStats {
	if file.Stats == nil {
		return nil
	}
	return slices.DeleteFunc(file.Stats.AppendTo(nil), func(claim history.ColumnStats) bool {
		column, known := columns[claim.Key]
		return !known || !MayBeRounded(column) || rounded[claim.Key] || claim.Lower.IsNull() && claim.Upper.IsNull()
	})
}

func noteRounded(
	columns *parquetfile.Columns,
	schema *history.Schema,
	footer *parquetfile.Footer,
	claims []history.ColumnStats,
	rounded map[string]bool,
) error {
	stored, err := columns.Stats(schema, footer)
	for _, claim := range claims {
		if !slices.ContainsFunc(stored, func(s parquetfile.ColumnStats) bool {
			return s.Key == claim.Key && !s.Loose && s.Lower == claim.Lower && s.Upper == claim.Upper
		}) {
			rounded[claim.Key] = true
		}
	}
	return err
}
