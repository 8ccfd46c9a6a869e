package verify_test

import (
	"bytes"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/xlate-tables/xlate/internal/jsondoc"
	"github.com/xlate-tables/xlate/verify"
)

const schemaPath = "../docs/schemas/verify.schema.json"

func TestResultsFitTheSchema(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema := must(compiler.Compile(schemaPath))
	m := migrateFixture(t, deltaOrders)
	results := []*verify.Result{must(verify.Plan(t.Context(), m.plan, verify.Options{}))}
	m.rewrite(func(states []*state) []*state {
		states[3].editFile(hasDeletes).Deletes = nil
		return states[:5]
	})
	for _, result := range append(results, m.verify(verify.Options{Depth: verify.Rows, ShowRows: true, Baseline: results[0]})) {
		if err := schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(must(jsondoc.Marshal(result)))))); err != nil {
			t.Errorf("%s: %v", result.Verdict, err)
		}
	}
}

func TestTheSchemaHasExactlyTheResultsFields(t *testing.T) {
	root := parseObject(must(os.ReadFile(schemaPath)))
	definitions := root["$defs"].(object)
	definitions["result"] = root
	for name, value := range map[string]any{
		"result": verify.Result{}, "table": verify.Table{}, "difference": verify.Difference{}, "uncompared": verify.Uncompared{},
		"note": verify.Note{}, "version": verify.Version{}, "rows": verify.RowDigest{},
	} {
		var fields []string
		var required []any
		for field := range reflect.TypeOf(value).Fields() {
			key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			fields = append(fields, key)
			if !strings.Contains(options, "omit") {
				required = append(required, key)
			}
		}
		definition := definitions[name].(object)
		described := slices.Sorted(maps.Keys(definition["properties"].(object)))
		slices.Sort(fields)
		if !slices.Equal(fields, described) || !slices.Equal(required, definition["required"].([]any)) {
			t.Errorf(
				"%s has %v and requires %v; the schema has %v and requires %v",
				name,
				fields,
				required,
				described,
				definition["required"],
			)
		}
	}
}

func TestTheManualListsEveryKindAndReason(t *testing.T) {
	manual := string(must(os.ReadFile("../docs/verify.md")))
	names := regexp.MustCompile(`(?m)^\t(?:Kind|Reason|Alignment)\w+ += "(.*?)"`).FindAllStringSubmatch(
		string(must(os.ReadFile("values.go"))),
		-1,
	)
	if len(names) == 0 {
		t.Fatal("values.go defines no kinds")
	}
	for _, name := range names {
		if !strings.Contains(manual, "`"+name[1]+"`") {
			t.Errorf("docs/verify.md lacks %s", name[1])
		}
	}
}
