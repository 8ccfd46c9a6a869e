package translate_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/xlate-tables/xlate/internal/audit"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

// listNode is a list whose repeated group has any name.
type listNode struct{ parquet.Group }

func (listNode) Type() parquet.Type { return parquet.List(parquet.String()).Type() }

func TestWhatDuckDBIsSaidToMakeOfListsWithRenamedGroups(t *testing.T) {
	bag := listNode{parquet.Group{"bag": parquet.Repeated(parquet.Group{"array": parquet.String()})}}
	for _, test := range []struct {
		column    parquet.Node
		to, reads string
	}{
		{bag, "iceberg", "yes"},
		{bag, "delta", "wrong"},
		{parquet.Group{"l": bag, "m": parquet.Map(parquet.String(), parquet.String())}, "iceberg", "no"},
		{listNode{parquet.Group{"bag": parquet.Repeated(parquet.Group{"array": parquet.Int(8)})}}, "iceberg", "no"},
	} {
		dir := t.TempDir()
		writeOneOfEach(t, filepath.Join(dir, "a.parquet"), test.column)
		request := translate.Request{Source: "parquet:" + dir, To: test.to}
		reads := func(plan *plans.Plan) string {
			verdicts := plan.Target.Readers
			return verdicts[slices.IndexFunc(verdicts, func(v plans.Verdict) bool { return v.Reader == "duckdb" })].Reads
		}
		plan := planned(t, request)
		expect(t, "in "+test.to, reads(plan), test.reads)

		request.Readers = []string{"duckdb"}
		request.Options.Repair = true
		expect(t, "repaired, in "+test.to, reads(planned(t, request)), "yes")

		if test.to == "iceberg" {
			metadata := must(os.ReadFile(approveAndApply(t, plan).MetadataLocation))(t)
			expect(t, "the mapping has the group's name", strings.Contains(string(metadata), `[\"element\",\"bag\"]`), true)
		}
	}
}

// writeOneOfEach writes a row with one entry in each list and map of a column of required strings or integers.
func writeOneOfEach(t *testing.T, file string, column parquet.Node) {
	schema := parquet.NewSchema("row", parquet.Group{"c": column})
	var row parquet.Row
	for leaf, path := range schema.Columns() {
		value := parquet.ValueOf("v")
		if found, _ := schema.Lookup(path...); found.Node.Type().Kind() == parquet.Int32 {
			value = parquet.Int32Value(1)
		}
		row = append(row, value.Level(0, 1, leaf))
	}
	out := must(os.Create(file))(t)
	writer := parquet.NewWriter(out, schema)
	must(writer.WriteRows([]parquet.Row{row}))(t)
	check(t, writer.Close())
	check(t, out.Close())
}

func TestThePlanOfATargetThatLacksAListsNameAddsIt(t *testing.T) {
	bag := listNode{parquet.Group{"bag": parquet.Repeated(parquet.Group{"array": parquet.String()})}}
	twoLevel := listNode{parquet.Group{"array": parquet.Repeated(parquet.String())}}
	for name, column := range map[string]parquet.Node{"bag": bag, "array": twoLevel} {
		for _, next := range []string{"nothing new", "a new file", "cut over"} {
			t.Run(name+"/"+next, func(t *testing.T) {
				dir := t.TempDir()
				writeOneOfEach(t, filepath.Join(dir, "a.parquet"), column)
				request := translate.Request{Source: "parquet:" + dir, To: "iceberg"}
				first := planned(t, request)
				newest := approveAndApply(t, first).MetadataLocation
				if next == "cut over" {
					cutOver(t.Context(), t, request)
					newest = strings.Replace(newest, "v1.", "v2.", 1)
				}
				forgetListName(t, newest, name)
				found := must(verify.Plan(t.Context(), first, verify.Options{}))(t).Differences
				expect(t, "verify finds the flaw", len(found) == 1 && found[0].TargetValue == verify.FlawListNames, true)

				if next == "a new file" {
					writeOneOfEach(t, filepath.Join(dir, "b.parquet"), parquet.List(parquet.String()))
				}
				metadata := must(os.ReadFile(approveAndApply(t, planned(t, request)).MetadataLocation))(t)
				expect(t, "the mapping has the name", strings.Contains(string(metadata), `[\"element\",\"`+name+`\"]`), true)
				expect(t, "verdict", must(verify.Plan(t.Context(), first, verify.Options{}))(t).Verdict, verify.Identical)
				expect(t, "nothing is left to do", planned(t, request).Empty(), true)
			})
		}
	}
}

// forgetListName makes a metadata file like those from before lists' other names were mapped.
func forgetListName(t *testing.T, file, name string) {
	edit(t, file, func(data []byte) []byte {
		return []byte(strings.NewReplacer(`,\"`+name+`\"]`, "]", audit.ListsProperty, "other").Replace(string(data)))
	})
}

func TestAWayBackMapsTheNameOfAListThatWasWrittenSince(t *testing.T) {
	dir := t.TempDir()
	writeOneOfEach(t, filepath.Join(dir, "a.parquet"), parquet.List(parquet.String()))
	first := planned(t, translate.Request{Source: "parquet:" + dir, To: "iceberg"})
	edit(t, approveAndApply(t, first).MetadataLocation, func(data []byte) []byte {
		return bytes.ReplaceAll(data, []byte("xlate."), []byte("other.")) // so that it passes for an engine's table
	})
	j := setOut(t.Context(), t, dir, translate.Request{Source: first.Target.Table, To: "delta", Target: t.TempDir()}, "iceberg")
	file := filepath.Join(dir, "b.parquet")
	writeOneOfEach(t, file, listNode{parquet.Group{"bag": parquet.Repeated(parquet.Group{"array": parquet.String()})}})
	j.commit(j.back.Source, func(_ []*history.File, v *history.Version) {
		v.Added = []*history.File{{Path: storage.Canonical(file), Size: must(os.Stat(file))(t).Size(), Rows: 1}}
	})
	mapping := j.goBack().Target.Properties["schema.name-mapping.default"]
	expect(t, "the mapping has the group's name", strings.Contains(mapping, `["element","bag"]`), true)
}
