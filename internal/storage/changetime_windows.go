package storage

import (
	"io/fs"
	"syscall"
)

func changeTime(info fs.FileInfo) int64 {
	if status, ok := info.Sys().(*syscall.Win32FileAttributeData); ok {
		return status.CreationTime.Nanoseconds()
	}
	return 0
}
