package main

import (
	"database/sql"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/xlate-tables/xlate/fixtures"
	"github.com/xlate-tables/xlate/internal/config"
	"github.com/xlate-tables/xlate/translate/batch"
)

// checkout is found before any test leaves the package's folder.
var checkout, _ = filepath.Abs("../..")

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readText(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	noError(t, err)
	return string(data)
}

func writeText(t *testing.T, file, text string) {
	t.Helper()
	noError(t, os.WriteFile(file, []byte(text), 0o666))
}

func enterLake(t *testing.T, names ...string) {
	t.Chdir(t.TempDir())
	for _, name := range names {
		noError(t, fixtures.Delta(filepath.Join("lake", name)))
	}
}

// runJSON runs a command line, and requires its result to fit a schema.
func runJSON(t *testing.T, want int, schemaName, line string) string {
	t.Helper()
	var out, diagnostics strings.Builder
	if code := run(t.Context(), strings.Fields(line+" --output json"), &out, &diagnostics); code != want {
		t.Fatalf("xlate %s: exit %d, want %d\n%s%s", line, code, want, &out, &diagnostics)
	}
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(checkout, "docs/schemas", schemaName+".schema.json"))
	noError(t, err)
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(out.String()))
	noError(t, err)
	noError(t, schema.Validate(document))
	return out.String()
}

func runBatch(t *testing.T, want int, line string, counts map[batch.Status]int) {
	t.Helper()
	var report batch.Report
	text := runJSON(t, want, "batch", line)
	noError(t, json.Unmarshal([]byte(text), &report))
	if !maps.Equal(report.Counts, counts) {
		t.Fatalf("xlate %s: got %v, want %v\n%s", line, report.Counts, counts, text)
	}
}

type tally = map[batch.Status]int

func TestABatchFromDiscoveryToCutover(t *testing.T) {
	enterLake(t, "a", "b")
	writeText(t, "tables.json", runJSON(t, exitOK, "config", "discover lake"))
	runLine(t, exitOK, "discover lake --out tables.yaml")
	runBatch(t, exitDifferent, "plan --config tables.json --out plans --exit-code", tally{batch.Ready: 2})
	runBatch(t, exitOK, "plan --config tables.yaml --out plans --last 4", tally{batch.NeedsDecision: 2})
	runBatch(t, exitOK, "show plans", tally{batch.NeedsDecision: 2})
	runBatch(t, exitBlocked, "apply plans", tally{batch.NeedsDecision: 2})
	_, next, _ := strings.Cut(runLine(t, exitOK, "show plans"), "Next: xlate ")
	runBatch(t, exitOK, next, tally{batch.Ready: 2})
	runBatch(t, exitFailed, "verify --plan plans", tally{batch.Failed: 2})
	runBatch(t, exitOK, "apply plans", tally{batch.Applied: 2})
	runBatch(t, exitOK, "verify --plan plans --depth rows", tally{batch.Identical: 2})
	runBatch(t, exitOK, "plan --config tables.yaml --out plans --exit-code", tally{batch.Current: 2})

	runBatch(t, exitOK, "plan --config tables.yaml --out final --cutover --retain 90d", tally{batch.NeedsDecision: 2})
	_, next, _ = strings.Cut(runLine(t, exitOK, "show final"), "Next: xlate ")
	next, _, _ = strings.Cut(next, "\n")
	runBatch(t, exitOK, next, tally{batch.NeedsDecision: 2})
	runBatch(t, exitOK, "approve final --by data-owner --accept source-left-behind --table a --table b", tally{batch.Ready: 2})
	runBatch(t, exitOK, "apply final", tally{batch.Applied: 2})
	runBatch(t, exitOK, "verify --plan final", tally{batch.Identical: 2})

	for _, applied := range []string{"final", "plans/earlier"} {
		revert := "plan --revert " + applied + " --out undo --exit-code"
		runBatch(t, exitDifferent, revert, tally{batch.NeedsDecision: 2})
		runBatch(t, exitOK, "approve undo --by data-owner --accept revert", tally{batch.Ready: 2})
		runBatch(t, exitOK, "apply undo", tally{batch.Applied: 2})
		runBatch(t, exitOK, revert, tally{batch.Current: 2})
	}
	if targets, _ := filepath.Glob("lake/*/_iceberg"); len(targets) > 0 {
		t.Errorf("the reverts left %v", targets)
	}
}

