package config

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/xlate-tables/xlate/plans"
)

// FuzzConfig reads a file as a batch's config, and as XTable's catalog file.
func FuzzConfig(f *testing.F) {
	for _, text := range []string{
		"defaults: &d {to: iceberg, target: 'out/{name}', accept: [table-moved], since: 2024-01-02}\ntables:\n  - {<<: *d, source: s3://b/a, last: 3}\n  - source: catalog://c/db.t\n    rewrite-prefix: [/a=/b]\n",
		"sourceFormat: HUDI\ntargetFormats: [ICEBERG, DELTA]\ndatasets:\n  - tableBasePath: gs://b/t\n    tableName: t\n    namespace: a.b\n",
		"catalogImpl: org.apache.iceberg.rest.RESTCatalog\ncatalogName: c\ncatalogOptions: {uri: u}\n",
		catalogSyncFile,
		"defaults: {to: iceberg, target: 'catalog://c/{namespace:plain}.{name}'}\ntables: [s3://b/a.db/t]\nnever-add: [s3://b/*]",
		"a: &a [*a, *a]\ntables: &t [{<<: *t}]",
	} {
		f.Add([]byte(text), false)
	}
	path := filepath.Join(f.TempDir(), "tables.yaml")
	f.Fuzz(func(t *testing.T, data []byte, withCatalog bool) {
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		var overrides Overrides
		if withCatalog {
			overrides.Catalog = &Catalog{Name: "c", warehouse: "s3://b/warehouse"}
		}
		tables, err := Load(path, overrides)
		_, catalogErr := LoadCatalog(path)
		for _, err := range []error{err, catalogErr} {
			if err != nil && !errors.Is(err, plans.ErrUsage) {
				t.Errorf("a mistake is reported as %v", err)
			}
		}
		destinations := map[string]bool{}
		for _, table := range tables {
			if destinations[table.Destination] {
				t.Errorf("two tables write %s", table.Destination)
			}
			destinations[table.Destination] = true
		}
	})
}
