package translate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
)

func TestNewColumnsClearTheIDsOfDroppedOnes(t *testing.T) {
	ctx, dir := released(t, "flawed/dropped-column")
	check(t, os.RemoveAll(filepath.Join(dir, "_delta_log")))
	request := keptToDelta
	request.Options.ColumnMapping = "id"
	applied(ctx, t, request)
	_, configuration := lastMetadata(t, dir)
	expect(t, "maxColumnId", configuration[delta.MaxColumnIDProperty], "5")
}

func TestACutoverLeavesADeltaTableThatSparkCanAlter(t *testing.T) {
	ctx, dir := released(t, "flawed/dropped-column")
	expectText(t, "decisions", codesOf(cutOver(ctx, t, keptToDelta), plans.Decision), "protocol-upgrade")
	schema, configuration := lastMetadata(t, dir)
	expect(t, "mode", configuration[delta.ColumnMappingProperty], "name")
	expect(t, "maxColumnId", configuration[delta.MaxColumnIDProperty], "5")
	expect(t, "NOT NULL is left", strings.Contains(schema, `"nullable":false`), false)
	expectText(t, "the schema", schema, `"delta.columnMapping.id":1,"delta.columnMapping.physicalName":"id"`)
	expect(t, "verify", differences(ctx, t, keptToDelta.Source, keptDelta), "")
}

// addWith is add for a file with a schema or options of its own.
func addWith[Row any](l *handLog, name string, row Row, options ...parquet.WriterOption) string {
	path := filepath.Join(l.Dir, name)
	check(l.t, parquet.WriteFile(path, []Row{row}, options...))
	return fmt.Sprintf(`{"add":{"path":%q,"size":%d,"partitionValues":{},"stats":"{\"numRecords\":1}"}}`, name, must(os.Stat(path))(l.t).Size())
}

func TestTheIDZeroAndReservedIDsSurviveBothDirections(t *testing.T) {
	type row struct {
		K     int64 `parquet:"k,id(7)"`
		V     int64 `parquet:"v,id(1)"`
		RowID int64 `parquet:"_row_id,id(2147483540)"`
	}
	l := newHandLog(t)
	l.commit(metadata(`{"name":"k","type":"long","nullable":true},{"name":"v","type":"long","nullable":true}`), addWith(l, "a.parquet", row{1, 2, 3}))
	// The library leaves an id of 0 out, so it replaces the 7 after the name.
	edit(t, filepath.Join(l.Dir, "a.parquet"), func(data []byte) []byte {
		name := strings.Index(string(data), "\x18\x01k")
		data[name+slices.Index(data[name:], 7<<1)] = 0
		return data
	})
	plan, _ := synced(t, l.request())
	expect(t, "k's id", plan.Columns[0].ID, 0)
	file := filepath.Join(l.Dir, "_iceberg", "metadata", "v1.metadata.json")
	expect(t, "last-column-id", fmt.Sprint(readJSON(t, file)["last-column-id"]), "1")

	back := toDelta(filepath.Join(l.Dir, "_iceberg"))
	back.Target, back.Options.ColumnMapping = t.TempDir(), "id"
	synced(t, back)
	schema, configuration := lastMetadata(t, back.Target)
	expectText(t, "the schema", schema, `"delta.columnMapping.id":0,"delta.columnMapping.physicalName":"k"`)
	expect(t, "maxColumnId", configuration[delta.MaxColumnIDProperty], "1")
}

func TestACutoverNamesTheNamesThatWouldReviveValues(t *testing.T) {
	type row struct {
		Email string `parquet:"email"`
		SSN   string `parquet:"ssn"`
	}
	l := newHandLog(t)
	l.commit(metadata(emailField), addWith(l, "a.parquet", row{"a", "b"}))
	synced(t, l.request())
	expectText(t, "the decision", messageOf(cutOver(t.Context(), t, l.request()), "cutover"), "ADD COLUMN", "ssn", "VACUUM")
	expect(t, "verify", differences(t.Context(), t, l.Dir, l.Dir+"/_iceberg"), "")

	// The first release's cutover named none.
	replaceIn(t, filepath.Join(l.Dir, "_iceberg", "metadata", "v2.metadata.json"), "xlate.taken-names", "xlate.unknown")
	expect(t, "verify, if nobody was told", differences(t.Context(), t, l.Dir, l.Dir+"/_iceberg"), "taken-names")
	expectText(t, "the next plan", messageOf(applied(t.Context(), t, l.request()), "flaw-remains"), "ssn")
	expect(t, "verify, once accepted", differences(t.Context(), t, l.Dir, l.Dir+"/_iceberg"), "")
}

func TestEveryFooterIsReadUnlessASampleIsAccepted(t *testing.T) {
	type micros struct {
		At time.Time `parquet:"at,timestamp(microsecond)"`
	}
	type millis struct {
		At time.Time `parquet:"at,timestamp(millisecond)"`
	}
	l := newHandLog(t)
	first := addWith(l, "0.parquet", micros{})
	actions := []string{metadata(`{"name":"at","type":"timestamp","nullable":true}`), `{"commitInfo":{"operation":"WRITE"}}`, first}
	for i := 1; i <= 10_001; i++ {
		name := fmt.Sprint(i, ".parquet")
		if i == 5000 {
			actions = append(actions, addWith(l, name, millis{}))
			continue
		}
		check(t, os.Link(filepath.Join(l.Dir, "0.parquet"), filepath.Join(l.Dir, name)))
		actions = append(actions, strings.Replace(first, "0.parquet", name, 1))
	}
	l.commit(actions...)
	request := l.request()
	expect(t, "by default", codesOf(planned(t, request), plans.Blocker), "timestamps-misfiltered")

	request.SampleFooters = true
	expect(t, "with a sample", codesOf(applied(t.Context(), t, request), plans.Decision), "footers-sampled")
	expect(t, "verify", differences(t.Context(), t, l.Dir, l.Dir+"/_iceberg"), "column")
	expect(t, "a cutover", codesOf(cutover(t, request, month), plans.Blocker), "verification-failed")
}

