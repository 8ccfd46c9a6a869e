package when

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // zone names must work in images that have no zone database
)

// abbreviations maps those with one common meaning to a place that uses them.
var abbreviations = map[string]string{
	"EST": "America/New_York", "EDT": "America/New_York", "CDT": "America/Chicago",
	"MST": "America/Denver", "MDT": "America/Denver", "PST": "America/Los_Angeles", "PDT": "America/Los_Angeles",
	"CET": "Europe/Berlin", "CEST": "Europe/Berlin", "EET": "Europe/Athens", "EEST": "Europe/Athens",
	"WET": "Europe/Lisbon", "WEST": "Europe/Lisbon", "JST": "Asia/Tokyo", "KST": "Asia/Seoul", "HKT": "Asia/Hong_Kong",
	"AEST": "Australia/Sydney", "AEDT": "Australia/Sydney", "NZST": "Pacific/Auckland", "NZDT": "Pacific/Auckland",
}

var ambiguous = map[string]string{
	"CST": "America/Chicago or Asia/Shanghai",
	"IST": "Asia/Kolkata, Europe/Dublin or Asia/Jerusalem",
	"BST": "Europe/London or Asia/Dhaka",
	"AST": "America/Halifax or Asia/Riyadh",
}

// An offset may be followed by the zone's name, as Java and Go print it; the offset alone fixes the instant.
var offsetForm = regexp.MustCompile(`^(?:UTC|GMT)? ?([+-])(\d\d?)(?::?(\d\d))?(?: ?\[\S+\]| [A-Z]{3,4}| \([A-Z ]+\))?$`)

type zone struct {
	location *time.Location
	// abbreviation is what was typed, if the location stands in for one.
	abbreviation string
}

var (
	// attachedZone matches a clock time that runs into its zone, as in 14:02Z.
	attachedZone = regexp.MustCompile(`(?i)([:T]\d[\d.,]*|\d ?[AP]M)(Z|[+-]\d|UTC|GMT|[A-Z]{3,4}$)`)
	placeName    = regexp.MustCompile(`(?i)^[a-z]+/[a-z]\S*$`)
)

// cutZone takes the zone out of text. It is the last words, or any one word.
func cutZone(text string) (rest, zone string) {
	words := strings.Fields(attachedZone.ReplaceAllString(text, "$1 $2"))
	for start := range words {
		for _, end := range []int{len(words), start + 1} {
			zone = strings.TrimSuffix(strings.Join(words[start:end], " "), ",")
			if isZone(zone) {
				return strings.Join(slices.Delete(words, start, end), " "), zone
			}
		}
	}
	return text, ""
}

// isZone reports whether text is meant as a zone, even if zoneOf refuses it.
func isZone(text string) bool {
	_, err := zoneOf(text)
	return text != "" && (err == nil || ambiguous[strings.ToUpper(text)] != "" || placeName.MatchString(text))
}

func zoneOf(text string) (zone, error) {
	upper := strings.ToUpper(text)
	if m := offsetForm.FindStringSubmatch(upper); m != nil && atoi(m[2]) <= 14 && atoi(m[3]) < 60 {
		seconds := atoi(m[2])*3600 + atoi(m[3])*60
		if m[1] == "-" {
			seconds = -seconds
		}
		return zone{location: time.FixedZone(text, seconds)}, nil
	}
	switch {
	case upper == "" || upper == "Z" || upper == "UTC" || upper == "GMT":
		return zone{location: time.UTC}, nil
	case ambiguous[upper] != "":
		return zone{}, fmt.Errorf("%s names several zones: write an offset, or %s", upper, ambiguous[upper])
	case abbreviations[upper] != "":
		location, err := time.LoadLocation(abbreviations[upper])
		return zone{location, upper}, err
	case strings.Contains(text, "/"):
		for _, name := range []string{text, capitalised(text)} {
			if location, err := time.LoadLocation(name); err == nil {
				return zone{location: location}, nil
			}
		}
	}
	return zone{}, fmt.Errorf("%q is not a time zone: write UTC, an offset such as +02:00, or a name such as Europe/Paris", text)
}

var initial = regexp.MustCompile(`(?:^|[/_])[a-z]`)

func capitalised(name string) string {
	return initial.ReplaceAllStringFunc(strings.ToLower(name), strings.ToUpper)
}

// instant finds when the zone's clocks showed wall. Around a change of the clocks that is never, or twice.
func (z zone) instant(wall time.Time) (time.Time, error) {
	var found []time.Time
	for _, nearby := range []time.Time{wall.Add(-day), wall.Add(day)} {
		_, offset := nearby.In(z.location).Zone()
		candidate := wall.Add(-time.Duration(offset) * time.Second).In(z.location)
		name, actual := candidate.Zone()
		if actual == offset && (z.abbreviation == "" || z.abbreviation == name) && (found == nil || !found[0].Equal(candidate)) {
			found = append(found, candidate)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) == 2:
		return time.Time{}, fmt.Errorf("the clocks in %s showed it twice: write %s or %s",
			z.location, found[0].Format(time.RFC3339), found[1].Format(time.RFC3339))
	case z.abbreviation != "":
		return time.Time{}, fmt.Errorf(
			"%s was not on %s then: write %s for its local time, or an offset",
			z.location,
			z.abbreviation,
			z.location,
		)
	}
	return time.Time{}, fmt.Errorf("the clocks in %s skipped it: write the time in UTC or with an offset", z.location)
}

// atoi reads digits, and gives 0 for none.
func atoi(text string) int {
	number, _ := strconv.Atoi(text)
	return number
}
