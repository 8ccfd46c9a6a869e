package timeline_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/jsondoc"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/timeline"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// read also checks the result against its published schema.
func read(t *testing.T, request timeline.Request) *timeline.Result {
	t.Helper()
	result := must(timeline.Read(t.Context(), request))(t)
	document := must(jsonschema.UnmarshalJSON(bytes.NewReader(must(jsondoc.Marshal(result))(t))))(t)
	if err := must(jsonschema.NewCompiler().Compile("../../docs/schemas/history.schema.json"))(t).Validate(document); err != nil {
		t.Fatal(err)
	}
	return result
}

func migrate(t *testing.T, request translate.Request) *translate.Result {
	t.Helper()
	plan := must(translate.Plan(t.Context(), request))(t)
	if err := plan.Approve(plans.Approval{By: "architect", At: time.Now(), Codes: plans.Codes(plan.OpenDecisions())}); err != nil {
		t.Fatal(err)
	}
	return must(translate.Apply(t.Context(), plan))(t)
}

func TestRowsAreThoseThatTheTablesOwnEngineRead(t *testing.T) {
	for _, name := range []string{
		"delta/orders", "delta/restore", "delta/no_statistics", "delta/vacuumed", "delta/checkpoint_v2",
		"iceberg/position_deletes", "iceberg/deletion_vectors", "iceberg/flink_upserts", "iceberg/rolled_back",
		"hudi/writes_v9", "hudi/archived_v6", "hudi/merge_on_read_v9", "hudi/logged_columns_v8", "hudi/logs_only_v9",
	} {
		t.Run(name, func(t *testing.T) {
			table := fixture.Extract(t, name)
			got := read(t, timeline.Request{Table: table.Dir}).Versions
			for _, want := range table.Versions {
				at := slices.IndexFunc(got, func(v timeline.Version) bool { return v.Version == want.ID && v.Time.Equal(want.Time) })
				switch {
				case want.Unreadable != "":
					if at >= 0 && got[at].State != timeline.Vacuumed {
						t.Errorf("version %s is %s, but its engine cannot read it", want.ID, got[at].State)
					}
				case at < 0:
					t.Errorf("version %s is not listed", want.ID)
				case got[at].State != timeline.Readable || *got[at].Rows != int64(len(want.Rows)):
					t.Errorf("version %s is %s; want %d readable rows", want.ID, must(jsondoc.Marshal(got[at]))(t), len(want.Rows))
				}
			}
		})
	}
}

func TestVersionsMatchFromEitherSide(t *testing.T) {
	for name, to := range map[string]string{"delta/orders": "iceberg", "iceberg/rolled_back": "delta", "hudi/writes_v9": "iceberg"} {
		t.Run(name, func(t *testing.T) {
			dir := fixture.Extract(t, name).Dir
			applied := migrate(t, translate.Request{Source: dir, To: to})
			source, target := read(t, timeline.Request{Table: dir}), read(t, timeline.Request{Table: applied.Target})
			if len(source.Versions) != len(applied.Versions) || len(target.Versions) != len(applied.Versions) {
				t.Fatalf("%d and %d versions; want %d", len(source.Versions), len(target.Versions), len(applied.Versions))
			}
			for i, want := range applied.Versions {
				from, made := source.Versions[i], target.Versions[i]
				if from.Other != want.Target || made.Other != want.Source || *from.Rows != *made.Rows || from.Author != made.Author {
					t.Errorf("%+v and %+v do not match as %+v", from, made, want)
				}
			}
		})
	}
}

func TestASourceIsReadOnceUnlessItWasTranslatedUnderOtherOptions(t *testing.T) {
	requests := func(options plans.Options) int64 {
		dir := fixture.Extract(t, "delta/orders").Dir
		migrate(t, translate.Request{Source: dir, To: "iceberg", Options: options})
		store := &storagetest.Counting{Store: &storage.Local{}}
		must(timeline.Read(storage.With(t.Context(), store), timeline.Request{Table: dir}))(t)
		return store.Requests.Load()
	}
	once, twice := requests(plans.Options{IcebergVersion: 2}), requests(plans.Options{IcebergVersion: 2, AuthorKey: "author"})
	if once >= twice {
		t.Errorf("%d requests, and %d where the source must be read again", once, twice)
	}
}

func TestOtherSideElsewhere(t *testing.T) {
	dir := fixture.Extract(t, "iceberg/py_history").Dir
	applied := migrate(t, translate.Request{Source: dir, To: "delta", Target: t.TempDir(), Options: plans.Options{AuthorKey: "author"}})
	if alone := read(t, timeline.Request{Table: dir}); alone.Other != nil || alone.Versions[0].Author != "" {
		t.Errorf("without --other: %+v", alone)
	}
	if first := read(t, timeline.Request{Table: dir, Other: applied.Target}).Versions[0]; first.Other != "0" || first.Author == "" {
		t.Errorf("with --other the first version is %+v; want a match, and the author under the stamped key", first)
	}
	query := read(t, timeline.Request{Table: dir, AsOf: time.Now().AddDate(50, 0, 0)}).AsOf.Sides[0].Query
	if !strings.HasSuffix(query, `.metadata.json")`) {
		t.Errorf("a table without a version hint is queried as %s", query)
	}
	_, err := timeline.Read(t.Context(), timeline.Request{Table: dir, Other: fixture.Extract(t, "delta/plain").Dir})
	if !errors.Is(err, plans.ErrUsage) {
		t.Errorf("an unrelated table gives %v", err)
	}
}

