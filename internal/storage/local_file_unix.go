//go:build unix

package storage

import (
	"errors"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/sys/unix"
)

// localFile is a file open for reading. It is a bare descriptor because
// setting up an os.File costs as much as reading a footer.
type localFile struct {
	descriptor int
	size       int64
	regular    bool
}

func retryIfInterrupted(call func() error) (err error) {
	for err = call(); errors.Is(err, unix.EINTR); {
		err = call()
	}
	return err
}

func openLocal(location string) (file localFile, err error) {
	// Without O_NONBLOCK, a named pipe in a table's folder would hang the run.
	err = retryIfInterrupted(func() (err error) {
		file.descriptor, err = unix.Open(location, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		return err
	})
	if err != nil {
		return file, &fs.PathError{Op: "open", Path: location, Err: err}
	}
	var info unix.Stat_t
	if err := retryIfInterrupted(func() error { return unix.Fstat(file.descriptor, &info) }); err != nil {
		file.close()
		return file, &fs.PathError{Op: "stat", Path: location, Err: err}
	}
	file.size = info.Size
	file.regular = info.Mode&unix.S_IFMT == unix.S_IFREG
	return file, nil
}

func (f localFile) fill(data []byte, offset int64) error {
	for len(data) > 0 {
		// Some systems refuse a larger read.
		n, err := unix.Pread(f.descriptor, data[:min(len(data), 1<<30)], offset)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return err
		case n == 0:
			return io.EOF
		default:
			data = data[n:]
			offset += int64(n)
		}
	}
	return nil
}

func (f localFile) close() { _ = unix.Close(f.descriptor) }

// folderSizes gives the sizes of files in one folder, whose path it resolves only once.
type folderSizes struct{ descriptor int }

func openFolderSizes(dir string) folderSizes {
	descriptor, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return folderSizes{unix.AT_FDCWD} // asking for each file tells why
	}
	return folderSizes{descriptor}
}

func (f folderSizes) size(location string) (int64, error) {
	name := location
	if f.descriptor != unix.AT_FDCWD {
		name = location[strings.LastIndexByte(location, '/')+1:]
	}
	var info unix.Stat_t
	if err := retryIfInterrupted(func() error { return unix.Fstatat(f.descriptor, name, &info, 0) }); err != nil {
		return 0, &fs.PathError{Op: "stat", Path: location, Err: err}
	}
	return info.Size, nil
}

func (f folderSizes) close() {
	if f.descriptor != unix.AT_FDCWD {
		_ = unix.Close(f.descriptor)
	}
}
