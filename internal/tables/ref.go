// Package tables turns table references into opened tables of any format.
package tables

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

// Ref is a parsed table reference: [delta:|iceberg:|hudi:]LOCATION, where
// LOCATION may also be catalog://NAME/namespace.table.
type Ref struct {
	Format   history.Format // empty when it is to be detected
	Location string         // canonical and absolute
	// spelling is a location with the scheme that the table's engines use.
	spelling string
	// entry is a catalog's, once Locate has found it.
	entry *catalog.Table
}

// formatFolders names the folder that gives each format away.
var formatFolders = []struct {
	format history.Format
	folder string
}{{history.Delta, "_delta_log"}, {history.Iceberg, "metadata"}, {history.Hudi, ".hoodie"}}

// ParseRef reads a table reference as a user typed it.
func ParseRef(text string) (Ref, error) {
	var ref Ref
	for _, known := range formatFolders {
		prefix := string(known.format) + ":"
		if len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix) {
			ref.Format, text = known.format, text[len(prefix):]
			break
		}
	}
	if strings.TrimSpace(text) == "" {
		return Ref{}, fmt.Errorf("%w: the table's location is empty; give a folder, such as ./orders", plans.ErrUsage)
	}
	if IsCatalog(text) {
		name, err := catalog.ParseName(text)
		if err != nil {
			return Ref{}, fmt.Errorf("%w: %w", plans.ErrUsage, err)
		}
		ref.Location = name.String()
		return ref, nil
	}
	var err error
	if ref.Location, err = storage.Absolute(text); err != nil || storage.IsLocal(ref.Location) {
		return ref, err
	}
	if err := refuseSecret(text); err != nil {
		return Ref{}, err
	}
	if _, _, err := storage.ParseAddress(ref.Location); err != nil {
		return Ref{}, fmt.Errorf("%w: %w", plans.ErrUsage, err)
	}
	ref.spelling = text
	return ref, nil
}

func refuseSecret(location string) error {
	if hidden := storage.Redact(location); hidden != location {
		return fmt.Errorf("%w: %s holds a secret, which would end up in the plan; give credentials in the environment, such as AWS_SECRET_ACCESS_KEY or AZURE_STORAGE_SAS_TOKEN",
			plans.ErrUsage, hidden)
	}
	return nil
}

// IsCatalog reports whether a location names something in a catalog.
func IsCatalog(location string) bool { return catalog.IsName(location) }

// Spell writes a canonical location with the reference's own scheme, such as s3a.
func (r Ref) Spell(location string) string { return storage.Respell(location, r.spelling) }

// String is the reference that ParseRef reads back.
func (r Ref) String() string {
	if r.Format == "" {
		return r.Spell(r.Location)
	}
	return string(r.Format) + ":" + r.Spell(r.Location)
}

// present lists the formats whose metadata the location holds.
func present(ctx context.Context, store storage.Store, location string) ([]history.Format, error) {
	if isIcebergMetadataFile(location) {
		return []history.Format{history.Iceberg}, nil
	}
	var formats []history.Format
	for _, known := range formatFolders {
		objects, err := store.List(ctx, storage.Join(location, known.folder), storage.SizesAndTimes)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			// Other things are called "metadata" too.
			if known.format != history.Iceberg || isIcebergMetadataFile(object.Location) {
				formats = append(formats, known.format)
				break
			}
		}
	}
	if len(formats) == 0 {
		return nil, noTable(ctx, store, location)
	}
	return formats, nil
}

func isIcebergMetadataFile(location string) bool {
	return strings.HasSuffix(strings.TrimSuffix(location, ".gz"), ".metadata.json")
}

func noTable(ctx context.Context, store storage.Store, location string) error {
	if _, err := store.Stat(ctx, location); errors.Is(err, fs.ErrNotExist) && storage.IsLocal(location) {
		return fmt.Errorf("%s: no such folder; check the table's path", location)
	}
	for _, known := range formatFolders {
		if storage.Base(location) == known.folder {
			return fmt.Errorf("%s is a table's metadata folder; give the table's root, %s", location, storage.Dir(location))
		}
	}
	return fmt.Errorf("%s is not a table: it has no _delta_log, Iceberg metadata or .hoodie; give the table's root folder", location)
}
