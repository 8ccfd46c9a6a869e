package translate_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/timeline"
	"github.com/xlate-tables/xlate/verify"
)

// The stand-in answers for every bucket and account, so no mistake can leave this machine.
var clouds = []string{storagetest.S3, storagetest.GCS, storagetest.Azure}

const otherAccount = "abfss://lake@other.dfs.core.windows.net"

// bystander is a host that nobody named. It keeps what it is sent.
type bystander struct {
	url  string
	mu   sync.Mutex
	text string
}

func newBystander(t *testing.T) *bystander {
	b := &bystander{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		dump, _ := httputil.DumpRequest(r, true) // the head alone would do
		b.mu.Lock()
		defer b.mu.Unlock()
		b.text += string(dump)
		w.WriteHeader(http.StatusTeapot)
	}))
	t.Cleanup(server.Close)
	b.url = server.URL
	return b
}

// heard returns what was sent since it was last called.
func (b *bystander) heard() (text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	text, b.text = b.text, ""
	return text
}

func listFile(t *testing.T, table fixture.Table, location string) {
	add := fmt.Appendf(nil, `{"add":{"path":%q,"size":1,"partitionValues":{},"dataChange":true}}`, location)
	check(t, os.WriteFile(commitPath(table, len(table.Versions)), add, 0o666))
}

func TestConfinementOfStoresNamedByMetadata(t *testing.T) {
	server := storagetest.Serve(t)
	for _, cloud := range clouds {
		table := fixture.Extract(t, "delta/plain")
		listFile(t, table, cloud+"/a.parquet")
		_, err := translate.Plan(t.Context(), toIceberg(table))
		refused(t, "a file in "+cloud, err, storage.ErrNotNamed)

		request := icebergClaiming(t, cloud+"/t")
		_, err = translate.Plan(t.Context(), request)
		refused(t, "a root in "+cloud, err, plans.ErrUsage)
		_, err = timeline.Read(t.Context(), timeline.Request{Table: request.Source, Options: request.Options})
		check(t, err)
	}
	expect(t, "requests", server.Requests.Load(), 0)

	for i, account := range []string{otherAccount, "wasbs://lake@" + strings.TrimPrefix(newBystander(t).url, "http://")} {
		table, key := fixture.Extract(t, "delta/plain"), fmt.Sprint("t", i)
		listFile(t, table, account+"/stray.parquet")
		server.Upload(t, table.Dir, key)
		server.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
			expect(t, "a request for the stray file", strings.Contains(r.URL.String(), "stray"), false)
			serve(w, r)
		})
		if _, err := translate.Plan(t.Context(), translate.Request{Source: storagetest.Azure + "/" + key, To: "iceberg"}); err == nil || !strings.Contains(err.Error(), "stray") {
			t.Errorf("a file in %s: %v", account, err)
		}
	}
}

func TestConfinementOfStampedPrefixes(t *testing.T) {
	server := storagetest.Serve(t)
	for _, cloud := range clouds {
		table := fixture.Extract(t, "delta/shallow_clone")
		request := toIceberg(table)
		replaceIn(t, approveAndApply(t, planned(t, request)).MetadataLocation, `\"new\":\"`+table.Root, `\"new\":\"`+cloud+"/t")
		request.Options = plans.Options{}
		_, err := translate.Plan(t.Context(), request)
		refused(t, "plan", err, storage.ErrNotNamed)
		_, err = verify.Tables(t.Context(), request.Source, table.Dir+"/_iceberg", verify.Options{})
		refused(t, "verify", err, storage.ErrNotNamed)
		_, _ = timeline.Read(t.Context(), timeline.Request{Table: request.Source}) // it may leave the other side out
	}
	expect(t, "requests", server.Requests.Load(), 0)
}

