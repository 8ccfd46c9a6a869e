package cloud

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
)

func TestAnAnswerThatIsNoWholeListingCallsNoFileMissing(t *testing.T) {
	for _, page := range []string{
		"",
		"<html><body>Sign in</body></html>",
		"<ListAllMyBucketsResult><Buckets/></ListAllMyBucketsResult>",
		"<ListBucketResult><IsTruncated>true</IsTruncated><Contents><Key>t/a</Key></Contents></ListBucketResult>",
	} {
		s := newScene(t, storagetest.S3)
		s.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) { _, _ = io.WriteString(w, page) })
		objects, listErr := s.store.List(t.Context(), s.root+"/t", storage.Names)
		sizes, sizesErr := s.store.Sizes(t.Context(), []string{s.root + "/t/a", s.root + "/t/b", s.root + "/t/c"})
		if listErr == nil || sizesErr == nil {
			t.Errorf("%q lists %v, and gives the sizes %v", page, objects, sizes)
		}
	}
}

func TestAStoreThatIgnoresEncryptionPublishesNothing(t *testing.T) {
	for _, asked := range []settings{{"s3.sse.type": "s3"}, {"s3.sse.type": "kms"}, {"s3.sse.type": "custom", "s3.sse.key": otherKey}} {
		s := newScene(t, storagetest.S3).with(asked)
		s.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
			r.Header.Del("X-Amz-Server-Side-Encryption")
			r.Header.Del("X-Amz-Server-Side-Encryption-Customer-Algorithm")
			serve(w, r)
		})
		if err := s.publish(t.Context(), "commit"); !strings.Contains(fmt.Sprint(err), "without the encryption") || len(s.Keys("")) > 0 {
			t.Errorf("%s: %v, leaving %q", asked["s3.sse.type"], err, s.Keys(""))
		}
	}
}

func TestOneServersBucketDoesNotVouchForAnothers(t *testing.T) {
	s := newScene(t, storagetest.S3)
	check(t, s.publish(t.Context(), "first"))
	careless, closeEndpoint := s.Through(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		r.Header.Del("If-None-Match")
		serve(w, r)
	})
	defer closeEndpoint()
	if err := s.with(settings{"s3.endpoint": careless}).publish(t.Context(), "second"); !errors.Is(err, storage.ErrUnconditional) {
		t.Error(err)
	}
}
