// Package parquetwrite assembles Parquet files of table metadata from pages.
package parquetwrite

import (
	"bytes"
	"encoding/binary"
	"strings"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const magic = "PAR1"

// Builder adds row groups to a file that parquet-go began. Unlike that
// library's writer, it takes pages that are compressed already.
type Builder struct {
	File
	schema *parquet.Schema
	footer format.FileMetaData
	*buffers
}

type buffers struct {
	page   Page
	packer Packer
}

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

// Extend continues a file that has no dictionary pages.
func Extend(file []byte) (*Builder, error) {
	opened, err := parquet.OpenFile(bytes.NewReader(file), int64(len(file)), parquet.SkipPageIndex(true))
	if err != nil {
		return nil, err
	}
	b := &Builder{schema: opened.Schema(), footer: *opened.Metadata(), buffers: bufferPool.Get().(*buffers)}
	end := int64(len(magic))
	for _, group := range b.footer.RowGroups {
		for i := range group.Columns {
			// Readers expect page indexes for all row groups or for none.
			c := &group.Columns[i]
			c.ColumnIndexOffset, c.ColumnIndexLength, c.OffsetIndexOffset, c.OffsetIndexLength = 0, 0, 0, 0
			end = max(end, c.MetaData.DataPageOffset+c.MetaData.TotalCompressedSize)
		}
	}
	b.add(file[:end])
	return b, nil
}

// Chunk is one column of the row group that is being added. Its values go into
// Page, which becomes its last page, or come as whole pages.
type Chunk struct {
	*Page
	// Path is the column's names, joined by dots.
	Path    string
	builder *Builder
	meta    *format.ColumnMetaData
}

// RowGroup adds rows. A column to which fill adds nothing is null from its root.
func (b *Builder) RowGroup(rows int, fill func(*Chunk) error) error {
	group := format.RowGroup{NumRows: int64(rows), FileOffset: b.Size, Ordinal: int16(len(b.footer.RowGroups))}
	for _, path := range b.schema.Columns() {
		leaf, _ := b.schema.Lookup(path...)
		b.page.MaxRepetition = byte(leaf.MaxRepetitionLevel)
		b.page.MaxDefinition = byte(leaf.MaxDefinitionLevel)
		meta := format.ColumnMetaData{
			Type: format.Type(leaf.Node.Type().Kind()), PathInSchema: path, Codec: format.Snappy,
			Encoding: []format.Encoding{format.Plain, format.RLE}, DataPageOffset: b.Size,
		}
		chunk := &Chunk{&b.page, strings.Join(path, "."), b, &meta}
		if err := fill(chunk); err != nil {
			return err
		}
		if meta.NumValues == 0 && chunk.Count() == 0 {
			for range rows {
				chunk.Null(0, 0)
			}
		}
		if err := chunk.Flush(); err != nil {
			return err
		}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: meta})
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
	}
	b.footer.RowGroups = append(b.footer.RowGroups, group)
	b.footer.NumRows += group.NumRows
	return nil
}

// Flush ends the page that is being gathered, which must hold whole rows.
func (c *Chunk) Flush() error {
	if c.Count() == 0 {
		return nil
	}
	page, err := c.builder.packer.Pack(c.Page)
	if err != nil {
		return err
	}
	return c.AddPage(&page)
}

// AddPage adds a page of whole rows. None may be waiting in Page. One that has
// been set aside is read from there only when the file is written.
func (c *Chunk) AddPage(page *PackedPage) error {
	header, err := thrift.Marshal(new(thrift.CompactProtocol), &format.PageHeader{
		Type: format.DataPage, UncompressedPageSize: int32(page.Size), CompressedPageSize: int32(page.Length), CRC: int32(page.Checksum),
		DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues: int32(page.Count), Encoding: format.Plain, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
			Statistics: format.Statistics{NullCount: int64(page.Nulls)},
		}),
	})
	c.builder.add(header)
	if page.Data != nil {
		c.builder.add(page.Data)
	} else {
		c.builder.addLater(page)
	}
	c.meta.NumValues += int64(page.Count)
	c.meta.Statistics.NullCount += int64(page.Nulls)
	c.meta.TotalUncompressedSize += int64(len(header) + page.Size)
	c.meta.TotalCompressedSize += int64(len(header) + page.Length)
	return err
}

// Finish returns the file.
func (b *Builder) Finish() (*File, error) {
	bufferPool.Put(b.buffers)
	b.buffers = nil
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &b.footer)
	b.add(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
	return new(b.File), err
}
