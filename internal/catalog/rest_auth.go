package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/cloud"
)

// restAuth adds a REST catalog's credentials to requests.
type restAuth struct {
	settings settings
	// fetch, if set, gets a new token.
	fetch tokenFetcher
	sign  func(*http.Request, []byte) error

	mu    sync.Mutex
	token *oauth2.Token
	// tableTokens holds, by a table's URL, the token that the server gave out for it.
	tableTokens map[string]string
}

// newRESTAuth asks for OAuth2 tokens through client, and for a cloud's
// credentials through logins, which may be nil.
func newRESTAuth(ctx context.Context, s settings, client, logins *http.Client) (*restAuth, error) {
	a := &restAuth{settings: s, tableTokens: map[string]string{}}
	var err error
	switch kind := s["auth.type"]; kind {
	case "noop":
	case "basic":
		if s["auth.basic.username"] == "" {
			err = fmt.Errorf("%w: the login basic needs auth.basic.username and auth.basic.password", ErrConfig)
		}
	case "", "oauth2":
		a.fetch = clientCredentials(s, client)
		if token := s["token"]; token != "" {
			a.token = &oauth2.Token{AccessToken: token}
		}
	case "google":
		a.fetch, err = googleLogin(ctx, s, logins)
	case "entra":
		a.fetch, err = entraLogin(s, logins)
	default:
		err = fmt.Errorf("%w: auth.type is %q; xlate knows oauth2, basic, sigv4, google, entra and noop", ErrConfig, kind)
	}
	if err != nil {
		return nil, err
	}
	if s.isTrue("rest.sigv4-enabled") {
		config, err := cloud.AWSConfig(ctx, logins, "rest", s)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrConfig, err)
		}
		region := cmp.Or(s["rest.signing-region"], config.Region)
		if region == "" {
			return nil, fmt.Errorf("%w: SigV4 needs rest.signing-region or AWS_REGION", ErrConfig)
		}
		a.sign = sigV4(config, cmp.Or(s["rest.signing-name"], "execute-api"), region)
	}
	return a, nil
}

// clientCredentials returns nil if the settings hold no client secret.
func clientCredentials(s settings, client *http.Client) tokenFetcher {
	config := clientcredentials.Config{
		ClientID: s["auth.oauth2.client-id"], ClientSecret: s["auth.oauth2.client-secret"], TokenURL: s["auth.oauth2.token-url"],
		Scopes: strings.Fields(s["auth.oauth2.scope"]), AuthStyle: oauth2.AuthStyleInHeader, EndpointParams: url.Values{},
	}
	if credential := s["credential"]; config.ClientSecret == "" {
		if credential == "" {
			return nil
		}
		var both bool
		config.ClientID, config.ClientSecret, both = strings.Cut(credential, ":")
		if !both {
			config.ClientID = ""
			config.ClientSecret = credential
		}
		config.Scopes = strings.Fields(cmp.Or(s["scope"], "catalog"))
		config.AuthStyle = oauth2.AuthStyleInParams
	}
	catalogsOwn := strings.TrimRight(s["uri"], "/") + "/v1/oauth/tokens"
	config.TokenURL = cmp.Or(config.TokenURL, s["oauth2-server-uri"], catalogsOwn)
	for _, key := range []string{"audience", "resource"} {
		if s[key] != "" {
			config.EndpointParams.Set(key, s[key])
		}
	}
	// Polaris picks the realm of a token request by a header.
	withHeaders := *client
	withHeaders.Transport = headerTransport{client.Transport, s.headers()}
	return func(ctx context.Context) (*oauth2.Token, error) {
		return config.Token(context.WithValue(ctx, oauth2.HTTPClient, &withHeaders))
	}
}

// headers returns the configured header.NAME settings.
func (s settings) headers() http.Header {
	header := http.Header{}
	for key, value := range s {
		if name, ok := strings.CutPrefix(key, "header."); ok {
			header.Set(name, value)
		}
	}
	return header
}

type headerTransport struct {
	base   http.RoundTripper
	header http.Header
}

func (t headerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, values := range t.header {
		if request.Header.Get(name) == "" {
			request.Header[name] = values
		}
	}
	return t.base.RoundTrip(request)
}

func (a *restAuth) authorise(request *http.Request, body []byte) error {
	if token, _ := request.Context().Value(tableTokenKey{}).(string); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	} else if a.settings["auth.type"] == "basic" {
		request.SetBasicAuth(a.settings["auth.basic.username"], a.settings["auth.basic.password"])
	} else if token, err := a.currentToken(request.Context()); err != nil {
		return err
	} else if token != nil {
		request.Header.Set("Authorization", "Bearer "+token.AccessToken)
	}
	if a.sign == nil {
		return nil
	}
	// The signature needs the header, so Iceberg's clients move a token aside.
	if bearer := request.Header.Get("Authorization"); bearer != "" {
		request.Header.Set("Original-Authorization", bearer)
		request.Header.Del("Authorization")
	}
	return a.sign(request, body)
}

func (a *restAuth) currentToken(ctx context.Context) (*oauth2.Token, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.token.Valid() || a.fetch == nil {
		return a.token, nil
	}
	token, err := a.fetch(ctx)
	refused := new(oauth2.RetrieveError)
	switch {
	case err == nil:
		a.token = token
		return token, nil
	case errors.Is(err, storage.ErrCredentials):
		return nil, err
	case !errors.As(err, &refused):
		return nil, unreachable(err)
	case refused.Response.StatusCode == http.StatusBadRequest:
		return nil, refusal(http.StatusUnauthorized, refused.ErrorCode, refused.ErrorDescription)
	default:
		return nil, refusal(refused.Response.StatusCode, refused.ErrorCode, refused.ErrorDescription)
	}
}

// forget drops a token that the catalog refused, and reports whether another can be had.
func (a *restAuth) forget() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.fetch != nil {
		a.token = nil
	}
	return a.fetch != nil
}

type tableTokenKey struct{}

func (a *restAuth) setTableToken(table, token string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if token == "" {
		delete(a.tableTokens, table)
	} else {
		a.tableTokens[table] = token
	}
}

// forTable returns a context whose requests carry a table's own token, and whether it has one.
func (a *restAuth) forTable(ctx context.Context, table string) (context.Context, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	token := a.tableTokens[table]
	return context.WithValue(ctx, tableTokenKey{}, token), token != ""
}
