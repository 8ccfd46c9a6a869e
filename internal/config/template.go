package config

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/xlate-tables/xlate/internal/storage"
)

var (
	placeholder  = regexp.MustCompile(`\{[\w :-]*\}`)
	placeholders = []string{"{name}", "{namespace}", "{name:plain}", "{namespace:plain}"}
)

// catalogEscaper keeps a dot in a table's name from starting a namespace.
var catalogEscaper = strings.NewReplacer("%", "%25", ".", "%2E")

// expand fills a target's placeholders in from its source. The target has no format in front.
func expand(target, source string) (expanded string, err error) {
	if strings.HasPrefix(target, "{") {
		target = "./" + target // so that a name such as "~" or "iceberg:" stays a name
	}
	expanded = placeholder.ReplaceAllStringFunc(target, func(field string) string {
		value, problem := valueOf(field, source, inCatalog(target))
		if problem != nil {
			err = problem
		}
		return value
	})
	return expanded, err
}

func valueOf(field, source string, forCatalog bool) (string, error) {
	if !slices.Contains(placeholders, field) {
		return "", fmt.Errorf("there is no placeholder %s; the nearest is %s", field, nearest(field, placeholders))
	}
	names := []string{ShortName(source)}
	if strings.HasPrefix(field, "{namespace") {
		names = namespaceOf(source)
	}
	if len(names) == 0 {
		return "", fmt.Errorf("%s lies in no folder that could be its {namespace}; give this table a target of its own", source)
	}
	if strings.HasSuffix(field, ":plain}") {
		return plain(strings.Join(names, "_"), inCatalog(source)), nil
	}
	for i, name := range names {
		if forCatalog && !inCatalog(source) {
			names[i] = catalogEscaper.Replace(name)
		}
		if strings.Trim(names[i], ".") == "" || strings.Contains(name, `\`) {
			return "", fmt.Errorf("the name %q would lead out of the target's folder; give this table a target of its own", name)
		}
	}
	if forCatalog {
		return strings.Join(names, "."), nil
	}
	return strings.Join(names, "/"), nil
}

var (
	catalogUnescaper = strings.NewReplacer("%25", "%", "%2E", ".", "%2F", "/")
	accent           = regexp.MustCompile(`\p{Mn}`)
	notPlain         = regexp.MustCompile(`[^a-z0-9_]`)
)

// plain spells a name with the letters, digits and underscores that every catalog and engine takes.
func plain(name string, escaped bool) string {
	if escaped {
		name = catalogUnescaper.Replace(name)
	}
	unaccented := accent.ReplaceAllString(norm.NFD.String(name), "")
	return notPlain.ReplaceAllStringFunc(strings.ToLower(norm.NFC.String(unaccented)), plainCharacter)
}

// plainCharacter gives other alphabets' letters their numbers, since all names of one length would else be the same.
func plainCharacter(character string) string {
	if r, _ := utf8.DecodeRuneInString(character); unicode.IsLetter(r) || unicode.IsDigit(r) {
		return fmt.Sprintf("u%04x", r)
	}
	return "_"
}

func inCatalog(ref string) bool {
	_, location := splitFormat(ref)
	return strings.HasPrefix(strings.ToLower(location), catalogScheme)
}

// ShortName is the last name of a table reference: its folder, or its name in a catalog.
func ShortName(ref string) string {
	name := storage.Base(rootOf(ref))
	if inCatalog(ref) {
		return name[strings.LastIndexByte(name, '.')+1:]
	}
	return name
}

// namespaceOf returns the levels of a table's namespace in a catalog, or else the folder or bucket that holds it.
func namespaceOf(ref string) []string {
	root := rootOf(ref)
	if inCatalog(ref) {
		levels := strings.Split(storage.Base(root), ".")
		return levels[:len(levels)-1]
	}
	scheme, path := storage.SplitScheme(strings.TrimPrefix(root, filepath.VolumeName(root)))
	folders := strings.Split(strings.Trim(path, "/"), "/")
	if len(folders) < 2 {
		return nil
	}
	folder := folders[len(folders)-2]
	if scheme != "" && len(folders) == 2 {
		folder, _, _ = strings.Cut(folder, "@") // Azure's container, without its account
	}
	// Hive and Spark keep a database's tables in NAME.db.
	return []string{strings.TrimSuffix(folder, ".db")}
}

// cureOf says how to part two entries that write the same target.
func cureOf(earlier, entry Table) string {
	if RootIdentity(earlier.Source) == RootIdentity(entry.Source) {
		return "remove one, or give it another target"
	}
	start := strings.LastIndex(entry.template, "{name")
	apart := !slices.Equal(namespaceOf(earlier.Source), namespaceOf(entry.Source))
	if start < 0 || !apart || strings.Contains(entry.template, "{namespace") {
		return fmt.Sprintf("give %s or %s a target of its own", earlier.Source, entry.Source)
	}
	cured := entry.template[:start] + "{namespace}/" + entry.template[start:]
	if inCatalog(entry.template) {
		catalog := storage.Dir(entry.template)
		cured = catalog + "/{namespace}." + ShortName(entry.template)
	}
	return fmt.Sprintf("%s and %s differ in their {namespace}, so put that in the target, as in %s", earlier.Source, entry.Source, cured)
}
