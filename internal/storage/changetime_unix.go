//go:build unix

package storage

import (
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// ChangeTime returns when a local file was made or last changed, whatever date it was given.
func ChangeTime(path string) (time.Time, error) {
	var status unix.Stat_t
	if err := unix.Stat(path, &status); err != nil {
		return time.Time{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return time.Unix(status.Ctim.Unix()).UTC(), nil
}
