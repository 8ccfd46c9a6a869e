package cloud

import (
	"errors"
	"io"
	"net/http"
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

// GCS ignores the range on an object that it decompresses on the way.
func TestGCSRefusesAnIgnoredRange(t *testing.T) {
	s := newScene(t, storagetest.GCS)
	s.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) { _, _ = io.WriteString(w, digits) })
	for _, offset := range []int64{0, 3} {
		if data, err := s.store.ReadAt(t.Context(), s.root+"/file", offset, 6); err == nil || !strings.Contains(err.Error(), "other bytes than the range") {
			t.Errorf("at %d: %q, %v", offset, data, err)
		}
	}
}
