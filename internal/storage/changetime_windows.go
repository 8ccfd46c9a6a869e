package storage

import (
	"os"
	"syscall"
	"time"
)

// ChangeTime returns when a local file was made, whatever date it was given.
func ChangeTime(path string) (time.Time, error) {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}, err
	}
	attributes, ok := info.Sys().(*syscall.Win32FileAttributeData)
	if !ok {
		return info.ModTime().UTC(), nil
	}
	return time.Unix(0, attributes.CreationTime.Nanoseconds()).UTC(), nil
}
