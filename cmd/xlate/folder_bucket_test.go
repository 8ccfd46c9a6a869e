package main

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/storage/storagetest"
	"github.com/xlate-tables/xlate/translate/batch"
)

func TestABatchInABucketKeepsToOneBoundOnRequests(t *testing.T) {
	enterLake(t, "a", "b", "sales/c", "sales/d")
	server := storagetest.Serve(t)
	server.Upload(t, "lake", "warehouse")
	var mu sync.Mutex
	var inFlight, most int
	var writes atomic.Int64
	count := func(change int) {
		mu.Lock()
		defer mu.Unlock()
		inFlight += change
		most = max(most, inFlight)
	}
	server.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			writes.Add(1)
		}
		// Reading the log ahead is often cancelled, which the client knows before the server does.
		if !strings.Contains(r.URL.Path, "_delta_log") {
			count(1)
			time.Sleep(2 * time.Millisecond) // so that requests overlap
			count(-1)
		}
		serve(w, r)
	})
	const bound, folder = " --requests 3", "s3://lake/plans"
	runLine(t, exitOK, "discover s3a://lake/warehouse --out tables.yaml"+bound)
	if text := readText(t, "tables.yaml"); !strings.Contains(text, "delta:s3a://lake/warehouse/sales/c") {
		t.Errorf("the config lost the scheme's spelling:\n%s", text)
	}
	runBatch(t, exitOK, "plan --config tables.yaml --out "+folder+bound, tally{batch.Ready: 4})
	runBatch(t, exitOK, "apply "+folder+bound, tally{batch.Applied: 4})
	written := writes.Load()
	runBatch(t, exitOK, "verify --plan "+folder+bound, tally{batch.Identical: 4})
	runBatch(t, exitOK, "apply "+folder+bound, tally{batch.Current: 4})
	count(0)
	if most > 3 || written == 0 || writes.Load() != written {
		t.Errorf("%d requests were in flight, and the rerun added %d writes to %d", most, writes.Load()-written, written)
	}

	runBatch(t, exitOK, "plan --config tables.yaml --out "+folder, tally{batch.Current: 4})
	runLine(t, exitUsage, "plan --revert "+folder+" --out s3a://lake/plans/")
	const revert = "plan --revert " + folder + "/earlier --out s3://lake/undo" + bound
	runBatch(t, exitOK, revert, tally{batch.NeedsDecision: 4})
	runBatch(t, exitOK, "approve s3://lake/undo --by data-owner --accept revert", tally{batch.Ready: 4})
	runBatch(t, exitOK, "apply s3://lake/undo", tally{batch.Applied: 4})
	runBatch(t, exitOK, "plan --config tables.yaml --out "+folder, tally{batch.Ready: 4})
}
