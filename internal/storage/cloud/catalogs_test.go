package cloud_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/catalog/catalogtest"
	"github.com/xlate-tables/xlate/internal/config"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
)

type settings = map[string]string

var underLakeKey = settings{"s3.sse.type": "kms", "s3.sse.key": "lake"}

func withCatalogFile(t *testing.T, class, options string) (context.Context, error) {
	file := filepath.Join(t.TempDir(), "catalog.yaml")
	text := "catalogImpl: org.apache.iceberg." + class + "\ncatalogName: c\ncatalogOptions:\n  " + strings.ReplaceAll(options, "; ", "\n  ")
	must(0, os.WriteFile(file, []byte(text), 0o666))
	ctx, _, err := config.WithCatalog(t.Context(), file)
	return ctx, err
}

func TestXTablesCatalogFileEncryptsTheTarget(t *testing.T) {
	for class, c := range map[string]struct{ option, target string }{
		"jdbc.JdbcCatalog":     {"uri: " + catalogtest.NewSQLite(t).Settings()["uri"], catalogtest.Name},
		"hadoop.HadoopCatalog": {"warehouse: s3a://lake/warehouse", "s3a://lake/warehouse/db/orders"},
	} {
		server := storagetest.Serve(t)
		generate(t, server, "t", small(history.Delta))
		server.Intercept(storagetest.RequiringKMS("lake"))
		ctx := must(withCatalogFile(t, class, c.option+"; s3.sse.type: kms; s3.sse.key: lake"))
		request := translate.Request{Source: storagetest.S3 + "/t", To: "iceberg", Target: c.target}
		if plan := migrate(ctx, request); len(plan.Versions) != 3 {
			t.Errorf("%s: %d versions", class, len(plan.Versions))
		}
	}
}

func TestAPlanIsNotAppliedWithoutItsEncryption(t *testing.T) {
	server := storagetest.Serve(t)
	generate(t, server, "t", small(history.Delta))
	ctx := must(withCatalogFile(t, "hadoop.HadoopCatalog", "warehouse: s3://lake/warehouse; s3.sse.type: kms"))
	request := translate.Request{Source: storagetest.S3 + "/t", To: "iceberg", Target: "s3://lake/warehouse/db/orders"}
	applyTwice := func(plan *plans.Plan) {
		must(0, plan.Approve(plans.Approval{By: "test", At: time.Now(), Codes: plans.Codes(plan.OpenDecisions())}))
		before := len(server.Keys(""))
		_, err := translate.Apply(t.Context(), plan)
		if !errors.Is(err, plans.ErrUsage) || !strings.Contains(err.Error(), `encryption "kms"`) || len(server.Keys("")) != before {
			t.Errorf("a %s without the catalog file: %v", plan.Kind, err)
		}
		must(translate.Apply(ctx, plan))
	}
	applyTwice(must(translate.Plan(ctx, request)))
	applyTwice(must(translate.PlanCutover(ctx, request, translate.Cutover{Retain: translate.Forever})))
}

func TestXTablesCatalogFileIsRefusedAtTheLine(t *testing.T) {
	for _, key := range []string{
		"s3.sse.typ", "S3.sse.type", "s3a.sse.type", "io-impl", "fs.s3a.encryption.algorithm", "client.factory",
		"encryption.kms-impl", "table-default.encryption.key-id",
	} {
		_, err := withCatalogFile(t, "rest.RESTCatalog", "uri: http://127.0.0.1:1; "+key+": hush")
		if text := fmt.Sprint(err); !strings.Contains(text, "line 5") || !strings.Contains(text, key) || strings.Contains(text, "hush") {
			t.Errorf("%s: %v", key, err)
		}
	}
}

func TestADeltaTargetTakesItsOwnCatalogsEncryption(t *testing.T) {
	server := storagetest.Serve(t)
	generate(t, server, "t", small(history.Iceberg))
	source := catalogtest.NewSQLite(t)
	source.SetEntry(newestMetadata(server, storagetest.S3))
	ctx := catalog.With(catalogtest.With(t, source), "glue", merged(catalogtest.NewGlue(t).Settings(), underLakeKey))
	server.Intercept(storagetest.RequiringKMS("lake"))
	request := translate.Request{Source: catalogtest.Name, To: "delta", Target: "catalog://glue/db.orders"}
	if plan := migrate(ctx, request); len(plan.Versions) != 3 {
		t.Errorf("%d versions", len(plan.Versions))
	}
}

