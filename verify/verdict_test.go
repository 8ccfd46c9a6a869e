package verify_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/xlate-tables/xlate/internal/audit"
	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

func TestEveryTranslatedFixtureIsIdentical(t *testing.T) {
	for _, direction := range [][2]string{
		{"delta", "iceberg"}, {"iceberg", "delta"}, {"hudi", "iceberg"}, {"hudi", "delta"}, {"paimon", "iceberg"}, {"paimon", "delta"},
	} {
		format, to := direction[0], direction[1]
		for _, name := range fixture.Names(t, format) {
			t.Run(name+" to "+to, func(t *testing.T) {
				t.Parallel()
				defer failOnPanic(t)
				table := fixture.Extract(t, name)
				options := plans.Options{RewritePrefixes: []plans.Rewrite{{Old: table.RecordedRoot, New: table.Root}}}
				options.Repair = name == "hudi/logs_only_v9" // which would have no version otherwise
				m := planTable(t, format, table.Dir, translate.Request{To: to, Options: options})
				if len(m.plan.Blockers()) > 0 {
					t.Skip("it has no exact translation")
				}
				m.apply()
				for _, depth := range []verify.Depth{verify.Files, verify.Rows} {
					options := verify.Options{Depth: depth}
					if m.plan.LeavesHeadOut() {
						options.To = m.plan.Versions[len(m.plan.Versions)-1].Source
					}
					result := must(verify.Plan(t.Context(), m.plan, options))
					if result.Verdict != verify.Identical || result.VersionsCompared != len(m.plan.Versions) {
						t.Fatalf(
							"depth %s: %s in %d of %d versions: %+v %+v",
							depth,
							result.Verdict,
							result.VersionsCompared,
							len(m.plan.Versions),
							result.Differences,
							result.Uncompared,
						)
					}
					expectEngineCounts(t, result, table.Versions)
				}
			})
		}
	}
}

func expectEngineCounts(t *testing.T, result *verify.Result, engine []fixture.Version) {
	for _, v := range result.Versions {
		at := slices.IndexFunc(engine, func(e fixture.Version) bool { return e.ID == v.Source && e.Unreadable == "" })
		if at >= 0 && v.TargetRows != nil && v.TargetRows.Count != int64(len(engine[at].Rows)) {
			t.Errorf("version %s has %d rows, and the engine read %d", v.Source, v.TargetRows.Count, len(engine[at].Rows))
		}
	}
}

func (m *migration) keepTargetVersions(count int) {
	m.rewrite(func(states []*state) []*state { return states[:count] })
}

func TestALaggingTarget(t *testing.T) {
	m := migrateFixture(t, deltaOrders)
	m.keepTargetVersions(5)
	expect(t, m.verify(verify.Options{}), verify.Identical, 5, "lag", "lag")
	expectFirst(t, m.verify(verify.Options{RequireCurrent: true}), "5", "lag")
	expectFirst(t, m.verify(verify.Options{Latest: true}), "6", "file-missing")
	expect(t, m.verify(verify.Options{From: "5"}), verify.Inconclusive, 0, "lag", "lag")
	expectFirst(t, must(verify.Plan(t.Context(), m.plan, verify.Options{})), "5", "version-missing")
}

func TestScope(t *testing.T) {
	m := migrateFixture(t, deltaOrders)
	editOne(func(s *state) { delete(s.files, s.editFile(hasRows).Path) })(m, 1)
	expect(t, m.verify(verify.Options{Latest: true, Depth: verify.Rows}), verify.Identical, 1)
	expect(t, m.verify(verify.Options{From: "3", To: "5"}), verify.Identical, 3)
	expect(t, m.verify(verify.Options{To: "0"}), verify.Identical, 1)
	var statuses []verify.Verdict
	for _, v := range m.verify(verify.Options{To: "3"}).Versions {
		statuses = append(statuses, v.Status)
	}
	if statuses[0] != verify.Identical || statuses[1] != verify.Different || statuses[3] != verify.Identical {
		t.Errorf("a difference that ends should leave later versions identical, got %v", statuses)
	}
}

func TestLatestChecksTheStatisticsOfAFileWithLaterDeletes(t *testing.T) {
	m := migrateFixture(t, deltaOrders)
	m.rewrite(func(states []*state) []*state {
		for _, s := range states {
			for path, file := range s.files {
				if states[6].files[path] != nil && states[6].files[path].Deletes != nil && file.Deletes == nil {
					file.Stats = history.StatsList{
						{Key: s.Schema.Fields[0].Key, Lower: history.IntValue(-2), Upper: history.IntValue(-1), NaNs: history.Unknown},
					}
				}
			}
		}
		return states
	})
	expectFirst(t, m.verify(verify.Options{Latest: true}), "6", "bounds")
}

