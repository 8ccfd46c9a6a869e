package when

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The layouts are tried on text in upper case. In a date, a space also stands for a dash, slash or dot.
var (
	dateLayouts = []string{
		"2006 1 2", "20060102", "2 1 2006", "1 2 2006",
		"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "2006 January 2",
	}
	clockLayouts = []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM", "3PM", "150405", "1504"}

	// These are refused, each with its own advice.
	shortYearLayouts = []string{"2 1 06", "1 2 06", "06 1 2"}
	noYearLayouts    = []string{"2 Jan", "2 January", "Jan 2", "January 2"}
)

// spellings leave the date's words, and the clock time as one word.
var spellings = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`\b(AT|OF|ON|THE)\b|,( |$)`), " "},
	{regexp.MustCompile(`(\d)(ST|ND|RD|TH)\b`), "$1"},
	{regexp.MustCompile(`(\d)[T_](\d)`), "$1 T$2"},
	{regexp.MustCompile(`(\d) ?([AP])\.?M\b\.?`), "$1${2}M"},
	{regexp.MustCompile(`\bNOON\b`), "12PM"},
	{regexp.MustCompile(`\bSEPT\b`), "SEP"},
}

var clockWord = regexp.MustCompile(`^T\d|\d:\d|\d[AP]M$`)

// fromCalendar reads a date, an optional clock time and an optional zone.
func fromCalendar(text string, now time.Time) (time.Time, error) {
	text, zoneText := cutZone(text)
	zone, err := zoneOf(zoneText)
	if err != nil {
		return time.Time{}, err
	}
	text = strings.ToUpper(text)
	for _, spelling := range spellings {
		text = spelling.pattern.ReplaceAllString(text, spelling.replacement)
	}
	words := strings.Fields(text)
	var clock time.Duration
	if at := slices.IndexFunc(words, clockWord.MatchString); at >= 0 {
		clock, err = clockOf(words[at])
		if err != nil {
			return time.Time{}, err
		}
		words = slices.Delete(words, at, at+1)
	}
	date, err := dateOf(strings.Join(words, " "), now.In(zone.location))
	if err != nil {
		return time.Time{}, err
	}
	return zone.instant(date.Add(clock))
}

// readings returns the different times that the layouts make of text.
func readings(layouts []string, text string) []time.Time {
	var found []time.Time
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil && !slices.ContainsFunc(found, t.Equal) {
			found = append(found, t)
		}
	}
	return found
}

func clockOf(word string) (time.Duration, error) {
	found := readings(clockLayouts, strings.TrimPrefix(word, "T"))
	if len(found) == 0 {
		return 0, errors.New("no such time of day: write one from 00:00 to 23:59:59")
	}
	return found[0].Sub(midnight(found[0])), nil
}

func midnight(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
}

// dateOf returns midnight of the date, with UTC standing in for its zone.
func dateOf(text string, now time.Time) (time.Time, error) {
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" -/.,", r) })
	var weekday string
	if at := slices.IndexFunc(words, isWeekday); at >= 0 && len(words) > 1 {
		weekday = words[at]
		words = slices.Delete(words, at, at+1)
	}
	date, err := onlyDate(strings.Join(words, " "), now)
	if err == nil && weekday != "" && !abbreviates(weekday, date.Weekday()) {
		err = fmt.Errorf("%s is a %s: correct the date or the weekday", date.Format("2 January 2006"), date.Weekday())
	}
	return date, err
}

func onlyDate(text string, now time.Time) (time.Time, error) {
	switch text {
	case "":
		return time.Time{}, fmt.Errorf("it names no day: %w", errUnknownForm)
	case "TODAY":
		return midnight(now), nil
	case "YESTERDAY":
		return midnight(now).Add(-day), nil
	}
	dates := readings(dateLayouts, text)
	switch len(dates) {
	case 0:
		return time.Time{}, whyNoDate(text, now)
	case 1:
		return dates[0], nil
	}
	return time.Time{}, fmt.Errorf("it could be %s or %s: write %s or %s",
		dates[0].Format("2 January"), dates[1].Format("2 January"), dates[0].Format(time.DateOnly), dates[1].Format(time.DateOnly))
}

func whyNoDate(text string, now time.Time) error {
	if readings(shortYearLayouts, text) != nil {
		return errors.New("any of its numbers could be the year: write YYYY-MM-DD")
	}
	if dates := readings(noYearLayouts, text); dates != nil {
		return fmt.Errorf(`it names no year: add one, as in "%s %d"`, dates[0].Format("2 January"), now.Year())
	}
	if at := strings.LastIndexByte(text, ' '); at > 0 && readings(dateLayouts, text[:at]) != nil {
		return fmt.Errorf("%q is not a time zone or a time of day: %w", text[at+1:], errUnknownForm)
	}
	if strings.ContainsAny(text, "0123456789") {
		return fmt.Errorf("no such date: %w", errUnknownForm)
	}
	return errUnknownForm
}

func isWeekday(word string) bool {
	for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
		if abbreviates(word, weekday) {
			return true
		}
	}
	return false
}

func abbreviates(word string, weekday time.Weekday) bool {
	return len(word) >= 3 && strings.HasPrefix(strings.ToUpper(weekday.String()), word)
}
