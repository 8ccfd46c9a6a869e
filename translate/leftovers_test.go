package translate_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/translate"
)

// stageOnly applies a plan up to the metadata file that would publish it.
func stageOnly(t *testing.T, request translate.Request, metadataFile string) {
	plan := accepted(t, planned(t, request))
	underFaultyStore(t, t.Context(), &fault{failure: fullDisk, atFile: metadataFile}, func(ctx context.Context) {
		if _, err := translate.Apply(ctx, plan); !isInjected(err) {
			t.Fatalf("%s did not fail: %v", metadataFile, err)
		}
	})
}

func TestANewerPlanRemovesTheFilesOfAnAbandonedOne(t *testing.T) {
	table := fixture.Extract(t, "delta/restore")
	request, advance := toIceberg(table), rewindLog(t, table, 1)
	synced(t, request)
	advance(3)
	start := imageOf(t, table.Dir)
	stageOnly(t, request, "v2.metadata.json")
	leftovers := imageOf(t, table.Dir).differences(start)
	advance(len(table.Versions))
	synced(t, request)
	for _, file := range leftovers {
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			t.Errorf("%s is still there", file)
		}
	}
	expect(t, "the abandoned plan left files", len(leftovers) > 0, true)
}

func TestASweepSparesRetiredPlansLaterPlansAndOthersFiles(t *testing.T) {
	table := fixture.Extract(t, "delta/restore")
	request, advance := toIceberg(table), rewindLog(t, table, 1)
	synced(t, request)
	advance(2)
	synced(t, request)
	advance(3)
	shortened := request
	shortened.Last = 1
	first := imageOf(t, table.Dir)
	retiring, _ := synced(t, shortened)
	advance(len(table.Versions))
	stageOnly(t, request, "v4.metadata.json")
	for _, name := range []string{"notes.xlate-tmp", "0123456789abcdef-1-m0.avro.bak"} {
		check(t, os.WriteFile(filepath.Join(table.Dir, "_iceberg", "metadata", name), nil, 0o666))
	}
	before := imageOf(t, table.Dir)
	approveAndApply(t, retiring)
	if changed := before.differences(imageOf(t, table.Dir)); len(changed) > 0 {
		t.Errorf("a rerun changed %v", changed)
	}
	for path := range first {
		if _, kept := before[path]; !kept {
			t.Errorf("retiring deleted %s", path)
		}
	}
}