func TestABoundMayExcludeDeletedRowsOnlyWhileTheyStayDeleted(t *testing.T) {
	dir := t.TempDir()
	writeNames(dir, "a", "z")
	m := migrateTable(t, "delta", dir)
	for version := 1; version <= 600; version++ { // more than one batch of checks
		check(os.WriteFile(m.deltaCommit(version), []byte(`{"commitInfo":{"operation":"WRITE"}}`), 0o666))
	}
	m.translateAfresh()
	m.rewrite(func(states []*state) []*state {
		file := states[0].editFile(hasRows)
		file.Stats = history.StatsList{
			{Key: states[0].Schema.Fields[0].Key, Lower: history.BytesValue("a"), Upper: history.BytesValue("b"), NaNs: history.Unknown},
		}
		revived := *file
		file.Deletes = history.LoadedDeletes{Name: "z", Bitmap: roaring64.BitmapOf(1)}
		for _, s := range states {
			s.files[file.Path] = file
		}
		states[600].files[file.Path] = &revived
		return states
	})
	result := m.verify(verify.Options{})
	if n := len(result.Differences); n != 2 || result.Differences[0].Kind != "deletes" || result.Differences[1].Kind != "bounds" || result.Differences[1].Source != "600" {
		t.Errorf("got %+v", result.Differences)
	}
}

func TestFilesThatAreGone(t *testing.T) {
	m := migrateFixture(t, hudiWrites)
	states := m.states(m.plan.Target.Table)
	retired := missingFrom(states[1].files, states[0].files)[0]
	check(os.Remove(retired.Path))
	if result := m.verify(verify.Options{}); result.Verdict != verify.Identical || result.VersionsCompared != 5 || result.Uncompared[0].Reason != "vacuumed" {
		t.Errorf("a cleaned file should excuse its version: %+v", result)
	}

	m = migrateFixture(t, "delta/plain")
	states = m.states(m.plan.Target.Table)
	check(os.Remove(history.SortedFiles(states[len(states)-1].files)[0].Path))
	result := m.verify(verify.Options{})
	if last := result.Uncompared[len(result.Uncompared)-1]; result.Verdict != verify.Inconclusive || last.Reason != "files-missing" || last.Excused {
		t.Errorf("a file that the head needs is neither a mismatch nor proof: %+v", result)
	}
	expect(t, m.verify(verify.Options{Depth: verify.Metadata}), verify.Identical, len(states))
}

func TestVersionsThatTheSourceHasRetired(t *testing.T) {
	dir := t.TempDir()
	spec := synth.Spec{Format: history.Delta, Commits: 3, FilesPerCommit: 1}
	must(synth.Generate(t.Context(), dir, spec))
	spec.Commits = 5
	must(synth.Extend(t.Context(), dir, spec, 3))
	m := migrateTable(t, "delta", dir)
	check(errors.Join(os.Remove(m.deltaCommit(0)), os.Remove(m.deltaCommit(1))))
	expect(t, must(verify.Plan(t.Context(), m.plan, verify.Options{})), verify.Identical, 3, "retired", "retired")

	m = migrateFixture(t, icebergDeletes)
	for _, path := range must(filepath.Glob(filepath.Join(m.dir, "metadata", "*.metadata.json"))) {
		editJSONFile(path, func(metadata object) {
			log := metadata["snapshot-log"].([]any)
			metadata["snapshot-log"], metadata["snapshots"] = log[min(2, len(log)):], metadata["snapshots"].([]any)[min(2, len(log)):]
		})
	}
	expect(t, must(verify.Plan(t.Context(), m.plan, verify.Options{})), verify.Identical, 4, "retired", "retired")
}

func TestACommitThatTheSourceUndid(t *testing.T) {
	for _, table := range []string{hudiWrites, hudiToDelta} {
		m := migrateFixture(t, table)
		last := m.plan.Versions[5].Source
		for _, path := range must(filepath.Glob(filepath.Join(m.dir, ".hoodie", "timeline", last+"*"))) {
			check(os.Remove(path))
		}
		expectFirst(t, m.verify(verify.Options{}), m.plan.Versions[4].Source, "version-extra")
	}
}