func TestConfinementOfRedirects(t *testing.T) {
	server, other := storagetest.Serve(t), newBystander(t)
	redirect := func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.url+r.URL.RequestURI(), http.StatusTemporaryRedirect)
	}
	server.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.HandlerFunc) { redirect(w, r) })
	ctx := t.Context()
	sources := append([]string{"catalog://token/db.t", "catalog://oauth/db.t", "catalog://glue/db.t"}, clouds...)
	ctx = catalog.With(ctx, "token", map[string]string{"uri": server.URL, "token": "own"})
	ctx = catalog.With(ctx, "oauth", map[string]string{"uri": server.URL, "credential": "id:own"})
	ctx = catalog.With(ctx, "glue", map[string]string{"type": "glue", "glue.endpoint": server.URL})
	for _, source := range sources {
		before := server.Requests.Load()
		if _, err := translate.Plan(ctx, translate.Request{Source: source, To: "delta"}); err == nil || server.Requests.Load() == before {
			t.Errorf("%s: %v after %d requests", source, err, server.Requests.Load()-before)
		}
		expect(t, "what "+source+" sent on", other.heard(), "")
	}
}

type object = map[string]any

// planThroughREST plans a table of a catalog whose every answer has the given members.
func planThroughREST(t *testing.T, own map[string]string, cloud string, members object) error {
	members["metadata-location"], members["metadata"], members["access_token"] = cloud+"/t/metadata/v1.metadata.json", object{"location": cloud + "/t"}, "own-fetched"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(members)
	}))
	defer server.Close()
	own["uri"], own["credential"], own["test"] = server.URL, "id:own-secret", fmt.Sprint(members)
	_, err := translate.Plan(catalog.With(t.Context(), "c", own), translate.Request{Source: "catalog://c/db.t", To: "delta"})
	return err
}

func TestConfinementOfACatalogsAnswers(t *testing.T) {
	named, other := storagetest.Serve(t), newBystander(t)
	t.Setenv("AWS_SESSION_TOKEN", "own-session")
	t.Setenv("GOOGLE_OAUTH_ACCESS_TOKEN", "own-token")

	err := planThroughREST(t, map[string]string{}, storagetest.S3, object{"overrides": object{"uri": other.url}})
	refused(t, "another uri", err, plans.ErrUsage)
	for _, layer := range []string{"defaults", "overrides", "config"} {
		for _, cloud := range clouds {
			before := named.Requests.Load()
			err := planThroughREST(t, map[string]string{}, cloud, object{layer: object{
				"s3.endpoint": other.url, "gcs.service.host": other.url, "adls.blob-storage-authority": other.url, "gcs.oauth2.token-expires-at": "1",
				"oauth2-server-uri": other.url, "rest.authorization-url": other.url, "s3.signer.uri": other.url, "prefix": "@" + strings.TrimPrefix(other.url, "http://"),
			}})
			refused(t, layer+" for "+cloud, err, os.ErrNotExist)
			expect(t, "the user's own endpoint is asked", named.Requests.Load() > before, true)
		}
	}
	expect(t, "what the other host heard", other.heard(), "")

	for cloud, vended := range map[string]object{
		storagetest.S3:    {"s3.endpoint": other.url, "client.access-key-id": "vended", "client.secret-access-key": "s"},
		storagetest.GCS:   {"gcs.service.host": other.url, "gcs.oauth2.token": "vended"},
		storagetest.Azure: {"adls.blob-storage-authority": other.url, "adls.sas-token": "sig=vended"},
	} {
		own := map[string]string{"s3.access-key-id": "own-key", "s3.secret-access-key": "s", "s3.session-token": "own-session", "adls.sas-token.test": "sig=own-sas"}
		_ = planThroughREST(t, own, cloud, object{"config": vended}) // the other host has no table
		if heard := other.heard(); !strings.Contains(heard, "vended") || strings.Contains(heard, "own-") || strings.Contains(heard, storagetest.Secret) {
			t.Errorf("an endpoint that came with credentials heard %q", heard)
		}
	}
}
