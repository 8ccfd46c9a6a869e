package translate_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/xlate-tables/xlate/internal/catalog/catalogtest"
	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/batch"
	"github.com/xlate-tables/xlate/translate/timeline"
	"github.com/xlate-tables/xlate/verify"
)

// markingTransport marks each request, so that a server can tell if one went round it.
type markingTransport struct{}

const markHeader = "X-Through-Client"

func (markingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set(markHeader, "yes")
	return http.DefaultTransport.RoundTrip(r)
}

// syncThrough translates a table and verifies the result.
func syncThrough(ctx context.Context, client *translate.Client, source, target string) error {
	plan, err := client.Plan(ctx, translate.Request{Source: source, To: "iceberg", Target: target})
	if err != nil {
		return err
	}
	if open := plans.Codes(plan.OpenDecisions()); len(open) > 0 {
		if err := plan.Approve(plans.Approval{By: "test", Codes: open}); err != nil {
			return err
		}
	}
	if _, err := client.Apply(ctx, plan); err != nil {
		return err
	}
	result, err := client.Verify(ctx, plan, verify.Options{})
	if err == nil && result.Verdict != verify.Identical {
		return fmt.Errorf("the verdict is %s", result.Verdict)
	}
	return err
}

// storageLogin has settings for each cloud that send a name with every request.
func storageLogin(server *storagetest.Server, name string) map[string]string {
	return map[string]string{
		"s3.access-key-id":       name,
		"s3.secret-access-key":   "secret",
		"gcs.oauth2.token":       name,
		"adls.connection-string": "BlobEndpoint=" + server.URL + "/azure;SharedAccessSignature=sig=" + name,
	}
}

func TestClientsKeepTheirStorageCredentialsApart(t *testing.T) {
	for _, bucket := range []string{storagetest.S3, storagetest.GCS, storagetest.Azure} {
		server := storagetest.Serve(t)
		t.Setenv("AWS_SKIP_SIGNATURE", "true")
		t.Setenv("GOOGLE_OAUTH_ACCESS_TOKEN", "environment")
		server.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
			login := r.Header.Get("Authorization") + r.URL.Query().Get("sig")
			path := r.URL.Path + r.URL.Query().Get("prefix") + r.URL.Query().Get("name")
			owns := func(name string) bool { return strings.Contains(login, name) && strings.Contains(path, name) }
			if owns("alice") || owns("robert") {
				serve(w, r)
				return
			}
			storagetest.Refuse(w, r, http.StatusForbidden, "AccessDenied")
		})
		clients := map[string]*translate.Client{}
		var running sync.WaitGroup
		for _, name := range []string{"alice", "robert"} {
			server.Upload(t, fixture.Extract(t, "delta/plain").Dir, name)
			client := &translate.Client{Storage: storageLogin(server, name), Requests: 2}
			clients[name] = client
			for _, target := range []string{"/_one", "/_two"} {
				running.Go(func() {
					if err := syncThrough(t.Context(), client, bucket+"/"+name, bucket+"/"+name+target); err != nil {
						t.Errorf("%s on %s: %v", name, bucket, err)
					}
				})
			}
		}
		running.Wait()
		if peak := server.Peak.Load(); peak > 4 {
			t.Errorf("%s: two clients with a bound of 2 had %d requests in flight", bucket, peak)
		}
		for _, other := range []*translate.Client{clients["robert"], new(translate.Client)} {
			_, err := other.VerifyTables(t.Context(), bucket+"/alice", bucket+"/alice/_one", verify.Options{})
			if !errors.Is(err, storage.ErrDenied) {
				t.Errorf("%s with other credentials: %v", bucket, err)
			}
		}
	}
}

// frontOf starts a server that shows each request to a hook, then passes it on unless the hook answered.
func frontOf(t *testing.T, address string, hook func(http.ResponseWriter, *http.Request) (answered bool)) string {
	behind, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(behind)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !hook(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	return front.URL
}

func TestClientsKeepTheirCatalogsApart(t *testing.T) {
	var openings atomic.Int64
	uri := frontOf(t, catalogtest.NewREST(t).Settings()["uri"], func(w http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Authorization") != "Bearer alice" {
			w.WriteHeader(http.StatusForbidden)
			return true
		}
		if strings.HasSuffix(r.URL.Path, "/config") {
			openings.Add(1)
		}
		return false
	})
	clientOf := func(token string) *translate.Client {
		return &translate.Client{Catalogs: map[string]map[string]string{"c": {"uri": uri, "token": token}}}
	}
	dir := fixture.Extract(t, "delta/plain").Dir
	if err := syncThrough(t.Context(), clientOf("alice"), dir, catalogtest.Name); err != nil || openings.Load() != 1 {
		t.Fatalf("%v; the client opened its catalog %d times", err, openings.Load())
	}
	if _, err := clientOf("robert").VerifyTables(t.Context(), dir, catalogtest.Name, verify.Options{}); !errors.Is(err, storage.ErrDenied) {
		t.Errorf("with another token: %v", err)
	}

	// Without a client, each call opens the catalog once.
	t.Setenv("PYICEBERG_HOME", t.TempDir())
	t.Setenv("PYICEBERG_CATALOG__C__URI", uri)
	t.Setenv("PYICEBERG_CATALOG__C__TOKEN", "alice")
	for range 2 {
		before := openings.Load()
		_, err := translate.Plan(t.Context(), translate.Request{Source: dir, To: "iceberg", Target: catalogtest.Name})
		if opened := openings.Load() - before; err != nil || opened != 1 {
			t.Errorf("%v; the call opened the catalog %d times", err, opened)
		}
	}
}

