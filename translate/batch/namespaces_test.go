package batch_test

import (
	"database/sql"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/catalog/catalogtest"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/batch"
)

// withSQLite defines the catalog c, which has the namespace db, and returns its database.
func (l *lake) withSQLite() *sql.DB {
	uri := catalogtest.NewSQLite(l).Settings()["uri"]
	l.Setenv("PYICEBERG_CATALOG__C__URI", uri)
	db, err := sql.Open("sqlite", strings.TrimPrefix(uri, "sqlite:///"))
	l.check(err)
	l.Cleanup(func() { _ = db.Close() })
	return db
}

func (l *lake) namespacesIn(db *sql.DB) (names string) {
	l.Helper()
	l.check(db.QueryRow("SELECT group_concat(namespace ORDER BY namespace) FROM iceberg_namespace_properties").Scan(&names))
	return names
}

func (l *lake) accepted(plan *plans.Plan, err error) *plans.Plan {
	l.Helper()
	l.check(err)
	l.check(plan.Approve(plans.Approval{By: "test", At: time.Now(), Codes: plans.Codes(plan.OpenDecisions())}))
	return plan
}

func TestABatchCreatesItsNamespaces(t *testing.T) {
	names := []string{"sales/orders", "sales/a", "sales/b", "sales/c", "hr.db/orders", "db/orders"}
	l := newLake(t, names...)
	db := l.withSQLite()
	entries := "\ntables: [lake/" + strings.Join(names, ", lake/") + "]"
	const defaults = "defaults: {to: iceberg, target: 'catalog://c/{namespace}.{name}', by: test, accept: [purge-deletes-source"

	l.write(l.config, defaults+"]}"+entries)
	l.plan()
	if got := l.apply().Counts; got[batch.NeedsDecision] != 5 || got[batch.Applied] != 1 || l.namespacesIn(db) != "db" {
		t.Fatalf("without the decision: %v, and the namespaces %s", got, l.namespacesIn(db))
	}
	l.write(l.config, defaults+", namespace-created]}"+entries)
	l.plan()
	_, err := db.Exec("INSERT INTO iceberg_namespace_properties VALUES ('c', 'hr', 'owner', 'somebody')")
	l.check(err)
	if got := l.apply().Counts; got[batch.Applied] != 5 || l.namespacesIn(db) != "db,hr,sales" {
		t.Fatalf("got %v, and the namespaces %s", got, l.namespacesIn(db))
	}
	if got := l.verify().Counts; got[batch.Identical] != len(names) {
		t.Errorf("verify: %v", got)
	}
}

func TestOnlyAListedNamespaceIsCreatedAndARevertLeavesIt(t *testing.T) {
	l := newLake(t, "orders")
	db := l.withSQLite()
	planAt := func(target string) *plans.Plan {
		return l.accepted(translate.Plan(l.ctx(), translate.Request{Source: l.root + "/orders", To: "iceberg", Target: target}))
	}
	mistyped := planAt("catalog://c/dbb.orders")
	hints := func(f plans.Finding) bool {
		return f.Code == "namespace-similar" && strings.Contains(f.Message, "did not mean catalog://c/db,")
	}
	if !slices.ContainsFunc(mistyped.Findings, hints) || !strings.Contains(strings.Join(mistyped.Writes, " "), "Creates the namespace") {
		t.Errorf("got %+v and %q", mistyped.Findings, mistyped.Writes)
	}
	_, err := translate.Apply(l.ctx(), mistyped)
	l.check(err)
	revert := l.accepted(translate.PlanRevert(l.ctx(), mistyped))
	_, err = translate.Apply(l.ctx(), revert)
	l.check(err)
	if !strings.Contains(strings.Join(revert.Writes, " "), "Leaves the namespace catalog://c/dbb") || l.namespacesIn(db) != "db,dbb" {
		t.Errorf("the revert says %q, and leaves %s", revert.Writes, l.namespacesIn(db))
	}

	plan := planAt("catalog://c/db.orders")
	_, err = db.Exec("DELETE FROM iceberg_namespace_properties WHERE namespace = 'db'")
	l.check(err)
	if _, err := translate.Apply(l.ctx(), plan); !errors.Is(err, plans.ErrStale) || l.namespacesIn(db) != "dbb" {
		t.Errorf("got %v, and the namespaces %s", err, l.namespacesIn(db))
	}
}

func TestASyncKeepsAWaitingPlanWhoseNamespaceHasAppeared(t *testing.T) {
	l := newLake(t, "orders")
	db := l.withSQLite()
	l.list("orders, target: 'catalog://c/dbs.orders'")
	savedPlan := func() string {
		syncer, err := batch.NewSyncer(l.ctx(), batch.Config{File: l.config}, translate.SyncOptions{Plans: l.plans}, l.options)
		l.check(err)
		return l.read(syncer.Round(l.ctx()).Tables[0].PlanFile)
	}
	before := savedPlan()
	_, err := db.Exec("INSERT INTO iceberg_namespace_properties VALUES ('c', 'dbs', 'exists', 'true')")
	l.check(err)
	if !strings.Contains(before, "namespace-created") || savedPlan() != before {
		t.Errorf("the plan under review was replaced:\n%s", before)
	}
}

func TestXTablesCatalogSyncFileReachesLaterCommands(t *testing.T) {
	l := newLake(t, "orders")
	glue := catalogtest.NewGlue(t)
	l.write(l.config, `
sourceCatalog: {catalogId: files, catalogType: STORAGE}
targetCatalogs:
  - catalogId: aws
    catalogType: GLUE
    catalogProperties:
      externalCatalog.glue.region: us-east-1
      glue.endpoint: `+glue.Settings()["glue.endpoint"]+`
      glue.access-key-id: test
      glue.secret-access-key: test-secret
datasets:
  - sourceCatalogTableIdentifier: {storageIdentifier: {tableFormat: DELTA, tableBasePath: "`+l.root+`/orders"}}
    targetCatalogTableIdentifiers: [{catalogId: aws, tableFormat: ICEBERG, tableIdentifier: {hierarchicalId: db.orders}}]
`)
	accepting := map[string][]string{"accept": {"purge-deletes-source"}, "by": {"test"}}
	_, err := batch.Plan(l.ctx(), batch.Config{File: l.config, Defaults: accepting}, l.plans, l.options)
	l.check(err)
	if applied, verified := l.apply(), l.verify(); verified.Counts[batch.Identical] != 1 || glue.Entry() == "" {
		t.Errorf("apply: %+v\nverify: %+v", applied.Tables, verified.Tables)
	}
}
