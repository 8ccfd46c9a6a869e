package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/plans"
)

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tables.yaml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, text string, overrides Overrides) []Table {
	t.Helper()
	tables, err := Load(save(t, text), overrides)
	if err != nil {
		t.Fatal(err)
	}
	return tables
}

func wantRequests(t *testing.T, tables []Table, want ...option.Request) {
	t.Helper()
	var got []option.Request
	for _, table := range tables {
		got = append(got, table.Request)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("requests (-want +got):\n%s", diff)
	}
}

func wantProblem(t *testing.T, err error, want string) {
	t.Helper()
	if !errors.Is(err, plans.ErrUsage) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a usage error with %q", err, want)
	}
}

func TestATableTakesTheDefaultsThatItLeavesAlone(t *testing.T) {
	tables := load(t, `
defaults:
  to: iceberg
  target: /ice/{name}
  iceberg-version: 3
  column-mapping: name
  accept: [table-moved]
  last: 5
  by: platform-team
tables:
  - /lake/orders
  - source: iceberg:file:///lake/events/
    to: Delta
    target:
    accept: []
    last:
    ref: 1.10
    since: 2024-03-01T00:00:00Z
    footers: all
    readers: trino
    rewrite-prefix: [/old/env=a=/lake/env=b]
`, Overrides{})
	wantRequests(t, tables,
		option.Request{
			Source: "/lake/orders", To: "iceberg", Target: "/ice/orders", Accept: []string{"table-moved"}, Last: 5, By: "platform-team",
			Options: plans.Options{IcebergVersion: 3},
		},
		option.Request{
			Source: "iceberg:/lake/events", To: "delta", AllFooters: true, By: "platform-team", Readers: []string{"trino"},
			Since:   time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC),
			Options: plans.Options{ColumnMapping: "name", Ref: "1.10", RewritePrefixes: []plans.Rewrite{{Old: "/old/env=a", New: "/lake/env=b"}}},
		})
}

func TestEveryOptionReachesTheFingerprint(t *testing.T) {
	values := map[string]string{
		"target": "/t", "accept": "table-moved", "iceberg-version": "3", "column-mapping": "id", "footers": "all", "catalog-location": "source", "rewrite-prefix": "/a=/b",
		"commit-time": "commit-info", "source-timezone": "Asia/Tokyo", "author-key": "k", "ref": "audit", "merge-on-read": "read-optimized",
		"keep-meta-columns": "yes", "by": "b", "reason": "r", "since": "3 days ago", "last": "2", "prune": "on", "readers": "trino",
		"allow-millis-timestamps": "true", "cutover": "true", "retain": "90d", "open-to-writers": "true", "repair": "true",
		"relative-vectors": "true", "column-type": "zip=string",
	}
	for _, o := range options {
		key := o.Name
		if key == "to" {
			continue
		}
		base := "defaults: {to: " + map[bool]string{true: "delta", false: "iceberg"}[o.OnlyTo == "delta"]
		if key == "retain" || key == "open-to-writers" {
			base += ", cutover: true"
		}
		base += "}\ntables:\n  - source: /lake/a\n"
		fingerprint := func(text string) string { return string(load(t, text, Overrides{})[0].Fingerprint()) }
		with := base + "    " + key + ": " + values[key] + "\n"
		if first := fingerprint(with); first == fingerprint(base) || first != fingerprint(with) {
			t.Errorf("%s must change the fingerprint, and in the same way each time", key)
		}
	}
}

func TestOneSourceIsCutOverOnlyOnce(t *testing.T) {
	text := "defaults: {cutover: true, retain: 1d}\ntables: [{source: /a, to: iceberg}, {source: 'hudi:/a', to: delta}]"
	if _, err := Load(save(t, text), Overrides{}); err == nil || !strings.Contains(err.Error(), "both cut over") {
		t.Errorf("got %v", err)
	}
}

