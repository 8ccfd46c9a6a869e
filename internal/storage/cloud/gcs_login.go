package cloud

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/xlate-tables/xlate/internal/storage"
)

// GoogleTokens returns the tokens of a service account's key file or, without
// one, of Google's application default credentials. Requests for them go through
// client, unless it is nil.
func GoogleTokens(ctx context.Context, client *http.Client, keyFile string) (oauth2.TokenSource, error) {
	if client != nil {
		ctx = context.WithValue(ctx, oauth2.HTTPClient, client)
	}
	const scope = "https://www.googleapis.com/auth/cloud-platform"
	if keyFile == "" {
		return google.DefaultTokenSource(ctx, scope)
	}
	key, err := os.ReadFile(keyFile)
	if err != nil {
		return nil, err
	}
	account, err := google.JWTConfigFromJSON(key, scope)
	if err != nil {
		return nil, err
	}
	return account.TokenSource(ctx), nil
}

func (c *connector) openGCS(ctx context.Context, address storage.Address, settings map[string]string) (storage.Bucket, error) {
	host := settings[storage.GCS.Endpoint]
	emulator := os.Getenv("STORAGE_EMULATOR_HOST")
	if err := refuseOffered(settings, storage.GCS.Endpoint, cmp.Or(host, emulator)); err != nil {
		return nil, err
	}
	endpoint, err := gcsEndpoint(host, emulator)
	if err != nil {
		return nil, err
	}
	client := *c.requests
	if token := cmp.Or(settings["gcs.oauth2.token"], os.Getenv("GOOGLE_OAUTH_ACCESS_TOKEN")); token != "" {
		client.Transport = &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}), Base: client.Transport}
	} else if emulator == "" {
		tokens, err := GoogleTokens(ctx, c.logins, "")
		if err != nil {
			return nil, &storage.Failure{Cause: err, Unsent: true}
		}
		client.Transport = &oauth2.Transport{Source: tokens, Base: client.Transport}
	}
	return &gcsBucket{client: &client, endpoint: endpoint, address: address}, nil
}

// gcsEndpoint returns the URL below which the API's paths lie.
func gcsEndpoint(host, emulator string) (string, error) {
	switch {
	case host != "":
		return withScheme(host, "https"), nil
	case emulator != "":
		origin, err := url.Parse(withScheme(emulator, "http"))
		if err != nil {
			return "", fmt.Errorf("STORAGE_EMULATOR_HOST is %q; give HOST:PORT or a URL", storage.Redact(emulator))
		}
		return origin.Scheme + "://" + origin.Host, nil
	default:
		return "https://storage." + cmp.Or(os.Getenv("GOOGLE_CLOUD_UNIVERSE_DOMAIN"), "googleapis.com"), nil
	}
}
