//go:build !unix

package outfile

import (
	"io/fs"
	"os"
)

func copyPermissions(file *os.File, model fs.FileInfo) {
	_ = file.Chmod(model.Mode().Perm()) // some mounts have no modes
}

// syncFolder has nothing to do: Windows cannot flush a folder, and NTFS journals its entries.
func syncFolder(string) error { return nil }
