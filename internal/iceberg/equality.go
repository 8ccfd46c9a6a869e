package iceberg

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/parquet-go/parquet-go"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/singleflight"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/storage"
)

// MaxScannedRows is the most rows in a delete file, or in a data file under
// equality deletes. Each row that is matched by key takes 24 bytes of memory.
const MaxScannedRows = limit.ScannedRows

// cachedRows bounds the keys that are kept between versions.
const cachedRows = 8_000_000

// keyedRow is a row and the 128-bit hash of its key columns.
type keyedRow struct {
	key xxh3.Uint128
	row uint64
}

func compareKeys(a, b keyedRow) int {
	return cmp.Or(cmp.Compare(a.key.Hi, b.key.Hi), cmp.Compare(a.key.Lo, b.key.Lo))
}

// scanResult remembers a data file's last match, so that the next version
// costs only its new delete files.
type scanResult struct {
	mu      sync.Mutex
	applied [2][]*deleteFile
	rows    *roaring64.Bitmap
	counted bool // in the scanCost
}

// keyScanner resolves equality deletes to row positions.
type keyScanner struct {
	store   storage.Store
	schemas *schemas
	reading singleflight.Group

	mu     sync.Mutex
	cache  *simplelru.LRU[string, []keyedRow]
	cached int
}

func newKeyScanner(store storage.Store, schemas *schemas) *keyScanner {
	k := &keyScanner{store: store, schemas: schemas}
	// The only error is for a size that is not positive.
	k.cache, _ = simplelru.NewLRU(math.MaxInt16, func(_ string, rows []keyedRow) { k.cached -= len(rows) })
	return k
}

// match returns the rows of a data file that its equality deletes remove.
func (k *keyScanner) match(ctx context.Context, f *fileDeletes) (*roaring64.Bitmap, error) {
	last := f.scanned
	last.mu.Lock()
	defer last.mu.Unlock()
	wanted := [2][]*deleteFile{f.equality[0].files, f.equality[1].files}
	matched := roaring64.New()
	pending := slices.Concat(wanted[0], wanted[1])
	if last.rows != nil && hasPrefix(wanted[0], last.applied[0]) && hasPrefix(wanted[1], last.applied[1]) {
		matched = last.rows.Clone()
		pending = slices.Concat(wanted[0][len(last.applied[0]):], wanted[1][len(last.applied[1]):])
	}
	var rows []keyedRow
	for i, d := range pending {
		deleted, err := k.keys(ctx, d.path, d.equalityIDs, nil)
		if err == nil && (i == 0 || !slices.Equal(d.equalityIDs, pending[i-1].equalityIDs)) {
			rows, err = k.keys(ctx, f.path, d.equalityIDs, &history.File{Partition: f.partition})
		}
		if err != nil {
			return nil, err
		}
		for _, key := range deleted {
			at, _ := slices.BinarySearchFunc(rows, key, compareKeys)
			for ; at < len(rows) && rows[at].key == key.key; at++ {
				matched.Add(rows[at].row)
			}
		}
	}
	last.applied = wanted
	last.rows = matched
	return matched.Clone(), nil
}

func hasPrefix(files, prefix []*deleteFile) bool {
	return len(prefix) <= len(files) && slices.Equal(files[:len(prefix)], prefix)
}

// keys returns a file's rows in the order of their keys. Data is nil for a delete file.
func (k *keyScanner) keys(ctx context.Context, location string, ids []int, data *history.File) ([]keyedRow, error) {
	name := fmt.Sprint(ids, data, location)
	k.mu.Lock()
	rows, ok := k.cache.Get(name)
	k.mu.Unlock()
	if ok {
		return rows, nil
	}
	result, err, _ := k.reading.Do(name, func() (any, error) {
		rows, err := k.read(ctx, location, ids, data)
		if err == nil {
			k.keep(name, rows)
		}
		return rows, err
	})
	rows, _ = result.([]keyedRow)
	return rows, err
}

func (k *keyScanner) keep(name string, rows []keyedRow) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.cache.Remove(name)
	k.cache.Add(name, rows)
	for k.cached += len(rows); k.cached > cachedRows && k.cache.Len() > 1; {
		k.cache.RemoveOldest()
	}
}

func (k *keyScanner) read(ctx context.Context, location string, ids []int, data *history.File) ([]keyedRow, error) {
	file, err := openColumns(ctx, k.store, location)
	if err != nil {
		return nil, err
	}
	rows := make([]keyedRow, file.Rows)
	var scratch []byte
	mix := func(row int64, value history.Value) {
		scratch = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(scratch[:0], rows[row].key.Hi), rows[row].key.Lo)
		scratch = value.AppendKey(scratch)
		rows[row] = keyedRow{xxh3.Hash128(scratch), uint64(row)}
	}
	for _, id := range ids {
		if err := k.readColumn(file, id, data, mix); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(rows, compareKeys)
	if data == nil {
		rows = slices.CompactFunc(rows, func(a, b keyedRow) bool { return a.key == b.key })
	}
	return rows, nil
}

// readColumn visits each row's value of a field, as a reader of the table sees it.
func (k *keyScanner) readColumn(file *columnFile, id int, data *history.File, visit func(int64, history.Value)) error {
	schema, field := k.schemas.withField(id)
	if field == nil {
		return damaged(file.location, "data or delete file", fmt.Errorf("equality deletes match on field %d, which no schema has", id))
	}
	node := schema.Bind(file.Layout)[field.Key]
	constant := field.Default
	fixed := node == nil
	if data == nil && fixed {
		return damaged(file.location, "equality delete file", fmt.Errorf("it lacks its key column %q", field.Name))
	}
	if data != nil {
		if value, ok := data.Constant(field.Key); ok {
			constant = value
			fixed = true
		}
	}
	if !fixed {
		return file.each(node, func(row int64, v parquet.Value) { visit(row, storedValue(v, node, field.Type.Kind)) })
	}
	for row := range file.Rows {
		visit(row, constant)
	}
	return nil
}

// withField returns the newest schema that has a field. Deletes still match on
// a column that was dropped since.
func (s *schemas) withField(id int) (*history.Schema, *history.Field) {
	key := strconv.Itoa(id)
	for _, schemaID := range slices.Backward(slices.Sorted(maps.Keys(s.fields))) {
		schema := &history.Schema{Fields: s.fields[schemaID], Lookup: history.ByIDOrMapping, Mapping: s.mapping}
		for column := range schema.Columns() {
			if column.Key == key {
				return schema, column.Field
			}
		}
	}
	return nil, nil
}