func TestAShardOfANamedRoundMayRunTwice(t *testing.T) {
	enterLake(t, "a", "b")
	runLine(t, exitOK, "discover lake --out tables.yaml")
	for _, shard := range []string{"0/2", "1/2", "1/2"} {
		runLine(t, exitOK, "plan --config tables.yaml --out plans --round job-1 --shard "+shard)
	}
	runBatch(t, exitOK, "apply plans", tally{batch.Applied: 2})
	for _, shard := range []string{"0/2", "0/2", "1/2"} {
		runLine(t, exitOK, "plan --revert plans --out undo --round job-2 --shard "+shard)
	}
	runBatch(t, exitOK, "show undo", tally{batch.NeedsDecision: 2})
}

func TestADifferenceInOneTableFailsTheBatchsJUnit(t *testing.T) {
	enterLake(t, "a", "b")
	runLine(t, exitOK, "discover lake --out tables.yaml")
	runLine(t, exitOK, "plan --config tables.yaml --out plans")
	runLine(t, exitOK, "apply plans")
	const commit = "lake/b/_delta_log/00000000000000000000.json"
	info, err := os.Stat(commit)
	noError(t, err)
	writeText(t, commit, strings.Replace(readText(t, commit), "etl-job", "other-job", 1))
	noError(t, os.Chtimes(commit, info.ModTime(), info.ModTime()))
	runBatch(t, exitDifferent, "verify --plan plans --report junit=result.xml", tally{batch.Identical: 1, batch.Different: 1})
	var junit struct {
		Cases []struct {
			Failure string `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	noError(t, xml.Unmarshal([]byte(readText(t, "result.xml")), &junit))
	if len(junit.Cases) != 2 || junit.Cases[0].Failure != "" || !strings.Contains(junit.Cases[1].Failure, "other-job") {
		t.Errorf("got %+v", junit)
	}
}

func TestABatchExitsWithItsGravestStatus(t *testing.T) {
	report := &batch.Report{Command: "verify", Counts: tally{}}
	for _, step := range []struct {
		status batch.Status
		want   int
	}{
		{batch.Identical, 0}, {batch.Inconclusive, 6}, {batch.Different, 3}, {batch.NeedsDecision, 4},
		{batch.Blocked, 4}, {batch.Stale, 5}, {batch.Failed, 1},
	} {
		report.Counts[step.status]++
		if batchExit(report, false) != step.want {
			t.Errorf("%v exits %d, want %d", report.Counts, batchExit(report, false), step.want)
		}
	}
}

func TestXTablesFilesWorkAsTheyAre(t *testing.T) {
	enterLake(t, "people")
	dir, err := os.Getwd()
	noError(t, err)
	writeText(t, "datasets.yaml", "sourceFormat: DELTA\ntargetFormats:\n  - PAIMON\n  - HUDI\n  - ICEBERG\n"+
		"datasets:\n  -\n    tableBasePath: file://"+dir+"/lake/people\n    tableName: people\n    namespace: hr\n")
	writeText(t, "catalog.yaml", "catalogImpl: org.apache.iceberg.jdbc.JdbcCatalog\ncatalogName: prod\n"+
		"catalogOptions:\n  uri: jdbc:sqlite:"+dir+"/catalog.db\n  jdbc.password: open-sesame\n")
	database, err := sql.Open("sqlite", "catalog.db")
	noError(t, err)
	_, err = database.ExecContext(t.Context(), `
		CREATE TABLE iceberg_tables (catalog_name, table_namespace, table_name, metadata_location, previous_metadata_location,
			PRIMARY KEY (catalog_name, table_namespace, table_name));
		CREATE TABLE iceberg_namespace_properties (catalog_name, namespace, property_key, property_value);
		INSERT INTO iceberg_namespace_properties VALUES ('prod', 'hr', 'exists', 'true')`)
	noError(t, errors.Join(err, database.Close()))
	const plan = "plan --datasetConfig datasets.yaml --icebergCatalogConfig catalog.yaml --out plans " +
		"--accept purge-deletes-source --repair --accept metadata-table-required --accept source-exposed --accept files-rewritten"
	if out := runLine(t, exitBlocked, plan); !strings.Contains(out, "does not translate DELTA to PAIMON") {
		t.Errorf("the lacking format is not named:\n%s", out)
	}
	runBatch(t, exitBlocked, "apply plans", tally{batch.Blocked: 1, batch.Applied: 2})
	runBatch(t, exitOK, plan+" --to hudi", tally{batch.Current: 1})
	runLine(t, exitOK, "verify lake/people hudi:lake/people")
	runBatch(t, exitOK, plan+" --to iceberg", tally{batch.Current: 1})
	runBatch(t, exitOK, "verify --plan plans", tally{batch.Identical: 1})
	runLine(t, exitOK, "verify lake/people catalog://prod/hr.people --iceberg-catalog-config catalog.yaml")
	out := runLine(t, exitFailed, "discover catalog://prod/hr --iceberg-catalog-config catalog.yaml")
	if !strings.Contains(out, "hr.people: it is the translation") {
		t.Errorf("discover took a target for a source:\n%s", out)
	}
	// The folder of reverts takes over the path of the catalog's file.
	runBatch(t, exitOK, "plan --revert plans/earlier --out undo", tally{batch.NeedsDecision: 2})
	runLine(t, exitOK, "approve undo --by data-owner --accept revert")
	runBatch(t, exitOK, "apply undo", tally{batch.Applied: 2})
	runLine(t, exitFailed, "history catalog://prod/hr.people --iceberg-catalog-config catalog.yaml")
	files, _ := filepath.Glob("plans/*.json")
	for _, file := range files {
		if strings.Contains(readText(t, file), "open-sesame") {
			t.Errorf("%s holds the password", file)
		}
	}
}

func TestTableTextStaysTextInBatchReports(t *testing.T) {
	const name = "<img src=x>|[a](b)\x1b[2J"
	enterLake(t, name, name+"broken")
	writeText(t, "lake/"+name+"broken/_delta_log/00000000000000000006.json", "{")
	runLine(t, exitOK, "discover lake --out tables.yaml")
	runLine(t, exitFailed, "plan --config tables.yaml --out plans")
	for format, markup := range map[string]string{"text": `\x1b`, "markdown": `\x1b|<img|[^\\]\|\\\[|\[a\]\(`, "html": `\x1b|<img`} {
		out := runLine(t, exitFailed, "show plans --output "+format)
		if regexp.MustCompile(markup).MatchString(out) || !strings.Contains(out, "img src=x") ||
			!strings.Contains(out, "2 tables: 1 failed, 1 ready.") {
			t.Errorf("%s:\n%s", format, out)
		}
	}
}

func TestWrongBatchUsageWritesNothing(t *testing.T) {
	enterLake(t, "a")
	writeText(t, "batch.json", `{"tables": [{"source": "lake/a", "to": "iceberg"}]}`)
	for line, want := range map[string]string{
		"plan --config batch.json":                               "needs --out",
		"plan --config batch.json --out .":                       "would be overwritten",
		"plan --config absent.yaml --out plans":                  "absent.yaml",
		"plan lake/a --config batch.json --out plans":            "leave out SOURCE",
		"plan --config batch.json --out plans --revert p.json":   "and no --config",
		"plan --config batch.json --out plans --shard 3/2":       "give I/N",
		"plan --config batch.json --out plans --jobs 0":          "--jobs is 0",
		"plan --config batch.json --out plans --requests 0":      "--requests is 0",
		"plan --config batch.json --out plans --memory 4":        "with its unit",
		"plan --config batch.json --out plans --footers some":    `footers is "some"`,
		"plan lake/a --to iceberg --out plans --shard 0/2":       "--shard splits a batch",
		"plan --config batch.json --out s3://key:secret@b/plans": "holds a secret",
		"plan --config batch.json --out plans --round monday":    "give one, and --shard",
		"plan --revert lake":                                     "needs --out",
		"plan --revert lake --out plans --accept revert":         "never accepted in advance",
		"discover lake --out batch.json":                         "overwrites nothing",
	} {
		if out := runLine(t, exitUsage, line); !strings.Contains(out, want) {
			t.Errorf("xlate %s: got %q, want %q", line, out, want)
		}
	}
	if entries, _ := os.ReadDir("."); len(entries) != 2 {
		t.Errorf("the folder holds %v", entries)
	}
}

func schemaFields(t *testing.T, schemaName, definition string) []string {
	t.Helper()
	type object struct{ Properties map[string]any }
	var schema struct {
		object
		Defs map[string]object `json:"$defs"`
	}
	noError(t, json.Unmarshal([]byte(readText(t, checkout, "docs/schemas", schemaName+".schema.json")), &schema))
	schema.Defs[""] = schema.object
	return slices.Sorted(maps.Keys(schema.Defs[definition].Properties))
}

func TestTheBatchSchemaHasExactlyTheReportsFields(t *testing.T) {
	for definition, value := range map[string]any{
		"":        batch.Report{},
		"table":   batch.Table{},
		"group":   batch.Group{},
		"finding": batch.Finding{},
	} {
		var fields []string
		for field := range reflect.TypeOf(value).Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "-" {
				fields = append(fields, name)
			}
		}
		slices.Sort(fields)
		if !slices.Equal(fields, schemaFields(t, "batch", definition)) {
			t.Errorf("%T has %v, but the schema %v", value, fields, schemaFields(t, "batch", definition))
		}
	}
}

func TestEachPlanOptionIsAConfigKey(t *testing.T) {
	var flags []string
	for _, flag := range requestFlags() {
		if name := flag.Names()[0]; name != "revert" {
			flags = append(flags, name)
		}
	}
	slices.Sort(flags)
	if !slices.Equal(flags, slices.Sorted(slices.Values(config.Keys()))) || !slices.Equal(flags, schemaFields(t, "config", "options")) {
		t.Errorf("flags:  %v\nkeys:   %v\nschema: %v", flags, config.Keys(), schemaFields(t, "config", "options"))
	}
}

func TestTheKubernetesJobsShardsApplyTheWholeBatch(t *testing.T) {
	var job struct {
		Spec struct {
			Completions int
			Template    struct {
				Spec struct{ Containers []struct{ Args []string } }
			}
		}
	}
	noError(t, yaml.Unmarshal([]byte(readText(t, checkout, "deploy/job.yaml")), &job))
	enterLake(t, "a", "b", "c", "d")
	runLine(t, exitOK, "discover lake --out tables.yaml")
	runLine(t, exitOK, "plan --config tables.yaml --out plans")
	args := job.Spec.Template.Spec.Containers[0].Args
	if want := fmt.Sprintf("--shard=$(SHARD)/%d", job.Spec.Completions); !slices.Contains(args, want) {
		t.Fatalf("%v lacks %s", args, want)
	}
	args[1] = "plans"
	for index := range job.Spec.Completions {
		runLine(t, exitOK, strings.ReplaceAll(strings.Join(args, " "), "$(SHARD)", fmt.Sprint(index)))
	}
	runBatch(t, exitOK, "verify --plan plans", tally{batch.Identical: 4})
}

func TestCompletion(t *testing.T) {
	// Each script loads the completion, then prints what follows the words that it is given.
	for shell, script := range map[string]string{
		"bash": `source ./script; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _xlate; echo "${COMPREPLY[*]}"`,
		"fish": `source ./script; complete -C "$argv"`,
		"zsh": `compdef() {}; _describe() { print -l ${(P)2} }; _arguments() { print -rl -- $@ }; ` +
			`source ./script; words=("$@"); CURRENT=$#; _xlate`,
	} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			t.Chdir(t.TempDir())
			writeText(t, "script", runLine(t, exitOK, "completion "+shell))
			for typed, want := range map[string]string{
				"disc": "discover", "plan t --conf": "--config", "plan --to ice": "iceberg",
				"verify --output ju": "junit", "explain table-mo": "table-moved",
			} {
				args := slices.Concat(
					[]string{"-c", script},
					map[string][]string{"bash": {"-"}, "zsh": {"-"}, "fish": {"--"}}[shell],
					strings.Fields("xlate "+typed),
				)
				out, err := exec.CommandContext(t.Context(), shell, args...).CombinedOutput()
				if err != nil || !strings.Contains(string(out), want) {
					t.Errorf("%q completes to %q (%v), want %s", typed, out, err, want)
				}
			}
		})
	}
}
