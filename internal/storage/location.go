package storage

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var password = regexp.MustCompile(`^//[^/:@]+:[^@]*@`)

// schemeAliases maps the spellings of one store to the one that xlate uses.
var schemeAliases = map[string]string{
	"s3a": "s3", "s3n": "s3", "gcs": "gs", "abfs": "abfss", "wasb": "abfss", "wasbs": "abfss",
}

// SplitScheme returns a location's lower-case scheme, if it has one, and the
// text after the colon. A Windows drive letter is no scheme.
func SplitScheme(location string) (scheme, rest string) {
	for i, c := range []byte(location) {
		letter := c|0x20 >= 'a' && c|0x20 <= 'z'
		switch {
		case c == ':' && i > 1 && strings.HasPrefix(location[i+1:], "/"):
			return strings.ToLower(location[:i]), location[i+1:]
		case letter, i > 0 && (c >= '0' && c <= '9' || c == '+' || c == '-' || c == '.'):
		default:
			return "", location
		}
	}
	return "", location
}

// Canonical gives one spelling to the ways of naming a file: a clean path for
// local files, and one scheme for each object store. Locations are literal:
// nothing is percent-decoded. A relative path stays relative. The keys that old
// Hadoop jobs put before a bucket's name are dropped.
func Canonical(location string) string {
	scheme, rest := SplitScheme(location)
	switch scheme {
	case "":
		return clean(filepath.ToSlash(location))
	case "file":
		if strings.HasPrefix(rest, "//localhost/") {
			rest = rest[len("//localhost"):]
		}
		local := clean(rest)
		if filepath.VolumeName(local[1:]) != "" {
			return local[1:]
		}
		return local
	}
	if alias, ok := schemeAliases[scheme]; ok {
		scheme = alias
	}
	if scheme == "abfss" {
		authority, key := splitAuthority(rest)
		rest = "//" + strings.Replace(authority, ".blob.", ".dfs.", 1) + "/" + key
	} else if strings.Contains(rest, "@") {
		rest = password.ReplaceAllString(rest, "//")
	}
	return scheme + ":" + strings.TrimRight(rest, "/")
}

// clean is path.Clean, with a quick way for the usual path, which is clean already.
func clean(name string) string {
	if len(name) > 1 && name[0] == '/' && name[len(name)-1] != '/' && !strings.Contains(name, "//") && !strings.Contains(name, "/.") {
		return name
	}
	return path.Clean(name)
}

// Respell writes a canonical location with the scheme and host that another
// location on the same kind of store was written with. Engines pick their file
// system by the scheme: one that opens s3a:// may not open s3://.
func Respell(location, like string) string {
	scheme, rest := SplitScheme(location)
	spelled, likeRest := SplitScheme(like)
	if scheme == "" || scheme != spelled && scheme != schemeAliases[spelled] {
		return location
	}
	if scheme == "abfss" {
		if authority, _ := splitAuthority(likeRest); strings.Contains(authority, ".blob.") {
			authority, key := splitAuthority(rest)
			rest = strings.TrimSuffix("//"+strings.Replace(authority, ".dfs.", ".blob.", 1)+"/"+key, "/")
		}
	}
	return spelled + ":" + rest
}

// Speller returns a function that respells a location like the first of the
// examples that is on the same kind of store.
func Speller(examples ...string) func(location string) string {
	byScheme := map[string]string{}
	for _, example := range slices.Backward(examples) {
		scheme, _ := SplitScheme(Canonical(example))
		byScheme[scheme] = example
	}
	return func(location string) string {
		scheme, _ := SplitScheme(location)
		return Respell(location, byScheme[scheme])
	}
}

// splitAuthority splits the text after a URI's colon.
func splitAuthority(rest string) (authority, key string) {
	authority, key, _ = strings.Cut(strings.TrimPrefix(rest, "//"), "/")
	return authority, key
}

// Absolute is Canonical for a location that a user typed.
func Absolute(location string) (string, error) {
	location = Canonical(location)
	if IsAbsolute(location) {
		return location, nil
	}
	absolute, err := filepath.Abs(location)
	if err != nil {
		return "", fmt.Errorf("%s: %w", location, err)
	}
	return Canonical(absolute), nil
}

// IsAbsolute reports whether a location needs no folder to be resolved in.
func IsAbsolute(location string) bool {
	scheme, _ := SplitScheme(location)
	return scheme != "" || strings.HasPrefix(location, "/") || filepath.IsAbs(location)
}

// IsLocal reports whether a canonical location is on this machine.
func IsLocal(location string) bool {
	scheme, _ := SplitScheme(location)
	return scheme == ""
}

// Join appends literal names to a folder.
func Join(dir string, names ...string) string {
	return strings.TrimSuffix(dir, "/") + "/" + strings.Join(names, "/")
}

// Dir returns the folder that holds a location.
func Dir(location string) string {
	if cut := strings.LastIndexByte(location, '/'); cut > 0 {
		return location[:cut]
	}
	return "/"
}

// Base returns a location's last name.
func Base(location string) string { return location[strings.LastIndexByte(location, '/')+1:] }

// Relative returns a location's path below dir, if it lies below dir.
func Relative(dir, location string) (string, bool) {
	dir = strings.TrimSuffix(dir, "/")
	if len(location) > len(dir)+1 && location[len(dir)] == '/' && location[:len(dir)] == dir {
		return location[len(dir)+1:], true
	}
	return "", false
}

// Rewriter maps the recorded paths of a copied or moved table to real ones.
// The zero Rewriter only makes them canonical.
type Rewriter struct{ olds, news []string }

// With returns a Rewriter that also replaces one prefix.
func (r Rewriter) With(oldPrefix, newPrefix string) Rewriter {
	return Rewriter{
		olds: append([]string{Canonical(oldPrefix)}, r.olds...),
		news: append([]string{Canonical(newPrefix)}, r.news...),
	}
}

// Apply makes a location canonical and replaces its longest known prefix.
// Prefixes match whole names only.
func (r Rewriter) Apply(location string) string {
	location = Canonical(location)
	result := location
	matched := -1
	for i, old := range r.olds {
		if location == old {
			return r.news[i]
		}
		if rest, ok := Relative(old, location); ok && len(old) > matched {
			result = Join(r.news[i], rest)
			matched = len(old)
		}
	}
	return result
}