func TestOldValuesInTheLegacyCalendarAreFoundWithoutStatistics(t *testing.T) {
	type row struct {
		At   deprecated.Int96 `parquet:"at"`
		Days []int32          `parquet:"days,list" parquet-element:",date"`
	}
	const fields = `{"name":"at","type":"timestamp","nullable":true},{"name":"days","type":{"type":"array","elementType":"date","containsNull":true},"nullable":true}`
	const year1, year1900, year1000 = 1721426, 2415021, -354280 // two Julian days, and a day since 1970
	legacy := []parquet.WriterOption{parquet.KeyValueMetadata("org.apache.spark.version", "2.4.8")}
	for _, c := range []struct {
		row     row
		options []parquet.WriterOption
		columns string
	}{
		{row{deprecated.Int96{0, 0, year1}, []int32{0, year1000}}, legacy, "at days.element"},
		{row{deprecated.Int96{0, 0, year1}, []int32{year1000}}, []parquet.WriterOption{parquet.KeyValueMetadata("org.apache.spark.version", "3.0.3")}, "at"},
		{row{deprecated.Int96{0, 0, year1900}, []int32{0}}, legacy, ""},
		{row{deprecated.Int96{0, 0, year1}, []int32{year1000}}, nil, ""},
	} {
		l := newHandLog(t)
		l.commit(metadata(fields), addWith(l, "a.parquet", c.row, c.options...))
		var columns []string
		for _, f := range planned(t, l.request()).Blockers() {
			expect(t, "code", f.Code, "calendar-legacy")
			columns = append(columns, f.Subject)
		}
		expect(t, "columns", strings.Join(columns, " "), c.columns)
	}

	// A target whose plan never saw the file's calendar.
	l, old := newHandLog(t), row{deprecated.Int96{0, 0, year1}, nil}
	l.commit(metadata(fields), addWith(l, "a.parquet", old, parquet.KeyValueMetadata("org.apache.spark.version", "3.5.8")))
	synced(t, l.request())
	addWith(l, "a.parquet", old, legacy...)
	expect(t, "verify", differences(t.Context(), t, l.Dir, l.Dir+"/_iceberg"), "column")
}

func TestAZoneThatNobodyStatedIsADecision(t *testing.T) {
	l := newHandLog(t)
	l.commit(metadata(emailField+`,{"name":"at","type":"timestamp","nullable":true}`, "at"), add(l, "a.parquet", `"at":"2026-01-01 00:00:00"`, person{"a"}))
	request := l.request()
	expect(t, "unstated", codesOf(planned(t, request), plans.Decision), "partition-zone-assumed")
	request.Options.SourceTimezone = "UTC"
	expect(t, "stated", codesOf(applied(t.Context(), t, request), plans.Decision), "")
	l.commit(add(l, "b.parquet", `"at":"2026-01-02 00:00:00"`, person{"b"}))
	expect(t, "inherited", codesOf(planned(t, l.request()), plans.Decision), "")
}

func TestAHudiClockThatFileTimesContradictIsADecision(t *testing.T) {
	for _, name := range []string{"hudi/writes_v6", "hudi/writes_v9"} {
		for _, c := range []struct {
			shift      time.Duration
			zone, want string
		}{
			{0, "", ""},
			{8 * time.Hour, "", "instant-zone-contradicted"},
			{8 * time.Hour, "America/Los_Angeles", ""},
			{-330 * time.Minute, "", "instant-zone-contradicted"},
			{-330 * time.Minute, "Asia/Kolkata", ""},
			{0, "Asia/Tokyo", "instant-zone-contradicted"},
			{month, "", ""}, // a copy, whose times say nothing
		} {
			table := fixture.Extract(t, name)
			for path, entry := range imageOf(t, filepath.Join(table.Dir, ".hoodie")) {
				check(t, os.Chtimes(path, time.Time{}, entry.modified.Add(c.shift)))
			}
			request := translate.Request{Source: table.Dir, To: "iceberg", Options: plans.Options{SourceTimezone: c.zone}}
			expect(t, fmt.Sprint(name, " ", c.shift, " ", c.zone), codesOf(planned(t, request), plans.Decision), c.want)
		}
	}
}

func TestACutoverListsEveryPropertyThatItChanges(t *testing.T) {
	for name, rounded := range map[string]bool{"delta/edge_statistics": true, "hudi/edge_statistics_v9": false} {
		request := translate.Request{Source: fixture.Extract(t, name).Dir, To: "iceberg"}
		before := metadataOf(t, approveAndApply(t, planned(t, request))).Properties
		plan := cutover(t, request, month)
		after := metadataOf(t, approveAndApply(t, plan)).Properties
		steps, withheld := strings.Join(plan.Writes, "\n"), false
		for key, value := range after {
			if withheld = withheld || value == "counts"; before[key] != value {
				expectText(t, name, steps, key)
			}
		}
		for key := range before {
			if _, kept := after[key]; !kept {
				expectText(t, name, steps, key)
			}
		}
		expect(t, name+" withholds bounds", withheld, rounded)
		expect(t, name+" says so", messageOf(plan, "bounds-not-kept") != "", rounded)
	}
}
