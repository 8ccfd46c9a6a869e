// Package tables turns table references into opened tables of any format.
package tables

import (
	"fmt"
	"strings"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

// Ref is a parsed table reference: [FORMAT:]LOCATION, where
// LOCATION may also be catalog://NAME/namespace.table.
type Ref struct {
	Format   history.Format // empty when it is to be detected
	Location string         // canonical and absolute
	// spelling is a location with the scheme that the table's engines use.
	spelling string
	// entry is a catalog's, once Locate has found it.
	entry *catalog.Table
}

// ParseRef reads a table reference as a user typed it.
func ParseRef(text string) (Ref, error) {
	var ref Ref
	ref.Format, text = CutFormat(text)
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
	ref.Location, err = storage.Absolute(text)
	if err != nil || storage.IsLocal(ref.Location) {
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
		return fmt.Errorf(
			"%w: %s holds a secret, which would end up in the plan; "+
				"give credentials in the environment, such as AWS_SECRET_ACCESS_KEY or AZURE_STORAGE_SAS_TOKEN",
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

// Beside returns the reference of a folder in a table's root, or of the root itself if folder is "".
func Beside(root, folder string, format history.Format) Ref {
	ref := Ref{Format: format, Location: storage.Canonical(root), spelling: root}
	if folder != "" {
		ref.Location = storage.Join(ref.Location, folder)
	}
	return ref
}
