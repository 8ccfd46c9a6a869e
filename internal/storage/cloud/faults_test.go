package cloud

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
)

type scene struct {
	*storagetest.Server
	store storage.Store
	root  string
}

func newScene(t *testing.T, root string) scene {
	options := storage.Options{Open: Opener(nil), Requests: 8, Pause: 10 * time.Microsecond}
	s := scene{storagetest.Serve(t), storage.NewPool(options).NewStore(), root}
	s.store.Admit(root, storage.Access{})
	return s
}

func onEachCloud(t *testing.T, test func(t *testing.T, s scene)) {
	for name, root := range map[string]string{"s3": storagetest.S3, "gcs": storagetest.GCS, "azure": storagetest.Azure} {
		t.Run(name, func(t *testing.T) { test(t, newScene(t, root)) })
	}
}

func (s scene) publish(ctx context.Context, name string) error {
	return s.store.Publish(ctx, storage.AtOnce, storage.File{Location: s.root + "/" + name, Data: []byte("mine")})
}

func isWrite(r *http.Request) bool { return r.Method == http.MethodPut || r.Method == http.MethodPost }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestContract(t *testing.T) {
	onEachCloud(t, func(t *testing.T, s scene) {
		storagetest.Contract(t, s.store, s.root+"/t")
		if s.Data("t/names/p=a%3Ab/p=a%3Ab.parquet") == nil {
			t.Errorf("names are not stored as they are: %q", s.Keys("t/names"))
		}
	})
}

func TestEachRefusalHasItsOwnError(t *testing.T) {
	onEachCloud(t, func(t *testing.T, s scene) {
		for _, c := range []struct {
			status int
			code   string
			want   error
		}{
			{403, "SignatureDoesNotMatch", storage.ErrCredentials}, {401, "authError", storage.ErrCredentials},
			{400, "ExpiredToken", storage.ErrExpired}, {403, "AccessDenied", storage.ErrDenied},
			{503, "SlowDown", storage.ErrThrottled}, {429, "rateLimitExceeded", storage.ErrThrottled},
			{500, "InternalError", storage.ErrUnavailable}, {400, "Odd", nil}, {301, "PermanentRedirect", nil},
		} {
			s.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.HandlerFunc) {
				storagetest.Refuse(w, r, c.status, c.code)
			})
			_, read := s.store.Read(t.Context(), s.root+"/t/file")
			_, stat := s.store.Stat(t.Context(), s.root+"/t/file")
			_, list := s.store.List(t.Context(), s.root+"/t", storage.SizesAndTimes)
			for i, err := range []error{read, stat, list, s.publish(t.Context(), "t/file")} {
				text := fmt.Sprint(err)
				wrongKind := c.want != nil && !errors.Is(err, c.want) || errors.Is(err, fs.ErrNotExist)
				if wrongKind || !strings.Contains(text, s.root+"/t") || strings.Contains(text, storagetest.Secret) {
					t.Errorf("%s, call %d: %v; want %v", c.code, i, err, c.want)
				}
			}
		}
	})
}

func TestMissingBucketIsNoMissingFile(t *testing.T) {
	onEachCloud(t, func(t *testing.T, s scene) {
		file := strings.Replace(s.root, "lake", "absent", 1) + "/t/file"
		_, read := s.store.Read(t.Context(), file)
		_, sizes := s.store.Sizes(t.Context(), []string{file})
		_, list := s.store.List(t.Context(), storage.Dir(file), storage.SizesAndTimes)
		for i, err := range []error{read, sizes, list, s.store.Stage(t.Context(), file, nil)} {
			if !errors.Is(err, storage.ErrNoBucket) {
				t.Errorf("call %d: %v", i, err)
			}
		}
	})
}

func TestPassingFaultsAreRetried(t *testing.T) {
	onEachCloud(t, func(t *testing.T, s scene) {
		var count atomic.Int64
		s.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
			switch n := count.Add(1) % 3; {
			case n == 1:
				storagetest.Refuse(w, r, http.StatusServiceUnavailable, "SlowDown")
			case n == 2 && r.Method == http.MethodGet:
				w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
				w.Header().Set("Content-Length", "4")
				_, _ = w.Write([]byte("m")) // the connection breaks here
			default:
				serve(w, r)
			}
		})
		check(t, s.publish(t.Context(), "file"))
		for range 3 {
			if data, err := s.store.Read(t.Context(), s.root+"/file"); err != nil || string(data) != "mine" {
				t.Errorf("read %q, %v", data, err)
			}
		}
	})
}

func TestWriteThatLandsButReportsFailure(t *testing.T) {
	onEachCloud(t, func(t *testing.T, s scene) {
		check(t, s.publish(t.Context(), "first"))
		for _, failures := range []int64{1, 100} {
			var count atomic.Int64
			s.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
				if isWrite(r) && count.Add(1) <= failures {
					serve(httptest.NewRecorder(), r)
					storagetest.Refuse(w, r, http.StatusInternalServerError, "InternalError")
				} else {
					serve(w, r)
				}
			})
			if err := s.publish(t.Context(), fmt.Sprint(failures)); err != nil {
				t.Errorf("after %d false reports: %v", failures, err)
			}
		}
	})
}

func TestStoreThatIgnoresConditionsIsRefused(t *testing.T) {
	onEachCloud(t, func(t *testing.T, s scene) {
		s.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
			r.Header.Del("If-None-Match")
			r.URL.RawQuery = strings.ReplaceAll(r.URL.RawQuery, "ifGenerationMatch", "ignored")
			serve(w, r)
		})
		if err := s.publish(t.Context(), "t/commit"); !errors.Is(err, storage.ErrUnconditional) || len(s.Keys("")) > 0 {
			t.Errorf("%v, leaving %q", err, s.Keys(""))
		}
	})
}