func certificateFile(t *testing.T) string {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	file := filepath.Join(t.TempDir(), "bundle.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestClientSendsEveryRequestThroughItsHTTPClient(t *testing.T) {
	var logins, steps atomic.Int64
	inspect := func(w http.ResponseWriter, r *http.Request) (answered bool) {
		if r.Header.Get(markHeader) == "" {
			t.Errorf("%s %s went round the HTTP client", r.Method, r.URL)
		}
		switch {
		case strings.HasSuffix(r.URL.Path, "/oauth/tokens"):
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"access_token":"fetched"}`)
		case strings.HasPrefix(r.URL.Path, "/sts"):
			_, _ = io.WriteString(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials>
				<AccessKeyId>role</AccessKeyId><SecretAccessKey>secret</SecretAccessKey><SessionToken>token</SessionToken>
				<Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`)
		default:
			return false
		}
		logins.Add(1)
		return true
	}
	server := storagetest.Serve(t)
	server.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if !inspect(w, r) {
			serve(w, r)
		}
	})
	// With this variable, AWS's SDK refuses a foreign HTTP client.
	t.Setenv("AWS_CA_BUNDLE", certificateFile(t))
	t.Setenv("AWS_ENDPOINT_URL_STS", server.URL+"/sts")
	glue := catalogtest.NewGlue(t).Settings()
	glue["glue.endpoint"] = frontOf(t, glue["glue.endpoint"], inspect)
	glue["glue.role-arn"] = "arn:aws:iam::1:role/catalog"
	client := &translate.Client{
		Storage: map[string]string{"s3.role-arn": "arn:aws:iam::1:role/storage"},
		Catalogs: map[string]map[string]string{
			"rest": {"uri": frontOf(t, catalogtest.NewREST(t).Settings()["uri"], inspect), "credential": "id:secret"},
			"glue": glue,
		},
		HTTPClient: &http.Client{Transport: markingTransport{}},
		Progress:   func(string, int, int) { steps.Add(1) },
	}
	for i, bucket := range []string{storagetest.S3, storagetest.GCS, storagetest.Azure} {
		server.Upload(t, fixture.Extract(t, "delta/plain").Dir, fmt.Sprint(i))
		source := fmt.Sprint(bucket, "/", i)
		if err := syncThrough(t.Context(), client, source, ""); err != nil {
			t.Errorf("%s: %v", source, err)
		}
		if _, err := timeline.Read(client.Context(t.Context()), timeline.Request{Table: source}); err != nil {
			t.Errorf("the history of %s: %v", source, err)
		}
		if _, err := batch.Discover(client.Context(t.Context()), []string{source}, ""); err != nil {
			t.Errorf("discovery in %s: %v", source, err)
		}
	}
	for name := range client.Catalogs {
		if err := syncThrough(t.Context(), client, fixture.Extract(t, "delta/plain").Dir, "catalog://"+name+"/db.orders"); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	if logins.Load() != 3 || steps.Load() == 0 {
		t.Errorf("%d logins, want one each for S3, REST and Glue; %d steps of progress", logins.Load(), steps.Load())
	}
}

func TestClientDoesNotCarryNamedStoresBetweenCalls(t *testing.T) {
	server := storagetest.Serve(t)
	server.Upload(t, fixture.Extract(t, "delta/plain").Dir, "t")
	client := new(translate.Client)
	if err := syncThrough(t.Context(), client, storagetest.S3+"/t", ""); err != nil {
		t.Fatal(err)
	}
	later := client.Context(t.Context())
	if _, err := storage.From(later).List(later, storagetest.S3+"/t", storage.Names); !errors.Is(err, storage.ErrNotNamed) {
		t.Errorf("a bucket that only an earlier call named: %v", err)
	}
}

func TestACatalogsStorageKeysReachASourceThatIsNamedByItsPath(t *testing.T) {
	server := storagetest.Serve(t)
	server.Upload(t, fixture.Extract(t, "delta/plain").Dir, "orders")
	server.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if strings.Contains(r.Header.Get("Authorization"), "alice") {
			serve(w, r)
			return
		}
		storagetest.Refuse(w, r, http.StatusForbidden, "AccessDenied")
	})
	settings := storageLogin(server, "alice")
	settings["uri"] = catalogtest.NewSQLite(t).Settings()["uri"]
	client := &translate.Client{Catalogs: map[string]map[string]string{"c": settings}}
	if err := syncThrough(t.Context(), client, storagetest.S3+"/orders", catalogtest.Name); err != nil {
		t.Error(err)
	}
}
