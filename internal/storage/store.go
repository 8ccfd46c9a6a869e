// Package storage reads and writes files wherever tables live. Local locations
// are canonical (see Canonical); an object store's may have any spelling.
package storage

import (
	"context"
	"time"

	"github.com/xlate-tables/xlate/internal/limit"
)

// MaxFileSize is the largest metadata file, or part of a file, read at once.
const MaxFileSize = limit.Read

// Object describes a file or, in a listing, a folder.
type Object struct {
	Location string
	Size     int64
	Modified time.Time
	// Changed is when a local file was made or last changed, however it was dated, in Unix nanoseconds. A bucket gives 0.
	Changed int64
	IsDir   bool
}

// Interest says how much a caller wants to know of a file.
type Interest int

// The degrees of interest.
const (
	NotAtAll Interest = iota
	OnlyName
	SizeAndTime
)

// Interests gives the interest in each file of a listing. On a local disk, a
// file's size and time cost far more than its name.
type Interests func(name string) Interest

// Names is the interest of a caller that needs no file's size or time.
func Names(string) Interest { return OnlyName }

// SizesAndTimes is the interest of a caller that needs every file's.
func SizesAndTimes(string) Interest { return SizeAndTime }

// Store has no optional methods, since a wrapper would hide them.
// It is safe for concurrent use. Errors name the location, and wrap
// fs.ErrNotExist only when the file is certainly absent. Callers own the bytes that it returns.
type Store interface {
	// Read returns a whole file.
	Read(ctx context.Context, location string) ([]byte, error)
	// ReadAt returns exactly length bytes, or an error.
	ReadAt(ctx context.Context, location string, offset, length int64) ([]byte, error)
	// ReadTail returns a file's last length bytes, or all of a shorter file,
	// and its size.
	ReadTail(ctx context.Context, location string, length int64) (data []byte, size int64, err error)
	// Stat describes a file.
	Stat(ctx context.Context, location string) (Object, error)
	// Sizes returns the size of each file, or Missing.
	Sizes(ctx context.Context, locations []string) ([]int64, error)
	// List returns a folder's files and folders in the order of their names.
	// A folder that does not exist is empty. The store may leave out what is
	// not wanted of a file, but lists every folder.
	List(ctx context.Context, dir string, interest Interests) ([]Object, error)

	// Stage writes a file that nothing refers to yet. Staging the same bytes
	// again, or from two processes, is harmless. The file need not survive a
	// crash until the next Publish.
	Stage(ctx context.Context, location string, data []byte) error
	// Compose writes a large file that nothing refers to yet, in bounded memory.
	// The file appears whole or not at all, and is durable by the next Publish.
	// Composing the same bytes again, or from two processes, is harmless.
	// Write may be called again after a transient fault.
	Compose(ctx context.Context, location string, write func(Composer) error) error
	// Publish waits for its turn, makes all staged files durable, then creates
	// each file in order, atomically and only if absent. A file that already
	// holds the same bytes counts as created; otherwise the error wraps fs.ErrExist,
	// also if the file is gone before it can be compared.
	Publish(ctx context.Context, turn Turn, files ...File) error
	// Replace atomically overwrites a pointer file, such as a version hint.
	Replace(ctx context.Context, location string, data []byte) error
	// Delete removes a file or an empty folder. An absent one is no error.
	Delete(ctx context.Context, location string) error

	// Obstacle says in whole sentences why a change to a folder's files is bound
	// to fail, or is empty. It changes nothing, so a store may still refuse.
	Obstacle(ctx context.Context, dir string, change Change) (string, error)
	// Encryption is the kind that the settings ask for a folder's new files,
	// as s3.sse.type names it. It is empty if they ask for none.
	Encryption(ctx context.Context, dir string) (string, error)
	// Parallelism is how many calls at once keep the store at dir busy.
	Parallelism(dir string) int
	// Admit records that the user, or the user's catalog, named a location.
	// An object store is out of reach until some location on it is admitted.
	Admit(location string, access Access)
}

// Missing is the size of a file that does not exist.
const Missing = -1
