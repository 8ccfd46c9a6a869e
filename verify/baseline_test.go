package verify_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/text/encoding/unicode"

	"github.com/xlate-tables/xlate/verify"
)

func (m *migration) baseline(depth verify.Depth) *verify.Result {
	var saved verify.Result
	check(json.Unmarshal(must(json.Marshal(m.verify(verify.Options{Depth: depth}))), &saved))
	return &saved
}

func (m *migration) translateAfresh() {
	check(os.RemoveAll(filepath.Join(m.dir, "_iceberg")))
	*m = *migrateTable(m.TB, "delta", m.dir)
}

func TestABaselineHoldsAtEveryDepth(t *testing.T) {
	m := migrateFixture(t, deltaOrders)
	baseline := m.baseline(verify.Rows)
	for _, depth := range depths {
		result := m.verify(verify.Options{Depth: depth, Baseline: baseline})
		expect(t, result, verify.Identical, 7)
		if result.BaselineVersions != 7 {
			t.Errorf("depth %s checked %d versions against the baseline", depth, result.BaselineVersions)
		}
	}
}

// Saved results are baselines for later releases, so digests must not drift.
func TestDigestsAreStable(t *testing.T) {
	head := migrateFixture(t, deltaOrders).verify(verify.Options{Depth: verify.Rows}).Versions[6]
	if head.Digest != "a5098d108ca58edc5e51fa686f354f39" || *head.SourceRows != (verify.RowDigest{Count: 9, Digest: "f94ea00ac325eb617a5685bbb1a6867d"}) {
		t.Errorf("got %s and %+v", head.Digest, *head.SourceRows)
	}
}

func TestABaselineShowsHistoryRewrittenOnBothSides(t *testing.T) {
	for name, c := range map[string]struct {
		first   string
		depth   verify.Depth
		rewrite func(m *migration)
	}{
		"author": {"1", verify.Metadata, func(m *migration) {
			m.editDeltaActions(1, "commitInfo", func(info object) { info["userName"] = "another-job" })
		}},
		"partition value": {"5", verify.Metadata, func(m *migration) {
			m.editDeltaActions(5, "add", func(add object) { add["partitionValues"] = object{"region": "elsewhere"} })
		}},
		"version taken out": {"6", verify.Metadata, func(m *migration) { check(os.Remove(m.deltaCommit(6))) }},
	} {
		t.Run(name, func(t *testing.T) {
			m := migrateFixture(t, deltaOrders)
			baseline := m.baseline(c.depth)
			c.rewrite(m)
			for _, path := range must(filepath.Glob(filepath.Join(m.dir, "_delta_log", "*.crc"))) {
				check(os.Remove(path))
			}
			m.translateAfresh()
			expect(t, m.verify(verify.Options{}), verify.Identical, len(m.plan.Versions))
			expectFirst(t, m.verify(verify.Options{Depth: c.depth, Baseline: baseline}), c.first, "history-changed")
		})
	}
}

// writeNames writes a Delta table of one file, whose size follows only the names' lengths.
func writeNames(dir string, names ...string) {
	type row struct {
		Name string `parquet:"name"`
	}
	rows := make([]row, len(names))
	for i, name := range names {
		rows[i].Name = name
	}
	path := filepath.Join(dir, "names.parquet")
	check(parquet.WriteFile(path, rows))
	if err := os.Mkdir(filepath.Join(dir, "_delta_log"), 0o777); errors.Is(err, fs.ErrExist) {
		return
	}
	schema := `{"type":"struct","fields":[{"name":"name","type":"string","nullable":true,"metadata":{}}]}`
	commit := fmt.Sprintf(`{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"names","format":{"provider":"parquet"},"schemaString":%q,"partitionColumns":[],"configuration":{}}}
{"add":{"path":"names.parquet","partitionValues":{},"size":%d,"modificationTime":0,"dataChange":true}}
`, schema, must(os.Stat(path)).Size())
	check(os.WriteFile(filepath.Join(dir, "_delta_log", "00000000000000000000.json"), []byte(commit), 0o666))
}

func TestTheRowDigestIgnoresOrderButNotDuplicates(t *testing.T) {
	dir := t.TempDir()
	writeNames(dir, "a", "m", "m", "z")
	m := migrateTable(t, "delta", dir)
	options := verify.Options{Depth: verify.Rows, Baseline: m.baseline(verify.Rows)}
	writeNames(dir, "m", "z", "m", "a")
	expect(t, m.verify(options), verify.Identical, 1)
	writeNames(dir, "a", "n", "n", "z")
	expect(t, m.verify(verify.Options{Baseline: options.Baseline}), verify.Identical, 1)
	expectFirst(t, m.verify(options), "0", "history-changed")
}

func TestLoad(t *testing.T) {
	saved := must(json.Marshal(migrateFixture(t, deltaOrders).verify(verify.Options{})))
	utf16 := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(saved))
	for _, c := range []struct {
		content []byte
		refusal string
	}{
		{saved, ""}, {append([]byte("\uFEFF"), saved...), ""}, {utf16, ""},
		{saved[:len(saved)/2], "truncated"}, {nil, "truncated"},
		{[]byte(`{"format_version":"1","checksum":"a plan"}`), "not a verify result"},
		{[]byte(`{"format_version":"2","verdict":7}`), "upgrade xlate"},
	} {
		path := filepath.Join(t.TempDir(), "baseline.json")
		check(os.WriteFile(path, c.content, 0o666))
		switch result, err := verify.Load(path); {
		case c.refusal == "" && (err != nil || !bytes.Equal(must(json.Marshal(result)), saved)):
			t.Errorf("%.20q was not read back: %v", c.content, err)
		case c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal) || !strings.Contains(err.Error(), path)):
			t.Errorf("%.20q: want an error with the path and %q, got %v", c.content, c.refusal, err)
		}
	}
}

func TestABaselineWithNothingInCommonProvesNothing(t *testing.T) {
	m := migrateFixture(t, deltaOrders)
	baseline := m.verify(verify.Options{To: "1"})
	expect(t, m.verify(verify.Options{From: "2", Baseline: baseline}), verify.Inconclusive, 5, "baseline-unchecked")
}
