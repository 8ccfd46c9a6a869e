package translate_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro/ocf"

	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tarball"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

const month = 30 * 24 * time.Hour

type person struct {
	Email string `parquet:"email"`
}

const emailField = `{"name":"email","type":"string","nullable":true}`

// people returns a Delta table with one file.
func people(t *testing.T) *handLog {
	l := newHandLog(t)
	l.commit(metadata(emailField), add(l, "a.parquet", "", person{"a@example.com"}))
	return l
}

func (l *handLog) request() translate.Request { return toIceberg(l.Table) }

// applied plans, accepts every decision and applies.
func applied(ctx context.Context, t *testing.T, request translate.Request) *plans.Plan {
	t.Helper()
	plan := must(translate.Plan(ctx, request))(t)
	applyAccepting(ctx, t, plan)
	return plan
}

func cutOver(ctx context.Context, t *testing.T, request translate.Request) *plans.Plan {
	t.Helper()
	plan := must(translate.PlanCutover(ctx, request, translate.Cutover{Retain: month}))(t)
	applyAccepting(ctx, t, plan)
	return plan
}

// differences verifies, and names each difference by its kind, or a flaw by its own.
func differences(ctx context.Context, t *testing.T, source, target string) string {
	t.Helper()
	result := must(verify.Tables(ctx, source, target, verify.Options{Depth: verify.Rows}))(t)
	if result.Verdict == verify.Inconclusive {
		return "inconclusive"
	}
	var kinds []string
	for _, d := range result.Differences {
		if d.Kind == verify.KindFlaw {
			d.Kind = d.TargetValue
		}
		kinds = append(kinds, d.Kind)
	}
	return strings.Join(slices.Compact(kinds), " ")
}

func messageOf(plan *plans.Plan, code string) string {
	var messages []string
	for _, f := range plan.Findings {
		if f.Code == code {
			messages = append(messages, f.Message)
		}
	}
	return strings.Join(messages, " ")
}

func expectText(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q: %s", what, part, text)
		}
	}
}

// filesHolding counts the files below a folder that hold some text.
func filesHolding(t *testing.T, dir, text string) (count int) {
	t.Helper()
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && bytes.Contains(plainBytes(t, path), []byte(text)) {
			count++
		}
		return err
	}))
	return count
}

// plainBytes returns a file's content, with the records of an Avro file decompressed.
func plainBytes(t *testing.T, path string) []byte {
	data := must(os.ReadFile(path))(t)
	if filepath.Ext(path) != ".avro" {
		return data
	}
	reader := must(ocf.NewReader(bytes.NewReader(data)))(t)
	for {
		var record any
		if err := reader.Decode(&record); errors.Is(err, io.EOF) {
			return data
		} else if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		data = fmt.Appendf(data, "%s", record)
	}
}

// released unpacks a table that the first release wrote, and mounts it where it was.
func released(t *testing.T, name string) (ctx context.Context, dir string) {
	dir = t.TempDir()
	check(t, tarball.Unpack(bytes.NewReader(must(os.ReadFile(filepath.Join("testdata", "released", name+".tar.gz")))(t)), dir))
	return storage.With(t.Context(), mountedStore{storage.New(), dir, keptRoot}), dir
}

type deltaAction struct {
	Add, Remove *struct {
		Path              string
		DeletionTimestamp int64
	}
	Protocol *struct{ MinReaderVersion int }
	MetaData *struct {
		SchemaString  string
		Configuration map[string]string
	}
}

// actionsOf lists the actions of a Delta table's commits, oldest first.
func actionsOf(t *testing.T, root string) (actions []deltaAction) {
	for _, commit := range must(filepath.Glob(filepath.Join(root, "_delta_log", "*.json")))(t) {
		for line := range bytes.Lines(must(os.ReadFile(commit))(t)) {
			var action deltaAction
			check(t, json.Unmarshal(line, &action))
			actions = append(actions, action)
		}
	}
	return actions
}

func lastMetadata(t *testing.T, root string) (schema string, configuration map[string]string) {
	for _, action := range actionsOf(t, root) {
		if action.MetaData != nil {
			schema, configuration = action.MetaData.SchemaString, action.MetaData.Configuration
		}
	}
	return schema, configuration
}

func readJSON(t *testing.T, path string) (document map[string]any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(must(os.ReadFile(path))(t)))
	decoder.UseNumber()
	check(t, decoder.Decode(&document))
	return document
}

// continueInCatalog writes a metadata file that follows another, as a catalog names it.
func continueInCatalog(t *testing.T, earlier, name string, change func(document map[string]any)) string {
	document := readJSON(t, earlier)
	log, _ := document["metadata-log"].([]any)
	document["metadata-log"] = append(log, map[string]any{"timestamp-ms": document["last-updated-ms"], "metadata-file": earlier})
	change(document)
	file := filepath.Join(filepath.Dir(earlier), name+".metadata.json")
	check(t, os.WriteFile(file, must(json.Marshal(document))(t), 0o666))
	return file
}

func unchanged(map[string]any) {}
