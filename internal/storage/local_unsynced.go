package storage

import (
	"errors"
	"slices"
	"strings"
)

// filesPerEarlyFlush is how many staged files are worth sending to the disk before they are due.
const filesPerEarlyFlush = 2000

// earlyFlush keeps the disk busy meanwhile, so that Publish finds little left to wait for.
type earlyFlush struct {
	dir     string
	outcome chan error
}

func (l *Local) flushAhead(dir string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if count := len(l.unsynced[dir]); count == 0 || count%filesPerEarlyFlush != 0 || l.ahead != nil && len(l.ahead.outcome) == 0 {
		return
	}
	l.awaitEarlyFlush()
	flush := &earlyFlush{dir, make(chan error, 1)}
	l.ahead = flush
	go func() { flush.outcome <- flushEarly(dir) }()
}

// flushEarly is replaced by tests.
var flushEarly = syncFileSystem

// awaitEarlyFlush needs the lock. It keeps a failure for the folder's Publish.
func (l *Local) awaitEarlyFlush() {
	if l.ahead == nil {
		return
	}
	if err := <-l.ahead.outcome; err != nil && !errors.Is(err, errors.ErrUnsupported) && len(l.unsynced[l.ahead.dir]) > 0 {
		l.unflushable[l.ahead.dir] = err
	}
	l.ahead = nil
}

func (l *Local) noteUnsynced(location string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unsynced == nil {
		l.unsynced = map[string][]string{}
		l.unflushable = map[string]error{}
	}
	l.unsynced[Dir(location)] = append(l.unsynced[Dir(location)], location)
}

// forgetUnsynced keeps a deleted file from failing the next Publish.
func (l *Local) forgetUnsynced(location string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	dir := Dir(location)
	if left := slices.DeleteFunc(l.unsynced[dir], func(file string) bool { return file == location }); len(left) > 0 {
		l.unsynced[dir] = left
	} else {
		delete(l.unsynced, dir)
		delete(l.unflushable, dir)
	}
}

// sync holds the lock throughout, so that no caller publishes while another
// is still flushing its files. A folder that cannot be flushed fails only the
// table that it is part of, which lies two levels above the published files.
func (l *Local) sync(published []File) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.awaitEarlyFlush()
	for dir, files := range l.unsynced {
		err := l.unflushable[dir]
		if err == nil {
			err = syncFiles(dir, files)
		}
		switch {
		case err == nil:
			delete(l.unsynced, dir)
		case len(published) == 0: // whose folder it is cannot be told
			l.unflushable[dir] = err
			return err
		case strings.HasPrefix(dir, Join(Dir(Dir(published[0].Location)))):
			delete(l.unflushable, dir)
			return err
		default:
			l.unflushable[dir] = err
		}
	}
	return nil
}
