package translate_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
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

// writeOneOfEach writes a row with one entry in each list and map of a column of required strings.
func writeOneOfEach(t *testing.T, file string, column parquet.Node) {
	schema := parquet.NewSchema("row", parquet.Group{"c": column})
	var row parquet.Row
	for leaf := range schema.Columns() {
		row = append(row, parquet.ValueOf("v").Level(0, 1, leaf))
	}
	out := must(os.Create(file))(t)
	writer := parquet.NewWriter(out, schema)
	must(writer.WriteRows([]parquet.Row{row}))(t)
	check(t, writer.Close())
	check(t, out.Close())
}
