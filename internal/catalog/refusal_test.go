package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
)

func TestARefusalRepeatsNoCredential(t *testing.T) {
	long := "hushhush" + strings.Repeat("x", 2000)
	for name, c := range map[string]struct {
		own    settings
		header string
	}{
		"a token that the quotation cuts": {settings{"token": long}, "Authorization"},
		"a token that it escapes":         {settings{"token": `hush"hush\`}, "Authorization"},
		"a token that was fetched":        {settings{"credential": "job:secret"}, "Authorization"},
		// The user's name is "hush" in base64.
		"a password in base64":      {settings{"auth.type": "basic", "auth.basic.username": "\x86\xeb\x21"}, "Authorization"},
		"a cookie":                  {settings{"header.cookie": "id=hush"}, "Cookie"},
		"the environment's session": {settings{"rest.sigv4-enabled": "true"}, "X-Amz-Security-Token"},
	} {
		t.Run(name, func(t *testing.T) {
			storagetest.Serve(t)
			t.Setenv("AWS_SESSION_TOKEN", "hushhush")
			client := &http.Client{Transport: inProcess(func(w http.ResponseWriter, r *http.Request) {
				if strings.HasSuffix(r.URL.Path, "/tokens") {
					answer(w, 200, `{"access_token":"hushhush"}`)
					return
				}
				answer(w, 403, fmt.Sprintf(`{"message":%q}`, "not for "+r.Header.Get(c.header)))
			})}
			set := NewSet(map[string]map[string]string{"c": merged(c.own, settings{"uri": "https://catalog.test"})}, client)
			_, err := Open(WithSet(t.Context(), set), "c")
			if text := fmt.Sprint(err); strings.Contains(text, "hush") || !strings.Contains(text, "REDACTED") {
				t.Error(text)
			}
		})
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for _, c := range []struct {
		status        int
		code, message string
		want          error
	}{
		{400, "InvalidSignatureException", "Signature expired: 20260101T000000Z is now earlier than 20260101T001000Z", storage.ErrClock},
		{403, "", "Signature not yet current: 20260101T001000Z is still later than 20260101T000000Z", storage.ErrClock},
		{400, "ExpiredTokenException", "", storage.ErrExpired},
		{403, "", "The security token included in the request is expired", storage.ErrExpired},
		{403, "ForbiddenException", "may not load sales.expired_orders", storage.ErrDenied},
		{400, "AccessDeniedException", "may not load table/sales/expired", storage.ErrDenied},
		{400, "BadRequestException", "the parent snapshot has expired", nil},
	} {
		err := refusal(c.status, c.code, c.message)
		if c.want != nil && !errors.Is(err, c.want) || errors.Is(err, storage.ErrExpired) != errors.Is(c.want, storage.ErrExpired) {
			t.Errorf("%v; want %v", err, c.want)
		}
	}
}

func TestAListingThatGoesInCirclesEnds(t *testing.T) {
	next := map[string]string{"": "a", "a": "b", "b": "a"}
	if err := eachPage(func(token string) (string, error) { return next[token], nil }); !errors.Is(err, errRepeatedPage) {
		t.Error(err)
	}
}

// FuzzCatalogRefusal holds that an answer gives one short line, and never passes for a missing file.
func FuzzCatalogRefusal(f *testing.F) {
	f.Add(uint8(9), []byte(`{"error":{"type":"Commit\n\u001b[2J","message":"Invalid locations"}}`))
	f.Add(uint8(0), []byte(`{"__type":"com.amazonaws.glue#`+strings.Repeat("x", 20_000)+`","Message":"a\nb"}`))
	f.Fuzz(func(t *testing.T, status uint8, body []byte) {
		for _, interpret := range []func(int, []byte) error{restError, glueError} {
			err := interpret(http.StatusBadRequest+int(status), body)
			if text := err.Error(); len(text) > 11_000 || strings.ContainsAny(text, "\n\x1b") || errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%.300q", text)
			}
		}
	})
}
