// Package measurecache carries what a plan measured in its files' footers to the apply of that plan, which then need not read them.
// It holds none of a table's values. Whatever goes wrong with it only has the footers read again, so nothing here returns an error.
package measurecache

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
)

const (
	// encoding must change whenever the same footer comes to give other Measures.
	encoding = 1
	// fewestFiles is how many footers make a file worth keeping.
	fewestFiles  = 256
	filesPerPart = 2048
	frameSize    = 64 << 10
	keptFor      = 7 * 24 * time.Hour
	sweepEvery   = time.Hour
	// checksumLength is that of a plan's checksum.
	checksumLength = 2 * sha256.Size
)

// A cache file is the checksum of its plan, and then parts, as gob in checksummed S2 frames.
type part struct {
	// NewSchema means that the earlier parts are in the terms of another schema.
	NewSchema bool
	Keys      []key
	Measures  []parquetfile.Measures
	// Ends is the id of the version whose last part this is, if any.
	Ends string
}

type key = xxh3.Uint128

// keyOf covers what the source says of a file, which the footer bore out.
func keyOf(file *history.File) key {
	text := append(make([]byte, 0, 256), file.Path...)
	text = binary.LittleEndian.AppendUint64(text, uint64(file.Size))
	return xxh3.Hash128(binary.LittleEndian.AppendUint64(text, uint64(file.Rows)))
}

// pathOf gives a target one file, so that each plan replaces the last one's.
func pathOf(target string) (string, error) {
	dir, err := os.UserCacheDir()
	name := sha256.Sum256([]byte(target))
	return filepath.Join(dir, "xlate", "measures", fmt.Sprintf("%x.%d", name[:16], encoding)), err
}

// lastSweep spaces them out, since a batch keeps thousands of files.
var lastSweep atomic.Pointer[time.Time]

// sweep removes the files of plans that nobody applied here.
func sweep(dir string) {
	if last := lastSweep.Load(); last != nil && time.Since(*last) < sweepEvery {
		return
	}
	lastSweep.Store(new(time.Now()))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
