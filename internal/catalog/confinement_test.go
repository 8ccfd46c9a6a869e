package catalog_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/catalog/catalogtest"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

func TestConfinementOfNamesAndMetadataPaths(t *testing.T) {
	g := newGrowing(t, catalogtest.NewSQLite(t))
	outside := t.TempDir()
	request := translate.Request{
		Source: g.dir,
		To:     "iceberg",
		Target: "catalog://c/db.%2E%2E%2F%2E%2E%2F%2E%2E%2F" + filepath.Base(outside),
	}
	request.Options.CatalogLocation = "source" // which records the metadata's path
	apply := func() string {
		file := must(translate.Apply(g.ctx, approved(must(translate.Plan(g.ctx, request))))).MetadataLocation
		if !strings.HasPrefix(file, g.dir+"/_iceberg_catalogs/db.") || strings.Contains(file, "..") {
			t.Fatalf("the metadata is at %s", file)
		}
		return file
	}
	for _, path := range []string{outside, g.dir + "/_iceberg/../../" + filepath.Base(outside), g.dir + "/_delta_log"} {
		file := apply()
		before, after, _ := strings.Cut(string(must(os.ReadFile(file))), `"write.metadata.path":"`)
		must(0, os.WriteFile(file, []byte(before+`"write.metadata.path":"`+path+after[strings.IndexByte(after, '"'):]), 0o666))
		g.grow(1)
	}
	apply()
	if len(must(os.ReadDir(outside))) > 0 {
		t.Error("the other folder was written")
	}
}

func TestConfinementOfARevertInACatalog(t *testing.T) {
	other := storagetest.Serve(t)
	owner := catalogtest.NewSQLite(t)
	g := newGrowing(t, owner)
	plan := g.plan()
	file := must(translate.Apply(g.ctx, plan)).MetadataLocation
	undo := approved(must(translate.PlanRevert(g.ctx, plan)))

	for _, root := range []string{t.TempDir(), storagetest.Azure + "/t"} {
		moved := *undo
		moved.Source.Location = root
		moved.Findings = nil
		must(0, moved.Seal())
		if _, err := translate.Apply(g.ctx, &moved); !errors.Is(err, plans.ErrUsage) || other.Requests.Load() > 0 {
			t.Errorf("a plan that puts the source at %s: %v after %d requests", root, err, other.Requests.Load())
		}
	}

	copied := g.dir + "/copy.metadata.json"
	must(0, os.WriteFile(copied, must(os.ReadFile(file)), 0o666))
	owner.SetEntry(copied)
	if _, err := translate.Apply(g.ctx, undo); !errors.Is(err, plans.ErrStale) {
		t.Errorf("a name that leads to somebody's copy: %v", err)
	}
	g.assertHolds(2)
}

func TestConfinementSparesARenamedTable(t *testing.T) {
	g := newGrowing(t, catalogtest.NewSQLite(t))
	plan := g.plan()
	must(translate.Apply(g.ctx, plan))
	undo := approved(must(translate.PlanRevert(g.ctx, plan)))
	owner := must(catalog.Open(g.ctx, "c"))
	name := must(catalog.ParseName(catalogtest.Name))
	entry := *must(owner.Load(g.ctx, name))
	entry.Name = name.Named("renamed")
	must(0, errors.Join(owner.Unregister(g.ctx, name), owner.Register(g.ctx, entry)))

	if _, err := translate.Apply(g.ctx, undo); !errors.Is(err, plans.ErrStale) {
		t.Errorf("apply: %v", err)
	}
	if result := must(verify.Tables(g.ctx, g.dir, entry.Name.String(), verify.Options{})); result.Verdict != verify.Identical {
		t.Errorf("the renamed table is %s", result.Verdict)
	}
}

func TestConfinementSparesATableThatWentOnElsewhere(t *testing.T) {
	c := catalogtest.NewSQLite(t)
	g := newGrowing(t, c)
	first := g.plan()
	must(translate.Apply(g.ctx, first))
	undo := approved(must(translate.PlanRevert(g.ctx, first)))
	g.grow(1)
	second := g.plan()
	must(translate.Apply(g.ctx, second))
	entry := c.Entry()
	c.SetEntry("") // as after a move to another namespace

	if _, err := translate.Apply(g.ctx, undo); !errors.Is(err, plans.ErrStale) {
		t.Errorf("apply: %v", err)
	}
	c.SetEntry(entry)
	g.assertHolds(3)

	// A table that was dropped can still be cleared, newest plan first.
	c.SetEntry("")
	for _, plan := range []*plans.Plan{second, first} {
		must(translate.Apply(g.ctx, approved(must(translate.PlanRevert(g.ctx, plan)))))
	}
	if _, err := os.Stat(g.dir + "/_iceberg"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the target's folder: %v", err)
	}
}
