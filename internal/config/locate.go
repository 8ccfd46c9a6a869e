package config

import (
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/unicode/norm"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/internal/targets"
)

const catalogScheme = "catalog://"

// locate resolves a request's locations, relative ones against dir.
func (d *document) locate(at *yaml.Node, request Table, dir string) (Table, bool) {
	source, err := parseRef(request.Source, dir)
	if err != nil {
		d.problem(at, "source: %s", option.Cause(err))
		return Table{}, false
	}
	request.Source = source.String()
	to := history.Format(request.To)
	target := targets.Default(rootOf(request.Source), to)
	if request.Target != "" {
		request.template = request.Target
		target, err = parseTarget(request.Target, request.Source, dir)
		if err != nil {
			d.problem(at, "target: %s", option.Cause(err))
			return Table{}, false
		}
		if target.Format != "" && target.Format != to {
			d.problem(at, "the target names a %s table, but to is %s; make them agree", target.Format, to)
			return Table{}, false
		}
		request.Target = target.String()
		target.Format = to
	}
	for i, rewrite := range request.Options.RewritePrefixes {
		request.Options.RewritePrefixes[i].New = within(dir, rewrite.New)
	}
	request.Destination = target.String()
	request.at = at
	return request, true
}

func parseTarget(template, source, dir string) (tables.Ref, error) {
	prefix, location := splitFormat(template)
	location, err := expand(location, source)
	if err != nil {
		return tables.Ref{}, err
	}
	return parseRef(prefix+within(dir, location), dir)
}

// splitFormat is tables.CutFormat, with the prefix as it goes back on.
func splitFormat(ref string) (prefix, location string) {
	_, location = tables.CutFormat(ref)
	return strings.TrimSuffix(ref, location), location
}

func parseRef(text, dir string) (tables.Ref, error) {
	prefix, location := splitFormat(text)
	ref, err := tables.ParseRef(prefix + within(dir, location))
	if err == nil && storage.IsLocal(ref.Location) {
		ref.Location = asOnDisk(ref.Location)
	}
	return ref, err
}

// asOnDisk allows for the two ways to encode an accent, which look alike. Text from macOS often has the rarer one.
func asOnDisk(path string) string {
	for _, form := range []string{path, norm.NFC.String(path), norm.NFD.String(path)} {
		if _, err := os.Lstat(form); err == nil {
			return form
		}
	}
	return path
}

func within(dir, location string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(location, "~/") {
		return filepath.Join(home, location[2:])
	}
	if location == "" || storage.IsAbsolute(location) {
		return location
	}
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	return filepath.Join(dir, location)
}

// rootOf is the folder of a table that may be named by one of its metadata files.
func rootOf(ref string) string {
	_, location := splitFormat(ref)
	return tables.RootOf(location)
}

// Identity is equal for two references that lead to one target.
func Identity(ref string) string {
	prefix, location := splitFormat(ref)
	switch {
	case strings.HasPrefix(location, catalogScheme):
		// A name holds one table, whatever its format, and Glue and Hive ignore case.
		return strings.ToLower(location)
	case storage.IsLocal(location):
		return prefix + realPath(location)
	default:
		return prefix + storage.Canonical(location)
	}
}

// RootIdentity is equal for two references to one table's folder, or to one name in a catalog.
func RootIdentity(ref string) string { return Identity(rootOf(ref)) }

// realPath follows the links in as much of a path as exists.
func realPath(path string) string {
	if followed, err := filepath.EvalSymlinks(path); err == nil {
		return followed
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

// claims lists what an entry writes, as identities.
func (t Table) claims() []string {
	beside := targets.Default(rootOf(t.Source), history.Format(t.To)).String()
	if inCatalog(t.Source) {
		beside = t.To + " beside " + Identity(t.Source) // only the catalog knows where that is
	} else {
		beside = Identity(beside)
	}
	switch {
	case t.Target == "":
		return []string{beside}
	case inCatalog(t.Target) && t.Lacking == "" && !hasOwnFolderInCatalog(t.To):
		return []string{Identity(t.Destination), beside}
	default:
		return []string{Identity(t.Destination)}
	}
}

// hasOwnFolderInCatalog reports whether a catalog's table of a format keeps its files apart, and not at the default place.
func hasOwnFolderInCatalog(to string) bool {
	format, err := targets.Lookup(to)
	return err == nil && len(format.Info().CatalogFolders) > 0
}

// checkCutovers refuses two of one source: run at once, neither would see the other.
func (d *document) checkCutovers(entries []Table) {
	first := map[string]Table{}
	for _, entry := range entries {
		if !entry.CutsOver {
			continue
		}
		source := RootIdentity(entry.Source)
		if earlier, taken := first[source]; taken {
			d.problem(entry.at, "this entry and that on line %d both cut over %s, whose files can have one owner; keep one, or pick it with --to",
				earlier.at.Line, entry.Source)
		}
		first[source] = entry
	}
}

func (d *document) checkDestinations(entries []Table) {
	first := map[string]Table{}
	for _, entry := range entries {
		for _, claim := range entry.claims() {
			if earlier, taken := first[claim]; taken {
				d.problem(entry.at, "this entry and that on line %d both write %s; %s",
					earlier.at.Line, earlier.Destination, cureOf(earlier, entry))
				break
			}
			first[claim] = entry
		}
	}
}
