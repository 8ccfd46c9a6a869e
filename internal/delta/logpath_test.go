package delta

import (
	"testing"

	"github.com/xlate-tables/xlate/internal/storage"
)

// The maintenance suite holds these spellings to Spark's own.
func TestPathsAreSpelledAsSparkSpellsThem(t *testing.T) {
	for location, want := range map[string]string{
		"/t/city=New+York/a!'()*.parquet":  "city=New+York/a!'()*.parquet",
		"/t/$&,;=@~/é日本😀":                  "$&,;=@~/é日本😀",
		"/t/ \"#%<>?[\\]^`{|}\x7f\t":       "%20%22%23%25%3C%3E%3F%5B%5C%5D%5E%60%7B%7C%7D%7F%09",
		"/t/\u00a0\u0085\u2028\u3000\xff":  "%C2%A0%C2%85%E2%80%A8%E3%80%80%FF",
		"/t/at/12:30":                      "at/12:30",
		"/t/at=12:30/f":                    "at=12%3A30/f",
		"/else where/a+b":                  "file:/else%20where/a+b",
		"abfss://c@a.dfs.example/k=a+b/é ": "abfss://c@a.dfs.example/k=a+b/é%20",
	} {
		if got := LogPath("/t", location); got != want {
			t.Errorf("%q is logged as %q, want %q", location, got, want)
		}
	}
}

func TestOtherSpellingsAreRecognised(t *testing.T) {
	for logged, misspelled := range map[string]bool{
		"city=New%2BYork/f": true, "%C3%A9": true, "a/b%3Ac": true, "file:///x/a%21": true, "s3a://b/a%2Ab": true,
		"city=New+York/f": false, "a%252Bb": false, "file:///x/a%20b": false, "a%3Ab/f": false, "%zz": false,
	} {
		if action := (FileAction{Path: logged}); action.Misspelled() != misspelled {
			t.Errorf("%s: misspelled is %t", logged, !misspelled)
		}
	}
}

func FuzzLogPath(f *testing.F) {
	f.Add("a:b/c+d %é\u00a0")
	f.Fuzz(func(t *testing.T, name string) {
		location := storage.Canonical("/t/" + name)
		logged := LogPath("/t", location)
		back, err := (&locator{root: "/t"}).resolve(logged)
		if err != nil || back != location || Respell(logged) != logged {
			t.Fatalf("%q is logged as %q, respelled as %q and read as %q (%v)", location, logged, Respell(logged), back, err)
		}
	})
}
