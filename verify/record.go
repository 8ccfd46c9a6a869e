package verify

import "github.com/xlate-tables/xlate/internal/history"

// record is a data file that is live in either table. There is one for every
// file, so it decides how much memory a large table takes.
type record struct {
	path string
	// files and listed say how, and how many times, each table lists it. A
	// file with no path is a stand-in, which the method file fills out.
	files  [2]*history.File
	listed [2]int32
	// queued counts its checks that the ledger has yet to take in.
	queued int32
	// judged and listing are what the ledger holds for it.
	judged  *outcome
	listing digest
	info    fileInfo
}

// fileInfo is what storage said of a file, kept so that it is asked once.
type fileInfo struct {
	size, rows int64
	layout     *history.Layout // nil until the footer is read
	// sound identifies the last statistics, and other promises, that the file bore out.
	sound [2]uint64
	// rare is nil for most files.
	rare *extraInfo
}

type extraInfo struct {
	missing, legacyCalendar bool
	lostDeletes             map[string]bool
	// decoded holds the readings of its rows so far.
	decoded []decodedReading
}

func (f *fileInfo) extras() extraInfo {
	if f.rare == nil {
		return extraInfo{}
	}
	return *f.rare
}

func (f *fileInfo) editExtras() *extraInfo {
	if f.rare == nil {
		f.rare = &extraInfo{}
	}
	return f.rare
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

// standIns holds the files that many records share, once nothing but a
// partition tells them from their footers.
type standIns map[standInKey]*history.File

type standInKey struct {
	// partition is the first value. Readers give a partition's files one slice.
	partition *history.PartitionValue
	fields    int
	rows      int64
}

// mostStandIns bounds the cost of a table whose files share no partitions.
const mostStandIns = 1 << 16

// shrink lets go of a checked file's statistics and, if it can, of the file.
func (s standIns) shrink(r *record, file *history.File) *history.File {
	known := r.info
	if known.layout == nil || file.Deletes != nil || file.Size != known.size || file.Rows != known.rows && file.Rows != history.Unknown {
		return file.WithoutStats()
	}
	key := standInKey{fields: len(file.Partition), rows: min(file.Rows, 0)}
	if key.fields > 0 {
		key.partition = &file.Partition[0]
	}
	if s[key] == nil {
		if len(s) == mostStandIns {
			return file.WithoutStats()
		}
		s[key] = &history.File{Rows: key.rows, Partition: file.Partition}
	}
	return s[key]
}
