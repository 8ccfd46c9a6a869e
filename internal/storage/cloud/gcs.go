package cloud

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/storage"
)

// gcsBucket is a storage.Bucket on a few calls of Cloud Storage's JSON API. Both
// of Google's clients bring gRPC and OpenTelemetry, which slow every cold build.
type gcsBucket struct {
	client   *http.Client
	endpoint string
	address  storage.Address
	// userProject is billed for the requests, if it is set.
	userProject string
	// customerKey is nil unless the user holds the key that files are encrypted with.
	customerKey []byte
}

func (b *gcsBucket) Obstacle(storage.Change) string { return "" }

func (b *gcsBucket) Encryption() string {
	if b.customerKey == nil {
		return ""
	}
	return "custom"
}

// addSettings names the project that pays, and gives the key wherever a file's bytes pass.
func (b *gcsBucket) addSettings(request *http.Request) {
	query := request.URL.Query()
	if b.userProject != "" {
		query.Set("userProject", b.userProject)
		request.URL.RawQuery = query.Encode()
	}
	movesBytes := query.Get("alt") == "media" || request.Method == http.MethodPost || request.Method == http.MethodPut
	if b.customerKey != nil && movesBytes {
		sum := sha256.Sum256(b.customerKey)
		request.Header.Set("X-Goog-Encryption-Algorithm", "AES256")
		request.Header.Set("X-Goog-Encryption-Key", base64.StdEncoding.EncodeToString(b.customerKey))
		request.Header.Set("X-Goog-Encryption-Key-Sha256", base64.StdEncoding.EncodeToString(sum[:]))
	}
}

func (b *gcsBucket) objectsPath() string {
	return "/storage/v1/b/" + url.PathEscape(b.address.Bucket) + "/o"
}

func (b *gcsBucket) objectPath(key string) string {
	return b.objectsPath() + "/" + escape(key)
}

// send returns a successful response, whose body the caller must close.
func (b *gcsBucket) send(ctx context.Context, method, path string, header http.Header, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, b.endpoint+path, bytes.NewReader(body))
	if err != nil {
		return nil, permanent{fmt.Errorf("%s: the endpoint is not a valid URL; correct %s", b.address, storage.GCS.Endpoint)}
	}
	if header != nil {
		request.Header = header
	}
	b.addSettings(request)
	response, err := b.client.Do(request)
	if err != nil {
		return nil, err
	}
	// To a part of an upload, 308 is no redirect, but asks for more.
	wantsMore := response.StatusCode == http.StatusPermanentRedirect && header.Get("Content-Range") != "" &&
		response.Header.Get("Location") == ""
	if response.StatusCode >= http.StatusMultipleChoices && !wantsMore {
		_ = response.Body.Close()
		return nil, errors.New(response.Status) // withFailure has the details
	}
	return response, nil
}

// call makes a request whose answer is JSON. The answer may be nil.
func (b *gcsBucket) call(ctx context.Context, method, path string, header http.Header, body []byte, answer any) error {
	return withFailure(ctx, func(ctx context.Context) error {
		response, err := b.send(ctx, method, path, header, body)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		text, err := io.ReadAll(io.LimitReader(response.Body, limit.Response))
		if err != nil || answer == nil {
			return err
		}
		return json.Unmarshal(text, answer)
	})
}

func (b *gcsBucket) Get(ctx context.Context, key string, offset, length int64) ([]byte, int64, error) {
	return tailByStart(offset, length, func(offset int64) ([]byte, int64, error) { return b.read(ctx, key, offset, length) })
}

func (b *gcsBucket) read(ctx context.Context, key string, offset, length int64) (data []byte, size int64, err error) {
	header := http.Header{}
	if part := rangeHeader(offset, length); part != "" {
		header.Set("Range", part)
	}
	err = withFailure(ctx, func(ctx context.Context) error {
		response, err := b.send(ctx, http.MethodGet, b.objectPath(key)+"?alt=media", header, nil)
		if err != nil {
			return err
		}
		answer := download{body: response.Body, contentLength: response.ContentLength}
		if response.StatusCode == http.StatusPartialContent {
			answer.contentLength = -1 // the part's, not the file's
			answer.contentRange = response.Header.Get("Content-Range")
		}
		data, size, err = answer.read(storage.Join(b.address.String(), key), offset, length)
		if err == nil && int64(len(data)) == size {
			return checkDownload(response.Header, data)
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
	return encodeChecksum(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))
}

func encodeChecksum(sum uint32) string {
	return base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, sum))
}

type gcsObject struct {
	Name    string
	Size    int64 `json:",string"`
	Updated string
}

func (o gcsObject) object() storage.Object {
	updated, _ := time.Parse(time.RFC3339, o.Updated) // absent from some emulators' folders
	return listed(o.Name, o.Size, updated)
}

func (b *gcsBucket) Head(ctx context.Context, key string) (storage.Object, error) {
	var found gcsObject
	err := b.call(ctx, http.MethodGet, b.objectPath(key)+"?alt=json", nil, nil, &found)
	return found.object(), err
}

func (b *gcsBucket) List(ctx context.Context, query storage.Query) (objects []storage.Object, next string, err error) {
	parameters := url.Values{"prefix": {query.Prefix}, "maxResults": {strconv.Itoa(query.Limit)}, "prettyPrint": {"false"}}
	if !query.Recursive {
		parameters.Set("delimiter", "/")
	}
	if query.Token != "" {
		parameters.Set("pageToken", query.Token)
	}
	var page struct {
		Items         []gcsObject
		Prefixes      []string
		NextPageToken string
	}
	if err := b.call(ctx, http.MethodGet, b.objectsPath()+"?"+parameters.Encode(), nil, nil, &page); err != nil {
		return nil, "", err
	}
	for _, item := range page.Items {
		objects = append(objects, item.object())
	}
	for _, folder := range page.Prefixes {
		objects = append(objects, storage.Object{Location: folder, IsDir: true})
	}
	return objects, page.NextPageToken, nil
}

// Put sends the object's description and bytes in one request. The store
// refuses bytes that do not match the checksum.
func (b *gcsBucket) Put(ctx context.Context, key string, data []byte, ifAbsent bool) error {
	description, err := json.Marshal(map[string]string{"name": key, "contentType": contentType, "crc32c": checksumOf(data)})
	if err != nil {
		return err
	}
	boundary := rand.Text()
	const parts = "--%[1]s\r\nContent-Type: application/json\r\n\r\n%[2]s\r\n--%[1]s\r\nContent-Type: %[3]s\r\n\r\n"
	body := slices.Concat(fmt.Appendf(nil, parts, boundary, description, contentType), data, []byte("\r\n--"+boundary+"--\r\n"))
	header := http.Header{"Content-Type": {"multipart/related; boundary=" + boundary}}
	parameters := url.Values{"uploadType": {"multipart"}, "name": {key}}
	if ifAbsent {
		parameters.Set("ifGenerationMatch", "0")
	}
	// Only the store describes the new object, so a proxy's page is no success.
	return b.call(ctx, http.MethodPost, b.uploadPath(parameters.Encode()), header, body, new(gcsObject))
}

func (b *gcsBucket) Delete(ctx context.Context, key string) error {
	return b.call(ctx, http.MethodDelete, b.objectPath(key), nil, nil, nil)
}
