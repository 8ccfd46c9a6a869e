package translate_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
)

func TestDuckDBIsNotSaidToReadMapsWithRenamedEntries(t *testing.T) {
	for entries, want := range map[string]string{"key_value": "yes", "entries": "no"} {
		dir := t.TempDir()
		writeMap(t, filepath.Join(dir, "a.parquet"), entries)
		request := translate.Request{Source: "parquet:" + dir, To: "iceberg"}
		reads := func() string {
			verdicts := must(translate.Plan(t.Context(), request))(t).Target.Readers
			return verdicts[slices.IndexFunc(verdicts, func(v plans.Verdict) bool { return v.Reader == "duckdb" })].Reads
		}
		expect(t, entries, reads(), want)
		request.Readers = []string{"duckdb"}
		request.Options.Repair = true
		expect(t, entries+", repaired", reads(), "yes")
	}
}

// mapNode is a map whose repeated group has any name.
type mapNode struct{ parquet.Group }

func (mapNode) Type() parquet.Type { return parquet.Map(parquet.String(), parquet.String()).Type() }

func writeMap(t *testing.T, file, entries string) {
	pair := parquet.Group{"key": parquet.String(), "value": parquet.String()}
	schema := parquet.NewSchema("row", parquet.Group{"m": mapNode{parquet.Group{entries: parquet.Repeated(pair)}}})
	out := must(os.Create(file))(t)
	writer := parquet.NewWriter(out, schema)
	row := parquet.Row{parquet.ValueOf("k").Level(0, 1, 0), parquet.ValueOf("v").Level(0, 1, 1)}
	must(writer.WriteRows([]parquet.Row{row}))(t)
	check(t, writer.Close())
	check(t, out.Close())
}
