package icebergwrite

import "github.com/xlate-tables/xlate/internal/history"

type content int64

// What a manifest lists.
const (
	dataContent   content = 0
	deleteContent content = 1
)

type status int64

// An entry's status in its manifest.
const (
	existing status = 0
	added    status = 1
	deleted  status = 2
)

// entry is one line of a manifest.
type entry struct {
	status               status
	snapshotID, sequence int64
	path                 string
	partition            []history.PartitionValue
	rows, size           int64
	// metrics is the four encoded maps of counts and bounds.
	metrics []byte
	// sizes is the encoded map of column sizes, or nil.
	sizes []byte
	// stats stands in for those until the entry is first encoded.
	stats history.Stats

	firstRowID int64 // of a data file in v3

	dataFile       string // that a delete file applies to
	offset, length int64  // of a deletion vector in its file
}

// subject is the data file that the entry is about.
func (e *entry) subject() string {
	if e.dataFile != "" {
		return e.dataFile
	}
	return e.path
}

func (e entry) sized() bool {
	return e.sizes != nil || e.stats != nil && e.stats.ColumnSizes() != nil
}

// entryCodec encodes the entries of one kind of manifest.
type entryCodec struct {
	version   int
	content   content
	partition []avroType
	sized     bool // the entries have column sizes
}

func (c entryCodec) append(dst []byte, e *entry) []byte {
	dst = appendLong(dst, int64(e.status))
	dst = appendOptionalLong(appendOptionalLong(appendOptionalLong(dst, e.snapshotID), e.sequence), e.sequence)
	format := "PARQUET"
	if c.content == deleteContent && c.version >= 3 {
		format = "PUFFIN"
	}
	dst = appendString(appendString(appendLong(dst, int64(c.content)), e.path), format)
	for i, stored := range c.partition {
		dst = stored.append(dst, e.partition[i].Value)
	}
	dst = append(appendLong(appendLong(dst, e.rows), e.size), e.sizes...)
	if c.sized && e.sizes == nil {
		dst = append(dst, absent)
	}
	dst = append(dst, e.metrics...)
	switch {
	case c.content == deleteContent:
		dst = appendString(append(dst, present), e.dataFile)
		if c.version >= 3 {
			dst = appendOptionalLong(appendOptionalLong(dst, e.offset), e.length)
		}
	case c.version >= 3 && e.status == added:
		dst = append(dst, absent) // a new file inherits its row ids from the manifest
	case c.version >= 3:
		dst = appendOptionalLong(dst, e.firstRowID)
	}
	return dst
}

func (c entryCodec) read(d decoder) entry {
	e := entry{status: status(d.Long()), snapshotID: d.optionalLong(), sequence: d.optionalLong()}
	d.optionalLong()
	d.Long()
	e.path = string(d.Bytes())
	d.Bytes()
	for _, stored := range c.partition {
		e.partition = append(e.partition, history.PartitionValue{Value: stored.read(d)})
	}
	e.rows, e.size = d.Long(), d.Long()
	count := func() {
		d.Long()
		d.Long()
	}
	bound := func() {
		d.Long()
		d.Bytes()
	}
	if start := d.Offset(); c.sized && d.Long() != 0 {
		d.array(count)
		e.sizes = d.Since(start)
	}
	start := d.Offset()
	for _, pair := range []func(){count, count, bound, bound} {
		if d.Long() != 0 {
			d.array(pair)
		}
	}
	e.metrics = d.Since(start)
	switch {
	case c.content == deleteContent:
		d.Long()
		e.dataFile = string(d.Bytes())
		if c.version >= 3 {
			e.offset, e.length = d.optionalLong(), d.optionalLong()
		}
	case c.version >= 3:
		e.firstRowID = d.optionalLong()
	}
	return e
}
