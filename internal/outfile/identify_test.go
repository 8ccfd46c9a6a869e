package outfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func identifyText(t testing.TB, text string) Content {
	t.Helper()
	content, err := Identify(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// releasedFiles returns the starts of files that the first release wrote, by name.
func releasedFiles(t testing.TB) map[string]string {
	t.Helper()
	paths, err := filepath.Glob("testdata/released/*")
	if err != nil || len(paths) != 11 {
		t.Fatalf("found %d files: %v", len(paths), err)
	}
	files := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = string(data)
	}
	return files
}

func TestTheFirstReleasesFilesAreKnown(t *testing.T) {
	for name, text := range releasedFiles(t) {
		want := OtherReport
		if name == "plan.json" {
			want = Plan
		} else if strings.HasSuffix(name, ".json") {
			want = JSONReport
		}
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		if plain, redirected := identifyText(t, text), identifyText(t, utf16); plain != want || redirected != want {
			t.Errorf("%s is %d, and %d as UTF-16; want %d", name, plain, redirected, want)
		}
	}
}

func TestOtherFilesAreForeign(t *testing.T) {
	for _, text := range []string{
		"\n",
		"id,total\n1,2\n",
		"PAR1\x15\x00\xff\xfe",
		"\xff\xfe\x00",
		"Source  a\nTarget  b\n",
		"# Notes\n\n## xlate verify\n",
		"<!doctype html>\n<title>xlate verify: a guide</title>",
		`<?xml version="1.0"?>` + "\n<testsuites>\n<testsuite name=\"pytest\">\n<testcase/>",
		`{"format-version":2,"table-uuid":"a","location":"b"}`,
		`{"commitInfo":{"operation":"WRITE"}}` + "\n" + `{"add":{}}`,
		`{"format_version":"1","tables":[]}`,
		`{"format_version":"1.2","checksum":"a"}`,
		`{"plan":{"format_version":"1","checksum":"a","kind":"sync","source":{}}}`,
		`["format_version","checksum","kind","source"]`,
	} {
		if got := identifyText(t, text); got != Foreign {
			t.Errorf("%q is %d", text, got)
		}
	}
}

func TestAPlanWithSortedKeysIsAPlan(t *testing.T) {
	columns := strings.Repeat(`{"name":"a"},`, headSize)
	text := `{"checksum":"a","columns":[` + columns + `{}],"format_version":"1","kind":"sync","source":{}}`
	if got := identifyText(t, text); got != Plan {
		t.Errorf("got %d", got)
	}
}

func FuzzIdentify(f *testing.F) {
	for _, text := range releasedFiles(f) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		identifyText(t, text)
		if got := identifyText(t, "id,total\n"+text); got != Foreign {
			t.Errorf("a CSV file that goes on with %q is %d", text, got)
		}
	})
}
