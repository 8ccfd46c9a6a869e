package tables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

// place is the folder or metadata file that a located reference leads to.
func (r Ref) place() string {
	if r.entry != nil {
		return storage.Canonical(cmp.Or(r.entry.Metadata, r.entry.Location))
	}
	return r.Location
}

// CheckRoot refuses to put a target beside a table unless the user or a catalog
// named that folder. An Iceberg table's metadata can claim any root. The claim is
// trusted if the metadata lies in one of homes, which are folders of that root.
func CheckRoot(source Ref, root string, rewrites []plans.Rewrite, homes []string) error {
	place := source.place()
	named := []string{place, RootOf(place)}
	if source.entry != nil {
		named = append(named, storage.Canonical(source.entry.Location))
	}
	for _, rewrite := range rewrites {
		named = append(named, storage.Canonical(rewrite.New))
	}
	root = storage.Canonical(root)
	inHome := func(home string) bool {
		below, inside := storage.Relative(storage.Join(root, home), place)
		return inside && !strings.Contains("/"+below+"/", "/../")
	}
	if slices.ContainsFunc(homes, inHome) || slices.Contains(named, root) {
		return nil
	}
	return fmt.Errorf(
		"%w: %s is said to have its root at %s, a folder that you did not name, and the target would be written there; "+
			"give a folder as --target, or allow it with --rewrite-prefix %[3]s=%[3]s",
		plans.ErrUsage, source, storage.Redact(root))
}

// CheckInherited refuses the rewrites, other than those given, that would take
// a table to a store which it cannot reach anyway. They come from stamps, which
// anyone who can write the target can set.
func CheckInherited(ctx context.Context, store storage.Store, source Ref, given, all []plans.Rewrite) error {
	for _, rewrite := range all {
		if slices.Contains(given, rewrite) {
			continue
		}
		var err error
		source, err = Locate(ctx, store, source)
		if err != nil {
			return err
		}
		reach := DataStore(store, history.Table{Location: source.place()}, Options{Options: plans.Options{RewritePrefixes: given}})
		if _, err := reach.Stat(ctx, storage.Canonical(rewrite.New)); errors.Is(err, storage.ErrNotNamed) {
			return fmt.Errorf("%s: %w, according to the target's stamps; if that is right, repeat --rewrite-prefix %s=%[1]s",
				storage.Redact(rewrite.New), storage.ErrNotNamed, storage.Redact(rewrite.Old))
		}
	}
	return nil
}