func TestAfterACutover(t *testing.T) {
	m := migrateFixture(t, deltaOrders)
	m.plan.Target.Properties = map[string]string{history.PropertyCutover: "0123456789abcdef", audit.TakenNamesProperty: "amount"}
	m.rewrite(func(states []*state) []*state {
		own := *states[5]
		own.Time = states[6].Time.Add(time.Hour)
		own.Stamps = nil
		return append(states[1:], &own)
	})
	expect(t, m.verify(verify.Options{}), verify.Identical, 6, "cutover", "cutover")
	check(os.WriteFile(m.deltaCommit(7), []byte(`{"commitInfo":{"operation":"WRITE"}}`), 0o666))
	expectFirst(t, m.verify(verify.Options{}), "7", "lag")
}

func TestAPlanWithNoVersionsProvesNothing(t *testing.T) {
	dir := fixture.Extract(t, hudiWrites).Dir
	for _, path := range must(filepath.Glob(filepath.Join(dir, ".hoodie", "timeline", "2*"))) {
		check(os.Remove(path))
	}
	for _, path := range must(filepath.Glob(filepath.Join(dir, "*", "*.parquet"))) {
		check(os.Remove(path))
	}
	m := migrateTable(t, "hudi", dir)
	expect(t, must(verify.Plan(t.Context(), m.plan, verify.Options{})), verify.Inconclusive, 0)
}

func TestAHistoryTooLongToKeepIsReadAgain(t *testing.T) {
	dir := t.TempDir()
	summary := must(synth.Generate(
		t.Context(),
		dir,
		synth.Spec{Format: history.Delta, Commits: 30, FilesPerCommit: 30, Partitions: 3, Churn: true},
	))
	m := migrateTable(t, "delta", dir)
	kept := m.verify(verify.Options{Depth: verify.Rows})
	verify.HoldFileChanges(t, 10)
	again := m.verify(verify.Options{Depth: verify.Rows})
	expect(t, again, verify.Identical, 30)
	if !reflect.DeepEqual(kept.Versions, again.Versions) || again.Versions[29].TargetRows.Count != summary.LiveRows {
		t.Errorf("the head is %+v, and has %d rows", again.Versions[29], summary.LiveRows)
	}
}

func TestAHistoryGivesOneResultWithOrWithoutATemporaryFolder(t *testing.T) {
	dir := t.TempDir()
	must(synth.Generate(t.Context(), dir, synth.Spec{Format: history.Delta, Commits: 8, FilesPerCommit: 1001, Churn: true}))
	m := migrateTable(t, "delta", dir)
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	unused := time.Unix(0, 0)
	check(os.Chtimes(temporary, unused, unused))
	setAside := m.verify(verify.Options{})
	expect(t, setAside, verify.Identical, 8)
	if left := must(os.ReadDir(temporary)); len(left) > 0 || must(os.Stat(temporary)).ModTime().Equal(unused) {
		t.Errorf("the temporary folder was not used, or still holds %v", left)
	}
	check(os.Remove(temporary))
	if again := m.verify(verify.Options{}); !reflect.DeepEqual(setAside.Versions, again.Versions) {
		t.Errorf("got %+v, and then %+v", setAside.Versions, again.Versions)
	}
}

func TestAnAcceptedOmissionIsListed(t *testing.T) {
	m := migrateFixture(t, deltaOrders)
	omitWithStamp("versions-blocked")(m, 2)
	editOne(func(s *state) { s.stamp(history.StampApprovals, `[{"code":"versions-blocked","by":"reviewer"}]`) })(m, 5)
	expect(t, m.verify(verify.Options{}), verify.Identical, 6, "omitted")

	m = migrateFixture(t, "iceberg/py_uuid")
	accepted := must(verify.Plan(t.Context(), m.plan, verify.Options{})).Accepted
	if !slices.ContainsFunc(accepted, func(n verify.Note) bool { return n.Code == "type-changed" }) {
		t.Errorf("the changed type is not among the accepted losses: %v", accepted)
	}
	accepted = m.verify(verify.Options{}).Accepted
	if !slices.ContainsFunc(accepted, func(n verify.Note) bool {
		return n.Code == "type-changed" && strings.Contains(n.Message, "by reviewer")
	}) {
		t.Errorf("the stamps do not give the accepted losses: %v", accepted)
	}
}

func TestEqualityDeletesNeedFiles(t *testing.T) {
	m := migrateFixture(t, "iceberg/flink_upserts")
	if result := m.verify(verify.Options{Depth: verify.Metadata}); result.Verdict != verify.Inconclusive || result.Uncompared[0].Reason != "equality-deletes" {
		t.Errorf("got %s with %v", result.Verdict, result.Uncompared)
	}
}

