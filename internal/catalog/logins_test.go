package catalog

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xlate-tables/xlate/internal/storage/storagetest"
)

// inProcess answers a client's requests to any host without a socket.
type inProcess http.HandlerFunc

func (h inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h(recorder, r)
	response := recorder.Result()
	response.Request = r
	return response, nil
}

// authorisationOf returns what a catalog is shown, where login answers for every other host.
func authorisationOf(t *testing.T, s settings, login http.HandlerFunc) (shown string) {
	client := &http.Client{Transport: inProcess(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Host != "catalog.test" {
			login(w, r)
			return
		}
		shown = strings.TrimSpace(r.Header.Get("Original-Authorization") + " " + r.Header.Get("Authorization"))
		answer(w, 200, "{}")
	})}
	set := NewSet(map[string]map[string]string{"c": merged(s, settings{"uri": "https://catalog.test"})}, client)
	_, err := Open(WithSet(t.Context(), set), "c")
	check(t, err)
	return shown
}

func TestJavasLogins(t *testing.T) {
	storagetest.Serve(t)
	signing := settings{"rest.signing-region": "eu-west-1", "rest.access-key-id": "JAVA", "rest.secret-access-key": "hush"}
	basic := settings{"rest.auth.basic.username": "ann", "rest.auth.basic.password": "hush"}
	for _, c := range []struct {
		settings settings
		want     string
	}{
		{merged(basic, settings{"rest.auth.type": "BASIC"}), "Basic YW5uOmh1c2g="},
		{merged(basic, settings{"rest.auth.type": "org.apache.iceberg.rest.auth.BasicAuthManager"}), "Basic YW5uOmh1c2g="},
		{settings{"rest.auth.type": "none", "token": "unused"}, ""},
		{settings{"rest.auth.type": "oauth2", "credential": "a:b", "oauth2-server-uri": "https://login.test"}, "Bearer issued"},
		{settings{"auth.type": "oauth2", "auth.oauth2.client_secret": "b", "auth.oauth2.token_url": "https://login.test"}, "Bearer issued"},
		{merged(signing, settings{"rest.auth.type": "sigv4", "token": "t"}), "Bearer t AWS4-HMAC-SHA256 Credential=JAVA"},
		{merged(signing, settings{"rest.sigv4-enabled": "yes"}), "AWS4-HMAC-SHA256 Credential=JAVA"},
		{
			merged(signing, basic, settings{"rest.auth.type": "sigv4", "rest.auth.sigv4.delegate-auth-type": "basic"}),
			"Basic YW5uOmh1c2g= AWS4-HMAC-SHA256 Credential=JAVA",
		},
	} {
		shown := authorisationOf(t, c.settings, func(w http.ResponseWriter, _ *http.Request) {
			answer(w, 200, `{"access_token":"issued"}`)
		})
		if got, _, _ := strings.Cut(shown, "/"); got != c.want {
			t.Errorf("%v shows %q, want %q", c.settings, got, c.want)
		}
	}
}

func TestGoogleLoginTakesAKeyAndScopes(t *testing.T) {
	private, err := rsa.GenerateKey(rand.Reader, 1024)
	check(t, err)
	block := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(private)})
	key, err := json.Marshal(settings{"type": "service_account", "private_key": string(block), "token_uri": "https://login.test"})
	check(t, err)
	own := settings{"rest.auth.type": "google", "gcp.auth.credentials-json": string(key), "gcp.auth.scopes": "a, b"}
	shown := authorisationOf(t, own, func(w http.ResponseWriter, r *http.Request) {
		text, _ := base64.RawURLEncoding.DecodeString(strings.Split(r.FormValue("assertion"), ".")[1])
		var claims struct{ Scope string }
		check(t, json.Unmarshal(text, &claims))
		answer(w, 200, fmt.Sprintf(`{"access_token":"for %s"}`, claims.Scope))
	})
	if shown != "Bearer for a b" {
		t.Error(shown)
	}
}

func TestEntraLogin(t *testing.T) {
	writeConfig(t, "catalog:\n  c:\n    auth:\n      type: entra\n      entra:\n        scopes:\n          - api://lake/.default\n")
	own, err := configured("c")
	check(t, err)
	t.Setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential")
	t.Setenv("AZURE_TENANT_ID", "tenant")
	t.Setenv("AZURE_CLIENT_ID", "job")
	t.Setenv("AZURE_CLIENT_SECRET", "hush")
	shown := authorisationOf(t, own, func(w http.ResponseWriter, r *http.Request) {
		base := "https://" + r.URL.Host + "/tenant"
		if r.Method == http.MethodGet {
			answer(w, 200, fmt.Sprintf(`{"tenant_discovery_endpoint":"%s/v2.0/.well-known/openid-configuration","issuer":"%[1]s/v2.0",
				"authorization_endpoint":"%[1]s/oauth2/v2.0/authorize","token_endpoint":"%[1]s/oauth2/v2.0/token"}`, base))
			return
		}
		answer(w, 200, fmt.Sprintf(`{"access_token":"for %s","expires_in":3600}`, strings.Fields(r.FormValue("scope"))[0]))
	})
	if shown != "Bearer for api://lake/.default" {
		t.Error(shown)
	}
}

