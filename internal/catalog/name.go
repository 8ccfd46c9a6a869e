package catalog

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/xlate-tables/xlate/internal/storage"
)

const scheme = "catalog://"

// Name names a table or, without Table, a namespace.
type Name struct {
	Catalog   string
	Namespace []string
	Table     string
}

// IsName reports whether a text is meant as a catalog's name for something.
func IsName(text string) bool {
	return len(text) >= len(scheme) && strings.EqualFold(text[:len(scheme)], scheme)
}

// ParseNamespace reads catalog://NAME/namespace. A dot in a name is written %2E.
func ParseNamespace(text string) (Name, error) {
	wrong := fmt.Errorf("%s does not have the form catalog://NAME/namespace.table", storage.Redact(text))
	if !IsName(text) {
		return Name{}, wrong
	}
	catalog, path, _ := strings.Cut(strings.TrimRight(text[len(scheme):], "/"), "/")
	if catalog == "" || strings.ContainsAny(catalog, ":@") || strings.Contains(path, "/") {
		return Name{}, wrong
	}
	name := Name{Catalog: catalog}
	for part := range strings.SplitSeq(path, ".") {
		part, err := url.PathUnescape(part)
		if err != nil || strings.Trim(part, ".") == "" || strings.ContainsFunc(part, unicode.IsControl) {
			return Name{}, wrong
		}
		name.Namespace = append(name.Namespace, part)
	}
	return name, nil
}

// ParseName reads catalog://NAME/namespace.table.
func ParseName(text string) (Name, error) {
	name, err := ParseNamespace(text)
	if err != nil {
		return name, err
	}
	last := len(name.Namespace) - 1
	if last == 0 {
		return Name{}, fmt.Errorf("%s lacks a namespace or a table; write catalog://%s/namespace.table", text, name.Catalog)
	}
	name.Table = name.Namespace[last]
	name.Namespace = name.Namespace[:last]
	return name, nil
}

var partEscaper = strings.NewReplacer("%", "%25", ".", "%2E", "/", "%2F")

// String is the text that ParseName, or ParseNamespace, reads back.
func (n Name) String() string {
	var parts []string
	for _, part := range append(slices.Clone(n.Namespace), n.Table) {
		if part != "" {
			parts = append(parts, partEscaper.Replace(part))
		}
	}
	return strings.TrimSuffix(scheme+n.Catalog+"/"+strings.Join(parts, "."), "/")
}

// Named returns the name of another table in the same namespace.
func (n Name) Named(table string) Name {
	n.Table = table
	return n
}

// database is the namespace in catalogs that keep it as one string.
func (n Name) database() string { return strings.Join(n.Namespace, ".") }
