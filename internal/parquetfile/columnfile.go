package parquetfile

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// ColumnFile reads a Parquet file of table metadata, one column at a time.
// After a fault it yields nothing more, and Err says why.
type ColumnFile struct {
	location string
	root     history.Node
	file     *pagedFile
	input    *watchedReader
	// groups are the row groups that Column reads.
	groups []parquet.RowGroup
	err    error
}

// watchedReader remembers a storage fault, to tell it from a malformed file.
type watchedReader struct {
	io.ReaderAt
	fault error
}

func (r *watchedReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.ReaderAt.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		r.fault = err
	}
	return n, err
}

// OpenColumns opens a file for reading by column.
func OpenColumns(ctx context.Context, store storage.Store, location string) (*ColumnFile, error) {
	footer, err := NewFooters(store).Read(ctx, location)
	if err != nil {
		return nil, err
	}
	f := &ColumnFile{
		location: location,
		root:     history.Node{Children: footer.Layout.Nodes},
		input:    &watchedReader{ReaderAt: storage.ReaderAt(ctx, store, location, footer.Size)},
	}
	f.guard(func() (err error) {
		f.file, err = openPaged(f.input, footer.Size, readAhead(location))
		if err == nil {
			f.groups = f.file.RowGroups()
		}
		return err
	})
	return f, f.err
}

func readAhead(location string) int {
	if storage.IsLocal(location) {
		return 64 << 10
	}
	return 1 << 20 // a request costs more than the bytes
}

// guard runs a call into the library, which panics on some damaged files.
func (f *ColumnFile) guard(call func() error) {
	var err error
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		f.err = f.input.fault
		if f.err == nil && err != nil {
			f.err = unreadable(f.location, fmt.Errorf("its data is malformed (%w)", err))
		}
	}()
	err = call()
}

// Err returns the first fault.
func (f *ColumnFile) Err() error { return f.err }

// Node finds a column, or returns nil. The children of lists and maps are
// called "element", "key" and "value", whatever the file calls them.
func (f *ColumnFile) Node(path ...string) *history.Node {
	node := &f.root
	for _, name := range path {
		position, known := map[string]int{"element": 0, "key": 0, "value": 1}[name]
		collection := node.Type.Kind == history.List || node.Type.Kind == history.Map
		if collection && known && position < len(node.Children) {
			node = &node.Children[position]
		} else {
			node = node.Child(name)
		}
		if node == nil {
			return nil
		}
	}
	return node
}

// EachRowGroup calls read with the file narrowed to one row group after another, until a fault.
// It returns only read's error.
func (f *ColumnFile) EachRowGroup(read func() error) error {
	all := f.groups
	defer func() { f.groups = all }()
	for i := 0; i < len(all) && f.err == nil; i++ {
		f.groups = all[i : i+1]
		if err := read(); err != nil {
			return err
		}
	}
	return nil
}

// LikelyRows is the row count, held to what the file's size makes believable.
func (f *ColumnFile) LikelyRows() int {
	const minBytesPerRow = 16
	rows := f.file.NumRows()
	if len(f.groups) == 1 {
		rows = f.groups[0].NumRows()
	}
	return int(max(min(rows, f.file.Size()/minBytesPerRow), 0))
}

// Column yields the number and values of each row in which a primitive column
// is not wholly null. The values last until the next row. An absent column is all null.
func (f *ColumnFile) Column(path ...string) iter.Seq2[int64, []parquet.Value] {
	return func(yield func(int64, []parquet.Value) bool) {
		node := f.Node(path...)
		if node == nil || node.Leaf < 0 {
			return
		}
		c := &columnScan{ColumnFile: f, yield: yield, row: -1, buffer: make([]parquet.Value, 512)}
		for _, group := range f.groups {
			if f.err != nil || !c.readChunk(group, node.Leaf) {
				return
			}
		}
		c.flush()
	}
}

// columnScan gathers a column's values into rows.
type columnScan struct {
	*ColumnFile
	yield  func(int64, []parquet.Value) bool
	buffer []parquet.Value
	// row is the last that was begun, and pending its values so far.
	row     int64
	pending []parquet.Value
}

func (c *columnScan) flush() bool {
	values := c.pending
	c.pending = c.pending[:0]
	return !slices.ContainsFunc(values, func(v parquet.Value) bool { return !v.IsNull() }) || c.yield(c.row, values)
}

func (c *columnScan) readChunk(group parquet.RowGroup, leaf int) bool {
	var pages parquet.Pages
	c.guard(func() error {
		pages = group.ColumnChunks()[leaf].Pages()
		return nil
	})
	if c.err != nil {
		return false
	}
	defer func() { _ = pages.Close() }()
	before := c.row
	for {
		var page parquet.Page
		c.guard(func() (err error) {
			page, err = pages.ReadPage()
			if errors.Is(err, io.EOF) {
				page, err = nil, nil
			}
			return err
		})
		if c.err != nil || page == nil {
			break
		}
		more := c.readPage(page)
		parquet.Release(page)
		if !more {
			return false
		}
	}
	if rows := c.row - before; c.err == nil && rows != group.NumRows() {
		c.err = unreadable(c.location, fmt.Errorf("a column has %d of %d rows", rows, group.NumRows()))
	}
	return c.err == nil
}

func (c *columnScan) readPage(page parquet.Page) bool {
	// Most pages of a checkpoint hold nothing but null rows.
	var values parquet.ValueReader
	var nullRows int64
	c.guard(func() error {
		count := page.NumValues()
		if count == page.NumNulls() && bytes.Count(page.RepetitionLevels(), []byte{0}) == len(page.RepetitionLevels()) {
			nullRows = count
		} else {
			values = page.Values()
		}
		return nil
	})
	if nullRows > 0 {
		more := c.flush()
		c.row += nullRows
		return more
	}
	for values != nil && c.err == nil {
		var n int
		c.guard(func() (err error) {
			n, err = values.ReadValues(c.buffer)
			if errors.Is(err, io.EOF) {
				values, err = nil, nil
			}
			return err
		})
		if c.err == nil && !c.gather(c.buffer[:n]) {
			return false
		}
	}
	for i, value := range c.pending {
		c.pending[i] = value.Clone() // a row can outlast its page
	}
	return c.err == nil
}

func (c *columnScan) gather(values []parquet.Value) bool {
	for i := range values {
		if values[i].RepetitionLevel() == 0 {
			if len(c.pending) > 0 && !c.flush() {
				return false
			}
			c.row++
			// The usual row is one value, and needs no gathering.
			if i+1 < len(values) && values[i+1].RepetitionLevel() == 0 {
				if !values[i].IsNull() && !c.yield(c.row, values[i:i+1]) {
					return false
				}
				continue
			}
		}
		c.pending = append(c.pending, values[i])
	}
	return true
}

// StatisticValue converts a stored minimum, maximum or count. It is null if
// the value cannot serve as one.
func StatisticValue(node *history.Node, value parquet.Value) history.Value {
	raw := value.Bytes()
	if node.Physical != history.PhysicalInt96 || len(raw) != 12 {
		return decodeBound(node, raw)
	}
	const julianDayOf1970, microsPerDay = 2440588, 86_400_000_000
	days := int64(int32(binary.LittleEndian.Uint32(raw[8:]))) - julianDayOf1970
	return history.IntValue(days*microsPerDay + int64(binary.LittleEndian.Uint64(raw))/1000)
}
