package iceberg2delta_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

func glob(t *testing.T, parts ...string) []string {
	t.Helper()
	matches, err := filepath.Glob(filepath.Join(parts...))
	if err != nil {
		t.Fatal(err)
	}
	return matches
}

// states returns a table's metadata files, oldest first. Each is the table as it once was.
func states(t *testing.T, dir string) []string {
	t.Helper()
	files := glob(t, dir, "metadata", "*.metadata.json")
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	return files
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// edited saves a changed copy of a metadata file beside it.
func edited(t *testing.T, path string, edit func(metadata map[string]any)) string {
	t.Helper()
	var metadata map[string]any
	decoder := json.NewDecoder(bytes.NewReader(read(t, path)))
	decoder.UseNumber()
	if err := decoder.Decode(&metadata); err != nil {
		t.Fatal(err)
	}
	edit(metadata)
	text, err := json.Marshal(metadata)
	path = filepath.Join(filepath.Dir(path), "edited-"+filepath.Base(path))
	if err := errors.Join(err, os.WriteFile(path, text, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSyncAfterEveryCommit(t *testing.T) {
	for name, mode := range map[string]string{
		"plain": "", "rolled_back": "", "deletion_vectors": "", "position_deletes": "", "flink_upserts": "", "transforms": "",
		"version_1": "", "promoted": "", "imported": "", "py_history": "", "renamed": "name", "renamed_later": "id",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := fixture.Extract(t, "iceberg/"+name).Dir
			for _, state := range states(t, dir) {
				made := plan(t, translate.Request{Source: state, Options: plans.Options{ColumnMapping: mode}})
				if strings.Contains(asked(made), "history-gap") || len(made.Blockers()) > 0 {
					t.Fatalf("%s: %+v", filepath.Base(state), made.Findings)
				}
				apply(t, made)
			}
		})
	}
}

func TestSwappedNamesTakeARebuildEvenUnderMappingByID(t *testing.T) {
	dir := fixture.Extract(t, "iceberg/swapped").Dir
	byID := plans.Options{ColumnMapping: plans.ColumnMappingID}
	apply(t, plan(t, translate.Request{Source: states(t, dir)[1], Options: byID}))
	blockers := plan(t, translate.Request{Source: dir}).Blockers()
	if len(blockers) != 1 || blockers[0].Code != "rebuild-required" || !strings.Contains(blockers[0].Message, "physical name a") {
		t.Fatalf("after the swap: %+v", blockers)
	}
	apply(t, plan(t, translate.Request{Source: dir, Target: t.TempDir(), Options: byID}))
}

func TestRenameUpgradesToNameAndThenNeedsARebuild(t *testing.T) {
	dir := fixture.Extract(t, "iceberg/renamed_later").Dir
	all := states(t, dir)
	apply(t, plan(t, translate.Request{Source: all[1]}))
	renamed := plan(t, translate.Request{Source: all[len(all)-2]})
	if got := asked(renamed); got != "head-inferred:v4.metadata.json protocol-upgrade:columnMapping" {
		t.Fatalf("after the renames: %q", got)
	}
	apply(t, renamed)
	blockers := plan(t, translate.Request{Source: dir}).Blockers()
	if len(blockers) != 1 || blockers[0].Code != "rebuild-required" || !strings.Contains(blockers[0].Message, "--column-mapping id") {
		t.Fatalf("after the write: %+v", blockers)
	}
	apply(t, plan(t, translate.Request{Source: dir, Target: t.TempDir()}))
}

func TestSyncAcrossExpiry(t *testing.T) {
	for _, c := range []struct {
		expired  int
		asked    string
		versions int
	}{{1, "", 3}, {3, "history-gap", 2}} {
		dir := fixture.Extract(t, "iceberg/plain").Dir
		all := states(t, dir)
		apply(t, plan(t, translate.Request{Source: all[2]}))
		made := plan(t, translate.Request{Source: edited(t, all[len(all)-1], func(metadata map[string]any) {
			for _, key := range []string{"snapshots", "snapshot-log"} {
				metadata[key] = metadata[key].([]any)[c.expired:]
			}
		})})
		if got, _, _ := strings.Cut(asked(made), ":"); got != c.asked || len(made.Versions) != c.versions {
			t.Errorf("with %d expired: asked %q for %d versions", c.expired, got, len(made.Versions))
		}
		apply(t, made)
	}
}

func logOf(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, path := range glob(t, dir, "_delta_log", "*.json") {
		files[filepath.Base(path)] = string(read(t, path))
	}
	return files
}

func TestRerunsAndRacesConverge(t *testing.T) {
	for _, name := range []string{"flink_upserts", "transforms"} {
		dir := fixture.Extract(t, "iceberg/"+name).Dir
		made := plan(t, translate.Request{Source: dir})
		versions := len(apply(t, made).Versions)
		whole := logOf(t, dir)
		for published := range versions {
			for _, path := range glob(t, dir, "_delta_log", "*") {
				if base := filepath.Base(path); base >= fmt.Sprintf("%020d", published) || strings.Contains(base, "checkpoint") {
					if err := os.Remove(path); err != nil {
						t.Fatal(err)
					}
				}
			}
			var racers errgroup.Group
			for range 3 {
				racers.Go(func() error { _, err := translate.Apply(t.Context(), made); return err })
			}
			if err := racers.Wait(); err != nil {
				t.Fatalf("%s from %d: %v", name, published, err)
			}
			if result := apply(t, made); result.Written != 0 || len(logOf(t, dir)) != len(whole) {
				t.Errorf("%s from %d: %d more written, %d commits", name, published, result.Written, len(logOf(t, dir)))
			}
		}
	}
}

func TestRoundTrips(t *testing.T) {
	for _, name := range []string{
		"iceberg/flink_upserts", "iceberg/swapped", "iceberg/deletion_vectors", "iceberg/imported",
		"delta/orders", "delta/restore", "delta/mapping_name",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			format, _, _ := strings.Cut(name, "/")
			start := format + ":" + fixture.Extract(t, name).Dir
			there := apply(t, plan(t, translate.Request{Source: start, To: map[string]string{"delta": "iceberg", "iceberg": "delta"}[format]}))
			back := apply(t, plan(t, translate.Request{Source: there.Target, To: format, Target: t.TempDir()}))
			if !slices.EqualFunc(there.Versions, back.Versions, func(a, b translate.Version) bool { return a.Target == b.Source && a.SourceTime.Equal(b.SourceTime) }) {
				t.Errorf("versions %v came back as %v", there.Versions, back.Versions)
			}
			result, err := verify.Tables(t.Context(), start, back.Target, verify.Options{Depth: verify.Rows, Latest: true})
			if err != nil || result.Verdict != verify.Identical {
				t.Errorf("%+v, %v", result, err)
			}
		})
	}
}
