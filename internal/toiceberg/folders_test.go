package toiceberg

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
)

type row struct {
	P  *string `parquet:"p,optional"`
	At int64   `parquet:"at,timestamp(microsecond)"`
}

func footerOf(t *testing.T, rows ...row) *parquetfile.Footer {
	t.Helper()
	name := filepath.Join(t.TempDir(), "file.parquet")
	if err := parquet.WriteFile(name, rows); err != nil {
		t.Fatal(err)
	}
	footer, err := parquetfile.NewFooters(&storage.Local{}).Read(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return footer
}

func schemaBy(partition ...history.PartitionField) *history.Schema {
	return &history.Schema{Lookup: history.ByName, Partition: partition, Fields: []history.Field{
		{Key: "p", Name: "p", Physical: "p", Type: history.Type{Kind: history.String}},
		{Key: "at", Name: "at", Physical: "at", Type: history.Type{Kind: history.Timestamp}},
	}}
}

// translateOne takes a version with one file through the direction.
var fromFolders = rules{history.FormatInfo{PartitionsFromFolders: true}}

func translateOne(t *testing.T, schema *history.Schema, file *history.File, footer *parquetfile.Footer) ([]finding.Code, *history.Schema, *history.File) {
	t.Helper()
	v := &survey.Version{Schema: schema, Live: &survey.Live{Layouts: []survey.Example[*history.Layout]{{Fact: footer.Layout}}}}
	for _, trait := range fromFolders.Inspect(schema, file, footer) {
		v.Live.Traits = append(v.Live.Traits, survey.Example[survey.Trait]{Fact: trait})
	}
	settlement, err := fromFolders.Settle(&survey.Survey{Versions: []*survey.Version{v}})
	if err != nil {
		t.Fatal(err)
	}
	var codes []finding.Code
	for _, issue := range v.Issues {
		codes = append(codes, issue.Code)
	}
	if v.Omitted() {
		return codes, nil, nil
	}
	saved, _ := json.Marshal(settlement.Choices)
	translator, err := fromFolders.Translator(saved, settlement.Protocol)
	if err != nil {
		t.Fatal(err)
	}
	target, err := translator.Schema(v.Mark, schema)
	if err != nil {
		t.Fatal(err)
	}
	return codes, target, translator.File(schema, target, file, footer)
}

func TestAFolderValueThatTheFooterDoesNotConfirmIsADecision(t *testing.T) {
	byP := history.PartitionField{Key: "p", Transform: history.Identity}
	for name, test := range map[string]struct {
		folder  history.Value
		rows    []row
		differs bool
	}{
		"equal":           {history.BytesValue("x"), []row{{P: new("x")}}, false},
		"all null":        {history.Value{}, []row{{}, {}}, false},
		"no rows":         {history.BytesValue("x"), nil, false},
		"null and empty":  {history.Value{}, []row{{}, {P: new("")}}, true},
		"unescaped":       {history.BytesValue("xA"), []row{{P: new("x%41")}}, true},
		"several":         {history.BytesValue("x"), []row{{P: new("x")}, {P: new("y")}}, true},
		"the old default": {history.BytesValue("default"), []row{{P: new("default")}, {}}, true},
	} {
		file := &history.File{Partition: []history.PartitionValue{{PartitionField: byP, Value: test.folder}}}
		codes, _, listed := translateOne(t, schemaBy(byP), file, footerOf(t, test.rows...))
		if slices.Contains(codes, finding.PartitionValueDiffers) != test.differs || !slices.Equal(listed.Partition, file.Partition) {
			t.Errorf("%s: findings %v, partition %v", name, codes, listed.Partition)
		}
	}
}

func TestATimePartitionIsCarriedOnlyIfTheFooterProvesIt(t *testing.T) {
	rowAt := func(text string) row {
		at, err := time.Parse(time.DateTime, text)
		if err != nil {
			t.Fatal(err)
		}
		return row{At: at.UnixMicro()}
	}
	lastDayOf1969 := footerOf(t, rowAt("1969-12-31 23:00:00"), rowAt("1969-12-31 23:59:59"))
	leapDay := footerOf(t, rowAt("2024-02-29 05:30:00"))
	overNewYear := footerOf(t, rowAt("2023-12-31 23:59:59"), rowAt("2024-01-01 00:00:00"))
	for transform, want := range map[string]int64{"year": 54, "month": 649, "day": 19782, "hour": 474773} {
		schema := schemaBy(history.PartitionField{Key: "at", Transform: transform})
		for footer, want := range map[*parquetfile.Footer]int64{lastDayOf1969: -1, leapDay: want} {
			codes, target, listed := translateOne(t, schema, &history.File{}, footer)
			if len(codes) > 0 || len(target.Partition) != 1 || listed.Partition[0].Value != history.IntValue(want) {
				t.Errorf("%s: findings %v, partition %v, want %d", transform, codes, listed.Partition, want)
			}
		}
		codes, target, listed := translateOne(t, schema, &history.File{}, overNewYear)
		if !slices.Equal(codes, []finding.Code{finding.PartitionNotCarried}) || len(target.Partition)+len(listed.Partition) > 0 {
			t.Errorf("%s over a boundary: findings %v, spec %v, partition %v", transform, codes, target.Partition, listed.Partition)
		}
	}
}
