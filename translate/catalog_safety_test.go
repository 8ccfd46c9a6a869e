package translate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/catalog/catalogtest"
	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

func (l *handLog) inCatalog() translate.Request {
	request := l.request()
	request.Target = catalogtest.Name
	return request
}

func locationOf(t *testing.T, c catalogtest.Catalog) string {
	return readJSON(t, c.Entry())["location"].(string)
}

func TestEachCatalogsTableHasAFolderOfItsOwn(t *testing.T) {
	l := people(t)
	folders := map[string]bool{filepath.Join(l.Dir, "_iceberg"): true}
	for _, c := range []catalogtest.Catalog{catalogtest.NewSQLite(t), catalogtest.NewSQLite(t), catalogtest.NewREST(t)} {
		plan := applied(catalogtest.With(t, c), t, l.inCatalog())
		expect(t, "decisions", codesOf(plan, plans.Decision), "purge-deletes-source")
		expectText(t, "the decision", messageOf(plan, "purge-deletes-source"), "purge_table", "Athena")
		location := locationOf(t, c)
		expect(t, "the metadata's folder", filepath.Dir(c.Entry()), filepath.Join(location, "metadata"))
		for other := range folders {
			if strings.HasPrefix(location+"/", other+"/") || strings.HasPrefix(other, location+"/") {
				t.Errorf("dropping one of %s and %s deletes the other", location, other)
			}
		}
		folders[location] = true
	}
}

func TestTheSourcesRootAsLocationIsADecision(t *testing.T) {
	l, c := people(t), catalogtest.NewSQLite(t)
	ctx, request := catalogtest.With(t, c), l.inCatalog()
	request.Options.CatalogLocation = plans.CatalogLocationSource
	expect(t, "decisions", codesOf(applied(ctx, t, request), plans.Decision), "location-shared purge-deletes-source")
	l.commit(add(l, "b.parquet", "", person{"b@example.com"}))
	expect(t, "later decisions", codesOf(applied(ctx, t, l.inCatalog()), plans.Decision), "")
	expect(t, "location", locationOf(t, c), l.Dir)
	expect(t, "verify", differences(ctx, t, l.Dir, catalogtest.Name), "")
}

// asFirstReleaseWrote leaves a table at the source's root with no option or decision on record.
func asFirstReleaseWrote(t *testing.T, c catalogtest.Catalog) {
	replaceIn(t, c.Entry(), "location-shared", "protocol-upgrade")
	replaceIn(t, c.Entry(), "catalog_location", "unknown")
	replaceIn(t, c.Entry(), "xlate.audited", "xlate.unknown")
}

func TestATableOfTheFirstReleaseMayStayAtTheRoot(t *testing.T) {
	l, c := people(t), catalogtest.NewSQLite(t)
	ctx, request := catalogtest.With(t, c), l.inCatalog()
	request.Options.CatalogLocation = plans.CatalogLocationSource
	applied(ctx, t, request)
	asFirstReleaseWrote(t, c)
	expect(t, "decisions", codesOf(applied(ctx, t, request), plans.Decision), "location-shared")
	expect(t, "the next plan is empty", applied(ctx, t, l.inCatalog()).Empty(), true)
	expect(t, "location", locationOf(t, c), l.Dir)

	own := catalogtest.With(t, catalogtest.NewSQLite(t))
	applied(own, t, l.inCatalog())
	_, err := translate.Plan(own, request)
	refused(t, "the option on a table in its own folder", err, plans.ErrUsage)
}

func TestALocationAtTheRootThatNobodyAcceptedIsMended(t *testing.T) {
	for name, open := range map[string]func(testing.TB) catalogtest.Catalog{
		"sql": catalogtest.NewSQLite, "rest": func(t testing.TB) catalogtest.Catalog { return catalogtest.NewREST(t) },
	} {
		for _, then := range []string{"nothing", "a commit", "a cutover"} {
			t.Run(name+"/"+then, func(t *testing.T) {
				l, c := people(t), open(t)
				ctx, request := catalogtest.With(t, c), l.inCatalog()
				request.Options.CatalogLocation = plans.CatalogLocationSource
				applied(ctx, t, request)
				switch then {
				case "a cutover":
					cutOver(ctx, t, request)
				case "a commit":
					l.commit(add(l, "b.parquet", "", person{"b@example.com"}))
				}
				asFirstReleaseWrote(t, c)
				expect(t, "before", differences(ctx, t, l.Dir, catalogtest.Name), "location")

				applied(ctx, t, l.inCatalog())
				expect(t, "location", filepath.Join(locationOf(t, c), "metadata"), filepath.Dir(c.Entry()))
				expect(t, "after", differences(ctx, t, l.Dir, catalogtest.Name), "")
			})
		}
	}
}

