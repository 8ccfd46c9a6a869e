package config

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const catalogSyncFile = `sourceCatalog:
  catalogId: old
  catalogType: HMS
  catalogProperties:
    externalCatalog.hms.serverUrl: thrift://127.0.0.1:1
targetCatalogs:
  - catalogId: aws
    catalogSyncClientImpl: org.apache.xtable.glue.GlueCatalogSyncClient
    catalogProperties:
      externalCatalog.glue.region: eu-west-1
      externalCatalog.glue.catalogId: 012345678901
      externalCatalog.glue.max_partitions_per_request: 10
      externalCatalog.glue.credentialsProviderClass: software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider
      s3.sse.type: kms
  - {catalogId: old, catalogType: HMS, catalogProperties: {externalCatalog.hms.serverUrl: "thrift://127.0.0.1:1"}}
  - {catalogId: files, catalogType: STORAGE, catalogProperties: {}}
datasets:
  - sourceCatalogTableIdentifier:
      tableIdentifier: {hierarchicalId: hive.web.clicks, partitionSpec: "day:VALUE"}
    targetCatalogTableIdentifiers:
      - {catalogId: aws, tableFormat: ICEBERG, tableIdentifier: {hierarchicalId: web.clicks}}
      - {catalogId: old, tableFormat: ICEBERG, tableIdentifier: {hierarchicalId: web.clicks_ice}}
      - {catalogId: aws, tableFormat: DELTA, tableIdentifier: {hierarchicalId: web.clicks_delta}}
      - {catalogId: old, tableFormat: DELTA, tableIdentifier: {hierarchicalId: web.clicks_delta}}
  - sourceCatalogTableIdentifier:
      storageIdentifier: {tableFormat: DELTA, tableBasePath: "s3://b/people", tableName: people}
    targetCatalogTableIdentifiers:
      - {catalogId: files, tableFormat: HUDI}
      - {catalogId: aws, tableFormat: HUDI, tableIdentifier: {hierarchicalId: hr.people_hudi}}
      - {catalogId: aws, tableFormat: DELTA, tableIdentifier: {hierarchicalId: hr.people}}
      - {catalogId: aws, tableFormat: PAIMON, tableIdentifier: {hierarchicalId: hr.people_paimon}}
`

func TestXTableCatalogSync(t *testing.T) {
	want := []struct{ source, destination, lacking string }{
		{"catalog://old/web.clicks", "iceberg:catalog://aws/web.clicks", ""},
		{"catalog://old/web.clicks", "iceberg:catalog://old/web.clicks_ice", ""},
		{"catalog://old/web.clicks", "delta:catalog://aws/web.clicks_delta", ""},
		{"catalog://old/web.clicks", "delta:catalog://old/web.clicks_delta", "one DELTA log"},
		{"delta:s3://b/people", "hudi:s3://b/people", ""},
		{"delta:s3://b/people", "hudi:catalog://aws/hr.people_hudi", "no HUDI table in a catalog"},
		{"delta:s3://b/people", "delta:catalog://aws/hr.people", "a DELTA table already"},
		{"delta:s3://b/people", "paimon:catalog://aws/hr.people_paimon", "does not write PAIMON"},
	}
	tables := load(t, catalogSyncFile, Overrides{Flags: map[string][]string{"last": {"3"}}})
	if len(tables) != len(want) || tables[0].Last != 3 {
		t.Fatalf("got %+v", tables)
	}
	for i, got := range tables {
		w := want[i]
		if got.Source != w.source || got.Destination != w.destination ||
			!strings.Contains(got.Lacking, w.lacking) || (got.Lacking == "") != (w.lacking == "") {
			t.Errorf("got %s, %s, %q; want %v", got.Source, got.Destination, got.Lacking, w)
		}
	}
	catalogs := Catalogs{
		"old": {"type": "hive", "uri": "thrift://127.0.0.1:1"},
		"aws": {"type": "glue", "glue.region": "eu-west-1", "glue.id": "012345678901", "s3.sse.type": "kms"},
	}
	alone, err := LoadCatalog(save(t, catalogSyncFile))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(catalogs, CatalogsOf(tables)) + cmp.Diff(catalogs, alone.several); diff != "" {
		t.Error(diff)
	}
	if picked := load(t, catalogSyncFile, Overrides{Flags: map[string][]string{"to": {"iceberg"}}}); len(picked) != 2 {
		t.Errorf("--to picked %+v", picked)
	}
	_, err = Load(save(t, "sourceFormat: DELTA\ntargetFormats: [ICEBERG]"+datasets), Overrides{Catalog: alone})
	wantProblem(t, err, "give one with a catalogImpl")
	_, err = Load(save(t, catalogSyncFile), Overrides{Catalog: &Catalog{Name: "c"}})
	wantProblem(t, err, "defines its own catalogs")
}

func TestXTableCatalogSyncRefusals(t *testing.T) {
	const spare = "s3.sse.type: kms"
	for _, c := range []struct{ old, new, want string }{
		{"auth.credentials.DefaultCredentialsProvider", "hush", "glue.credentialsProviderClass is for a Java class"},
		{spare, "externalCatalog.glue.credentials.provider.secretAccessKey: hush", "line 14: externalCatalog.glue.credentials.provider."},
		{spare, "fs.s3a.encryption.key: hush", "line 14: fs.s3a.encryption.key is one of Hadoop's"},
		{spare, "glue.region: hush", "line 14: glue.region says again"},
		{spare, "externalCatalog.hms.serverUrl: hush", "line 14: GLUE has no property"},
		{"glue.catalogId", "glue.catalogID", `the nearest is "externalCatalog.glue.catalogId"`},
		{"catalogProperties: {}", "catalogProperties: {s3.sse.key: hush}", "line 16: a catalog of the type STORAGE takes no properties"},
		{"org.apache.xtable.glue.Glue", "com.example.", "line 7: xlate has no client for com.example.CatalogSyncClient"},
		{"catalogType: HMS", "catalogType: UNITY", "line 2: xlate has no client for UNITY"},
		{"  catalogType: HMS\n", "", "has no type"},
		{"serverUrl: thrift://127.0.0.1:1", "serverUrl: ~", "line 2: the metastore has no address"},
		{"serverUrl: thrift://127.0.0.1:1", "serverUrl: thrift://127.0.0.1:2", "line 15: another catalog, with other settings"},
		{"catalogId: aws", "catalogId: a/b", "without slashes"},
		{"{catalogId: aws", "{catalogId: glue", `line 21: targetCatalogs has no catalogId "glue"`},
		{"hive.web.clicks", "clicks", `line 19: the hierarchicalId is "clicks"`},
		{"tableFormat: ICEBERG", "tableFormat: ICEBREG", "the nearest is ICEBERG"},
		{"tableFormat: DELTA, tableBasePath", "tableBasePath", "line 26: a storageIdentifier needs a tableFormat"},
		{"web.clicks_ice}", "web.clicks_delta}", "both write"},
		{"datasets:", "catalogConfig: {catalogId: x}\ndatasets:", "line 17: neither XTable nor xlate uses catalogConfig"},
	} {
		_, err := Load(save(t, strings.Replace(catalogSyncFile, c.old, c.new, 1)), Overrides{})
		wantProblem(t, err, c.want)
		if err != nil && strings.Contains(err.Error(), "hush") {
			t.Errorf("the error repeats a value: %v", err)
		}
	}
}
