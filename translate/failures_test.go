package translate_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

var errInjected = errors.New("injected failure")

// operations is a set of kinds of storage or catalog operation.
type operations int

const (
	reading   operations = 1 << iota // of a file's bytes
	lookingUp                        // a file's size, or a listing
	asking                           // a catalog
	writing
	deleting
	anyOperation = reading | lookingUp | asking | writing | deleting
)

// failure is what goes wrong at one operation.
type failure struct {
	name string
	// on is the kinds that can fail, and lasts those that go on failing afterwards.
	on, lasts operations
	// reason is wrapped by the error, beside errInjected.
	reason error
	// lands means that the operation takes effect before it reports failure.
	lands bool
	// short means that a read gives half of its bytes, and silent that it reports success.
	short, silent bool
	// absorbed means that the store's retries must hide the failure.
	absorbed bool
	// damage is what a power cut does to a file that was never made durable.
	damage func(path string) error
	// instead runs before the operation, which then succeeds.
	instead func()
}

var (
	plainError      = failure{name: "error", on: anyOperation}
	fullDisk        = failure{name: "full-disk", on: writing, lasts: writing, reason: syscall.ENOSPC}
	silentShortRead = failure{name: "silent-short-read", on: reading, short: true, silent: true}

	diskReadFailures = []failure{
		plainError,
		{name: "short-read", on: reading, short: true, reason: io.EOF},
		silentShortRead,
	}
	diskWriteFailures = []failure{
		fullDisk,
		{name: "lands-but-fails", on: writing | deleting, lands: true},
		{name: "crash-loses-files", on: anyOperation, lasts: anyOperation, damage: os.Remove},
		{name: "crash-truncates-files", on: anyOperation, lasts: anyOperation, damage: func(path string) error { return os.Truncate(path, 7) }},
	}
	bucketReadFailures = []failure{
		plainError,
		{name: "short-read", on: reading, short: true, absorbed: true},
		{name: "outage", on: anyOperation, lasts: anyOperation},
	}
	bucketWriteFailures = []failure{
		fullDisk,
		{name: "lands-but-fails", on: writing | deleting, lands: true, absorbed: true},
		{name: "lands-then-outage", on: writing | deleting, lands: true, lasts: anyOperation},
	}
)

func (f failure) cause() error {
	if f.reason == nil {
		return errInjected
	}
	return fmt.Errorf("%w: %w", errInjected, f.reason)
}

// fault is a failure at the nth operation that it can strike, or at a named file.
type fault struct {
	failure
	n      int
	atFile string
	// spareReads keeps it from counting or striking reads of storage.
	spareReads bool

	mu     sync.Mutex
	count  int
	struck string // the file, or the catalog's operation, at which the failure came
}

func (f *fault) String() string { return fmt.Sprintf("%s at operation %d (%s)", f.name, f.n, f.struck) }

type fate int

const (
	passes fate = iota
	strikes
	followsStrike
)

func (f *fault) next(location string, kind operations) fate {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.struck != "" && f.lasts&kind != 0 {
		return followsStrike
	}
	if f.struck != "" || f.on&kind == 0 || f.spareReads && kind&(reading|lookingUp) != 0 {
		return passes
	}
	if f.count++; f.count != f.n && filepath.Base(location) != f.atFile {
		return passes
	}
	if f.struck = location; f.instead != nil {
		f.instead()
		return passes
	}
	return strikes
}

func lookUp[T any](f *fault, location string, kind operations, call func() (T, error)) (none T, _ error) {
	if f.next(location, kind) != passes {
		return none, f.cause()
	}
	return call()
}

// change calls torn for what an operation leaves behind when it is cut short.
func (f *fault) change(location string, kind operations, whole, torn func() error) error {
	switch fate := f.next(location, kind); {
	case fate == passes:
		return whole()
	case fate == followsStrike:
		return f.cause()
	case f.lands:
		return errors.Join(f.cause(), whole())
	default:
		return errors.Join(f.cause(), torn())
	}
}
