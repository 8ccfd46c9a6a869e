// Package tempfile gives temporary files that outlive no run.
package tempfile

import "os"

// File is a temporary file that only its owner can read.
type File struct{ *os.File }

// Create makes one whose name says what it holds.
func Create(contents string) (*File, error) { return CreateIn("", contents) }

// CreateIn is Create in another folder than the system's.
func CreateIn(dir, contents string) (*File, error) {
	file, err := os.CreateTemp(dir, "xlate-"+contents+"-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // so that a crash leaves nothing, where an open file may be removed
	return &File{file}, nil
}

// Discard removes the file, which may be nil.
func (f *File) Discard() {
	if f != nil {
		_ = f.Close() // nothing will read it
		_ = os.Remove(f.Name())
	}
}
