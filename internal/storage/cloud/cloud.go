// Package cloud connects package storage to S3, Google Cloud Storage and Azure.
// The SDKs' retries are off, since the store has its own.
package cloud

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/storage"
)

const contentType = "application/octet-stream"

// connector opens buckets.
type connector struct {
	// requests carries the requests to stores.
	requests *http.Client
	// logins carries those for credentials. If it is nil, each SDK uses its own.
	logins *http.Client
}

// Opener returns the function that opens a bucket of any cloud. If client is
// not nil, all requests go through it, those for credentials included.
func Opener(client *http.Client) storage.Opener { return newConnector(client).open }

func newConnector(client *http.Client) *connector {
	c := &connector{requests: WithoutRedirects(client)}
	if client != nil {
		c.logins = WithoutRedirects(client)
	}
	base := c.requests.Transport
	if base == nil {
		own := NewTransport()
		own.ResponseHeaderTimeout = stallLimit
		runtime.AddCleanup(c, (*http.Transport).CloseIdleConnections, own)
		base = own
	}
	c.requests.Transport = recordingTransport{base}
	return c
}

func (c *connector) open(ctx context.Context, address storage.Address, settings map[string]string) (storage.Bucket, error) {
	bucket, err := c.openByScheme(ctx, address, settings)
	if errors.Is(err, storage.ErrSetting) {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	return bucket, err
}

func (c *connector) openByScheme(ctx context.Context, address storage.Address, settings map[string]string) (storage.Bucket, error) {
	switch address.Scheme {
	case "s3":
		return c.openS3(ctx, address, settings)
	case "gs":
		return c.openGCS(ctx, address, settings)
	case "abfss":
		return c.openAzure(ctx, address, settings)
	default:
		return nil, fmt.Errorf("%s: xlate has no client for %s locations", address, address.Scheme)
	}
}

// WithoutRedirects returns a copy of a client, which may be nil, that follows
// no redirect. One could take credentials to a host that the user did not name.
func WithoutRedirects(client *http.Client) *http.Client {
	copied := new(http.Client)
	if client != nil {
		*copied = *client
	}
	copied.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return copied
}

// NewTransport returns a transport like Go's default that keeps a connection
// for each request in flight.
func NewTransport() *http.Transport {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment}
	if standard, ok := http.DefaultTransport.(*http.Transport); ok {
		transport = standard.Clone()
	}
	transport.MaxIdleConns = 0
	transport.MaxIdleConnsPerHost = 1024
	return transport
}

func isTrue(text string) bool {
	on, _ := storage.ParseSwitch(text)
	return on
}

func withScheme(endpoint, scheme string) string {
	endpoint = strings.TrimRight(strings.TrimSpace(endpoint), "/")
	if !strings.Contains(endpoint, "://") {
		return scheme + "://" + endpoint
	}
	return endpoint
}

// escape leaves no reserved character, where url.PathEscape leaves "+" and ":".
func escape(key string) string { return strings.ReplaceAll(url.QueryEscape(key), "+", "%20") }

// valueOf reads an SDK's optional field.
func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

// optional leaves an empty text out of a request.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

var errNoListing = errors.New("the answer holds no listing")

// listed describes a key in a listing. Some tools mark a folder with a key that ends in a slash.
func listed(key string, size int64, modified time.Time) storage.Object {
	return storage.Object{Location: key, Size: size, Modified: modified, IsDir: strings.HasSuffix(key, "/")}
}

// delimiter is what a listing groups keys by, or empty.
func delimiter(query storage.Query) string {
	if query.Recursive {
		return ""
	}
	return "/"
}