func TestAPlanKeepsToItsOwnCatalog(t *testing.T) {
	l, production := people(t), catalogtest.NewSQLite(t)
	ctx, other := catalogtest.With(t, production), catalogtest.With(t, catalogtest.NewSQLite(t))
	plan := applied(ctx, t, l.inCatalog())
	revert := accepted(t, must(translate.PlanRevert(ctx, plan))(t))
	before := contents(t, l.Dir, "")

	_, err := translate.PlanRevert(other, plan)
	refused(t, "planning the revert", err, plans.ErrStale)
	_, err = translate.Apply(other, revert)
	refused(t, "applying the revert", err, plans.ErrStale)
	_, err = translate.Apply(other, plan)
	refused(t, "applying the plan", err, plans.ErrStale)
	_, err = verify.Plan(other, plan, verify.Options{})
	refused(t, "verifying", err, plans.ErrStale)

	// The first release's plans pin nothing.
	plan.Target.Catalog = ""
	check(t, plan.Seal())
	expect(t, "an unpinned revert is empty", must(translate.PlanRevert(other, plan))(t).Empty(), true)
	expect(t, "files", contents(t, l.Dir, ""), before)
}

// Two catalogs' tables of the first release can share their files.
func TestARevertThatPinsNoCatalogDeletesNoFile(t *testing.T) {
	l, c := people(t), catalogtest.NewSQLite(t)
	ctx := catalogtest.With(t, c)
	plan := accepted(t, must(translate.Plan(ctx, l.inCatalog()))(t))
	plan.Target.Catalog = ""
	check(t, plan.Seal())
	applyAccepting(ctx, t, plan)
	before := contents(t, l.Dir, "")

	revert := must(translate.PlanRevert(ctx, plan))(t)
	expectText(t, "the decision", messageOf(revert, "revert"), "The files stay")
	applyAccepting(ctx, t, revert)
	expect(t, "the entry", c.Entry(), "")
	expect(t, "files", contents(t, l.Dir, ""), before)
}

func TestACatalogThatServesOneSnapshotIsFoundOut(t *testing.T) {
	l, c := people(t), catalogtest.NewREST(t)
	l.commit(add(l, "b.parquet", "", person{"b@example.com"}))
	c.HeadOnly = true
	ctx := catalogtest.With(t, c)
	applied(ctx, t, l.inCatalog())
	expect(t, "verify", differences(ctx, t, l.Dir, catalogtest.Name), "version-missing")

	nessie := catalogtest.NewREST(t)
	nessie.Nessie = true
	expect(t, "Nessie", codesOf(must(translate.Plan(catalogtest.With(t, nessie), l.inCatalog()))(t), plans.Blocker), "target-unsupported")
}

func TestARevertAsksAboutAnyVersionThatTheSourceLacks(t *testing.T) {
	root := fixture.Extract(t, "iceberg/plain").Dir
	plan := applied(t.Context(), t, toDelta(root))
	approved := accepted(t, reverted(t, plan))
	expect(t, "decisions", codesOf(approved, plans.Decision), "revert")
	expectText(t, "the decision", messageOf(approved, "revert"), "registered by hand", "Applying the original plan")

	middle := plan.Versions[1].Source
	check(t, os.Remove(firstMatch(t, root, "metadata", "snap-"+middle+"-*.avro")))
	_, err := translate.Apply(t.Context(), approved)
	refused(t, "the approved revert", err, plans.ErrStale)
	expectText(t, "only-copy", messageOf(reverted(t, plan), "only-copy"), middle)
}

func TestApplyingAPlanAgainRestoresWhatItsRevertRemoved(t *testing.T) {
	table := fixture.Extract(t, "delta/orders")
	plan := applied(t.Context(), t, toIceberg(table))
	written := contents(t, table.Dir, "")
	approveAndApply(t, reverted(t, plan))
	must(translate.Apply(t.Context(), plan))(t)
	expect(t, "files", contents(t, table.Dir, ""), written)
}
