package translate_test

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/hudi2iceberg"
	"github.com/xlate-tables/xlate/verify"
)

func TestErrorsMatchSentinelsAndNameNoFlags(t *testing.T) {
	ctx, dir := t.Context(), fixture.Extract(t, "delta/plain").Dir
	request := translate.Request{Source: dir, To: "iceberg"}
	undecided := planned(t, translate.Request{Source: dir, To: "iceberg", Last: 1})
	overtaken := planned(t, translate.Request{Source: dir, To: "iceberg", Options: plans.Options{AuthorKey: "who"}})
	applied(ctx, t, request)
	withOptions := func(options plans.Options) error {
		return errorOf(translate.Plan(ctx, translate.Request{Source: dir, To: "iceberg", Options: options}))
	}
	for name, c := range map[string]struct{ got, want error }{
		"no format":        {errorOf(translate.Plan(ctx, translate.Request{Source: dir})), plans.ErrUsage},
		"its own format":   {errorOf(translate.Plan(ctx, translate.Request{Source: dir, To: "delta"})), plans.ErrUsage},
		"a wrong zone":     {withOptions(plans.Options{SourceTimezone: "Mars"}), plans.ErrUsage},
		"a conflict":       {withOptions(plans.Options{CommitTime: plans.CommitTimeCommitInfo}), plans.ErrUsage},
		"no retention":     {errorOf(translate.PlanCutover(ctx, request, translate.Cutover{})), plans.ErrUsage},
		"Delta's option":   {errorOf(translate.PlanCutover(ctx, request, translate.Cutover{Retain: time.Hour, OpenToWriters: true})), plans.ErrUsage},
		"an open decision": {errorOf(translate.Apply(ctx, undecided)), plans.ErrBlocked},
		"a moved target":   {errorOf(translate.Apply(ctx, overtaken)), plans.ErrStale},
		"another pair":     {errorOf(hudi2iceberg.Plan(ctx, "delta:"+dir, hudi2iceberg.Options{})), plans.ErrUsage},
		"a range":          {errorOf(verify.Tables(ctx, dir, dir+"/_iceberg", verify.Options{Latest: true, To: "1"})), plans.ErrUsage},
	} {
		if !errors.Is(c.got, c.want) || strings.Contains(c.got.Error(), " --") {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

// An example must compile when it is copied into another module.
func TestExamplesStandAlone(t *testing.T) {
	packages := slices.Concat([]string{".", "../verify"}, must(filepath.Glob("*"))(t))
	for _, dir := range packages {
		if sources, _ := filepath.Glob(filepath.Join(dir, "*.go")); len(sources) == 0 {
			continue
		}
		text := must(os.ReadFile(filepath.Join(dir, "example_test.go")))(t)
		file := must(parser.ParseFile(token.NewFileSet(), dir, text, 0))(t)
		for node := range ast.Preorder(file) {
			if call, ok := node.(*ast.CallExpr); ok {
				if name, ok := call.Fun.(*ast.Ident); ok && name.Obj == nil && types.Universe.Lookup(name.Name) == nil {
					t.Errorf("the example of %s calls %s, which another file declares", dir, name)
				}
			}
		}
		for _, imported := range file.Imports {
			if strings.Contains(imported.Path.Value, "/internal/") {
				t.Errorf("the example of %s imports %s", dir, imported.Path.Value)
			}
		}
	}
}
