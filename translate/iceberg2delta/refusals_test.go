package iceberg2delta_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
)

// withColumn returns the plain table after a column is added to it.
func withColumn(t *testing.T, column map[string]any) (dir, source string) {
	t.Helper()
	dir = fixture.Extract(t, "iceberg/plain").Dir
	all := states(t, dir)
	return dir, edited(t, all[len(all)-1], func(metadata map[string]any) {
		schemas := metadata["schemas"].([]any)
		column["id"], column["required"] = 4, false
		fields := append(slices.Clone(schemas[0].(map[string]any)["fields"].([]any)), column)
		metadata["schemas"] = append(schemas, map[string]any{"type": "struct", "schema-id": 1, "fields": fields})
		metadata["current-schema-id"], metadata["last-column-id"], metadata["format-version"], metadata["next-row-id"] = 1, 4, 3, 0
	})
}

func mustBlock(t *testing.T, dir, source, code string) {
	t.Helper()
	before := logOf(t, dir)
	made := plan(t, translate.Request{Source: source})
	if got := plans.Codes(made.Blockers()); !slices.Equal(got, []string{code}) {
		t.Errorf("blockers %v, want %s", got, code)
	}
	if _, err := translate.Apply(t.Context(), made); !errors.Is(err, plans.ErrBlocked) || len(logOf(t, dir)) != len(before) {
		t.Errorf("apply: %v, with %d commits", err, len(logOf(t, dir)))
	}
}

func TestColumnsThatBlock(t *testing.T) {
	for _, c := range []struct {
		code   string
		column map[string]any
	}{
		{"names-collide", map[string]any{"name": "NAME", "type": "string"}},
		{"type-unrepresentable", map[string]any{"name": "at", "type": "timestamptz_ns"}},
		{"type-unrepresentable", map[string]any{"name": "shape", "type": "geometry"}},
		{"default-unrepresentable", map[string]any{"name": "n", "type": "long", "initial-default": 0}},
	} {
		dir, source := withColumn(t, c.column)
		mustBlock(t, dir, source, c.code)
	}
}

func TestUnknownColumnIsLeftOut(t *testing.T) {
	_, source := withColumn(t, map[string]any{"name": "later", "type": "unknown"})
	made := plan(t, translate.Request{Source: source})
	if got := asked(made); got != "type-changed:later" {
		t.Errorf("asked %q", got)
	}
	apply(t, made)
}

func TestOtherFileFormatsBlock(t *testing.T) {
	dir := fixture.Extract(t, "iceberg/orc").Dir
	mustBlock(t, dir, dir, "file-format-unsupported")
}

func TestForeignLogBlocks(t *testing.T) {
	dir := fixture.Extract(t, "iceberg/plain").Dir
	if err := os.CopyFS(filepath.Join(dir, "_delta_log"), os.DirFS(filepath.Join(fixture.Extract(t, "delta/plain").Dir, "_delta_log"))); err != nil {
		t.Fatal(err)
	}
	mustBlock(t, dir, "iceberg:"+dir, "target-occupied")
}

func TestTruncatedPuffinIsNamed(t *testing.T) {
	dir := fixture.Extract(t, "iceberg/deletion_vectors").Dir
	for _, path := range glob(t, dir, "data", "*.puffin") {
		if err := os.Truncate(path, 10); err != nil {
			t.Fatal(err)
		}
	}
	all := states(t, dir)
	if _, err := translate.Plan(t.Context(), translate.Request{Source: all[len(all)-2], To: "delta"}); err == nil || !strings.Contains(err.Error(), ".puffin") {
		t.Errorf("with the head damaged: %v", err)
	}
	// The compaction at the head needs no deletion vector.
	made := plan(t, translate.Request{Source: dir})
	if got := asked(made); !strings.HasPrefix(got, "versions-blocked") || len(made.Versions) != 3 {
		t.Errorf("asked %q for %d versions", got, len(made.Versions))
	}
	apply(t, made)
}