func TestPruningReachesTargetsOfEveryFormat(t *testing.T) {
	tables := load(t, "defaults: {prune: true}\ntables: [{source: /a, to: iceberg}, {source: /b, to: delta}]", Overrides{})
	wantRequests(t, tables, option.Request{Source: "/a", To: "iceberg", Prune: true}, option.Request{Source: "/b", To: "delta", Prune: true})
}

func TestFlagsReplaceTheDefaultsButNotATablesOwnValues(t *testing.T) {
	tables := load(t, "defaults: {to: delta}\ntables: [/a, {source: /b, to: delta}]", Overrides{Flags: map[string][]string{"to": {"iceberg"}}})
	wantRequests(t, tables, option.Request{Source: "/a", To: "iceberg"}, option.Request{Source: "/b", To: "delta"})
}

func TestRelativePathsStartAtTheConfig(t *testing.T) {
	path := save(t, "tables: [{source: 'delta:lake/a', target: ../ice, to: iceberg}]")
	tables, err := Load(path, Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Dir(path)
	wantRequests(t, tables, option.Request{Source: "delta:" + dir + "/lake/a", To: "iceberg", Target: filepath.Dir(dir) + "/ice"})
}

func TestAConfigReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "defaults:\n  to: iceberg\n  keep-meta-columns: true\ntables:\n  - source: /lake/café\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean": clean, "UTF-16": utf16, "byte-order mark": "\ufeff" + clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"trailing blanks": strings.ReplaceAll(clean, "\n", " \t\n \n"),
		"markers":         "---\n" + clean + "---\n",
		"spelling":        "Defaults: {TO: ICEBERG, keep_meta_columns: Yes}\nTables: /lake/café",
		"anchors":         "x-base: &base {to: iceberg, keepMetaColumns: false}\ntables:\n  - {<<: *base, source: /lake/café, keepMetaColumns: on}",
		"JSON":            `{"tables": [{"source": "/lake/caf\u00e9", "to": "iceberg", "keep-meta-columns": true}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			wantRequests(t, load(t, text, Overrides{}), option.Request{Source: "/lake/café", To: "iceberg", Options: plans.Options{KeepMetaColumns: true}})
		})
	}
}

func TestAnAccentIsFoundInEitherEncoding(t *testing.T) {
	lake := t.TempDir()
	if err := os.Mkdir(lake+"/caf\u00e9", 0o777); err != nil {
		t.Fatal(err)
	}
	source := load(t, "tables: [{to: iceberg, source: "+lake+"/cafe\u0301}]", Overrides{})[0].Source
	if _, err := os.Stat(source); err != nil {
		t.Error(err)
	}
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	const start = "defaults: {to: iceberg}\ntables:\n  - source: /a\n"
	for text, want := range map[string]string{
		"":                                        "is empty",
		"tables: []":                              "line 1: no table is listed",
		"tabels: [/a]":                            `line 1: there is no key "tabels" here; the nearest is "tables"`,
		"to: iceberg\ntables: [/a]":               `line 1: "to" belongs to an entry of tables, or under defaults`,
		"tables: [/a]":                            "line 1: the entry has no target format",
		"format_version: 2\ntables: [/a]":         "upgrade xlate",
		"defaults: &a {<<: *a}\ntables: [/a]":     "merges itself",
		start + "    acept: table-moved":          `line 4: there is no key "acept" here; the nearest is "accept"`,
		start + "    accept: table-mvoed":         `line 4: accept: no finding has the code "table-mvoed"; the nearest is "table-moved"`,
		start + "    accept: history-rewound":     "line 4: accept: history-rewound is never accepted in advance",
		start + "    to: kudu":                    `line 4: to is "kudu"; give one of: iceberg, delta, hudi`,
		start + "    source: /b":                  `line 4: "source" is given on line 3 already`,
		start + "    column-mapping: id":          "line 4: column-mapping goes with to: delta",
		start + "    last: 1,000":                 `line 4: last: "1,000" is not a count`,
		start + "    retain: 90d":                 `line 3: retain and open-to-writers go with "cutover: true"`,
		start + "    source-timezone: Mars":       "line 4: source-timezone:",
		start + "    target: [/x, /y]":            "line 4: target takes one value",
		start + "    target: delta:/x":            "line 3: the target names a delta table",
		start + "    target: “/x”":                "line 4: target is in typographic quotes",
		start + `    target: "C:\lake"`:           "single quotes",
		start + "\ttarget: /x":                    "line 4 is indented with a tab",
		start + "  - target: /x":                  "line 4: the entry has no source",
		start + "  - source:/b":                   `line 4: put a space after "source:"`,
		start + "  - /caf\xe9":                    "line 4 is not UTF-8",
		"```yaml\n" + start + "```\n":             "line 1 is a Markdown code fence",
		strings.ReplaceAll(start, " ", "\u00a0"):  "has a no-break space",
		start + "\u00a0\u00a0defaults: {}":        "line 4: this has a no-break space",
		"tables:\n  -\u00a0/a":                    "line 2: this has a no-break space",
		"{\n// ours\n\"tables\": [\"/a\"]}":       "line 2 starts with //",
		"defaults: {target: /x/{name}}":           "a value that has braces in quotes",
		"t\x00o\x00":                              "plain text in UTF-8",
		start + "---\n" + start:                   "a second YAML document",
		start + strings.Repeat("#", limit.Config): "past the limit of 16 MiB",
	} {
		_, err := Load(save(t, text), Overrides{})
		wantProblem(t, err, want)
	}
}

func TestTwoEntriesWithOneTargetAreRefused(t *testing.T) {
	lake := t.TempDir()
	if err := errors.Join(os.Mkdir(lake+"/a", 0o777), os.Symlink(lake+"/a", lake+"/link")); err != nil {
		t.Fatal(err)
	}
	for _, second := range []string{
		"LAKE/a", "delta:file://LAKE/b/../a/", "LAKE/link",
		"{source: LAKE/b, target: LAKE/a/_iceberg}", "{source: LAKE/b, target: 'iceberg:LAKE/link//_iceberg/'}",
	} {
		_, err := Load(save(t, strings.ReplaceAll("defaults: {to: iceberg}\ntables:\n  - LAKE/a\n  - "+second, "LAKE", lake)), Overrides{})
		wantProblem(t, err, "line 4: this entry and that on line 3 both write iceberg:"+lake+"/a/_iceberg")
	}
	for _, entries := range []string{
		"{source: /t, to: delta}, {source: /t/metadata/v2.metadata.json, to: delta}",
		"'s3://b/t', 's3a://b/t/'",
		"'catalog://glue/db.t', 'delta:catalog://glue/db.t'",
		"{source: /a, target: 'catalog://glue/db.t'}, {source: /b, target: 'catalog://glue/DB.T'}",
		"{source: /a, to: delta}, {source: /a, to: delta, target: 'catalog://glue/db.t'}",
	} {
		_, err := Load(save(t, "defaults: {to: iceberg}\ntables: ["+entries+"]"), Overrides{})
		wantProblem(t, err, "both write")
	}
	load(t, "defaults: {to: iceberg}\ntables: [/t, {source: /t, target: /elsewhere}]", Overrides{})
	load(t, "defaults: {to: iceberg}\ntables: [/t, {source: /t, target: 'catalog://glue/db.t'}]", Overrides{})
}

const datasets = `
datasets:
  -
    tableBasePath: file:///lake/people
    tableDataPath: file:///lake/people/data
    tableName: people
    namespace: hr.core
    partitionSpec: city:VALUE
`

func TestXTableDatasets(t *testing.T) {
	tables := load(t, "sourceFormat: HUDI\ntargetFormats:\n  - DELTA\n  - ICEBERG"+datasets, Overrides{})
	wantRequests(t, tables, option.Request{Source: "hudi:/lake/people", To: "delta"}, option.Request{Source: "hudi:/lake/people", To: "iceberg"})
	tables = load(t, "sourceFormat: DELTA\ntargetFormats: [HUDI, ICEBERG]"+datasets, Overrides{})
	wantRequests(t, tables,
		option.Request{Source: "delta:/lake/people", To: "hudi"}, option.Request{Source: "delta:/lake/people", To: "iceberg"})
	tables = load(t, "sourceFormat: DELTA\ntargetFormats: [PAIMON, HUDI]"+datasets, Overrides{})
	if !strings.Contains(tables[0].Lacking, "DELTA to PAIMON") || tables[1].Lacking != "" {
		t.Errorf("only Paimon is lacking, but got %q and %q", tables[0].Lacking, tables[1].Lacking)
	}
	picked := load(t, "sourceFormat: DELTA\ntargetFormats: [HUDI, ICEBERG]"+datasets, Overrides{Flags: map[string][]string{"to": {"iceberg"}, "last": {"3"}}})
	wantRequests(t, picked, option.Request{Source: "delta:/lake/people", To: "iceberg", Last: 3})
	wantRequests(t, load(t, "sourceFormat: PAIMON\ntargetFormats: [ICEBERG, DELTA]"+datasets, Overrides{}),
		option.Request{Source: "paimon:/lake/people", To: "iceberg"}, option.Request{Source: "paimon:/lake/people", To: "delta"})

	for text, want := range map[string]string{
		"sourceFormat: DELTA\ntargetFormats: [PAIMON]" + datasets:                         "xlate does not translate DELTA to PAIMON",
		"sourceFormat: KUDU\ntargetFormats: [ICEBERG]" + datasets:                         "line 1: xlate does not read KUDU tables",
		"sourceFormat: DELTA\ntargetFormats: [ICEBREG]" + datasets:                        `line 2: there is no format "ICEBREG"; the nearest is ICEBERG`,
		"sourceFormat: DELTA\ntargetFormats: [ICEBERG]" + datasets + "    tableNmae: x\n": `line 10: there is no key "tableNmae" here; the nearest is "tableName"`,
	} {
		_, err := Load(save(t, text), Overrides{})
		wantProblem(t, err, want)
	}
}

func TestXTableCatalogs(t *testing.T) {
	catalog := func(class, options string) (*Catalog, error) {
		return LoadCatalog(save(t, "catalogImpl: org.apache.iceberg."+class+"\ncatalogName: prod\ncatalogOptions: {"+options+"}"))
	}
	for _, c := range []struct {
		class, options string
		want           map[string]string
	}{
		{"rest.RESTCatalog", "uri: 'http://127.0.0.1:1', token: 0123", map[string]string{"type": "rest", "uri": "http://127.0.0.1:1", "token": "0123"}},
		{"jdbc.JdbcCatalog", "uri: 'jdbc:sqlite:/tmp/c.db'", map[string]string{"type": "sql", "uri": "jdbc:sqlite:/tmp/c.db"}},
	} {
		if got, err := catalog(c.class, c.options); err != nil || got.Name != "prod" || !reflect.DeepEqual(got.Properties, c.want) {
			t.Errorf("%s: got %+v, %v; want %v", c.class, got, err, c.want)
		}
	}
	_, err := catalog("gcp.biglake.BigLakeCatalog", "")
	wantProblem(t, err, "line 1: xlate has no client for org.apache.iceberg.gcp.biglake.BigLakeCatalog")

	hadoop, err := catalog("hadoop.HadoopCatalog", "warehouse: /wh")
	if err != nil {
		t.Fatal(err)
	}
	wantRequests(t, load(t, "sourceFormat: DELTA\ntargetFormats: [ICEBERG]"+datasets, Overrides{Catalog: hadoop}),
		option.Request{Source: "delta:/lake/people", To: "iceberg", Target: "/wh/hr/core/people"})
}

func TestADottedFolderIsOneNameInACatalog(t *testing.T) {
	tables := load(t, "tables:\n  - source: /lake/orders.v2\n    to: iceberg\n    target: catalog://prod/sales.{name}\n", Overrides{})
	if got := tables[0].Target; got != "catalog://prod/sales.orders%2Ev2" {
		t.Errorf("got %s", got)
	}
}
