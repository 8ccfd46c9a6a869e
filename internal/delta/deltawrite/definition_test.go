package deltawrite_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/delta/deltawrite"
	"github.com/xlate-tables/xlate/internal/history"
)

func TestDeletionVectorsAreEnabledWithTheirFeature(t *testing.T) {
	table := newTable(t)
	plain, err := table.target.Begin(t.Context(), history.Commit{
		Protocol: history.Protocol{DeltaReader: 1, DeltaWriter: 7, Features: deltawrite.BaseFeatures},
	})
	table.must(err)
	table.must(table.write(plain, history.Version{Whole: true}))
	table.commit(history.Version{Added: table.file("f", history.Value{}, 1)})
	for version, want := range []bool{false, true} {
		if text := table.text(int64(version)); strings.Contains(text, `"delta.enableDeletionVectors":"true"`) != want {
			t.Errorf("version %d: %s", version, text)
		}
	}
}

func TestOnlyWideningsAreDeclared(t *testing.T) {
	decimal := func(precision, scale int) history.Type {
		return history.Type{Kind: history.Decimal, Precision: precision, Scale: scale}
	}
	for _, c := range []struct {
		from, to history.Type
		declared bool
	}{
		{history.Type{Kind: history.Int}, history.Type{Kind: history.Long}, true},
		{history.Type{Kind: history.Float}, history.Type{Kind: history.Double}, true},
		{history.Type{Kind: history.Int}, history.Type{Kind: history.String}, false},
		{decimal(7, 2), decimal(12, 2), true},
		{decimal(7, 2), decimal(5, 2), false},
		{decimal(7, 2), decimal(12, 0), false},
	} {
		table := newTable(t)
		properties := map[string]string{deltawrite.NarrowTypesProperty: fmt.Sprintf(`{"n":%q}`, deltawrite.TypeName(c.from))}
		writer, err := table.target.Begin(t.Context(), history.Commit{Properties: properties})
		table.must(err)
		table.must(table.write(writer, history.Version{Whole: true, Schema: &history.Schema{Fields: []history.Field{field("n", c.to)}}}))
		if strings.Contains(table.text(0), "delta.typeChanges") != c.declared {
			t.Errorf("%s to %s: %s", c.from, c.to, table.text(0))
		}
	}
}

func TestCutoverKeepsNameAndDescription(t *testing.T) {
	const labels = `"name":"orders","description":"All orders"`
	table := newTable(t)
	table.commit(history.Version{Whole: true}, history.Version{})
	_, definition, _ := strings.Cut(table.text(0), `{"metaData":{`)
	table.must(os.WriteFile(delta.CommitLocation(table.root, 2), []byte(table.text(1)+`{"metaData":{`+labels+","+definition), 0o600))
	table.must(table.target.CutOver(t.Context(), history.Cutover{Base: table.state(), Retain: history.Forever}))
	if !strings.Contains(table.text(3), labels) {
		t.Errorf("the cutover is %s", table.text(3))
	}
}

func TestCheckpointInPartsHoldsEveryFile(t *testing.T) {
	table := newTable(t)
	table.target.SetPartSize(2)
	var files []*history.File
	for i := range 5 {
		files = append(files, table.file(fmt.Sprint("f", i), history.BytesValue("a"))...)
	}
	table.commit(history.Version{Whole: true, Added: files}, history.Version{})
	pointer, err := os.ReadFile(filepath.Join(table.root, delta.LogFolder, "_last_checkpoint"))
	if want := `{"version":1,"size":7,"parts":3}` + "\n"; err != nil || string(pointer) != want {
		t.Errorf("the pointer is %s: %v", pointer, err)
	}
	table.must(os.Remove(delta.CommitLocation(table.root, 0)))
	table.commit(history.Version{Whole: true})
	if got := strings.Count(table.text(2), `{"remove":`); got != len(files) {
		t.Errorf("emptying the table removes %d files", got)
	}
}
