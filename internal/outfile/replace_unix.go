//go:build unix

package outfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// copyPermissions gives a private file the model's owner, group and mode. Where
// the system refuses a step, the file stays more private than the model.
func copyPermissions(file *os.File, model fs.FileInfo) {
	mode := model.Mode().Perm()
	if owner, ok := model.Sys().(*syscall.Stat_t); ok {
		if err := file.Chown(-1, int(owner.Gid)); err != nil {
			// The file is in another group, which gets no more than everyone has.
			mode &= 0o707 | (mode&0o007)<<3
		}
		_ = file.Chown(int(owner.Uid), -1) // only root can give a file away
	}
	_ = file.Chmod(mode) // some mounts have no modes
}

// syncFolder makes a rename durable, on the file systems that can.
func syncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	err = folder.Sync()
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		err = nil
	}
	return errors.Join(err, folder.Close())
}
