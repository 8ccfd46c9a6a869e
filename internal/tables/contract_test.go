package tables_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/source"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/plans"
)

// TestSourceContract holds every entry of the list to what planning assumes, on each of its fixtures.
func TestSourceContract(t *testing.T) {
	for _, format := range tables.Sources {
		info := format.Info()
		names := fixture.Names(t, string(info.Format))
		if len(names) == 0 || info.Title == "" || info.JobsToStop == "" || info.Harms == "" || info.UsualTarget == info.Format {
			t.Errorf("%s needs fixtures and a whole Info: %+v", info.Format, info)
		}
		if must(format.Detect(t.Context(), storage.New(), t.TempDir()))(t) {
			t.Errorf("%s is detected in an empty folder", info.Format)
		}
		for _, name := range names {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				checkSource(t, format, fixture.Extract(t, name))
			})
		}
	}
}

func checkSource(t *testing.T, format source.Format, table fixture.Table) {
	ctx, info := t.Context(), format.Info()
	readOnly := storage.Confine(storage.New(), table.Root)
	found := must(tables.Detect(ctx, readOnly, table.Dir, tables.Sources))(t)
	name := table.Dir
	if info.Folder == "" {
		found = append(found, must(tables.DetectUnlogged(ctx, readOnly, table.Dir))(t))
		name = string(info.Format) + ":" + name
	}
	if !slices.Equal(found, []history.Format{info.Format}) {
		t.Fatalf("detected as %v", found)
	}
	options := tables.Options{Options: plans.Options{RewritePrefixes: []plans.Rewrite{{Old: table.RecordedRoot, New: table.Root}}}}
	open := func(ref string) history.Source {
		return must(tables.Open(ctx, readOnly, must(tables.ParseRef(ref))(t), options))(t)
	}
	opened := open(name)
	described := opened.Table()
	if described.Format != info.Format || described.ID == "" || described.Location != table.Dir {
		t.Errorf("the table is described as %+v", described)
	}

	marks, states := replay(t, opened, info)
	if !marks[len(marks)-1].Same(described.Head) {
		t.Errorf("the last version is %v, and the head %v", marks[len(marks)-1], described.Head)
	}
	for how, other := range map[string]history.Source{"again": opened, "by its Ref": open(described.Ref), "followed": opened.Follow(nil)} {
		if _, again := replay(t, other, info); !slices.Equal(again, states) {
			t.Errorf("read %s, the table has other versions", how)
		}
	}
	options.Independent = true
	verifiers := open(name)
	for i, mark := range marks {
		checkResuming(t, opened, mark, states[i])
		checkPartial(t, opened, mark)
		checkPartial(t, verifiers, mark)
		if must(opened.Undone(ctx, []history.Mark{mark}))(t)[mark.ID] {
			t.Errorf("version %s is both kept and undone", mark.ID)
		}
	}
	if len(format.Travel(described.Head.ID, false, source.Options{}).Options) == 0 {
		t.Error("nothing picks a past version in Spark")
	}

	absent := history.Mark{ID: "19990101000000000", Time: time.Unix(915148800, 0)}
	if err := firstError(ctx, opened, history.Scan{From: absent}); !errors.Is(err, history.ErrVersionGone) {
		t.Errorf("a scan from a version that it never had: %v", err)
	}
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if err := firstError(cancelled, open(name), history.Scan{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled scan: %v", err)
	}
}

func firstError(ctx context.Context, table history.Source, scan history.Scan) error {
	for _, err := range table.Versions(ctx, scan) {
		if err != nil {
			return err
		}
	}
	return nil
}

type liveFiles map[string]string

func (l liveFiles) add(file *history.File) {
	l[file.Path] = fmt.Sprint(file.Path, file.Size, history.DeletesID(file.Deletes))
}

func (l liveFiles) describe(v *history.Version) string {
	return fmt.Sprint(v.ID, v.Schema.Fingerprint(), slices.Sorted(maps.Values(l)))
}

// replay checks each version, and describes the state after it.
func replay(t *testing.T, table history.Source, info history.FormatInfo) (marks []history.Mark, states []string) {
	live := liveFiles{}
	for v, err := range table.Versions(t.Context(), history.Scan{}) {
		must(v, err)(t)
		if v.Whole != (len(marks) == 0) || v.Time.Location() != time.UTC || !v.Time.Equal(v.Time.Truncate(time.Millisecond)) {
			t.Errorf("version %s, number %d, has Whole %t and the time %s", v.ID, len(marks), v.Whole, v.Time)
		}
		for _, file := range v.Removed {
			if live[file.Path] == "" {
				t.Errorf("version %s removes %s, which is not live", v.ID, file.Path)
			}
			delete(live, file.Path)
		}
		for _, file := range v.Added {
			if live[file.Path] != "" || file.Path != storage.Canonical(file.Path) || !storage.IsAbsolute(file.Path) {
				t.Errorf("version %s adds %s, which is live already or not canonical", v.ID, file.Path)
			}
			live.add(file)
		}
		checkKeys(t, v.Schema, info)
		marks = append(marks, v.Mark)
		states = append(states, live.describe(v))
	}
	return marks, states
}

func checkKeys(t *testing.T, schema *history.Schema, info history.FormatInfo) {
	seen := map[string]bool{}
	for column := range schema.Columns() {
		if column.Key == "" || seen[column.Key] || info.FieldIDs && column.Key != strconv.Itoa(int(column.ID)) {
			t.Errorf("column %s has the key %q and the id %d", column.Path, column.Key, column.ID)
		}
		seen[column.Key] = true
	}
}

func checkResuming(t *testing.T, table history.Source, from history.Mark, want string) {
	live := liveFiles{}
	for v, err := range table.Versions(t.Context(), history.Scan{From: from, Visit: live.add}) {
		if got := live.describe(must(v, err)(t)); got != want && len(v.Issues) == 0 {
			t.Errorf("a scan from %s starts with\n%s\nand not\n%s", from.ID, got, want)
		}
		return
	}
	t.Errorf("a scan from %s is empty", from.ID)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
