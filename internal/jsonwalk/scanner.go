package jsonwalk

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/xlate-tables/xlate/internal/limit"
)

const maxJSONDepth = limit.JSONDepth

// scanner checks JSON's grammar and finds where values end. It is written by
// hand because most of a log is statistics, as strings dense with escaped
// quotes, on which general decoders are slowest. Invalid UTF-8 passes:
// statistics cut strings in the middle of characters. After a fault the
// scanner stands at the end of the data.
type scanner struct {
	data []byte
	at   int
	err  error
}

// Fail records a fault, unless err is nil or there is one already.
func (s *scanner) Fail(err error) {
	if err != nil && s.err == nil {
		s.err = err
		s.at = len(s.data)
	}
}

func (s *scanner) unexpected() {
	if s.at >= len(s.data) {
		s.Fail(io.ErrUnexpectedEOF)
	} else {
		s.Fail(fmt.Errorf("invalid character %q at offset %d", s.data[s.at], s.at))
	}
}

// Peek passes over white space, and returns the next byte or 0.
func (s *scanner) Peek() byte {
	for ; s.at < len(s.data); s.at++ {
		if c := s.data[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// take consumes c if it is the very next byte.
func (s *scanner) take(c byte) bool {
	if s.at < len(s.data) && s.data[s.at] == c {
		s.at++
		return true
	}
	return false
}

func (s *scanner) expect(c byte) {
	if s.Peek() == c {
		s.at++
	} else {
		s.unexpected()
	}
}

// more steps to the next element of an object or array, if there is one.
func (s *scanner) more(first bool, closing byte) bool {
	if s.Peek() == closing {
		s.at++
		return false
	}
	if !first {
		s.expect(',')
	}
	return s.err == nil
}

func (s *scanner) skipValue(depth int) {
	switch c := s.Peek(); c {
	case '"':
		s.skipString()
	case '{', '[':
		s.skipNested(c, depth)
	case 't':
		s.skipWord("true")
	case 'f':
		s.skipWord("false")
	case 'n':
		s.skipWord("null")
	default:
		s.skipNumber()
	}
}

func (s *scanner) skipNested(opening byte, depth int) {
	s.at++
	if depth > maxJSONDepth {
		s.Fail(limit.WithNextStep(fmt.Errorf("nested %w of %d levels", limit.ErrPast, maxJSONDepth), "check what wrote it"))
	}
	closing := opening + ('}' - '{')
	for first := true; s.more(first, closing); first = false {
		if opening == '{' {
			s.skipString()
			s.expect(':')
		}
		s.skipValue(depth + 1)
	}
}

func (s *scanner) skipWord(word string) {
	for i := range len(word) {
		if !s.take(word[i]) {
			s.unexpected()
		}
	}
}

func (s *scanner) skipNumber() {
	s.take('-')
	if !s.take('0') {
		s.skipDigits()
	}
	if s.take('.') {
		s.skipDigits()
	}
	if s.take('e') || s.take('E') {
		_ = s.take('+') || s.take('-')
		s.skipDigits()
	}
}

func (s *scanner) skipDigits() {
	at := s.at
	for at < len(s.data) && s.data[at]-'0' <= 9 {
		at++
	}
	if at == s.at {
		s.unexpected()
	} else {
		s.at = at
	}
}

// skipString reports whether the string may hold an escape.
func (s *scanner) skipString() (escaped bool) {
	s.expect('"')
	for s.err == nil {
		at := s.at
		for at < len(s.data) && s.data[at] >= ' ' && s.data[at] != '"' && s.data[at] != '\\' {
			at++
		}
		s.at = at
		switch {
		case s.take('"'):
			return escaped
		case s.take('\\'):
			escaped = true
			s.skipEscape()
			s.at += plainWords(s.data[s.at:])
		default:
			s.unexpected()
		}
	}
	return escaped
}

func (s *scanner) skipEscape() {
	if !s.take('u') {
		s.takeOneOf(`"\/bfnrt`)
		return
	}
	for range 4 {
		s.takeOneOf("0123456789abcdefABCDEF")
	}
}

func (s *scanner) takeOneOf(options string) {
	for i := range len(options) {
		if s.take(options[i]) {
			return
		}
	}
	s.unexpected()
}

// plainWords measures, eight bytes at a time, a prefix of a string's content
// that holds only ordinary characters and whole escaped quotes.
func plainWords(data []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	// zeros has the high bit set in each byte that is zero.
	zeros := func(word uint64) uint64 { return ^(word&^highs + ^uint64(highs) | word) & highs }
	var at int
	var carry uint64 // set if the last word ended in a backslash
	for ; at+8 <= len(data); at += 8 {
		word := binary.LittleEndian.Uint64(data[at:])
		backslashes := zeros(word ^ '\\'*ones)
		quotes := zeros(word ^ '"'*ones)
		controls := zeros(word & (0xe0 * ones))
		if backslashes<<8|carry != quotes || controls != 0 {
			break
		}
		carry = backslashes >> 56
	}
	return at - int(carry>>7)
}
