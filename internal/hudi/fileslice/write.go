package fileslice

import (
	"fmt"
	"io"
	"math/big"
	"slices"
	"strings"
	"unsafe"

	"github.com/parquet-go/parquet-go"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
)

const (
	rowsPerBatch  = 256
	rowGroupBytes = 64 << 20
)

// Writer writes rows as a Parquet file of the table's schema. Equal rows give equal bytes.
type Writer struct {
	file    *parquet.GenericWriter[any]
	out     *tailHolder
	columns []*shredder
	leaves  []*shredder
	// constants holds the partition values, which override those of the rows.
	constants map[int]*parquetfile.Cell
	// rows counts those of the batch, and bytes roughly those of the row group.
	rows, bytes int
	// err is the output's first fault.
	err error
}

// shredder takes the cells of one column apart into the values of its leaves.
type shredder struct {
	field    *history.Field
	required bool
	children []*shredder
	// repetition is the number of lists and maps around the column.
	repetition int

	leaf   int
	encode func(history.Value) (parquet.Value, bool)
	values []parquet.Value
	hasNaN bool
}

// NewWriter starts a file for a slice's merged rows.
func (s *Slice) NewWriter(out io.Writer) (*Writer, error) {
	w := &Writer{out: &tailHolder{out: out}, constants: map[int]*parquetfile.Cell{}}
	file := history.File{Partition: s.Partition}
	fields := slices.Clone(s.schema.Fields)
	for i := range fields {
		if value, ok := file.Constant(fields[i].Key); ok {
			w.constants[i] = &parquetfile.Cell{Null: value.IsNull(), Value: value}
			fields[i].Required = fields[i].Required && !value.IsNull()
		}
	}
	root := &shredder{field: &history.Field{Type: history.Type{Kind: history.Struct, Fields: fields}}, required: true}
	node, err := w.describe(root)
	if err != nil {
		return nil, err
	}
	w.columns = root.children
	// Every reader takes plain values in pages of the first version.
	w.file = parquet.NewGenericWriter[any](w.out, parquet.NewSchema("record", node), parquet.Compression(&parquet.Snappy),
		parquet.DataPageVersion(1), parquet.DataPageStatistics(false), parquet.DefaultEncoding(&parquet.Plain),
		parquet.CreatedBy("xlate", "1", "merge"))
	return w, nil
}

// orderedGroup keeps its fields in the schema's order, where the library would sort them.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func (w *Writer) describe(s *shredder) (node parquet.Node, err error) {
	t := s.field.Type
	var parts []parquet.Node
	for i := range t.Fields {
		child := &shredder{field: &t.Fields[i], required: t.Fields[i].Required, repetition: s.repetition}
		if t.Kind != history.Struct {
			child.repetition++
		}
		part, err := w.describe(child)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
		s.children = append(s.children, child)
	}
	switch t.Kind {
	case history.Struct:
		group := orderedGroup{Group: parquet.Group{}}
		for i, part := range parts {
			group.Group[t.Fields[i].Name] = part
			group.fields = append(group.fields, parquet.Group{t.Fields[i].Name: part}.Fields()[0])
		}
		node = group
	case history.List:
		node = parquet.List(parts[0])
	case history.Map:
		node = parquet.Map(parts[0], parts[1])
	default:
		node, s.encode = leafOf(t)
		s.leaf = len(w.leaves)
		w.leaves = append(w.leaves, s)
	}
	if node == nil || t.Kind == history.Struct && len(parts) == 0 {
		return nil, compactFirst("merged rows cannot hold the column %q, of type %s", s.field.Name, t)
	}
	if !s.required {
		node = parquet.Optional(node)
	}
	return node, nil
}

// leafOf returns a primitive type in Parquet, and a function that reports false for a value that it cannot hold.
func leafOf(t history.Type) (parquet.Node, func(history.Value) (parquet.Value, bool)) {
	asInt32 := func(v history.Value) (parquet.Value, bool) { return parquet.Int32Value(int32(v.Int())), true }
	asInt64 := func(v history.Value) (parquet.Value, bool) { return parquet.Int64Value(v.Int()), true }
	asBytes := func(v history.Value) (parquet.Value, bool) { return parquet.ByteArrayValue(bytesOf(v)), true }
	switch t.Kind {
	case history.Boolean:
		return parquet.Leaf(parquet.BooleanType), func(v history.Value) (parquet.Value, bool) { return parquet.BooleanValue(v.Int() != 0), true }
	case history.Int, history.Void:
		return parquet.Leaf(parquet.Int32Type), asInt32
	case history.Long:
		return parquet.Leaf(parquet.Int64Type), asInt64
	case history.Float:
		return parquet.Leaf(parquet.FloatType), func(v history.Value) (parquet.Value, bool) {
			return parquet.FloatValue(float32(v.Float())), true
		}
	case history.Double:
		return parquet.Leaf(parquet.DoubleType), func(v history.Value) (parquet.Value, bool) {
			return parquet.DoubleValue(v.FloatToStore()), true
		}
	case history.Date:
		return parquet.Date(), asInt32
	case history.Time:
		return parquet.TimeAdjusted(parquet.Microsecond, false), asInt64
	case history.Timestamp, history.TimestampNTZ:
		return parquet.TimestampAdjusted(parquet.Microsecond, t.Kind == history.Timestamp), asInt64
	case history.TimestampNanos, history.TimestampNTZNanos:
		return parquet.TimestampAdjusted(parquet.Nanosecond, t.Kind == history.TimestampNanos), asInt64
	case history.String:
		return parquet.String(), asBytes
	case history.Binary:
		return parquet.Leaf(parquet.ByteArrayType), asBytes
	case history.Fixed:
		return fixedLeaf(t)
	case history.Decimal:
		return decimalLeaf(t)
	default:
		return nil, nil
	}
}