// expectAsOf asks from both sides. Each want is a part of that side's state, query and detail.
func expectAsOf(t *testing.T, dir string, at time.Time, wantSource, wantTarget string) {
	t.Helper()
	for i, table := range []string{dir, filepath.Join(dir, "_iceberg")} {
		sides := read(t, timeline.Request{Table: table, AsOf: at}).AsOf.Sides
		for want, side := range map[string]timeline.Answer{wantSource: sides[i], wantTarget: sides[1-i]} {
			if got := fmt.Sprintf("%s: %s%s", side.State, side.Query, side.Detail); !strings.Contains(got, want) {
				t.Errorf("%s as of %s: %s is %q; want %q", table, at, side.Table, got, want)
			}
		}
	}
}

func TestAsOf(t *testing.T) {
	table := fixture.Extract(t, "delta/plain")
	head, aside := filepath.Join(table.Dir, "_delta_log", "00000000000000000005.json"), filepath.Join(t.TempDir(), "head")
	move := func(from, to string) { must(0, os.Rename(from, to))(t) }
	move(head, aside)
	applied := migrate(t, translate.Request{Source: table.Dir, To: "iceberg", Last: 3})
	move(aside, head)
	at := func(version int) time.Time { return table.Versions[version].Time }
	reads := func(version string) string { return `.option("versionAsOf", "` + version + `").load("` + table.Dir }

	expectAsOf(t, table.Dir, at(3), reads("3"), reads(applied.Versions[1].Target)+"/_iceberg")
	expectAsOf(t, table.Dir, at(3).Add(-time.Millisecond), reads("2"), reads(applied.Versions[0].Target))
	expectAsOf(t, table.Dir, at(1), reads("1"), "missing: Its history starts later")
	expectAsOf(t, table.Dir, at(5), reads("5"), "missing: Source version 5 has not been translated")
	if read(t, timeline.Request{Table: table.Dir, AsOf: at(0).Add(-time.Millisecond)}).AsOf.Found() {
		t.Error("a version was found before the table began")
	}

	for _, file := range must(filepath.Glob(filepath.Join(table.Dir, "*.parquet")))(t) {
		must(0, os.Remove(file))(t)
	}
	expectAsOf(t, table.Dir, at(3), "vacuumed: Files", "vacuumed: Files that")
}

func TestAsOfWhenTheSourceIsGone(t *testing.T) {
	table := fixture.Extract(t, "delta/plain")
	applied := migrate(t, translate.Request{Source: table.Dir, To: "iceberg"})
	must(0, os.RemoveAll(filepath.Join(table.Dir, "_delta_log")))(t)
	result := read(t, timeline.Request{Table: applied.Target, AsOf: table.Versions[2].Time})
	if len(result.Notes) != 1 || result.Versions[0].Version != applied.Versions[2].Target {
		t.Errorf("got %+v; want the target's version and a note", result)
	}
}

func TestStampsDoNotOpenAStoreThatWasNotNamed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the store got %s %s", r.Method, r.URL)
		http.NotFound(w, r)
	}))
	defer server.Close()
	for key, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_ALLOW_HTTP": "true", "AWS_REGION": "us-east-1",
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(key, value)
	}
	table := fixture.Extract(t, "delta/plain")
	applied := migrate(t, translate.Request{Source: table.Dir, To: "iceberg"})
	metadata := must(os.ReadFile(applied.MetadataLocation))(t)
	metadata = bytes.ReplaceAll(metadata, []byte(`"`+table.Dir+`"`), []byte(`"s3://elsewhere/table"`))
	must(0, os.WriteFile(applied.MetadataLocation, metadata, 0o644))(t)
	result := read(t, timeline.Request{Table: applied.Target})
	if result.Other != nil || len(result.Notes) != 1 || !strings.Contains(result.Notes[0], "s3://elsewhere/table, in a store that you did not name") {
		t.Errorf("got the other side %v and the notes %q", result.Other, result.Notes)
	}
}

func TestAPathStaysTextInAQuery(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a\");drop(\\\x1b\n")
	must(0, os.Rename(fixture.Extract(t, "delta/plain").Dir, dir))(t)
	query := read(t, timeline.Request{Table: dir, AsOf: time.Now().AddDate(50, 0, 0)}).AsOf.Sides[0].Query
	if want := `/a\");drop(\\\u001b\u000a")`; !strings.HasSuffix(query, want) {
		t.Errorf("the query is %s; want it to end in %s", query, want)
	}
}
