// Package terminal keeps text from a table from being taken for anything else by a terminal or a shell.
package terminal

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// Acts reports whether a character is a control character, or reorders text.
func Acts(c rune) bool {
	return unicode.In(c, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Plain spells out control characters, and those that reorder text.
func Plain(text string) string {
	var safe strings.Builder
	for _, c := range text {
		if Acts(c) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		} else {
			safe.WriteRune(c)
		}
	}
	return safe.String()
}

// zsh expands a word that starts with an equals sign.
var shellSafe = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// Command spells a command on one line, so that a shell reads back the same words.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case shellSafe.MatchString(word):
			quoted[i] = word
		case Plain(word) == word:
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		default:
			quoted[i] = escaped(word)
		}
	}
	return strings.Join(quoted, " ")
}

// escaped spells a word that cannot be printed as it is, in the quotes of bash, zsh and POSIX 2024.
func escaped(word string) string {
	var out strings.Builder
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || strings.IndexByte(`'\!`, b) >= 0 {
			fmt.Fprintf(&out, `\%03o`, b)
		} else {
			out.WriteByte(b)
		}
	}
	return "$'" + out.String() + "'"
}

// Operand spells a path so that a command does not take it for a flag.
func Operand(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}
