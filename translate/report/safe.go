// Package report shows plans and results to people and to CI.
package report

import (
	"strconv"
	"strings"
	"unicode"
)

// Plain makes text from a table safe for a terminal: control characters, and
// those that reorder text, are spelled out.
func Plain(text string) string {
	var safe strings.Builder
	for _, c := range text {
		if unicode.In(c, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		} else {
			safe.WriteRune(c)
		}
	}
	return safe.String()
}
