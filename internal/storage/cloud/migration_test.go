package cloud_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/connect"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

var directions = map[history.Format]string{history.Delta: "iceberg", history.Hudi: "iceberg", history.Iceberg: "delta"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// migrate plans and applies, accepting every decision.
func migrate(ctx context.Context, request translate.Request) *plans.Plan {
	plan := must(translate.Plan(ctx, request))
	if open := plans.Codes(plan.OpenDecisions()); len(open) > 0 {
		must(0, plan.Approve(plans.Approval{By: "test", At: time.Now(), Codes: open}))
	}
	must(translate.Apply(ctx, plan))
	return plan
}

func assertIdentical(t *testing.T, plan *plans.Plan) {
	t.Helper()
	if result := must(verify.Plan(t.Context(), plan, verify.Options{})); result.Verdict != verify.Identical {
		t.Errorf("%s: %+v", result.Verdict, result.Differences)
	}
}

func generate(t testing.TB, server *storagetest.Server, key string, spec synth.Spec) {
	dir := t.TempDir()
	must(synth.Generate(t.Context(), dir, spec))
	server.Upload(t, dir, key)
}

// realStore is the one that XLATE_TEST_STORE names, as conformance/cloud/run does, and a new folder in it.
func realStore(t *testing.T) (store storage.Store, root string) {
	bucket := os.Getenv("XLATE_TEST_STORE")
	if bucket == "" {
		t.Skip("XLATE_TEST_STORE names no bucket")
	}
	store = storage.From(connect.Ensure(t.Context()))
	store.Admit(bucket, storage.Access{})
	return store, storage.Join(bucket, "xlate-test-"+rand.Text()[:8])
}

func stage(t *testing.T, store storage.Store, dir, root string) {
	must(0, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return store.Stage(t.Context(), root+filepath.ToSlash(path[len(dir):]), must(os.ReadFile(path)))
	}))
}

func TestRealStore(t *testing.T) {
	store, root := realStore(t)
	storagetest.Contract(t, store, root)
	stage(t, store, fixture.Extract(t, "delta/escaped_paths").Dir, root+"/table")
	assertIdentical(t, migrate(t.Context(), translate.Request{Source: root + "/table", To: "iceberg"}))
}

func TestEachCloudKeepsItsSpelling(t *testing.T) {
	for _, bucket := range []string{"s3a://lake", "gs://lake", "wasbs://lake@test.blob.core.windows.net"} {
		server := storagetest.Serve(t)
		server.Upload(t, fixture.Extract(t, "delta/escaped_paths").Dir, "t")
		assertIdentical(t, migrate(t.Context(), translate.Request{Source: bucket + "/t", To: "iceberg"}))
		// A target outside the table records whole paths, as Iceberg's manifests do.
		assertIdentical(t, migrate(t.Context(), translate.Request{Source: bucket + "/t/_iceberg", To: "delta", Target: bucket + "/back"}))
		for _, key := range []string{"t/_iceberg/metadata/v1.metadata.json", "back/_delta_log/00000000000000000000.json"} {
			text := string(server.Data(key)) + string(server.Data("back/_delta_log/00000000000000000001.json"))
			spelled := func(member string) bool { return strings.Contains(text, `"`+member+`":"`+bucket+"/t/") }
			if !spelled("path") || strings.HasSuffix(key, "metadata.json") && !spelled("manifest-list") {
				t.Errorf("%s has no path on %s", key, bucket)
			}
		}
	}
}

func TestSyncUnderAnotherSpellingContinuesTheFirst(t *testing.T) {
	server := storagetest.Serve(t)
	dir := t.TempDir()
	spec := synth.Spec{Format: history.Delta, Commits: 3, FilesPerCommit: 4, Partitions: 1, Churn: true}
	must(synth.Generate(t.Context(), dir, spec))
	server.Upload(t, dir, "t")
	migrate(t.Context(), translate.Request{Source: "s3a://lake/t", To: "iceberg"})
	spec.Commits = 12
	must(synth.Extend(t.Context(), dir, spec, 3))
	server.Upload(t, dir, "t")
	assertIdentical(t, migrate(t.Context(), translate.Request{Source: "s3://lake/t", To: "iceberg"}))
	if text := string(server.Data("t/_iceberg/metadata/v2.metadata.json")); strings.Count(text, `"manifest-list":"s3a://`) != 12 {
		t.Errorf("the second run changed the spelling: %.300s", text)
	}
}