// GCS ignores the range on an object that it decompresses on the way, and so may a proxy.
func TestAnIgnoredRangeIsRefused(t *testing.T) {
	onEachCloud(t, func(t *testing.T, s scene) {
		s.Put("file", []byte(digits))
		s.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
			r.Header.Del("Range")
			r.Header.Del("X-Ms-Range")
			serve(w, r)
		})
		_, start := s.store.ReadAt(t.Context(), s.root+"/file", 0, 6)
		_, middle := s.store.ReadAt(t.Context(), s.root+"/file", 3, 6)
		_, _, tail := s.store.ReadTail(t.Context(), s.root+"/file", 6)
		for i, err := range []error{start, middle, tail} {
			if err == nil || !strings.Contains(err.Error(), "other bytes than the range") {
				t.Errorf("call %d: %v", i, err)
			}
		}
	})
}

func TestOneBoundOnRequests(t *testing.T) {
	s := newScene(t, storagetest.S3)
	s.store.Admit(storagetest.GCS, storage.Access{})
	s.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		time.Sleep(5 * time.Millisecond)
		serve(w, r)
	})
	check(t, parallel.Each(t.Context(), 64, 128, func(ctx context.Context, i int) error {
		return s.store.Stage(ctx, fmt.Sprint([]string{storagetest.S3, storagetest.GCS}[i%2], "/", i), nil)
	}))
	if peak := s.Peak.Load(); peak < 2 || peak > 8 {
		t.Errorf("%d requests were in flight, with a bound of 8", peak)
	}
}

func TestSizesListWhenThatIsCheaper(t *testing.T) {
	s := newScene(t, storagetest.S3)
	locations := make([]string, 1200)
	check(t, parallel.Each(t.Context(), 8, len(locations), func(ctx context.Context, i int) error {
		locations[i] = fmt.Sprintf("%s/t/p=%d/%d", s.root, i%100, i)
		return s.store.Stage(ctx, locations[i], nil)
	}))
	for count, want := range map[int]int64{2: 2, 1200: 2} {
		before := s.Requests.Load()
		_, err := s.store.Sizes(t.Context(), locations[:count])
		if got := s.Requests.Load() - before; err != nil || got != want {
			t.Errorf("%d sizes took %d requests, %v; want %d", count, got, err, want)
		}
	}
}

func TestUnnamedStoresGetNoRequest(t *testing.T) {
	s := newScene(t, storagetest.Azure)
	for _, root := range []string{storagetest.S3, storagetest.GCS, strings.Replace(storagetest.Azure, "@test", "@other", 1)} {
		if _, err := s.store.Read(t.Context(), root+"/file"); !errors.Is(err, storage.ErrNotNamed) || s.Requests.Load() > 0 {
			t.Errorf("%s: %v after %d requests", root, err, s.Requests.Load())
		}
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	onEachCloud(t, func(t *testing.T, s scene) {
		s.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.HandlerFunc) {
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		})
		if _, err := s.store.Read(t.Context(), s.root+"/file"); err == nil || reached.Load() {
			t.Errorf("%v; the other host was reached: %t", err, reached.Load())
		}
	})
}

func TestBucketInAnotherRegion(t *testing.T) {
	s := newScene(t, storagetest.S3)
	s.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/") {
			serve(w, r)
			return
		}
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
		storagetest.Refuse(w, r, http.StatusMovedPermanently, "PermanentRedirect")
	})
	check(t, s.publish(t.Context(), "file"))
}

func TestVendedCredentialsAreScopedAndRenewed(t *testing.T) {
	s := newScene(t, storagetest.S3)
	keys := func(id string) map[string]string {
		return map[string]string{"s3.access-key-id": id, "s3.secret-access-key": storagetest.Secret}
	}
	s.store.Admit(
		s.root+"/vended",
		storage.Access{Settings: keys("old"), Renew: func(context.Context) (map[string]string, error) { return keys("new"), nil }},
	)
	s.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		valid := map[string]string{"/lake/vended/file": "new", "/lake/vended-not/file": "test"}[r.URL.Path]
		if strings.Contains(r.Header.Get("Authorization"), "Credential="+valid+"/") {
			serve(w, r)
		} else {
			storagetest.Refuse(w, r, http.StatusBadRequest, "ExpiredToken")
		}
	})
	check(t, s.store.Stage(t.Context(), s.root+"/vended/file", nil))
	check(t, s.store.Stage(t.Context(), s.root+"/vended-not/file", nil))
}

func TestAzureAccounts(t *testing.T) {
	storagetest.Serve(t)
	t.Setenv("AZURE_STORAGE_ENDPOINT", "")
	t.Setenv("AZURE_STORAGE_ACCOUNT_NAME", "mine")
	own := "sv=1&sig=" + storagetest.Secret
	for host, want := range map[string]azureAccount{
		"mine.dfs.core.windows.net":        {name: "mine", endpoint: "https://mine.blob.core.windows.net", sas: own},
		"vended.dfs.core.windows.net":      {name: "vended", endpoint: "https://vended.blob.core.windows.net", sas: "sig=vended"},
		"onelake.dfs.fabric.microsoft.com": {name: "onelake", endpoint: "https://onelake.blob.fabric.microsoft.com"},
	} {
		if got, _ := findAzureAccount(host, map[string]string{"adls.sas-token.vended.dfs.core.windows.net": "sig=vended"}); got != want {
			t.Errorf("%s: %+v, want %+v", host, got, want)
		}
	}
}
