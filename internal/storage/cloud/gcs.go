package cloud

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	gcs "google.golang.org/api/storage/v1"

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
	client, emulator := *c.requests, os.Getenv("STORAGE_EMULATOR_HOST")
	const endpointKey = "gcs.service.host"
	if err := refuseOffered(settings, endpointKey, cmp.Or(settings[endpointKey], emulator)); err != nil {
		return nil, err
	}
	if token := cmp.Or(settings["gcs.oauth2.token"], os.Getenv("GOOGLE_OAUTH_ACCESS_TOKEN")); token != "" {
		client.Transport = c.bearer(oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}))
	} else if emulator == "" {
		tokens, err := GoogleTokens(ctx, c.logins, "")
		if err != nil {
			return nil, &storage.Failure{Cause: err, Unsent: true}
		}
		client.Transport = c.bearer(tokens)
	}
	// WithoutAuthentication keeps the SDK from looking for credentials of its own.
	options := []option.ClientOption{option.WithHTTPClient(&client), option.WithoutAuthentication()}
	if host := settings[endpointKey]; host != "" {
		options = append(options, option.WithEndpoint(withScheme(host, "https")+"/storage/v1/"))
	} else if emulator != "" {
		origin, err := url.Parse(withScheme(emulator, "http"))
		if err != nil {
			return nil, fmt.Errorf("STORAGE_EMULATOR_HOST is %q; give HOST:PORT or a URL", storage.Redact(emulator))
		}
		options = append(options, option.WithEndpoint(origin.ResolveReference(&url.URL{Path: "/storage/v1/"}).String()))
	}
	service, err := gcs.NewService(ctx, options...)
	if err != nil {
		return nil, &storage.Failure{Cause: err, Unsent: true}
	}
	return &gcsBucket{service.Objects, address}, nil
}

func (c *connector) bearer(tokens oauth2.TokenSource) http.RoundTripper {
	return &oauth2.Transport{Source: tokens, Base: c.requests.Transport}
}

// gcsBucket is a storage.Bucket on Google's client for the JSON API. The larger
// Cloud Storage SDK links gRPC and Envoy's protocols, whose set-up would nearly
// double the start of every command.
type gcsBucket struct {
	objects *gcs.ObjectsService
	address storage.Address
}

func (b *gcsBucket) Get(ctx context.Context, key string, offset, length int64) ([]byte, int64, error) {
	return tailByStart(offset, length, func(offset int64) ([]byte, int64, error) { return b.read(ctx, key, offset, length) })
}

func (b *gcsBucket) read(ctx context.Context, key string, offset, length int64) (data []byte, size int64, err error) {
	location := storage.Join(b.address.String(), key)
	err = watched(ctx, func(ctx context.Context) error {
		call := b.objects.Get(b.address.Bucket, key).Context(ctx)
		if length >= 0 {
			call.Header().Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+max(length, 1)-1))
		}
		response, err := call.Download()
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		var start, last int64
		if size = response.ContentLength; response.StatusCode == http.StatusPartialContent {
			if _, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &start, &last, &size); err != nil {
				size = -1
			}
		}
		if start != offset || size < 0 {
			return otherRange(location)
		}
		if length == 0 {
			data = []byte{}
			return nil
		}
		if data, err = readBody(response.Body, location, offset, length, size); err == nil && int64(len(data)) == size {
			err = checkDownload(response.Header, data)
		}
		return err
	})
	return data, size, err
}

var errChecksum = errors.New("the bytes that came do not match the store's checksum")

// checkDownload holds a whole object against its checksum, if the store sent one.
func checkDownload(header http.Header, data []byte) error {
	for hash := range strings.SplitSeq(strings.Join(header.Values("X-Goog-Hash"), ","), ",") {
		if sum, ok := strings.CutPrefix(strings.TrimSpace(hash), "crc32c="); ok && sum != checksumOf(data) {
			return errChecksum
		}
	}
	return nil
}

func checksumOf(data []byte) string {
	return base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))))
}

func objectOf(o *gcs.Object) storage.Object {
	updated, _ := time.Parse(time.RFC3339, o.Updated) // absent from some emulators' folders
	return storage.Object{Location: o.Name, Size: int64(o.Size), Modified: updated, IsDir: strings.HasSuffix(o.Name, "/")}
}

func (b *gcsBucket) Head(ctx context.Context, key string) (object storage.Object, err error) {
	err = watched(ctx, func(ctx context.Context) error {
		found, err := b.objects.Get(b.address.Bucket, key).Context(ctx).Do()
		if err == nil {
			object = objectOf(found)
		}
		return err
	})
	return object, err
}

func (b *gcsBucket) List(ctx context.Context, query storage.Query) (objects []storage.Object, next string, err error) {
	call := b.objects.List(b.address.Bucket).Prefix(query.Prefix).MaxResults(int64(query.Limit))
	if !query.Recursive {
		call.Delimiter("/")
	}
	if query.Token != "" {
		call.PageToken(query.Token)
	}
	err = watched(ctx, func(ctx context.Context) error {
		page, err := call.Context(ctx).Do()
		if err != nil {
			return err
		}
		for _, item := range page.Items {
			if item != nil {
				objects = append(objects, objectOf(item))
			}
		}
		for _, folder := range page.Prefixes {
			objects = append(objects, storage.Object{Location: folder, IsDir: true})
		}
		next = page.NextPageToken
		return nil
	})
	slices.SortFunc(objects, func(a, b storage.Object) int { return strings.Compare(a.Location, b.Location) })
	return objects, next, err
}

func (b *gcsBucket) Put(ctx context.Context, key string, data []byte, ifAbsent bool) error {
	// The store refuses bytes that do not match the checksum. Without chunks, the upload is one request.
	call := b.objects.Insert(b.address.Bucket, &gcs.Object{Name: key, ContentType: contentType, Crc32c: checksumOf(data)}).Name(key).
		Media(bytes.NewReader(data), googleapi.ContentType(contentType), googleapi.ChunkSize(0))
	if ifAbsent {
		call.IfGenerationMatch(0)
	}
	return watched(ctx, func(ctx context.Context) error {
		_, err := call.Context(ctx).Do()
		return err
	})
}

func (b *gcsBucket) Delete(ctx context.Context, key string) error {
	return watched(ctx, func(ctx context.Context) error { return b.objects.Delete(b.address.Bucket, key).Context(ctx).Do() })
}
