package tables

import (
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

// Place is where a target is to be opened.
type Place struct {
	Store storage.Store
	// Ref names a folder, or a table of a catalog.
	Ref Ref
	// SourceRoot is spelled as the source's engines spell it.
	SourceRoot string
	Options    plans.Options
}

// Confine keeps the place's store from changing anything but the folders.
// Root is one that the user named, and holds them.
func (p *Place) Confine(root string, folders ...string) error {
	confined := storage.Confine(p.Store, root, folders...)
	p.Store = confined
	return confined.CheckFolders()
}
