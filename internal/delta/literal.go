package delta

import (
	"time"
)

const secondsPerDay = 86400

// timestamp is a date and time of day as the log spells it.
type timestamp struct {
	wall   time.Time // its fields, taken as UTC
	zoned  bool
	offset time.Duration
}

// textScanner reads dates by hand, because the time package cannot parse the
// signed and five-digit years that Spark writes.
type textScanner struct {
	text string
	at   int
	ok   bool
}

func (s *textScanner) skip(options string) bool {
	for i := range len(options) {
		if s.at < len(s.text) && s.text[s.at] == options[i] {
			s.at++
			return true
		}
	}
	return false
}

func (s *textScanner) expect(options string) { s.ok = s.skip(options) && s.ok }

// number reads from one to maxDigits digits, and returns how many there were.
func (s *textScanner) number(maxDigits, limit int) (value, digits int) {
	for rest := s.text[s.at:]; digits < len(rest) && digits < maxDigits && rest[digits]-'0' <= 9; digits++ {
		value = value*10 + int(rest[digits]-'0')
	}
	s.at += digits
	s.ok = s.ok && digits > 0 && value <= limit
	return value, digits
}

func (s *textScanner) date() time.Time {
	const lastYear = 290_000 // microseconds since 1970 overflow soon after
	negative := s.skip("-")
	s.skip("+")
	year, digits := s.number(6, lastYear)
	if negative {
		year = -year
	}
	s.expect("-")
	month, _ := s.number(2, 12)
	s.expect("-")
	day, _ := s.number(2, 31)
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	s.ok = s.ok && digits >= 4 && month > 0 && day > 0 && (day <= 28 || date.Day() == day)
	return date
}

func (s *textScanner) clock() time.Duration {
	hours, _ := s.number(2, 23)
	s.expect(":")
	minutes, _ := s.number(2, 59)
	total := time.Duration(hours)*time.Hour + time.Duration(minutes)*time.Minute
	if s.skip(":") {
		seconds, _ := s.number(2, 59)
		total += time.Duration(seconds) * time.Second
	}
	if s.skip(".") {
		nanos, digits := s.number(9, 999_999_999)
		for range 9 - digits {
			nanos *= 10
		}
		total += time.Duration(nanos)
	}
	return total
}

func parseTimestamp(text string) (timestamp, bool) {
	s := textScanner{text: text, ok: true}
	t := timestamp{wall: s.date()}
	if s.skip("T ") {
		t.wall = t.wall.Add(s.clock())
	}
	switch {
	case s.skip("Z"):
		t.zoned = true
	case s.skip("+"):
		t.zoned = true
		t.offset = s.clock()
	case s.skip("-"):
		t.zoned = true
		t.offset = -s.clock()
	}
	return t, s.ok && s.at == len(text)
}

func (t timestamp) micros() int64 { return t.wall.Add(-t.offset).UnixMicro() }

func parseDate(text string) (days int64, ok bool) {
	s := textScanner{text: text, ok: true}
	date := s.date()
	return date.Unix() / secondsPerDay, s.ok && s.at == len(text)
}