func TestKeysAboutAccessAreFollowedOrRefused(t *testing.T) {
	for _, key := range []string{
		"auth.impl", "rest.auth.oauth2.client-id", "urn:ietf:params:oauth:token-type:jwt", "rest.client.tls.configurer-impl",
		"glue.lakeformation-enabled", "encryption.kms-impl", "table-default.encryption.key-id", "fs.s3a.access.key", "credentials",
		"hive.kerberos-authentication", "metastore.sasl.enabled", "hive.metastore.kerberos.principal", "hive.metastore.truststore.path",
		"s3_sse_type", "s3a_acl", "gcp.impersonate",
	} {
		_, err := openAgainst(t, settings{key: "hush"}, func(http.ResponseWriter, *http.Request) { t.Errorf("%s: a request was sent", key) })
		if !errors.Is(err, ErrConfig) || !strings.Contains(err.Error(), key) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: %v", key, err)
		}
	}
	harmless := settings{
		"glue.lakeformation-enabled": "False", "token-refresh-enabled": "true", "cache-enabled": "true", "clients": "4",
		"hdfs.user":                      "ann",
		"table-default.write.owner-role": "sales", "header.X-User": "ann", "rest.client.user-agent": "job",
		"client-pool-cache-keys": "ugi", "hive.kerberos-authentication": "no",
		"metastore.sasl.enabled": "true", "metastore.client.auth.mode": "PLAIN",
	}
	check(t, harmless.respelled().refuseUnknown())
}

func TestHeadersAndTokensThatTheServerGivesOut(t *testing.T) {
	var issued atomic.Int64
	own := settings{"token": "mine", "header.X-Team": "own", "header.x-realm": "own"}
	c, err := openAgainst(t, own, func(w http.ResponseWriter, r *http.Request) {
		headers := r.Header.Get("X-Team") + " " + r.Header.Get("X-Realm") + " " + r.Header.Get("X-Zone")
		switch token := r.Header.Get("Authorization"); {
		case strings.HasSuffix(r.URL.Path, "/config"):
			answer(w, 200, `{"defaults":{"header.x-team":"default","header.X-Zone":"default"},"overrides":{"header.X-Realm":"override"}}`)
		case headers != "own override default":
			t.Errorf("the headers are %s", headers)
		case r.Method == http.MethodGet && token == "Bearer mine":
			answer(w, 200, fmt.Sprintf(`%s,"config":{"token":"table-%d"}}`, loadedOrders[:len(loadedOrders)-1], issued.Add(1)))
		case token == "Bearer table-1":
			answer(w, 419, "{}")
		case token == "Bearer table-2" && issued.Add(1) == 3:
			answer(w, 200, `{"metadata":{}}`)
		default:
			answer(w, 403, fmt.Sprintf(`{"message":"not for %s"}`, token))
		}
	})
	check(t, err)
	_, err = c.Load(t.Context(), orders)
	check(t, err)
	_, err = c.Commit(t.Context(), orders, nil, nil)
	check(t, err)
	if _, err := c.Commit(t.Context(), orders, nil, nil); err == nil || !strings.Contains(err.Error(), "not for REDACTED") {
		t.Errorf("a refusal that repeats the token: %v", err)
	}
}

func TestJavasProxy(t *testing.T) {
	var asked string
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked = r.RequestURI + " " + r.Header.Get("Proxy-Authorization")
		_, _ = io.WriteString(w, "{}")
	}))
	defer proxy.Close()
	address, err := url.Parse(proxy.URL)
	check(t, err)
	own := settings{
		"rest.client.proxy.hostname": address.Hostname(), "rest.client.proxy.port": address.Port(),
		"rest.client.proxy.username": "ann", "rest.client.proxy.password": "hush",
	}
	_, err = openAgainst(t, own, func(http.ResponseWriter, *http.Request) { t.Error("the proxy was passed over") })
	if err != nil || !strings.HasSuffix(asked, "/api/v1/config Basic YW5uOmh1c2g=") {
		t.Errorf("%v, %s", err, asked)
	}
}
