package storage

import (
	"io/fs"
	"syscall"
)

func changeTime(info fs.FileInfo) int64 {
	if status, ok := info.Sys().(*syscall.Stat_t); ok {
		return status.Ctim.Nano()
	}
	return 0
}
