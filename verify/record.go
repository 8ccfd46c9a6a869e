package verify

import "github.com/xlate-tables/xlate/internal/history"

// record is a data file that is live in either table. There is one for every
// file, so it decides how much memory a large table takes.
type record struct {
	path string
	// files and listed say how, and how many times, each table lists it. A
	// file with no path comes from sharedFiles, and the method file completes it.
	files  [2]*history.File
	listed [2]int32
	// queued counts its checks that the ledger has yet to take in.
	queued int32
	// counted and listing are what the ledger's totals include for it.
	counted *outcome
	listing digest
	info    fileInfo
}

// fileInfo is what storage said of a file, kept so that it is asked once.
type fileInfo struct {
	size, rows int64
	layout     *history.Layout // nil until the footer is read
	// verified holds digests of the last statistics, and the last other promises, that the file kept.
	verified [2]uint64
	// extra is nil for most files.
	extra *extraInfo
}

type extraInfo struct {
	missing, legacyCalendar bool
	lostDeletes             map[string]bool
	// decoded holds the readings of its rows so far.
	decoded []decodedReading
	// copy is the record of the target's latest copy of the file, and copySums the latest readings of both.
	copy     *record
	copySums [2]copySums
	// soundCopy is the latest copy whose own statistics were found to hold.
	soundCopy string
	hashed    [2]*hashedFile
}

// extras is for reading, and allocates nothing.
func (f *fileInfo) extras() extraInfo {
	if f.extra == nil {
		return extraInfo{}
	}
	return *f.extra
}

func (f *fileInfo) editExtras() *extraInfo {
	if f.extra == nil {
		f.extra = &extraInfo{}
	}
	return f.extra
}

// file returns the file as one table lists it, or nil.
func (r *record) file(at side) *history.File {
	file := r.files[at]
	if file == nil || file.Path != "" {
		return file
	}
	whole := &history.File{Path: r.path, Size: r.info.size, Rows: r.info.rows, Partition: file.Partition}
	if file.Rows == history.Unknown {
		whole.Rows = history.Unknown
	}
	return whole
}

// sharedFiles saves memory. Once a listing is known to match its footer, only its
// partition is left to remember, so all such files of a partition share one File.
type sharedFiles map[sharedFileKey]*history.File

type sharedFileKey struct {
	// partition is the first value. Readers give a partition's files one slice.
	partition *history.PartitionValue
	fields    int
	rows      int64
}

// maxSharedFiles bounds the cost of a table whose files share no partitions.
const maxSharedFiles = 1 << 16

// shrink returns a shared File for a checked one if it can, and otherwise drops its statistics.
func (s sharedFiles) shrink(r *record, file *history.File) *history.File {
	known := r.info
	matchesFooter := known.layout != nil && file.Size == known.size && (file.Rows == known.rows || file.Rows == history.Unknown)
	if !matchesFooter || file.Path != r.path || file.Deletes != nil {
		return file.WithoutStats()
	}
	key := sharedFileKey{fields: len(file.Partition), rows: min(file.Rows, 0)}
	if key.fields > 0 {
		key.partition = &file.Partition[0]
	}
	if s[key] == nil {
		if len(s) == maxSharedFiles {
			return file.WithoutStats()
		}
		s[key] = &history.File{Rows: key.rows, Partition: file.Partition}
	}
	return s[key]
}