func TestADifferenceIsExplained(t *testing.T) {
	m := migrateFixture(t, deltaOrders)
	m.rewrite(func(states []*state) []*state {
		for _, file := range history.SortedFiles(states[3].files) {
			if file.Deletes != nil {
				states[3].editFile(hasDeletes).Deletes = nil
			}
		}
		return states
	})
	result := m.verify(verify.Options{Depth: verify.Rows})
	d := expectFirst(t, result, "3", "deletes")
	if d.Rows != 2 || !strings.HasSuffix(d.File, ".parquet") || d.TargetValue != "0 deleted" || d.Samples != nil {
		t.Errorf("two revived rows, with no values shown, were explained as %+v", d)
	}
	d = expectFirst(t, result, "3", "rows")
	if d.Detail != "The source gives 8 rows and the target 10." {
		t.Errorf("got %q", d.Detail)
	}
	for _, depth := range depths {
		d = expectFirst(t, m.verify(verify.Options{Depth: depth, ShowRows: true}), "3", "deletes")
		if len(d.Samples) == 0 || !strings.Contains(d.Samples[0], "source deleted, target {order_id=") {
			t.Errorf("depth %s: samples are %q", depth, d.Samples)
		}
	}
}

func TestEachFileIsReadOnce(t *testing.T) {
	m := migrateFixture(t, deltaOrders)
	paths := map[string]bool{}
	readings := map[*history.File]bool{}
	for _, s := range m.states(m.plan.Source.Table) {
		for path, file := range s.files {
			paths[path], readings[file] = true, true
		}
	}
	if result := m.verify(verify.Options{Depth: verify.Metadata}); result.FootersRead+result.FilesDecoded != 0 {
		t.Errorf("depth metadata read %d footers and decoded %d files", result.FootersRead, result.FilesDecoded)
	}
	if result := m.verify(verify.Options{}); result.FootersRead != int64(len(paths)) || result.FilesDecoded != 0 {
		t.Errorf("depth files read %d footers and decoded %d of %d files", result.FootersRead, result.FilesDecoded, len(paths))
	}
	// The table renames a column, which makes no new reading, and deletes rows, which does.
	if result := m.verify(verify.Options{Depth: verify.Rows}); result.FilesDecoded != int64(len(readings)) {
		t.Errorf("depth rows decoded %d files for %d readings", result.FilesDecoded, len(readings))
	}
}

func TestRefusals(t *testing.T) {
	m := migrateFixture(t, deltaOrders)
	source, target := m.plan.Source.Table, m.plan.Target.Table
	for want, options := range map[string]verify.Options{
		"no depth \"deep\"":                {Depth: "deep"},
		"versions run from 0 to 6":         {From: "7"},
		"give the older one first":         {From: "4", To: "2"},
		"give one of: reader, commit-info": {Read: plans.Options{CommitTime: "wall"}},
		"takes no Options.From":            {Latest: true, To: "2"},
		"the baseline is not a result":     {Baseline: &verify.Result{}},
	} {
		if _, err := verify.Tables(t.Context(), source, target, options); !errors.Is(err, plans.ErrUsage) || !strings.Contains(err.Error(), want) {
			t.Errorf("want a usage error with %q, got %v", want, err)
		}
	}
	if _, err := verify.Tables(t.Context(), source, m.dir, verify.Options{}); !errors.Is(err, plans.ErrUsage) {
		t.Errorf("a table was compared with itself: %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := verify.Tables(cancelled, source, target, verify.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	edited := *m.plan
	edited.Versions = edited.Versions[:1]
	if _, err := verify.Plan(t.Context(), &edited, verify.Options{}); !errors.Is(err, plans.ErrEdited) {
		t.Errorf("edited plan: %v", err)
	}
	unapplied := must(translate.Plan(t.Context(), translate.Request{Source: source, To: "iceberg", Target: t.TempDir()}))
	if _, err := verify.Plan(t.Context(), unapplied, verify.Options{}); err == nil || !strings.Contains(err.Error(), "xlate apply") {
		t.Errorf("plan that was never applied: %v", err)
	}
}

func TestDamagedPagesAreAnErrorThatNamesTheFile(t *testing.T) {
	m := migrateFixture(t, deltaOrders)
	path := history.SortedFiles(m.states(m.plan.Source.Table)[0].files)[0].Path
	data := must(os.ReadFile(path))
	copy(data[4:], strings.Repeat("\xff", 60))
	check(os.WriteFile(path, data, 0o666))
	if _, err := verify.Plan(t.Context(), m.plan, verify.Options{Depth: verify.Rows}); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
}
