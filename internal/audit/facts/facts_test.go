package facts

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/history"
)

// declaredFormats reads the constants from the source, so that no list can forget one.
func declaredFormats(t *testing.T) []history.Format {
	paths, err := filepath.Glob("../../history/*.go")
	if err != nil {
		t.Fatal(err)
	}
	var declared []history.Format
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok {
				continue
			}
			if name, ok := spec.Type.(*ast.Ident); !ok || name.Name != "Format" {
				continue
			}
			for _, value := range spec.Values {
				if literal, ok := value.(*ast.BasicLit); ok {
					declared = append(declared, history.Format(strings.Trim(literal.Value, `"`)))
				}
			}
		}
	}
	slices.Sort(declared)
	return declared
}

func TestEveryFormatHasItsFacts(t *testing.T) {
	if known, declared := slices.Sorted(maps.Keys(formats)), declaredFormats(t); !slices.Equal(known, declared) {
		t.Errorf("formats.go describes %v, and package history declares %v", known, declared)
	}
	for format, known := range formats {
		if known.Name == "" || known.Target != nil && known.Target.CleanUp == "" {
			t.Errorf("%s lacks the words that messages need", format)
		}
	}
}

func TestAFormatWithoutFactsIsAnError(t *testing.T) {
	if _, err := Of("lance"); err == nil || !strings.Contains(err.Error(), `"lance"`) {
		t.Errorf("an unknown format gave %v", err)
	}
	for format, known := range formats {
		if _, err := OfTarget(format); (err == nil) != (known.Target != nil) {
			t.Errorf("%s as a target gave %v", format, err)
		}
	}
}
