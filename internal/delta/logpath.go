package delta

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xlate-tables/xlate/internal/storage"
)

// LogPath spells a file's location as Spark does in the log of the table at
// root. Spark's VACUUM matches the log to the folder by this text, and deletes
// a live file that is spelled in any other way.
func LogPath(root, location string) string {
	if relative, inside := storage.Relative(root, location); inside && !startsLikeScheme(relative) {
		return escapePath(relative)
	}
	scheme, rest := storage.SplitScheme(location)
	if scheme == "" {
		return "file:" + escapePath(storage.Join("/", strings.TrimPrefix(location, "/")))
	}
	return scheme + ":" + escapePath(rest)
}

// startsLikeScheme reports whether a colon comes before the first slash. Such
// a path has no relative spelling that Spark matches.
func startsLikeScheme(relative string) bool {
	first, _, _ := strings.Cut(relative, "/")
	return strings.Contains(first, ":")
}

// Respell returns a path of the log as LogPath spells it. One that is no URI stays as it is.
func Respell(root, logged string) string {
	path, err := unescapePath(logged)
	switch {
	case err != nil:
		return logged
	case !storage.IsAbsolute(logged) && startsLikeScheme(path):
		return LogPath(root, storage.Join(root, path))
	case !storage.IsAbsolute(logged):
		return escapePath(path)
	case strings.HasPrefix(path, "file:///"):
		return "file:" + escapePath(strings.TrimPrefix(path, "file://"))
	default:
		return escapePath(path)
	}
}

// escapePath follows java.net.URI, which also keeps what is not ASCII, other than spaces and controls.
func escapePath(path string) string {
	var escaped strings.Builder
	copied := 0
	for at := 0; at < len(path); {
		if keptASCII[path[at]] {
			at++
			continue
		}
		r, width := utf8.DecodeRuneInString(path[at:])
		if width == 1 || unicode.In(r, unicode.Cc, unicode.Z) {
			escaped.WriteString(path[copied:at])
			for _, b := range []byte(path[at : at+width]) {
				fmt.Fprintf(&escaped, "%%%02X", b)
			}
			copied = at + width
		}
		at += width
	}
	if copied == 0 {
		return path
	}
	return escaped.String() + path[copied:]
}

var keptASCII = func() (kept [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-!.~'()*,;:$&+=/@" {
		kept[c] = true
	}
	return kept
}()

// unescapePath decodes exactly once, and leaves "+" alone.
func unescapePath(uri string) (string, error) { return url.PathUnescape(uri) }
