package catalog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/xlate-tables/xlate/internal/storage/storagetest"
)

func TestMain(m *testing.M) {
	firstPause = 10 * time.Microsecond
	os.Exit(m.Run())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeConfig(t *testing.T, text string) {
	storagetest.Serve(t) // it clears the user's own catalogs and credentials
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, configName), []byte(text), 0o600))
	t.Setenv("PYICEBERG_HOME", dir)
}

func TestConfigurationIsPyIcebergs(t *testing.T) {
	const text = "default-catalog: my-prod\nCatalog:\n  My-Prod:\n    uri: http://file\n" +
		"    glue.id: 012345678901\n    rest.sigv4-enabled: True\n" +
		"    ssl:\n      client:\n        cert: a.pem\n"
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		writeConfig(t, saved)
		t.Setenv("PYICEBERG_CATALOG__MY_PROD__URI", "https://variable")
		t.Setenv("PYICEBERG_CATALOG__MY_PROD__S3__ACCESS_KEY_ID", "key")
		got, err := configured("MY-prod")
		check(t, err)
		want := settings{
			"uri":                "https://variable",
			"glue.id":            "012345678901",
			"rest.sigv4-enabled": "True",
			"ssl.client.cert":    "a.pem",
			"s3.access-key-id":   "key",
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

const withMerges = `
kms: &kms {s3.sse.type: kms, s3.acl: private}
shared: &shared {uri: http://shared, s3.acl: public-read, s3.sse.key: other}
catalog:
  my_prod:
    s3.sse.key: lake
    <<: [*kms, *shared]
    hive: {metastore: {client: {plain: {username: ann}}}}
`

func TestNoSettingOfTheFileOrTheEnvironmentIsLost(t *testing.T) {
	writeConfig(t, withMerges)
	t.Setenv("PYICEBERG_CATALOG__MY_PROD__S3__ROLE_ARN", "role")
	got, err := configured("my_prod")
	check(t, err)
	want := settings{
		"uri": "http://shared", "s3.sse.type": "kms", "s3.sse.key": "lake", "s3.acl": "private", "s3.role-arn": "role",
		"hive.metastore.client.plain.username": "ann",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAliasesThatMultiplyAreRefused(t *testing.T) {
	text := "a0: &a0 {k: v}\n"
	for i := range 40 {
		text += fmt.Sprintf("a%d: &a%[1]d {x: *a%d, y: *a%[2]d}\n", i+1, i)
	}
	if _, err := parseConfig([]byte(text + "catalog: {c: *a40}")); err == nil || !strings.Contains(err.Error(), "with its aliases") {
		t.Error(err)
	}
}

// FuzzConfigFile holds that a second reading agrees, whatever the order of maps.
func FuzzConfigFile(f *testing.F) {
	f.Add(withMerges)
	f.Add("catalog:\n  c: &a\n    <<: *a\n    auth: {type: entra, entra: {scopes: [a, b]}}\n    rest.auth.type: sigv4\n")
	f.Fuzz(func(t *testing.T, text string) {
		catalogs, err := parseConfig([]byte(text))
		again, _ := parseConfig([]byte(text))
		if diff := cmp.Diff(catalogs, again); err == nil && diff != "" {
			t.Error(diff)
		}
		for _, s := range catalogs {
			if err := s.respelled().refuseUnknown(); err != nil && !errors.Is(err, ErrConfig) {
				t.Error(err)
			}
		}
	})
}

func TestWrongConfiguration(t *testing.T) {
	for text, want := range map[string]string{
		"catalog:\n  dev:\n    uri: http://x\n":                        "there are dev",
		"catalog:\n  prod: http://me:hush@x\n":                         "line 2",
		"catalog: [hush]\n":                                            "line 1",
		"hush\n":                                                       "line 1",
		"catalog:\n\tprod: hush\n":                                     "line 2 is indented with a tab",
		"catalog:\n  prod:\n    token: *hush\n":                        "starts with a star",
		"catalog:\n  prod: {}\n\u00a0\u00a0token: hush\n":              "line 3: this has a no-break space",
		"catalog: {}\n---\ncatalog: {prod: {}}\n":                      "a second YAML document",
		"catalog:\n  prod:\n    token: hush\n":                         "no type",
		"catalog:\n  prod:\n    type: dynamodb\n":                      "rest, glue, hive, sql and unity",
		"catalog:\n  prod:\n    type: rest\n":                          "needs a uri",
		"catalog:\n  prod: &a\n    self: *a\n":                         "its own anchor",
		"catalog:\n  prod:\n    s3:\n      - sse.key: hush\n":          "line 4",
		"catalog:\n  prod:\n    token: hush\n    token: hush\n":        "line 4",
		"catalog:\n  prod:\n    s3.acl: hush\n    s3: {acl: hush}\n":   "set twice",
		"catalog:\n  prod: {uri: a}\n  Prod: {uri: b}\n":               "defined twice",
		"catalog:\n  prod: {type: glue, rest.sigv4-enabled: hush}\n":   "true or false",
		"catalog:\n  prod:\n    uri: postgresql://me:hush%zz@db/x\n":   "percent-encoded",
		"catalog:\n  prod:\n    uri: sqlite:///absent/catalog.db\n":    "four slashes",
		"catalog:\n  prod:\n    type: hive\n    uri: metastore:9083\n": "thrift://HOST:PORT",
	} {
		writeConfig(t, text)
		_, err := Open(t.Context(), "prod")
		if !errors.Is(err, ErrConfig) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: %v; want %q", text, err, want)
		}
	}
}

func TestKinds(t *testing.T) {
	for want, all := range map[string][]settings{
		"rest": {{"uri": "https://x"}, {"uri": "x", "catalog-impl": "org.apache.iceberg.rest.RESTCatalog"}},
		"glue": {{"type": "GLUE"}, {"catalog-impl": "org.apache.iceberg.aws.glue.GlueCatalog"}},
		"hive": {{"uri": "thrift://x"}},
		"sql":  {{"uri": "postgresql+psycopg2://x"}, {"uri": "jdbc:sqlite:x", "type": "jdbc"}},
	} {
		for _, s := range all {
			if got, err := s.kind("c"); got != want {
				t.Errorf("%v is %q, %v; want %s", s, got, err, want)
			}
		}
	}
}

func TestNames(t *testing.T) {
	name, err := ParseName("CATALOG://prod/sales.eu.a%2Eb/")
	check(t, err)
	diff := cmp.Diff(Name{"prod", []string{"sales", "eu"}, "a.b"}, name)
	if diff != "" || name.String() != "catalog://prod/sales.eu.a%2Eb" {
		t.Error(name, diff)
	}
	for _, text := range []string{
		"catalog://",
		"catalog://prod",
		"catalog://prod/t",
		"catalog://prod/db/t",
		"catalog://prod/db..t",
		"catalog://prod/db.%2E%2E",
		"catalog://prod/db.t%",
	} {
		if name, err := ParseName(text); err == nil {
			t.Errorf("%s is taken for %+v", text, name)
		}
	}
}

func FuzzName(f *testing.F) {
	f.Add("CATALOG://prod/sales.eu.a%2Eb%2F/")
	f.Fuzz(func(t *testing.T, text string) {
		name, err := ParseName(text)
		if err != nil {
			return
		}
		again, err := ParseName(name.String())
		if diff := cmp.Diff(name, again); err != nil || diff != "" {
			t.Errorf("%q reads back as %+v, %v", name, again, err)
		}
	})
}

func TestMetastoreEntries(t *testing.T) {
	for want, entry := range map[string]metastoreEntry{
		"delta s3://b/t": {
			parameters: map[string]string{providerParameter: "DELTA"}, serdeParameters: map[string]string{"path": "s3://b/t"},
			location: "s3://b/t-__PLACEHOLDER__",
		},
		"delta s3://b/athena": {parameters: map[string]string{typeParameter: "delta"}, location: "s3://b/athena"},
		"hudi s3://b/t":       {inputFormat: "org.apache.hudi.hadoop.HoodieParquetInputFormat", location: "s3://b/t"},
		"paimon s3://b/t":     {parameters: map[string]string{typeParameter: "PAIMON"}, location: "s3://b/t"},
		"paimon s3://b/old":   {inputFormat: "org.apache.paimon.hive.mapred.PaimonInputFormat", location: "s3://b/old"},
		"iceberg s3://b/t":    {parameters: map[string]string{typeParameter: "ICEBERG", providerParameter: "delta"}, location: "s3://b/t"},
		" s3://b/t":           {parameters: map[string]string{"classification": "parquet"}, location: "s3://b/t"},
	} {
		if table := entry.table(Name{}); string(table.Format)+" "+table.Location != want {
			t.Errorf("%+v, want %s", table, want)
		}
	}
}