func TestIdleSyncDoesNotGrowWithFiles(t *testing.T) {
	for format, to := range directions {
		t.Run(string(format), func(t *testing.T) {
			server := storagetest.Serve(t)
			var requests []int64
			for _, files := range []int{1, 40} {
				key := fmt.Sprint("t", files)
				spec := synth.Spec{Format: format, Commits: 3, FilesPerCommit: files, Partitions: files}
				generate(t, server, key, spec)
				request := translate.Request{Source: storagetest.S3 + "/" + key, To: to}
				migrate(t.Context(), request)
				before := server.Requests.Load()
				if plan := migrate(t.Context(), request); !plan.Empty() {
					t.Fatalf("the second plan has %d versions", len(plan.Versions))
				}
				requests = append(requests, server.Requests.Load()-before)
			}
			t.Logf("requests: %v", requests)
			if requests[1] > requests[0] {
				t.Errorf("%d requests for 3 files, but %d for 120", requests[0], requests[1])
			}
		})
	}
}

func TestTablesReachOnlyNamedStores(t *testing.T) {
	server := storagetest.Serve(t)
	local := fixture.Extract(t, "delta/shallow_clone")
	server.Upload(t, local.Root, "t")
	source := storagetest.S3 + "/t" + strings.TrimPrefix(local.Dir, local.Root)
	if _, err := translate.Plan(t.Context(), translate.Request{Source: source, To: "iceberg"}); !errors.Is(err, storage.ErrNotNamed) {
		t.Errorf("a table in a bucket that lists local files: %v", err)
	}
	asked := plans.Options{RewritePrefixes: []plans.Rewrite{{Old: local.RecordedRoot, New: local.Root}}}
	plan := migrate(t.Context(), translate.Request{Source: source, To: "iceberg", Options: asked})
	assertIdentical(t, plan)
	if _, err := verify.Tables(t.Context(), source, source+"/_iceberg", verify.Options{}); !errors.Is(err, storage.ErrNotNamed) {
		t.Errorf("with a prefix that only the stamps name: %v", err)
	}
	if _, err := verify.Tables(t.Context(), source, source+"/_iceberg", verify.Options{Read: asked}); err != nil {
		t.Errorf("with the prefix repeated: %v", err)
	}
}

func TestSecretInLocationIsRefusedUnseen(t *testing.T) {
	storagetest.Serve(t)
	for _, source := range []string{"s3a://key:hush@lake/t", storagetest.Azure + "/t?sv=1&sig=hush", "catalog://me:hush@prod/db.t"} {
		_, err := translate.Plan(t.Context(), translate.Request{Source: source, To: "iceberg"})
		if !errors.Is(err, plans.ErrUsage) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: %v", source, err)
		}
	}
	options := plans.Options{RewritePrefixes: []plans.Rewrite{{Old: "/t", New: storagetest.Azure + "/t?sig=hush"}}}
	_, err := translate.Plan(t.Context(), translate.Request{Source: t.TempDir(), To: "iceberg", Options: options})
	if !errors.Is(err, plans.ErrUsage) || strings.Contains(err.Error(), "hush") {
		t.Errorf("in a prefix: %v", err)
	}
}

func TestXTableTargetIsRecognised(t *testing.T) {
	dir := fixture.Extract(t, "delta/plain").Dir
	must(0, os.Mkdir(dir+"/metadata", 0o777))
	must(0, os.WriteFile(dir+"/metadata/v1.metadata.json", []byte(`{"format-version":2,"properties":{"XTABLE_METADATA":"{}"}}`), 0o666))
	plan := must(translate.Plan(t.Context(), translate.Request{Source: "delta:" + dir, To: "iceberg", Target: dir}))
	for _, blocker := range plan.Blockers() {
		if blocker.Code == string(finding.TargetXTable) && strings.Contains(blocker.Message, "--target "+dir+"/_iceberg") {
			return
		}
	}
	t.Errorf("no new target is offered: %+v", plan.Findings)
}

// BenchmarkLatency plans and applies 2,000 commits on a store that takes 30 ms
// to answer. It reports the time as a share of what serial requests would take.
func BenchmarkLatency(b *testing.B) {
	const delay = 30 * time.Millisecond
	fixture.UseOwnCache(b)
	for format, to := range directions {
		b.Run(string(format)+"-to-"+to, func(b *testing.B) {
			var requests int64
			var planning time.Duration
			for range b.N {
				b.StopTimer()
				server := storagetest.Serve(b)
				generate(b, server, "t", synth.Spec{Format: format, Commits: 2000, FilesPerCommit: 1})
				server.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
					time.Sleep(delay)
					serve(w, r)
				})
				b.StartTimer()
				start := time.Now()
				plan := must(translate.Plan(
					b.Context(),
					translate.Request{Source: storagetest.S3 + "/t", To: to, Accept: []string{string(finding.TableMoved)}},
				))
				planning += time.Since(start)
				must(translate.Apply(b.Context(), plan))
				requests += server.Requests.Load()
			}
			b.ReportMetric(float64(requests)/float64(b.N), "requests")
			b.ReportMetric(planning.Seconds()/float64(b.N), "plan-s")
			b.ReportMetric(float64(b.Elapsed())/float64(time.Duration(requests)*delay), "of-serial")
		})
	}
}
