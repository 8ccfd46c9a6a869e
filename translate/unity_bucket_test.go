package translate_test

import (
	"bytes"
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/catalog/catalogtest"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/timeline"
)

// governed is a bucket in which the folder managed is read only with the catalog's newest credentials, and written with none.
type governed struct {
	*storagetest.Server
	// expired is the number of the last credential that has.
	expired atomic.Int64
	// open lets the user's own credentials into the folder.
	open atomic.Bool
}

func (m *managed) moveToBucket() *governed {
	g := &governed{Server: storagetest.Serve(m.T)}
	g.Upload(m.T, m.dir, "managed/orders")
	m.change(func() { m.entry.Location = storagetest.S3 + "/managed/orders" })
	g.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		login := r.Header.Get("Authorization")
		vended := strings.Contains(login, "Credential=vendedkey")
		inside := strings.HasPrefix(cmp.Or(r.URL.Query().Get("prefix"), strings.TrimPrefix(r.URL.Path, "/lake/")), "managed/orders/")
		reads := r.Method == http.MethodGet || r.Method == http.MethodHead
		if reads && inside && strings.HasSuffix(r.URL.Path, ".parquet") {
			g.expired.CompareAndSwap(0, numberOfKey(login)) // in the middle of the first run
		}
		switch {
		case vended && numberOfKey(login) <= g.expired.Load():
			storagetest.Refuse(w, r, http.StatusBadRequest, "ExpiredToken")
		case vended && (!inside || !reads), !vended && inside && !g.open.Load():
			storagetest.Refuse(w, r, http.StatusForbidden, "AccessDenied")
		default:
			serve(w, r)
		}
	})
	return g
}

func numberOfKey(login string) int64 {
	const most = 1000
	for n := range most {
		if strings.Contains(login, "Credential="+catalogtest.VendedKey(n)+"/") {
			return int64(n)
		}
	}
	return 0
}

func TestVendedCredentialsReadAndTheUsersOwnWrite(t *testing.T) {
	withBothAPIs(t, func(t *testing.T, m *managed) {
		m.ratify(5)
		bucket := m.moveToBucket()
		for _, m.request = range []translate.Request{
			{Source: catalogtest.Name, To: "iceberg", Target: storagetest.S3 + "/own/iceberg"},
			{Source: catalogtest.Name, To: "hudi", Target: storagetest.S3 + "/own/hudi", Options: plans.Options{Repair: true}},
		} {
			written := must(m.migrate().Marshal())(t)
			for _, key := range bucket.Keys("own/") {
				written = append(written, bucket.Data(key)...)
			}
			for _, secret := range []string{catalogtest.VendedSecret, catalogtest.UnityToken, "vendedkey"} {
				expect(t, secret+" was written down", bytes.Contains(written, []byte(secret)), false)
			}
		}
		expect(t, "a credential expired", bucket.expired.Load() > 0, true)

		m.round(translate.Current, 0)
		m.requests()
		m.round(translate.Current, 0)
		expect(t, "an idle round asks for credentials", strings.Contains(strings.Join(m.requests(), " "), "credentials"), false)
	})
}

func TestHistoryReadsATargetsFilesWithItsSourcesCredentials(t *testing.T) {
	m := newManaged(t)
	m.ratify(5)
	m.moveToBucket()
	m.request.Target = storagetest.S3 + "/own/iceberg"
	read := must(timeline.Read(m.ctx, timeline.Request{Table: m.migrate().Target.Table, Other: catalogtest.Name}))(t)
	expect(t, "versions", len(read.Versions), len(m.rows))
	for i, v := range read.Versions {
		expect(t, "the source's version", v.Other, strconv.Itoa(i))
		expect(t, "rows", *v.Rows, m.rows[i])
	}
}

func TestAPlanKnowsThatVendedCredentialsDoNotWrite(t *testing.T) {
	m := newManaged(t)
	m.ratify(5)
	bucket := m.moveToBucket()
	underOtherName := m.unity.Settings()
	underOtherName["warehouse"] = "c"
	both := catalog.With(catalogtest.With(t, catalogtest.NewSQLite(t)), "uc", underOtherName)
	inCatalog := must(translate.Plan(both, translate.Request{Source: "catalog://uc/db.orders", To: "iceberg", Target: catalogtest.Name}))(t)
	expect(t, "blockers of a catalog's target", codesOf(inCatalog, plans.Blocker), plans.CodeStoreRefuses)
	for _, m.request = range []translate.Request{
		{Source: catalogtest.Name, To: "hudi", Options: plans.Options{Repair: true}},
		{Source: catalogtest.Name, To: "iceberg", Target: storagetest.S3 + "/managed/orders/_other"},
		{Source: catalogtest.Name, To: "iceberg"},
	} {
		plan := m.plan()
		expect(t, "blockers", codesOf(plan, plans.Blocker), plans.CodeStoreRefuses)
		expect(t, "the cure", strings.Contains(plan.Blockers()[0].Message, "Give --target a folder outside it"), true)
	}

	// The surroundings of a target are seen with the user's own credentials.
	bucket.Put("another/_delta_log/00000000000000000000.json", m.commits[0])
	inAnother := translate.Request{Source: catalogtest.Name, To: "iceberg", Target: storagetest.S3 + "/another/orders"}
	expect(t, "blockers", codesOf(must(translate.Plan(m.ctx, inAnother))(t), plans.Blocker), plans.CodePlacementUnsafe)

	m.unity.Do(func(s *catalogtest.UnityState) { s.RefuseVending = true })
	m.expectRefusal(catalogtest.Name, "access is denied", "set credentialVending.enabled to false")

	settings := m.unity.Settings()
	settings["credentialVending.enabled"] = "false"
	m.ctx = catalog.With(m.ctx, "c", settings)
	bucket.open.Store(true)
	m.migrate()
}
