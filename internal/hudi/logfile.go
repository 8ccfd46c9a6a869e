package hudi

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"

	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/storage"
)

const logMagic = "#HUDI#"

// Block types and header keys.
const (
	blockCommand = 0
	blockAvro    = 3

	headerInstant = 0
	headerTarget  = 1
	headerSchema  = 2
)

var errTornBlock = errors.New("a block is cut short or corrupt")

// logFile reads the framing that data logs and the older archive share.
type logFile struct {
	store    storage.Store
	location string
	size     int64
}

// logBlock is a block's header, and where its content lies.
type logBlock struct {
	kind           uint32
	header         map[uint32]string
	content, bytes int64
	// torn marks a stretch that is no block, as a writer that died leaves.
	torn bool
}

// blocks yields each block without reading its content.
func (f logFile) blocks(ctx context.Context) iter.Seq2[logBlock, error] {
	return func(yield func(logBlock, error) bool) {
		for offset := int64(0); offset < f.size; {
			block, next, err := f.blockAt(ctx, offset)
			if errors.Is(err, errTornBlock) {
				block = logBlock{torn: true}
				next, err = f.findMagic(ctx, offset+1)
			}
			if !yield(block, err) || err != nil {
				return
			}
			offset = next
		}
	}
}

func (f logFile) blockAt(ctx context.Context, offset int64) (block logBlock, next int64, err error) {
	const lead, trailer, firstRead, maxHeader = int64(len(logMagic)) + 8, 8, 16 << 10, 64 << 20
	head, err := f.store.ReadAt(ctx, f.location, offset, min(firstRead, f.size-offset))
	if err != nil {
		return block, 0, err
	}
	c := cursor{data: head}
	magic := c.take(int64(len(logMagic)))
	length := c.int64()
	if c.short || string(magic) != logMagic || length < trailer || length > f.size-offset-lead {
		return block, 0, errTornBlock
	}
	next = offset + lead + length
	tail, err := f.store.ReadAt(ctx, f.location, next-trailer, trailer)
	if err != nil {
		return block, 0, err
	}
	if int64(binary.BigEndian.Uint64(tail)) != lead+length-trailer {
		return block, 0, errTornBlock
	}
	block, ok := parseBlockHeader(head[lead:])
	if !ok && lead+length > int64(len(head)) { // a wide schema makes a long header
		head, err = f.store.ReadAt(ctx, f.location, offset, min(lead+length, maxHeader))
		if err != nil {
			return block, 0, err
		}
		block, ok = parseBlockHeader(head[lead:])
	}
	block.content += offset + lead
	if !ok || block.bytes < 0 || block.bytes > next-block.content {
		return block, 0, errTornBlock
	}
	return block, next, nil
}

func parseBlockHeader(data []byte) (logBlock, bool) {
	c := cursor{data: data}
	c.uint32() // the format's version
	block := logBlock{kind: c.uint32(), header: map[uint32]string{}}
	for entries := c.uint32(); entries > 0 && !c.short; entries-- {
		key := c.uint32()
		block.header[key] = string(c.take(int64(c.uint32())))
	}
	block.bytes = c.int64()
	block.content = int64(len(data) - len(c.data))
	return block, !c.short
}

// findMagic returns the offset of the next block, or the file's size.
func (f logFile) findMagic(ctx context.Context, offset int64) (int64, error) {
	const window = 64 << 10
	for ; offset < f.size; offset += window - int64(len(logMagic)) {
		data, err := f.store.ReadAt(ctx, f.location, offset, min(window, f.size-offset))
		if err != nil {
			return 0, err
		}
		if at := bytes.Index(data, []byte(logMagic)); at >= 0 {
			return offset + int64(at), nil
		}
	}
	return f.size, nil
}

// records returns the encoded records of an Avro block.
func (f logFile) records(ctx context.Context, block logBlock) ([][]byte, error) {
	if block.bytes > maxMetadataSize {
		past := fmt.Errorf("a block of %d bytes is %w", block.bytes, limit.PastBytes(maxMetadataSize))
		return nil, unreadableArchive(f.location, limit.WithNextStep(past, "check that Hudi wrote it"))
	}
	content, err := f.store.ReadAt(ctx, f.location, block.content, block.bytes)
	if err != nil {
		return nil, err
	}
	c := cursor{data: content}
	c.uint32() // the block's version
	var records [][]byte
	for count := c.uint32(); count > 0 && !c.short; count-- {
		record := c.take(int64(c.uint32()))
		records = append(records, record)
		c.short = len(record) == 0 // no entry is empty, and a run of zeros would seem to be many
	}
	if c.short {
		return nil, unreadableArchive(f.location, errTornBlock)
	}
	return records, nil
}

// cursor reads big-endian fields, and gives zeros once its data runs short.
type cursor struct {
	data  []byte
	short bool
}

func (c *cursor) take(n int64) []byte {
	c.short = c.short || n > int64(len(c.data))
	if c.short {
		return nil
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

func (c *cursor) uint32() uint32 {
	if b := c.take(4); !c.short {
		return binary.BigEndian.Uint32(b)
	}
	return 0
}

func (c *cursor) int64() int64 { return int64(c.uint32())<<32 | int64(c.uint32()) }
