package history

import (
	"maps"
	"slices"
	"strings"
)

// Change folds consecutive versions into their net effect on the live files.
type Change struct {
	removed, added map[string]*File
	whole          bool
}

// Fold adds a version's file changes.
func (c *Change) Fold(v *Version) {
	if c.added == nil || v.Whole {
		*c = Change{removed: map[string]*File{}, added: map[string]*File{}, whole: v.Whole}
	}
	for _, file := range v.Removed {
		if c.added[file.Path] != nil {
			delete(c.added, file.Path)
		} else {
			c.removed[file.Path] = file
		}
	}
	for _, file := range v.Added {
		c.added[file.Path] = file
	}
}

// Take returns v with the folded changes before its own, and starts afresh.
func (c *Change) Take(v *Version) *Version {
	if c.added == nil {
		return v
	}
	c.Fold(v)
	net := *v
	net.Whole = c.whole
	net.Removed = SortedFiles(c.removed)
	net.Added = SortedFiles(c.added)
	*c = Change{}
	return &net
}

// SortedFiles returns the files in the order of their paths.
func SortedFiles(files map[string]*File) []*File {
	return slices.SortedFunc(maps.Values(files), func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
}

// NetOperation names the effect of a change that may alter rows. A file that
// returns with other deletes counts as a delete, unless it has none left.
func NetOperation(removed, added []*File) Operation {
	if len(removed) == 0 {
		return Append
	}
	gone := make(map[string]bool, len(removed))
	for _, file := range removed {
		gone[file.Path] = true
	}
	for _, file := range added {
		if !gone[file.Path] || file.Deletes == nil {
			return Overwrite
		}
	}
	return Delete
}

// Pending reports whether anything has been folded since the last Take.
func (c *Change) Pending() bool { return c.added != nil }
