//go:build !linux && !darwin && !windows

package storage

import "io/fs"

func changeTime(fs.FileInfo) int64 { return 0 }
