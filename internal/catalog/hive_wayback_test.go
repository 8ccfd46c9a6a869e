package catalog_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/catalog/catalogtest"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

// cutOverFromHive enters a new table in the metastore, and hands its files to a translation. It returns the request of the way back.
func cutOverFromHive(ctx context.Context, dir string, format history.Format, to string) translate.Request {
	must(synth.Generate(ctx, dir, synth.Spec{Format: format, Commits: 3, FilesPerCommit: 2}))
	entry := catalog.Table{Name: must(catalog.ParseName(catalogtest.Name)), Format: format, Location: dir}
	if format == history.Iceberg {
		entry.Metadata = dir + "/metadata/00000-first.metadata.json"
		must(0, os.Rename(must(filepath.Glob(dir + "/metadata/v*.metadata.json"))[0], entry.Metadata))
		must(0, os.Remove(dir+"/metadata/version-hint.text"))
	}
	must(0, must(catalog.Open(ctx, "c")).Register(ctx, entry))
	out := translate.Request{Source: catalogtest.Name, To: to}
	first := approved(must(translate.Plan(ctx, out)))
	must(translate.Apply(ctx, first))
	must(translate.Apply(ctx, approved(must(translate.PlanCutover(ctx, out, translate.Cutover{Retain: 30 * 24 * time.Hour})))))
	return translate.Request{Source: first.Target.Table, To: string(format), Target: catalogtest.Name}
}

func goBack(ctx context.Context, t *testing.T, back translate.Request) *plans.Plan {
	t.Helper()
	plan := approved(must(translate.Plan(ctx, back)))
	must(translate.Apply(ctx, plan))
	result := must(verify.Plan(ctx, plan, verify.Options{Depth: verify.Rows}))
	if result.Verdict != verify.Identical || result.VersionsCompared == 0 {
		t.Fatalf("%s over %d versions: %+v", result.Verdict, result.VersionsCompared, result.Differences)
	}
	return plan
}

// deleteAFile commits to a Delta table as an engine would.
func deleteAFile(dir string) {
	commits := must(filepath.Glob(dir + "/_delta_log/0*.json"))
	var path []byte
	for _, commit := range commits {
		if added := regexp.MustCompile(`"add":\{"path":("[^"]+")`).FindSubmatch(must(os.ReadFile(commit))); added != nil {
			path = added[1]
		}
	}
	action := fmt.Appendf(nil, `{"remove":{"path":%s,"dataChange":true}}`, path)
	must(0, os.WriteFile(fmt.Sprintf("%s/_delta_log/%020d.json", dir, len(commits)), action, 0o666))
}

func TestAWayBackToIcebergInHive(t *testing.T) {
	ctx, withEntry := catalog.WithMetastore(t)
	dir := t.TempDir()
	back := cutOverFromHive(ctx, dir, history.Iceberg, "delta")
	deleteAFile(dir)
	var first string
	withEntry(func(entry *hms.Table) {
		first = entry.Parameters["metadata_location"]
		entry.Parameters["comment"] = "kept"
		entry.Parameters["COLUMN_STATS_ACCURATE"] = `{"BASIC_STATS":"true"}`
	})

	plan := goBack(ctx, t, back)
	withEntry(func(entry *hms.Table) {
		p := entry.Parameters
		if p["metadata_location"] == first || p["previous_metadata_location"] != first || p["comment"] != "kept" {
			t.Errorf("the entry has %v", p)
		}
		if p["COLUMN_STATS_ACCURATE"] != "" {
			t.Error("the entry still vouches for the statistics from before the delete")
		}
	})

	must(translate.Apply(ctx, approved(must(translate.PlanRevert(ctx, plan)))))
	withEntry(func(entry *hms.Table) {
		if entry == nil || entry.Parameters["metadata_location"] != first {
			t.Errorf("the revert left %v", entry)
		}
	})
	goBack(ctx, t, back)
}

func TestAWayBackToDeltaLeavesItsEntryInHive(t *testing.T) {
	ctx, withEntry := catalog.WithMetastore(t)
	back := cutOverFromHive(ctx, t.TempDir(), history.Delta, "iceberg")
	var before *hms.Table
	withEntry(func(entry *hms.Table) { before = entry })
	must(translate.Apply(ctx, approved(must(translate.PlanRevert(ctx, goBack(ctx, t, back))))))
	withEntry(func(entry *hms.Table) {
		if entry != before {
			t.Errorf("the entry is now %v", entry)
		}
	})
}
