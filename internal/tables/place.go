package tables

import (
	"context"
	"fmt"

	"github.com/xlate-tables/xlate/internal/catalog"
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

// Catalog opens the catalog in which the target is to be recorded.
func (p *Place) Catalog(ctx context.Context) (*catalog.Opened, catalog.Name, error) {
	opened, name, err := p.Ref.Catalog(ctx)
	if err == nil && opened.SourcesOnly() {
		err = fmt.Errorf("%w: %s is in Unity Catalog, which xlate only reads; name the target by its folder, or in another catalog",
			plans.ErrUsage, name)
	}
	return opened, name, err
}
