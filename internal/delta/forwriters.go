package delta

import (
	"context"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/xlate-tables/xlate/internal/jsonwalk"
	"github.com/xlate-tables/xlate/internal/storage"
)

// StatsJSON returns an add's statistics as JSON, or nil if it has none. Of
// those that a checkpoint holds only as a struct, it keeps the row count.
func (a *FileAction) StatsJSON() []byte {
	switch {
	case a.statsQuoted:
		return jsonwalk.Unquote(a.stats)
	case a.structStats != nil:
		return fmt.Appendf(nil, `{"numRecords":%d}`, a.structStats.rows)
	default:
		return a.stats
	}
}

// Positions reads a deletion vector of the table at root.
func (v *Vector) Positions(ctx context.Context, store storage.Store, root string) (*roaring64.Bitmap, error) {
	return deletes{&locator{store: store, root: root}, v, "a data file"}.Positions(ctx)
}
