package config

import (
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/xlate-tables/xlate/internal/yamlfile"
)

func added(t *testing.T, text string, additions ...Addition) (string, error) {
	t.Helper()
	path := save(t, text)
	editable, err := OpenEditable(path)
	if err == nil {
		err = editable.Add(t.Context(), additions)
	}
	now, readErr := os.ReadFile(path)
	if readErr != nil || err != nil && string(now) != text {
		t.Errorf("after %v, the file holds %q (%v)", err, now, readErr)
	}
	return string(now), err
}

// editCases have what is to be added between « and ».
var editCases = []string{
	"# Ours.\n\ntables:\n    -   /a   # first\n\n    -   source: '/b'\n        last: 3 # why\n        # since: 2024\n" +
		"«    -   source: /new\n»\n# About defaults\ndefaults: {to: iceberg}\n",
	"defaults: &d\n  to: iceberg\ntables: &all\n- <<: *d\n  source: /a\n«- source: /new\n»x-again: *all\n",
	"defaults: {to: iceberg}\ntables:\n  -\n    source: /a\n    accept:\n      - table-moved\n«  - source: /new\n»...\n",
	"defaults: {to: iceberg}\ntables:\n  - /a«\n  - source: /new\n»",
	"defaults: {to: iceberg}\ntables:\n  - source: /a\n    reason: |+\n      # kept\n\n«  - source: /new\n»x-b: 1\n",
	"defaults: {to: iceberg}\ntables: # none yet\n«  - source: /new\n»\nx-b: 1\n",
	"defaults: {to: iceberg}\nx-all:\n  mine: &all\n    - /a\n«    - source: /new\n»  other: 1\ntables: *all\n",
	"defaults: {to: iceberg}\ntables: [« {\"source\": \"/new\"}»]\n",
	"x-é: é\ndefaults: {to: iceberg}\ntables: ['/é]', {source: /b, accept: []}«, {\"source\": \"/new\"}»] # [end]\n",
	"defaults: {to: iceberg}\ntables: [\n  /a,«\n  {\"source\": \"/new\"}»\n]\n",
	"defaults: {to: iceberg}\ntables: [\n  /a # last\n«,\n  {\"source\": \"/new\"}»]\n",
	"{\n  \"tables\": [\n    {\n      \"source\": \"/a\", \"to\": \"delta\"\n    }" +
		"«,\n    {\"source\": \"/new\", \"to\": \"iceberg\"}»\n  ]\n}\n",
	"defaults: {to: delta, target: 'catalog://c/db.{name}'}\ntables:\n  - /a\n«  - source: /new\n    to: iceberg\n    target:\n»",
}

func beforeAndAfter(edit string) (before, after string) {
	head, rest, _ := strings.Cut(edit, "«")
	middle, tail, _ := strings.Cut(rest, "»")
	return head + tail, head + middle + tail
}

func TestAddingKeepsEveryByte(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		}
	}
	for name, saved := range map[string]func(string) string{
		"plain":        strings.Clone,
		"CR":           strings.NewReplacer("\n", "\r").Replace,
		"BOM and CRLF": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"UTF-16LE":     utf16(unicode.LittleEndian),
		"UTF-16BE":     utf16(unicode.BigEndian),
	} {
		for _, edit := range editCases {
			before, after := beforeAndAfter(edit)
			if got, err := added(t, saved(before), Addition{"/new", "iceberg"}); err != nil || got != saved(after) {
				t.Errorf("%s: got %q, %v; want %q", name, got, err, saved(after))
			}
		}
	}
}

func TestAnAddedNameStaysText(t *testing.T) {
	for _, source := range []string{"/a: b", "/a #b", "/a\ncutover: true", `/a"b\c`, "/a:", "/{a}, [b]", "/a\u2028b", "/größe"} {
		for _, list := range []string{"", " []"} {
			text, err := added(t, "defaults: {to: iceberg}\ntables:"+list+"\n", Addition{source, "iceberg"})
			if err != nil {
				t.Fatal(err)
			}
			if tables := load(t, text, Overrides{}); len(tables) != 1 || tables[0].Source != source {
				t.Errorf("%q came back as %+v", source, tables)
			}
		}
	}
}

func TestAConfigThatCannotGainATableStaysAsItIs(t *testing.T) {
	for text, want := range map[string]string{
		withTarget("/ice/{name}", "/sales/orders"):  "as in /ice/{namespace}/{name}",
		"defaults: {to: iceberg}\ntables: /a\n":     "line 2: tables cannot be added to this",
		"defaults: {to: iceberg}\n":                 `add a line "tables:"`,
		"tables: [{source: /a, to: iceberg, x: 1}]": "there is no key",
		catalogSyncFile:                             "one of XTable's files",
	} {
		_, err := added(t, text, Addition{"/hr/orders", "iceberg"})
		wantProblem(t, err, want)
	}
}

func TestAnEditMeanwhileIsKept(t *testing.T) {
	path := save(t, "tables: []")
	editable, err := OpenEditable(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte("tables: [/typed]"), 0o666); err != nil {
		t.Fatal(err)
	}
	err = editable.Add(t.Context(), []Addition{{"/new", "iceberg"}})
	if now, _ := os.ReadFile(path); err == nil || string(now) != "tables: [/typed]" {
		t.Errorf("got %q, %v", now, err)
	}
}

func TestWhatAConfigDeclines(t *testing.T) {
	editable, err := OpenEditable(save(t, `
never-add: [s3a://b/scratch/, 's3://b/*/tmp_*', 'delta:s3://b/x[1]', catalog://c/Test]
tables:
  # - s3://b/one # too large
  #- {source: "s3://b/two", to: delta}
## - source: s3://b/three
  # - to: delta
  #   source: s3://b/four
  # see s3://b/five
  # - [
`))
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"s3://b/one", "s3://b/two", "s3://b/three", "s3://b/four"}; !slices.Equal(editable.Declined, want) {
		t.Errorf("got %q", editable.Declined)
	}
	for ref, want := range map[string]bool{
		"hudi:s3://b/scratch/a/b": true, "s3://b/scratch2": false, "s3://b/sales/tmp_1": true, "s3://b/tmp_1": false,
		"s3://b/x[1]": true, "s3://b/x1": false, "catalog://c/test.a.t": true, "catalog://c/tests.t": false, "/scratch": false,
	} {
		if editable.NeverAdds(ref) != want {
			t.Errorf("%s: want %v", ref, want)
		}
	}
}

// FuzzAdd checks that a config either stays as it is, or gains one entry after all that it had.
func FuzzAdd(f *testing.F) {
	for _, edit := range editCases {
		before, _ := beforeAndAfter(edit)
		f.Add(before)
	}
	f.Fuzz(func(t *testing.T, text string) {
		was, err := parseDocument("/c.yaml", []byte(text))
		if err != nil {
			return
		}
		was.commentedSources()
		now, err := was.withEntries([]newEntry{{{"source", "/new"}}})
		if err != nil {
			return
		}
		before, after := yamlfile.Items(was.topFields()["tables"]), yamlfile.Items(now.topFields()["tables"])
		same := 0
		for same < len(text) && text[same] == now.data[same] {
			same++
		}
		if len(after) != len(before)+1 || !strings.HasSuffix(string(now.data), text[same:]) {
			t.Errorf("%q became %q", text, now.data)
		}
	})
}