// serveREST is a catalog that registers and loads one table, and takes no commit.
func serveREST(t *testing.T, bucket *storagetest.Server, overrides, ofTable settings) string {
	var entry atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request map[string]any
		_ = json.NewDecoder(r.Body).Decode(&request) // a GET has no body
		if file, ok := request["metadata-location"]; ok {
			entry.Store(file)
		}
		answer := map[string]any{"overrides": overrides}
		file, _ := entry.Load().(string)
		switch isTable := strings.HasSuffix(r.URL.Path, "/orders"); {
		case isTable && r.Method == http.MethodPost:
			w.WriteHeader(http.StatusForbidden)
		case isTable && file == "":
			w.WriteHeader(http.StatusNotFound)
		case file != "" && !strings.HasSuffix(r.URL.Path, "/config"):
			metadata := json.RawMessage(bucket.Data(strings.TrimPrefix(file, storagetest.S3+"/")))
			answer = map[string]any{"metadata-location": file, "metadata": metadata, "config": ofTable}
		}
		_ = json.NewEncoder(w).Encode(answer)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestSettingsThatARESTCatalogServes(t *testing.T) {
	for name, c := range map[string]struct {
		own, served settings
		refused     string
	}{
		"encryption":             {served: underLakeKey},
		"no encryption":          {own: underLakeKey, served: settings{"s3.sse.type": "none"}},
		"empty encryption":       {own: underLakeKey, served: settings{"s3.sse.type": "", "s3.sse.key": ""}},
		"an unknown key":         {served: settings{"s3.sse.context": "x"}, refused: "s3.sse.context"},
		"an unknown key, waived": {own: settings{"s3.sse.context": ""}, served: merged(underLakeKey, settings{"s3.sse.context": "x"})},
		"remote signing":         {served: settings{"s3.remote-signing-enabled": "true"}, refused: "s3.remote-signing-enabled"},
		"remote signing, declined": {
			own:    settings{"s3.remote-signing-enabled": "false"},
			served: merged(underLakeKey, settings{"s3.remote-signing-enabled": "true"}),
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := storagetest.Serve(t)
			generate(t, server, "t", small(history.Delta))
			server.Intercept(storagetest.RequiringKMS("lake"))
			ctx := catalog.With(t.Context(), "c", merged(c.own, settings{"uri": serveREST(t, server, c.served, nil)}))
			request := translate.Request{Source: storagetest.S3 + "/t", To: "iceberg", Target: catalogtest.Name}
			if c.refused == "" {
				migrate(ctx, request)
				return
			}
			_, err := translate.Plan(ctx, request)
			if !errors.Is(err, storage.ErrSetting) || !strings.Contains(err.Error(), c.refused) {
				t.Error(err)
			}
		})
	}
}

func TestASyncTakesTheEncryptionThatIsServedForItsTable(t *testing.T) {
	server := storagetest.Serve(t)
	dir := t.TempDir()
	spec := small(history.Delta)
	must(synth.Generate(t.Context(), dir, spec))
	server.Upload(t, dir, "t")
	ofTable := merged(underLakeKey, settings{"s3.access-key-id": "reader", "s3.secret-access-key": storagetest.Secret})
	ctx := catalog.With(t.Context(), "c", settings{"uri": serveREST(t, server, nil, ofTable)})
	request := translate.Request{Source: storagetest.S3 + "/t", To: "iceberg", Target: catalogtest.Name}
	migrate(ctx, request)
	spec.Commits++
	must(synth.Extend(t.Context(), dir, spec, 3))
	server.Upload(t, dir, "t")

	var writes atomic.Int64
	server.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if r.Method == http.MethodPut {
			writes.Add(1)
			key := r.Header.Get("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id")
			if login := r.Header.Get("Authorization"); key != "lake" || !strings.Contains(login, "Credential=test/") {
				t.Errorf("%s is written under %q by %s", r.URL.Path, key, login)
			}
		}
		serve(w, r)
	})
	if _, err := translate.Apply(ctx, must(translate.Plan(ctx, request))); !errors.Is(err, storage.ErrDenied) || writes.Load() == 0 {
		t.Errorf("%v after %d writes; want the catalog to refuse the commit", err, writes.Load())
	}
}

func merged(below, above settings) settings {
	all := settings{}
	storage.Overlay(all, below)
	storage.Overlay(all, above)
	return all
}
