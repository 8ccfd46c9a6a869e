package when

import (
	"strings"
	"testing"
	"time"
)

var now = time.Date(2026, 3, 31, 1, 30, 0, 0, time.UTC)

func TestParse(t *testing.T) {
	for want, texts := range map[string][]string{
		"2026-03-12T14:02:00Z": {
			"2026-03-12T14:02:00Z", "2026-03-12t14:02z", "2026-03-12 14:02", " '2026-03-12 14:02:00 UTC'\r\n", "2026/3/12 14:02",
			"2026-03-12T16:02:00+02:00", "2026-03-12 19:32 +0530", "2026-03-12 09:02 \u221205", "2026-03-12 15:02 GMT+1",
			"2026-03-12T15:02+01:00[Europe/Paris]", "2026-03-12 15:02:00 +0100 CET", "20260312T140200Z", "20260312140200",
			"12 March 2026 14:02 UTC", "12 March 2026, 14:02", "March 12th, 2026 at 2:02\u202fPM", "12-Mar-2026 2:02 p.m. UTC",
			"Thu, 12 Mar 2026 14:02:00 GMT", "Thu Mar 12 14:02:00 UTC 2026", "Thu Mar 12 15:02:00 2026 +0100",
			"14:02 on 12 March 2026", "15:02 CET, 12 March 2026", "2026-03-12 10:02 america/new_york", "2026-03-12 10:02 EDT",
			"March 12, 2026 at 2:02 PM",
			"2026-03-12 15:02+01:00",
			"2026-03-12 15:02 Europe/Paris",
			"Thursday, the 12th of March 2026 14:02",
			"2026-03-12 10:02EDT", "2026-03-12 3:02 PM+01:00", "12 March 2026 Thursday 14:02",
			"1773324120", "@1773324120", "1773324120000", "20260312140200000",
		},
		"2026-03-12T14:02:00.123Z": {"2026-03-12 14:02:00.123", "2026-03-12 14:02:00,123", "20260312140200123"},
		"2026-03-12T00:00:00Z":     {"2026-03-12", "20260312", "12 march 2026", "12 March 2026 12am", "2026-03-12 UTC"},
		"2026-03-11T15:00:00Z":     {"2026-03-12 Asia/Tokyo"},
		"2024-02-13T00:00:00Z":     {"13/02/2024", "2/13/2024", "13.2.2024"},
		"2024-02-02T00:00:00Z":     {"02/02/2024"},
		"2026-03-28T01:30:00Z":     {"3 days ago", "72h ago", "2 days and 24 hours ago"},
		"2026-01-31T01:30:00Z":     {"2 months ago"},
		"2026-03-30T14:02:00Z":     {"yesterday 14:02"},
		"2026-02-28T01:30:00Z":     {"a month ago"},
		"2026-03-30T12:00:00Z":     {"yesterday noon", "Yesterday at 12pm", "today 8am America/New_York"},
		"2026-03-31T01:30:00Z":     {"now"},
		"2025-11-02T06:30:00Z":     {"2025-11-02 01:30 EST"},
	} {
		for _, text := range texts {
			got, err := Parse(text, now)
			if err != nil || got.Format(time.RFC3339Nano) != want {
				t.Errorf("Parse(%q) = %v, %v; want %s", text, got, err, want)
			}
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"01/02/2024":                          "write 2024-02-01 or 2024-01-02",
		"01/02/24":                            "could be the year",
		"12 March 14:02":                      "12 March 2026",
		"14:02":                               "names no day",
		"":                                    "names no day",
		"2026-03-12 14:02 IST":                "Asia/Kolkata",
		"2026-07-01 14:02 PST":                "not on PST",
		"2026-03-12 14:02 Mars/Olympus":       "not a time zone",
		"2025-11-02 01:30 America/New_York":   "2025-11-02T01:30:00-04:00 or 2025-11-02T01:30:00-05:00",
		"2026-03-29 02:30 Europe/Paris":       "skipped",
		"2026-03-12 14:02 SGT":                "not a time zone",
		"2026-03-12 14:02 UTC +01:00 CET EST": "write it like",
		"2026-03-12-14":                       "not a time zone or a time of day",
		"2026-03-12T14":                       "no such time",
		"2026-03-12 14:02 15:02":              "write it like",
		"12 March 26":                         "write it like",
		"14:02 IST":                           "several zones",
		"2026-02-30":                          "no such date",
		"2026-03-12 25:00":                    "no such time",
		"Friday 12 March 2026":                "is a Thursday",
		"2026031214":                          "Unix seconds or a date",
		"7":                                   "bare number",
		"last spring":                         "write it like",
		strings.Repeat("1", 5000):             "too long",
	} {
		if got, err := Parse(text, now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.40q) = %v, %v; want an error with %q", text, got, err, want)
		}
	}
}

func TestDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"30d": 30 * day, "720h": 30 * day, "2 weeks": 2 * week, "1h30m": 90 * time.Minute, "1.5 Days": 36 * time.Hour,
		"interval 36500 days": 36500 * day, "a week": week, "7y": 7 * year, "0s": 0, "500ms": 500 * time.Millisecond,
	} {
		if got, err := Duration(text); err != nil || got != want {
			t.Errorf("Duration(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "not a duration", "30": "and a unit", "-1d": "not a duration", "3 months": "number of days",
		"6M": "minutes or months", "2 moons": "not a unit", "300y": "292 years",
	} {
		if got, err := Duration(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Duration(%q) = %v, %v; want an error with %q", text, got, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("Thu Mar 12 14:02:00 UTC 2026")
	f.Add("3 days ago")
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := Parse(text, now); err == nil && got.Location() != time.UTC {
			t.Errorf("Parse(%q) = %v, which is not in UTC", text, got)
		}
	})
}
