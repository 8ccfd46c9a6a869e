package harmless

import (
	"bytes"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/jsonwalk"
)

// copiedMember matches a JSON member that xlate copied from a source. Within a
// string, the name's closing quote would be escaped.
var copiedMember = regexp.MustCompile(`"(xlate\.source[-.][^"\\]*)"\s*:\s*("(?:[^"\\]|\\.)*")`)

// Blank returns a metadata file or commit without what its stamps and
// properties must not tell, or nil if there is none. Spaces keep the length,
// which readers may have cached.
func Blank(file []byte) []byte {
	var blanked []byte
	for _, match := range copiedMember.FindAllSubmatchIndex(file, -1) {
		key, literal := string(file[match[2]:match[3]]), file[match[4]:match[5]]
		value := string(jsonwalk.Unquote(literal))
		replacement := []byte(`""`)
		if key == history.StampSourceInfo {
			kept, left := Info(value)
			if left == "" {
				continue
			}
			if quoted, _ := jsontext.AppendQuote(nil, kept); len(quoted) <= len(literal) {
				replacement = quoted
			}
		} else if !PropertyTells(key, value) {
			continue
		}
		if blanked == nil {
			blanked = bytes.Clone(file)
		}
		padding := bytes.Repeat([]byte(" "), len(literal)-len(replacement))
		copy(blanked[match[4]:], append(replacement, padding...))
	}
	return blanked
}
