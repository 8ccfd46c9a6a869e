package catalog

import (
	"context"
	"testing"

	hms "github.com/beltran/gohive/hive_metastore"
)

// WithMetastore returns a context whose catalog c is Hive, and a function that reaches the entry of db.orders between calls.
func WithMetastore(t *testing.T) (ctx context.Context, withEntry func(func(*hms.Table))) {
	m, opened := serveMetastore(t)
	withEntry = func(use func(*hms.Table)) { m.between(func() { use(m.tables["orders"]) }) }
	return With(t.Context(), "c", opened.(*Opened).Catalog.(*hive).settings), withEntry
}
