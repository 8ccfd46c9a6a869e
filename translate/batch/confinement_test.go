package batch_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/config"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/batch"
)

func TestConfinementOfTableNames(t *testing.T) {
	l := emptyLake(t)
	load := func(source, target string) ([]config.Table, error) {
		l.write(l.config, "tables: [{to: iceberg, source: '"+source+"', target: '"+target+"'}]")
		return config.Load(l.config, config.Overrides{})
	}
	for _, name := range []string{"~", "iceberg:", "s3:", "file:"} {
		tables, err := load("lake/"+name, "{name}/out")
		if l.check(err); tables[0].Target != strings.TrimSuffix(l.root, "lake")+name+"/out" {
			t.Errorf("the table %s goes to %s", name, tables[0].Target)
		}
	}
	for _, source := range []string{"s3://lake/a/..", "s3://lake/a/.", `s3://lake/..\..`, "s3://lake/../metadata/v1.metadata.json"} {
		if tables, err := load(source, "out/{name}"); !errors.Is(err, plans.ErrUsage) {
			t.Errorf("%s gives %+v, %v", source, tables, err)
		}
	}
}

func TestConfinementOfTheFolderOfPlans(t *testing.T) {
	l, outside := newLake(t, "a"), t.TempDir()
	l.write(outside+"/gone.json", `{"request":"r","plan":"p"}`)
	l.check(os.Mkdir(l.plans, 0o777))
	l.check(os.Symlink(outside, l.plans+"/status"))
	l.unchanged(outside, func() {
		if _, err := batch.Plan(l.ctx(), batch.Config{File: l.config}, l.plans, l.options); err == nil || !strings.Contains(err.Error(), "symbolic link") {
			t.Errorf("with a link for its statuses: %v", err)
		}
	})
	l.write(l.plans+"/batch.json", `{"tables":[{"name":"../a"}]}`)
	if _, err := batch.Open(l.ctx(), l.plans); err == nil {
		t.Error("a list may name a plan outside the folder")
	}
}
