package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/config"
	"github.com/xlate-tables/xlate/internal/connect"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/outfile"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/internal/targets"
)

// DiscoverInto is Discover for a config that exists. It appends the tables that the file lacks, and returns those.
// Nothing else in the file changes, and nothing at all if there is an error.
func DiscoverInto(ctx context.Context, file string, places []string, to string) (*Discovery, error) {
	ctx = connect.Ensure(ctx)
	file, _ = outfile.LocalPath(file)
	// A search can take minutes, so a mistake in the file is told before it, and an edit during it is kept.
	if _, err := config.OpenEditable(file); err != nil {
		return nil, option.Reword(ctx, err)
	}
	found, err := Discover(ctx, places, to)
	if err != nil {
		return nil, err
	}
	if err := found.addTo(ctx, file, to != ""); err != nil {
		return nil, option.Reword(ctx, err)
	}
	return found, nil
}

func (d *Discovery) addTo(ctx context.Context, file string, formatIsChosen bool) error {
	unlock, err := outfile.Lock(ctx, file)
	if err != nil {
		return err
	}
	defer unlock()
	editable, err := config.OpenEditable(file)
	if err != nil {
		return err
	}
	// Most runs find nothing new by its spelling alone, and then need no catalog.
	d.keepNew(editable, nil)
	if len(d.Tables) == 0 {
		return nil
	}
	refs := slices.Concat(editable.Sources, editable.Declined)
	for _, table := range d.Tables {
		refs = append(refs, table.Source)
	}
	folders, err := foldersOf(ctx, refs, editable)
	if err != nil {
		return err
	}
	d.keepNew(editable, folders)
	if len(d.Tables) == 0 {
		return nil
	}
	additions := make([]config.Addition, len(d.Tables))
	for i, table := range d.Tables {
		from, _ := tables.CutFormat(table.Source)
		if !formatIsChosen && from != "" && slices.Contains(targets.Of(from), editable.DefaultTo()) {
			d.Tables[i].To = editable.DefaultTo()
		}
		additions[i] = config.Addition(d.Tables[i])
	}
	return editable.Add(ctx, additions)
}

// keepNew drops the tables that a config has or declines. Folders says where catalogs' tables lie.
func (d *Discovery) keepNew(editable *config.Editable, folders map[string]string) {
	identityOf := func(ref string) string { return config.RootIdentity(cmp.Or(folders[ref], ref)) }
	listed, declined := map[string]bool{}, map[string]bool{}
	for _, ref := range slices.Concat(editable.Sources, editable.Targets) {
		listed[identityOf(ref)] = true
	}
	for _, ref := range editable.Declined {
		declined[identityOf(ref)] = true
	}
	d.Tables = slices.DeleteFunc(d.Tables, func(table Found) bool {
		identity := identityOf(table.Source)
		switch {
		case listed[identity]:
		case declined[identity]:
			d.Skipped = append(d.Skipped, Remark{table.Source, "its entry is commented out"})
		case editable.NeverAdds(table.Source), editable.NeverAdds(identity):
			d.Skipped = append(d.Skipped, Remark{table.Source, "never-add lists it"})
		default:
			listed[identity] = true
			return false
		}
		return true
	})
}

// foldersOf asks where the catalogs' tables among some references lie, since one table can have a folder and several names.
func foldersOf(ctx context.Context, refs []string, editable *config.Editable) (map[string]string, error) {
	found := make([]string, len(refs))
	err := parallel.Each(ctx, storage.DefaultRequests/4, len(refs), func(ctx context.Context, i int) (err error) {
		found[i], err = folderOf(ctx, refs[i])
		// A comment may name a catalog that is long gone.
		if err == nil || errors.Is(err, catalog.ErrNoTable) || slices.Contains(editable.Declined, refs[i]) {
			return nil
		}
		return fmt.Errorf("nothing is added, since %s may be the same table as another: %w", refs[i], err)
	})
	folders := map[string]string{}
	for i, ref := range refs {
		folders[ref] = found[i]
	}
	return folders, err
}

// folderOf is empty for a reference that is no catalog's name.
func folderOf(ctx context.Context, text string) (string, error) {
	ref, err := tables.ParseRef(text)
	if err != nil || !tables.IsCatalog(ref.Location) {
		return "", err
	}
	opened, name, err := ref.Catalog(ctx)
	if err != nil {
		return "", err
	}
	entry, err := opened.Load(ctx, name)
	if err != nil {
		return "", err
	}
	return cmp.Or(entry.Location, entry.Metadata), nil
}
