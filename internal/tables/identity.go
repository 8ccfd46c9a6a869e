package tables

import (
	"context"
	"fmt"

	"github.com/xlate-tables/xlate/plans"
)

// CatalogOf returns the identity of the catalog that a reference names, or "" for a location.
func CatalogOf(ctx context.Context, text string) (string, error) {
	ref, err := ParseRef(text)
	if err != nil || !IsCatalog(ref.Location) {
		return "", err
	}
	opened, name, err := ref.Catalog(ctx)
	if err != nil {
		return "", err
	}
	return opened.Identity(ctx, name)
}

// CheckCatalog refuses a reference whose catalog is not the one that a plan
// pinned. Plans of the first release pin none.
func CheckCatalog(ctx context.Context, ref, pinned string) error {
	if pinned == "" {
		return nil
	}
	identity, err := CatalogOf(ctx, ref)
	if err == nil && identity != pinned {
		return fmt.Errorf(
			"the plan is %w: it is for %s in the catalog %q, and here that name means %q; "+
				"configure the first, or make a plan for the second",
			plans.ErrStale, ref, pinned, identity)
	}
	return err
}
