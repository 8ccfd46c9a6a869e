package report

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/batch"
	"github.com/xlate-tables/xlate/translate/timeline"
	"github.com/xlate-tables/xlate/verify"
)

func TestEveryReportComesInEveryFormatAndRefusesOthers(t *testing.T) {
	starts := map[Format]string{Text: "", Markdown: "## xlate ", HTML: "<!doctype html>", JSON: "{"}
	for name, render := range map[string]func(io.Writer, Format) error{
		"plan":    func(w io.Writer, f Format) error { return Plan(w, &plans.Plan{}, "", f) },
		"summary": func(w io.Writer, f Format) error { return PlanSummary(w, &plans.Plan{}, "", f) },
		"apply":   func(w io.Writer, f Format) error { return Apply(w, &translate.Result{}, "", f) },
		"verify":  func(w io.Writer, f Format) error { return Verify(w, &verify.Result{}, f) },
		"batch":   func(w io.Writer, f Format) error { return Batch(w, &batch.Report{}, f) },
		"history": func(w io.Writer, f Format) error { return History(w, &timeline.Result{}, f) },
	} {
		for format, start := range starts {
			var out strings.Builder
			if err := render(&out, format); err != nil || out.Len() == 0 || !strings.HasPrefix(out.String(), start) {
				t.Errorf("%s as %s: %v\n%.200s", name, format, err, &out)
			}
		}
		var out strings.Builder
		if err := render(&out, "pdf"); !errors.Is(err, ErrFormat) || out.Len() > 0 {
			t.Errorf("%s as pdf: %v\n%.200s", name, err, &out)
		}
	}
}

func TestTableTextStaysTextInResults(t *testing.T) {
	expectTextStaysText(t, func(text string, format Format) string {
		applied := &translate.Result{Target: text, MetadataLocation: text, SourceHead: text, Versions: []translate.Version{{}}}
		var out strings.Builder
		if err := Apply(&out, applied, text, format); err != nil {
			t.Fatal(err)
		}
		return out.String()
	})
	expectTextStaysText(t, func(text string, format Format) string {
		history := &timeline.Result{
			Table:    timeline.Table{Table: text},
			Versions: []timeline.Version{{Version: text, NativeOperation: text, Author: text, State: timeline.Unchecked, Detail: text}},
			Notes:    []string{text},
		}
		var out strings.Builder
		if err := History(&out, history, format); err != nil {
			t.Fatal(err)
		}
		return out.String()
	})
}

func TestTheCodeNamesNoTableFormat(t *testing.T) {
	formatName := regexp.MustCompile(`(?i)delta|iceberg|hudi|paimon`)
	files, err := filepath.Glob("*.go")
	if err != nil || len(files) == 0 {
		t.Fatal("found no source files:", err)
	}
	for _, file := range files {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if name := formatName.Find(source); name != nil {
			t.Errorf("%s names %s; take it from the plan, or from internal/wording", file, name)
		}
	}
}
