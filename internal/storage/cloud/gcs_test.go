package cloud

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
)

// The CRC-32C of "123456789" is e3069283.
const digits, digitsChecksum = "123456789", "4waSgw=="

func TestGCSDownloadsAreHeldToTheirChecksum(t *testing.T) {
	s := newScene(t, storagetest.GCS)
	var corrupt atomic.Int32
	s.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
		w.Header().Set("X-Goog-Hash", "md5=JfnnlDI7RTiF9RgfG2JNCw==, crc32c="+digitsChecksum)
		if corrupt.Add(-1) >= 0 {
			_, _ = io.WriteString(w, "123456780")
		} else {
			_, _ = io.WriteString(w, digits)
		}
	})
	corrupt.Store(2)
	if data, err := s.store.Read(t.Context(), s.root+"/file"); err != nil || string(data) != digits {
		t.Errorf("after two corrupt answers: %q, %v", data, err)
	}
	corrupt.Store(100)
	if data, err := s.store.Read(t.Context(), s.root+"/file"); !errors.Is(err, storage.ErrUnavailable) {
		t.Errorf("with only corrupt answers: %q, %v", data, err)
	}
}

func TestGCSUploadsCarryTheirChecksum(t *testing.T) {
	s := newScene(t, storagetest.GCS)
	var sent atomic.Bool
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		body, _ := io.ReadAll(r.Body)
		if strings.Contains(string(body), `"crc32c":"`+digitsChecksum+`"`) {
			sent.Store(true)
		}
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		next(w, r)
	})
	check(t, s.store.Stage(t.Context(), s.root+"/file", []byte(digits)))
	if !sent.Load() || string(s.Data("file")) != digits {
		t.Errorf("checksum sent: %v; stored %q", sent.Load(), s.Data("file"))
	}
}

func TestGCSTakesDefaultCredentialsThroughTheCallersClient(t *testing.T) {
	server := storagetest.Serve(t)
	server.Put("file", []byte(digits))
	server.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		switch {
		case r.URL.Path == "/token":
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"access_token":"fetched"}`)
		case r.Header.Get("Authorization") == "Bearer fetched":
			serve(w, r)
		default:
			storagetest.Refuse(w, r, http.StatusUnauthorized, "authError")
		}
	})
	file := filepath.Join(t.TempDir(), "credentials.json")
	login := `{"type":"authorized_user","client_id":"a","client_secret":"b","refresh_token":"c","token_uri":"` + server.URL + `/token"}`
	check(t, os.WriteFile(file, []byte(login), 0o600))
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", file)
	t.Setenv("STORAGE_EMULATOR_HOST", "")

	var carried atomic.Int64
	count := func(*http.Request) (*url.URL, error) {
		carried.Add(1)
		return nil, nil
	}
	store := storage.NewPool(storage.Options{
		Open:     Opener(&http.Client{Transport: &http.Transport{Proxy: count}}),
		Settings: map[string]string{"gcs.service.host": server.URL},
	}).NewStore()
	store.Admit(storagetest.GCS, storage.Access{})
	data, err := store.Read(t.Context(), storagetest.GCS+"/file")
	if err != nil || string(data) != digits || carried.Load() != server.Requests.Load() {
		t.Errorf("%q, %v; the client carried %d of %d requests", data, err, carried.Load(), server.Requests.Load())
	}
}
