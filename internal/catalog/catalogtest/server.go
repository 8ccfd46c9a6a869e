package catalogtest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

type document = map[string]any

// server answers one request at a time.
type server struct {
	t     testing.TB
	url   string
	mu    sync.Mutex
	entry string
}

func (s *server) start(t testing.TB, answer func(r *http.Request) (status int, body document)) {
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		status, body := answer(r)
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body) // the client may have given up
	}))
	t.Cleanup(listener.Close)
	s.t = t
	s.url = listener.URL
}

func (s *server) Entry() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entry
}

func (s *server) SetEntry(entry string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entry = entry
}

// decode keeps 64-bit ids exact.
func decode(r io.Reader, value any) error {
	decoder := json.NewDecoder(r)
	decoder.UseNumber()
	return decoder.Decode(value)
}
