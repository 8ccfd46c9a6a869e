package history

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync"
)

// What follows a packed file's partition.
const (
	noStats = iota
	statsWithNewKeys
	statsWithSameKeys
)

type packingRoom struct {
	part            []byte
	columns, before []ColumnStats
}

var packingRooms = sync.Pool{New: func() any { return new(packingRoom) }}

// PackFiles appends files as bytes, for this process to set aside. It leaves out their Deletes, Recipe and column sizes.
func PackFiles(dst []byte, files []*File, withStats bool) []byte {
	room := packingRooms.Get().(*packingRoom)
	defer packingRooms.Put(room)
	part, columns, before := room.part, room.columns[:0], room.before
	defer func() { *room = packingRoom{part, columns, before} }()
	for _, file := range files {
		dst = binary.AppendVarint(binary.AppendVarint(packText(dst, file.Path), file.Size), file.Rows)
		dst = append(dst, byte(BoolValue(file.Overwritten).num))
		part = part[:0]
		for _, field := range file.Partition {
			part = packValue(packText(packText(part, field.Key), field.Transform), field.Value)
		}
		dst = packText(dst, part)
		if !withStats || file.Stats == nil {
			dst = append(dst, noStats)
			continue
		}
		before, columns = columns, file.Stats.AppendTo(before[:0])
		dst = packKeys(dst, columns, before)
		part = part[:0]
		for _, column := range columns {
			part = packColumn(part, column)
		}
		dst = packText(dst, part)
	}
	return dst
}

func packKeys(dst []byte, columns, before []ColumnStats) []byte {
	if len(before) > 0 && slices.EqualFunc(columns, before, func(a, b ColumnStats) bool { return a.Key == b.Key }) {
		return append(dst, statsWithSameKeys)
	}
	var keys []byte
	for _, column := range columns {
		keys = packText(keys, column.Key)
	}
	return packText(append(dst, statsWithNewKeys), keys)
}

// maxShared bounds what a FileUnpacker remembers of a table whose files have little in common.
const maxShared = 1 << 16

// FileUnpacker reads what PackFiles wrote, and lets files share equal partitions and keys. Its zero value is ready.
type FileUnpacker struct {
	// Share is as in Scan.
	Share      func(path string) string
	partitions map[string][]PartitionValue
	keys       map[string][]string
}

// AppendFiles appends those of one call of PackFiles.
func (f *FileUnpacker) AppendFiles(files []*File, packed string) []*File {
	var keys []string
	for rest := (unpacker{packed: packed}); rest.at < len(packed); {
		file := &File{Path: strings.Clone(rest.text()), Size: rest.number(), Rows: rest.number(), Overwritten: rest.byte() != 0}
		if f.Share != nil {
			file.Path = f.Share(file.Path)
		}
		file.Partition = sharedList(&f.partitions, rest.text(), func(u *unpacker) PartitionValue {
			return PartitionValue{PartitionField{Key: u.text(), Transform: u.text()}, u.value()}
		})
		switch rest.byte() {
		case statsWithNewKeys:
			keys = sharedList(&f.keys, rest.text(), (*unpacker).text)
			fallthrough
		case statsWithSameKeys:
			file.Stats = &PackedStats{keys, strings.Clone(rest.text())}
		}
		files = append(files, file)
	}
	return files
}

func sharedList[T any](known *map[string][]T, packed string, unpack func(*unpacker) T) []T {
	list, found := (*known)[packed]
	if found || packed == "" {
		return list
	}
	rest := unpacker{packed: strings.Clone(packed)}
	for rest.at < len(packed) {
		list = append(list, unpack(&rest))
	}
	if *known == nil || len(*known) == maxShared {
		*known = map[string][]T{}
	}
	(*known)[rest.packed] = slices.Clip(list)
	return (*known)[packed]
}
