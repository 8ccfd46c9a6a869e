package cloud

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
)

func TestTheStoresReasonIsKept(t *testing.T) {
	onEachCloud(t, func(t *testing.T, s scene) {
		for _, c := range []struct {
			status        int
			code, message string
			want          error
		}{
			{403, "AccessDenied", "me is not authorized to perform: kms:Decrypt on a key", storage.ErrEncryption},
			{400, "KMS.DisabledException", "the key is disabled", storage.ErrEncryption},
			{404, "kms:KeyNotFound", "no key has that id", storage.ErrEncryption},
			{404, "NoSuchAccessPoint", "no access point has that name", nil},
			{403, "KeyVaultEncryptionKeyNotFound", "the vault has no such key", storage.ErrEncryption},
			{403, "forbidden", "Permission denied on Cloud KMS key", storage.ErrEncryption},
			{400, "KMS.ThrottlingException", "too many calls for the KMS key", storage.ErrThrottled},
			{403, "InvalidObjectState", "not for this storage class", storage.ErrArchived},
			{409, "BlobArchived", "not for an archived blob", storage.ErrArchived},
			{403, "RequestTimeTooSkewed", "the times are too far apart", storage.ErrClock},
			{403, "AuthenticationFailed", "Request date header too old", storage.ErrClock},
			{403, "AuthorizationFailure", "This request is not authorized", storage.ErrFirewall},
			{403, "vpcServiceControls", "the perimeter forbids it", storage.ErrFirewall},
			{403, "AuthorizationFailure", "Server failed to authenticate", storage.ErrCredentials},
			{403, "AccessDenied", "no s3:GetObject on kms/archive <a & b>", storage.ErrDenied},
			{403, "AccessDenied", "no s3:GetObject on lake/expired/expired_orders", storage.ErrDenied},
			{400, "ExpiredToken", "since noon", storage.ErrExpired},
			{503, "SlowDown", "this prefix is busy", storage.ErrThrottled},
			{503, "Unavailable", "a disk is being healed", storage.ErrUnavailable},
			{412, "conditionNotMet", "the request violates constraint restrictNonCmekServices", nil},
		} {
			s.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.HandlerFunc) {
				storagetest.RefuseSaying(w, r, c.status, c.code, c.message)
			})
			_, read := s.store.Read(t.Context(), s.root+"/t/file")
			_, stat := s.store.Stat(t.Context(), s.root+"/t/file")
			_, list := s.store.List(t.Context(), s.root+"/t", storage.Names)
			calls := []error{read, list, s.publish(t.Context(), "t/file"), s.store.Delete(t.Context(), s.root+"/t/file")}
			if c.want != nil && c.status != http.StatusNotFound {
				calls = append(calls, stat)
			}
			for i, err := range calls {
				wrongKind := c.want != nil && !errors.Is(err, c.want) || errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist)
				if wrongKind || !strings.Contains(fmt.Sprint(err), c.message) {
					t.Errorf("%s, call %d: %v; want %v", c.code, i, err, c.want)
				}
			}
		}
	})
}

func TestAWrongKeyIsNamedButNotShown(t *testing.T) {
	s := newScene(t, storagetest.S3).with(settings{"s3.sse.type": "kms", "s3.sse.key": "alias/other"})
	s.Intercept(storagetest.RequiringKMS("alias/lake"))
	if err := s.publish(t.Context(), "file"); !errors.Is(err, storage.ErrEncryption) || !strings.Contains(err.Error(), "alias/other") {
		t.Error(err)
	}
	s.with(settings{"s3.sse.type": "custom", "s3.sse.key": otherKey})
	s.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.HandlerFunc) {
		storagetest.RefuseSaying(w, r, http.StatusBadRequest, "InvalidArgument", strings.Repeat("x", 570)+otherKey)
	})
	if err := s.publish(t.Context(), "file"); err == nil || strings.Contains(err.Error(), otherKey[:20]) {
		t.Error(err)
	}
}

func TestTheEnvironmentsSecretsAreNotRepeated(t *testing.T) {
	s := newScene(t, storagetest.S3)
	t.Setenv("AWS_SESSION_TOKEN", "hush-session")
	s.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.HandlerFunc) {
		http.Error(w, "the proxy blocks "+r.Header.Get("X-Amz-Security-Token"), http.StatusForbidden)
	})
	if _, err := s.store.Read(t.Context(), s.root+"/file"); !strings.Contains(fmt.Sprint(err), "the proxy blocks REDACTED") {
		t.Error(err)
	}
}

func TestAMissingFeatureIsNotTakenForMissingConditions(t *testing.T) {
	for header, unconditional := range map[string]bool{"X-Amz-Acl": false, "If-None-Match": true} {
		s := newScene(t, storagetest.S3).with(settings{"s3.acl": "private"})
		s.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
			if r.Header.Get(header) == "" {
				serve(w, r)
				return
			}
			storagetest.RefuseSaying(w, r, http.StatusNotImplemented, "NotImplemented", header)
		})
		err := s.publish(t.Context(), "file")
		if errors.Is(err, storage.ErrUnconditional) != unconditional || !strings.Contains(fmt.Sprint(err), header) || len(s.Keys("")) > 0 {
			t.Errorf("%s: %v, leaving %q", header, err, s.Keys(""))
		}
	}
}

var answers = map[string]string{
	"<html><h1>Blocked</h1>\n<p>by the proxy</p></html>":                                            `HTTP 403: "Blocked by the proxy"`,
	`{"error":{"code":"PathConflict","message":"a \"b\"\nRequestId:1\nTime:2"}}`:                    `HTTP 403 PathConflict: "a \"b\""`,
	"<Error><Code>C</Code><Message>bad\nRequestId:1</Message><HeaderName>x-ms-version</HeaderName>": `HTTP 403 C: "bad x-ms-version"`,
	"<Code>C</Code><AuthenticationErrorDetail>The MAC found in the HTTP request 'hush' differs.":    `HTTP 403 C: "The MAC differs."`,
	"\x1b[2J": `HTTP 403: "\x1b[2J"`,
}

func failureIn(body []byte) *storage.Failure {
	return failureOf(&http.Response{StatusCode: http.StatusForbidden, Body: io.NopCloser(bytes.NewReader(body))})
}

func TestReasonsInEachForm(t *testing.T) {
	for body, want := range answers {
		if got := failureIn([]byte(body)).Error(); got != want {
			t.Errorf("%q gives %s, want %s", body, got, want)
		}
	}
}

func FuzzRefusal(f *testing.F) {
	for body := range answers {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if text := failureIn(body).Error(); len(text) > 7000 || strings.ContainsAny(text, "\n\x1b") {
			t.Errorf("%q", text)
		}
	})
}
