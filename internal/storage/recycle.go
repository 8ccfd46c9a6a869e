package storage

import (
	"slices"
	"sync"
)

// A table is read as very many small files, whose buffers would otherwise be most of a run's garbage.
var recycled sync.Pool

// largestRecycled keeps one large file's buffer from staying in memory.
const largestRecycled = 64 << 10

// Recycle takes back what a store returned, for a later read to overwrite. Nothing may refer to it afterwards.
func Recycle(data []byte) {
	if cap(data) > 0 && cap(data) <= largestRecycled {
		recycled.Put(&data)
	}
}

// roomFor returns length bytes of any content.
func roomFor(length int) []byte {
	if length > largestRecycled {
		return make([]byte, length)
	}
	switch used, _ := recycled.Get().(*[]byte); {
	case used == nil || cap(*used) < length:
	case cap(*used) > 4*length:
		recycled.Put(used) // the caller may keep what it reads
	default:
		return (*used)[:length]
	}
	return slices.Grow([]byte{}, length)[:length]
}