// bytesOf does not copy, since the library only reads them.
func bytesOf(v history.Value) []byte {
	return unsafe.Slice(unsafe.StringData(v.Bytes()), len(v.Bytes()))
}

func fixedLeaf(t history.Type) (parquet.Node, func(history.Value) (parquet.Value, bool)) {
	if t.Length < 1 {
		return nil, nil
	}
	return parquet.Leaf(parquet.FixedLenByteArrayType(t.Length)), func(v history.Value) (parquet.Value, bool) {
		return parquet.FixedLenByteArrayValue(bytesOf(v)), len(v.Bytes()) == t.Length
	}
}

func decimalLeaf(t history.Type) (parquet.Node, func(history.Value) (parquet.Value, bool)) {
	const int32Digits, int64Digits, maxDigits = 9, 18, 38
	if t.Precision < 1 || t.Precision > maxDigits || t.Scale < 0 || t.Scale > t.Precision {
		return nil, nil
	}
	bound := powerOfTen(t.Precision)
	lowest, highest := history.DecimalValue(new(big.Int).Neg(bound)), history.DecimalValue(bound)
	fits := func(v history.Value) bool { return v.Compare(lowest) > 0 && v.Compare(highest) < 0 }
	switch {
	case t.Precision <= int32Digits:
		return parquet.Decimal(t.Scale, t.Precision, parquet.Int32Type), func(v history.Value) (parquet.Value, bool) {
			return parquet.Int32Value(int32(v.Int())), fits(v)
		}
	case t.Precision <= int64Digits:
		return parquet.Decimal(t.Scale, t.Precision, parquet.Int64Type), func(v history.Value) (parquet.Value, bool) {
			return parquet.Int64Value(v.Int()), fits(v)
		}
	}
	width := bound.BitLen()/8 + 1
	return parquet.Decimal(t.Scale, t.Precision, parquet.FixedLenByteArrayType(width)), func(v history.Value) (parquet.Value, bool) {
		digits := v.AppendUnscaled(nil)
		sign := "\x00"
		if digits[0] >= 0x80 {
			sign = "\xff"
		}
		padded := append([]byte(strings.Repeat(sign, max(width-len(digits), 0))), digits...)
		return parquet.FixedLenByteArrayValue(padded), fits(v)
	}
}

// Add appends a row. Its error is about the row; a fault of the output waits for Close.
func (w *Writer) Add(row Row) error {
	for i, column := range w.columns {
		cell := &row[i]
		if len(w.constants) > 0 && w.constants[i] != nil {
			cell = w.constants[i]
		}
		if err := w.shred(column, cell, 0, 0); err != nil {
			return err
		}
	}
	w.rows++
	if w.rows == rowsPerBatch {
		w.writeBatch()
	}
	return nil
}

func (w *Writer) shred(s *shredder, cell *parquetfile.Cell, repetition, definition int) error {
	if cell.Null && s.required {
		return fmt.Errorf("a row has no value for the required column %q", s.field.Name)
	} else if cell.Null || s.field.Type.Kind == history.Void {
		s.addNulls(repetition, definition)
		return nil
	} else if !s.required {
		definition++
	}
	if s.children == nil {
		value, ok := s.encode(cell.Value)
		if !ok {
			return fmt.Errorf("a value does not fit the column %q, of type %s", s.field.Name, s.field.Type)
		}
		s.values = append(s.values, value.Level(repetition, definition, s.leaf))
		s.hasNaN = s.hasNaN || isNaN(value)
		w.bytes += 8 + len(cell.Value.Bytes())
		return nil
	}
	if len(cell.Children) == 0 {
		s.addNulls(repetition, definition)
	} else if s.field.Type.Kind != history.Struct {
		definition++
	}
	for i := range cell.Children {
		child := s.children[i%len(s.children)]
		if i == len(s.children) {
			repetition = child.repetition
		}
		if err := w.shred(child, &cell.Children[i], repetition, definition); err != nil {
			return err
		}
	}
	return nil
}

func (s *shredder) addNulls(repetition, definition int) {
	if s.children == nil {
		s.values = append(s.values, parquet.NullValue().Level(repetition, definition, s.leaf))
	}
	for _, child := range s.children {
		child.addNulls(repetition, definition)
	}
}

func (w *Writer) writeBatch() {
	for i, column := range w.file.ColumnWriters() {
		leaf := w.leaves[i]
		if w.err == nil && w.rows > 0 {
			_, w.err = column.WriteRowValues(leaf.values)
		}
		leaf.values = leaf.values[:0]
	}
	w.rows = 0
	if w.err == nil && w.bytes >= rowGroupBytes {
		w.err = w.file.Flush()
		w.bytes = 0
	}
}

// Close ends the file.
func (w *Writer) Close() error {
	w.writeBatch()
	if w.err != nil {
		return w.err
	}
	if slices.ContainsFunc(w.leaves, func(leaf *shredder) bool { return leaf.hasNaN }) {
		return w.closeWithoutNaNBounds()
	}
	return w.file.Close()
}
