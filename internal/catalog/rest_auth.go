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
	fetch func(ctx context.Context) (*oauth2.Token, error)
	sign  func(*http.Request, []byte) error

	mu    sync.Mutex
	token *oauth2.Token
}

// newRESTAuth asks for OAuth2 tokens through client, and for a cloud's
// credentials through logins, which may be nil.
func newRESTAuth(ctx context.Context, s settings, client, logins *http.Client) (*restAuth, error) {
	a := &restAuth{settings: s}
	if token := s["token"]; token != "" {
		a.token = &oauth2.Token{AccessToken: token}
	}
	switch kind := s["auth.type"]; kind {
	case "noop", "basic":
	case "", "legacyoauth2", "oauth2":
		a.fetch = clientCredentials(s, client)
	case "google":
		tokens, err := cloud.GoogleTokens(context.WithoutCancel(ctx), logins, s["auth.google.credentials_path"])
		if err != nil {
			return nil, fmt.Errorf("%w (%w)", storage.ErrCredentials, err)
		}
		a.fetch = func(context.Context) (*oauth2.Token, error) { return tokens.Token() }
	default:
		return nil, fmt.Errorf("%w: auth.type is %s; xlate knows oauth2, basic, google and noop", ErrConfig, kind)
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
func clientCredentials(s settings, client *http.Client) func(ctx context.Context) (*oauth2.Token, error) {
	// The environment's underscores have become hyphens.
	nested := func(key string) string {
		return cmp.Or(s["auth.oauth2."+key], s["auth.oauth2."+strings.ReplaceAll(key, "_", "-")])
	}
	config := clientcredentials.Config{
		ClientID: nested("client_id"), ClientSecret: nested("client_secret"), TokenURL: nested("token_url"),
		Scopes: strings.Fields(nested("scope")), AuthStyle: oauth2.AuthStyleInHeader, EndpointParams: url.Values{},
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
	config.TokenURL = cmp.Or(config.TokenURL, s["oauth2-server-uri"], s["rest.authorization-url"], catalogsOwn)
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
	token, err := a.currentToken(request.Context())
	if err != nil {
		return err
	}
	if a.settings["auth.type"] == "basic" {
		request.SetBasicAuth(a.settings["auth.basic.username"], a.settings["auth.basic.password"])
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

// secrets adds the fetched token to the settings that errors must not repeat.
func (a *restAuth) secrets() settings {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.token == nil {
		return a.settings
	}
	return merged(a.settings, settings{"fetched-token": a.token.AccessToken})
}
