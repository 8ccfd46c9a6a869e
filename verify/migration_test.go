package verify_test

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/jsondoc"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/internal/targets"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

// migration is a table that a real engine wrote, and its translation on disk.
type migration struct {
	testing.TB
	dir  string
	plan *plans.Plan
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// failOnPanic keeps one case's failed set-up from ending all the others.
func failOnPanic(t testing.TB) {
	if cause := recover(); cause != nil {
		t.Fatal(cause)
	}
}

// migrateFixture takes a fixture's name, and " to FORMAT" after it for a target other than the usual one.
func migrateFixture(t testing.TB, name string) *migration {
	name, to, _ := strings.Cut(name, " to ")
	m := planTable(t, filepath.Dir(name), fixture.Extract(t, name).Dir, translate.Request{To: to})
	m.apply()
	return m
}

func migrateTable(t testing.TB, format, dir string) *migration {
	m := planTable(t, format, dir, translate.Request{})
	m.apply()
	return m
}

func planTable(t testing.TB, format, dir string, request translate.Request) *migration {
	usualTarget := map[string]string{"delta": "iceberg", "iceberg": "delta", "hudi": "iceberg"}
	request.Source = format + ":" + dir
	request.To = cmp.Or(request.To, usualTarget[format])
	return &migration{TB: t, dir: dir, plan: must(translate.Plan(t.Context(), request))}
}

func (m *migration) apply() {
	if codes := plans.Codes(m.plan.OpenDecisions()); len(codes) > 0 {
		check(m.plan.Approve(plans.Approval{By: "reviewer", Codes: codes}))
	}
	must(translate.Apply(m.Context(), m.plan))
}

func (m *migration) verify(options verify.Options) *verify.Result {
	m.Helper()
	result, err := verify.Tables(m.Context(), m.plan.Source.Table, m.plan.Target.Table, options)
	if err != nil {
		m.Fatal(err)
	}
	return result
}

func expect(t testing.TB, result *verify.Result, verdict verify.Verdict, compared int, reasons ...string) {
	t.Helper()
	var got []string
	for _, u := range result.Uncompared {
		got = append(got, u.Reason)
	}
	if result.Verdict != verdict || result.VersionsCompared != compared || !slices.Equal(got, reasons) {
		t.Fatalf("want %s with %d compared and %q not, got\n%s", verdict, compared, reasons, must(jsondoc.Marshal(result)))
	}
}

// state is all of a table at one version.
type state struct {
	history.Version
	files map[string]*history.File
}

// states reads a table's whole history, with its deletes loaded.
func (m *migration) states(table string) []*state {
	source := must(tables.Open(m.Context(), storage.New(), must(tables.ParseRef(table)), tables.Options{}))
	var states []*state
	live := map[string]*history.File{}
	for v, err := range source.Versions(m.Context(), history.Scan{}) {
		check(err)
		for _, file := range v.Removed {
			delete(live, file.Path)
		}
		for _, file := range v.Added {
			loaded := *file
			if file.Deletes != nil {
				loaded.Deletes = history.LoadedDeletes{Name: file.Deletes.ID(), Bitmap: must(file.Deletes.Positions(m.Context()))}
			}
			live[file.Path] = &loaded
		}
		states = append(states, &state{*v, maps.Clone(live)})
	}
	return states
}

// rewrite replaces the target with a valid table that holds an edited history.
// Stamps stay true unless the edit changes them.
func (m *migration) rewrite(edit func([]*state) []*state) {
	states := edit(m.states(m.plan.Target.Table))
	ref := must(tables.ParseRef(m.plan.Target.Table))
	check(os.RemoveAll(filepath.Join(
		ref.Location,
		map[history.Format]string{history.Delta: "_delta_log", history.Iceberg: "metadata"}[ref.Format],
	)))
	protocol := history.Protocol(m.plan.Target.Protocol)
	if ref.Format == history.Delta && !slices.Contains(protocol.Features, "deletionVectors") {
		protocol.DeltaReader = 3
		protocol.Features = slices.Sorted(slices.Values(append([]string{"deletionVectors"}, protocol.Features...)))
	}
	writer := must(must(targets.Open(m.Context(), tables.Place{Store: storage.New(), Ref: ref, SourceRoot: ref.Location})).Begin(m.Context(), history.Commit{
		Plan: "0123456789abcdef", Seed: m.plan.Source.ID, Protocol: protocol, Properties: m.plan.Target.Properties,
	}))
	defer writer.Close()
	var before map[string]*history.File
	for i, s := range states {
		v := s.Version
		v.Whole = i == 0
		v.Removed = missingFrom(s.files, before)
		v.Added = missingFrom(before, s.files)
		must(writer.Write(m.Context(), &v))
		before = s.files
	}
	check(writer.Publish(m.Context()))
}

func missingFrom(other, files map[string]*history.File) []*history.File {
	return slices.DeleteFunc(history.SortedFiles(files), func(f *history.File) bool { return other[f.Path] == f })
}

// editFile replaces the first file that qualifies with a copy, and returns the
// copy. New files come first, because writers keep an old file's entry as it was.
func (s *state) editFile(qualifies func(*history.File) bool) *history.File {
	var files []*history.File
	for _, added := range s.Added {
		files = append(files, s.files[added.Path])
	}
	files = append(files, history.SortedFiles(s.files)...)
	file := *files[slices.IndexFunc(files, qualifies)]
	file.Partition = slices.Clone(file.Partition)
	s.files[file.Path] = &file
	return &file
}

func hasRows(f *history.File) bool    { return f.Rows > 0 && f.Deletes == nil }
func hasDeletes(f *history.File) bool { return f.Deletes != nil }

// editStats changes the first column's statistics in one file.
func (s *state) editStats(edit func(*history.ColumnStats)) {
	file := s.editFile(func(f *history.File) bool { return hasRows(f) && f.Stats != nil })
	stats := file.Stats.AppendTo(nil)
	edit(&stats[slices.IndexFunc(stats, func(c history.ColumnStats) bool { return c.Key == s.Schema.Fields[0].Key })])
	file.Stats = history.StatsList(stats)
}

func (s *state) editDeletes(qualifies func(*history.File) bool, edit func(deleted *roaring64.Bitmap, firstLive uint64)) {
	file := s.editFile(qualifies)
	deleted := roaring64.New()
	if file.Deletes != nil {
		deleted = file.Deletes.(history.LoadedDeletes).Bitmap.Clone()
	}
	edit(deleted, roaring64.Flip(deleted, 0, uint64(file.Rows)).Minimum())
	file.Deletes = nil
	if !deleted.IsEmpty() {
		file.Deletes = history.LoadedDeletes{Name: "edited", Bitmap: deleted}
	}
}

func (s *state) editFields(edit func([]history.Field) []history.Field) {
	schema := *s.Schema
	schema.Fields = edit(slices.Clone(schema.Fields))
	s.Schema = &schema
}

func (s *state) stamp(key, value string) {
	s.Stamps = maps.Clone(s.Stamps)
	s.Stamps[key] = value
	if value == "" {
		delete(s.Stamps, key)
	}
}
