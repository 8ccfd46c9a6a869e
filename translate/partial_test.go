package translate_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/iceberg/icebergwrite"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

// largeTable is synced, and has enough files for a sync to leave them unread.
type largeTable struct {
	dir     string
	spec    synth.Spec
	request translate.Request
}

func newLargeTable(t *testing.T, from history.Format, to string) *largeTable {
	t.Helper()
	return largeTableOf(t, synth.Spec{Format: from, Commits: 16, SinglesFrom: 16, FilesPerCommit: 1001, Churn: true}, to)
}

func largeTableOf(t *testing.T, spec synth.Spec, to string) *largeTable {
	t.Helper()
	l := &largeTable{dir: t.TempDir(), spec: spec}
	l.request = translate.Request{Source: string(spec.Format) + ":" + l.dir, To: to}
	must(synth.Generate(t.Context(), l.dir, l.spec))(t)
	applied(t.Context(), t, l.request)
	return l
}

func (l *largeTable) extend(t *testing.T, commits int) {
	t.Helper()
	l.spec.Commits += commits
	must(synth.Extend(t.Context(), l.dir, l.spec, l.spec.Commits-commits))(t)
}

func expectSameFiles(t *testing.T, plan *plans.Plan) {
	t.Helper()
	if result := must(verify.Plan(t.Context(), plan, verify.Options{Depth: verify.Metadata}))(t); result.Verdict != verify.Identical {
		t.Errorf("verdict %s: %+v", result.Verdict, result.Differences)
	}
}

// meteredStore counts the bytes that are read.
type meteredStore struct {
	storage.Store
	bytes atomic.Int64
}

func (s *meteredStore) Read(ctx context.Context, location string) ([]byte, error) {
	data, err := s.Store.Read(ctx, location)
	s.bytes.Add(int64(len(data)))
	return data, err
}

func (s *meteredStore) ReadAt(ctx context.Context, location string, offset, length int64) ([]byte, error) {
	s.bytes.Add(length)
	return s.Store.ReadAt(ctx, location, offset, length)
}

func TestSyncsOfALargeTableGiveTheVersionsOfOneRun(t *testing.T) {
	t.Parallel()
	for from, to := range map[history.Format]string{history.Delta: "iceberg", history.Iceberg: "delta", history.Hudi: "iceberg"} {
		t.Run(string(from), func(t *testing.T) {
			t.Parallel()
			table := newLargeTable(t, from, to)
			var plan *plans.Plan
			var versions []plans.Version
			for _, commits := range []int{1, 1, 1, 1, 10} { // a delete, an append, a delete, a compaction, and a mix
				table.extend(t, commits)
				plan = applied(t.Context(), t, table.request)
				expect(t, "read in part", plan.Target.Base.Partial, true)
				versions = append(versions, plan.Versions...)
			}
			expectSameFiles(t, plan)

			elsewhere := table.request
			elsewhere.Target = t.TempDir()
			elsewhere.SampleFooters = true
			whole := planned(t, elsewhere)
			expect(t, "versions", fmt.Sprint(versions), fmt.Sprint(whole.Versions[16:]))
			expect(t, "data", plan.Data, whole.Data)

			table.extend(t, 1)
			bytesRead := func(request translate.Request) int64 {
				store := &meteredStore{Store: storage.New()}
				must(translate.Plan(storage.With(t.Context(), store), request))(t)
				return store.bytes.Load()
			}
			everyFile := table.request
			everyFile.AllFooters = true
			if part, all := bytesRead(table.request), bytesRead(everyFile); from != history.Delta && 3*part > all {
				t.Errorf("planning one more file reads %d bytes, and with every file %d", part, all)
			}
		})
	}
}

func TestALargeDeltaTableIsNotTakenOnTrust(t *testing.T) {
	t.Parallel()
	table := newLargeTable(t, history.Delta, "iceberg")
	commit := func(version int64) string { return delta.CommitLocation(table.dir, version) }
	lines := slices.Collect(bytes.Lines(must(os.ReadFile(commit(14)))(t)))
	lastAdd := lines[len(lines)-1]

	check(t, os.WriteFile(commit(16), lastAdd, 0o666))
	plan := applied(t.Context(), t, table.request)
	expect(t, "read in part", plan.Target.Base.Partial, true)
	expect(t, "a live file that is added again", fmt.Sprint(plan.Versions[0].FilesAdded, plan.Versions[0].FilesUpdated), "0 1")
	expectSameFiles(t, plan)

	// As if the table were restored from a backup, and had another version 16.
	edit(t, commit(16), func(add []byte) []byte { return bytes.Replace(add, []byte(`{"add":`), []byte(`{"remove":`), 1) })
	check(t, os.WriteFile(commit(17), lines[len(lines)-2], 0o666))
	expect(t, "blockers", codesOf(planned(t, table.request), plans.Blocker), "rebuild-required")
}

func TestASyncOfALargeIcebergTableToHudiReadsNoOlderManifest(t *testing.T) {
	t.Parallel()
	table := largeTableOf(t, synth.Spec{Format: history.Iceberg, Commits: 11, SinglesFrom: 11, FilesPerCommit: 1001}, "hudi")
	older := must(filepath.Glob(filepath.Join(table.dir, "metadata", "*.avro")))(t)
	table.extend(t, 1)
	everyFile := table.request
	everyFile.AllFooters = true
	whole := planned(t, everyFile)

	store := beforeRead{storage.New(), func(location string) {
		if slices.Contains(older, location) && !strings.Contains(filepath.Base(location), "-snap-") {
			t.Errorf("%s was read", location)
		}
	}}
	options := translate.SyncOptions{Plans: t.TempDir()}
	part := must(translate.Plan(storage.With(t.Context(), store), table.request))(t)
	expect(t, "versions", fmt.Sprint(part.Versions, part.Data), fmt.Sprint(whole.Versions, whole.Data))
	status := must(translate.Sync(storage.With(t.Context(), store), table.request, options))(t)
	expect(t, "written and verified", fmt.Sprint(status.Written, " ", status.Verification), "1 identical")
	expectSameFiles(t, part)
	expectARepeatedFileToBlock(t, table)
}

func TestALargeIcebergTableThatListsAFileTwiceIsBlocked(t *testing.T) {
	t.Parallel()
	expectARepeatedFileToBlock(t, newLargeTable(t, history.Iceberg, "delta"))
}

func expectARepeatedFileToBlock(t *testing.T, table *largeTable) {
	t.Helper()
	ctx := t.Context()
	source := must(tables.Open(ctx, storage.New(), must(tables.ParseRef(table.request.Source))(t), tables.Options{}))(t)
	var again history.Version
	for v, err := range source.Versions(ctx, history.Scan{}) {
		again = *must(v, err)(t)
		break
	}
	again.Mark = history.Mark{ID: "again", Time: source.Table().Head.Time.Add(time.Minute)}
	again.Whole = false
	again.Added = again.Added[:1]
	own := icebergwrite.NewSpelledTarget(storage.New(), table.dir, "")
	writer := must(own.Begin(ctx, history.Commit{Base: must(own.State(ctx))(t), Plan: "again"}))(t)
	defer writer.Close()
	must(writer.Write(ctx, &again))(t)
	check(t, writer.Publish(ctx))

	expect(t, "blockers", codesOf(planned(t, table.request), plans.Blocker), "file-listed-twice")
}

func TestALargeHudiTableWithACommitInItsPastIsBlocked(t *testing.T) {
	t.Parallel()
	table := newLargeTable(t, history.Hudi, "iceberg")
	table.extend(t, 2)
	commits := must(filepath.Glob(filepath.Join(table.dir, ".hoodie", "*.commit")))(t)
	// A writer with a slow clock commits under an instant before the target's head.
	slow := strings.TrimSuffix(commits[10], "0.commit") + "1.commit"
	check(t, os.Rename(commits[len(commits)-1], slow))
	check(t, os.Chtimes(slow, time.Time{}, must(os.Stat(commits[10]))(t).ModTime()))

	expect(t, "blockers", codesOf(planned(t, table.request), plans.Blocker), "rebuild-required")
}

func TestAHudiWriteThatCompletesAmongAPlansVersionsMakesItStale(t *testing.T) {
	t.Parallel()
	for name, filesPerCommit := range map[string]int{"it drops a file of a large table": 1001, "it changes nothing": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			table := largeTableOf(t, synth.Spec{Format: history.Hudi, Commits: 11, SinglesFrom: 11, FilesPerCommit: filesPerCommit}, "iceberg")
			replaced := "{}"
			if filesPerCommit > 1 {
				file := firstMatch(t, table.dir, "region=*", "*.parquet")
				fileID, _, _ := strings.Cut(filepath.Base(file), "_")
				replaced = fmt.Sprintf("{%q:[%q]}", filepath.Base(filepath.Dir(file)), fileID)
			}
			commits := must(filepath.Glob(filepath.Join(table.dir, ".hoodie", "*.commit")))(t)
			slow := strings.TrimSuffix(commits[len(commits)-1], "0.commit") + "1.replacecommit"
			check(t, os.WriteFile(slow+".inflight", nil, 0o666))
			table.extend(t, 1)
			plan := planned(t, table.request)
			expect(t, "read in part", plan.Target.Base.Partial, filesPerCommit > 1)

			record := `{"partitionToWriteStats":{},"operationType":"DELETE_PARTITION","partitionToReplaceFileIds":` + replaced + "}"
			check(t, os.WriteFile(slow, []byte(record), 0o666))
			if _, err := translate.Apply(t.Context(), plan); !errors.Is(err, plans.ErrStale) {
				t.Errorf("apply gives the error %v", err)
			}
			expectSameFiles(t, applied(t.Context(), t, table.request))
		})
	}
}

func TestVerifyingALargeHudiTablesNewVersionsReadsNoOlderCommits(t *testing.T) {
	t.Parallel()
	table := newLargeTable(t, history.Hudi, "iceberg")
	verified := must(verify.Plan(t.Context(), planned(t, table.request), verify.Options{Depth: verify.Metadata}))(t)
	oldest := must(filepath.Glob(filepath.Join(table.dir, ".hoodie", "*.commit")))(t)[0]
	verifyNew := func(plan *plans.Plan) *verify.Result {
		after := verify.Options{After: &verified.Versions[len(verified.Versions)-1]}
		return must(verify.Plan(t.Context(), plan, after))(t)
	}
	for range 4 { // a delete, an append, a delete and a compaction
		table.extend(t, 1)
		plan := applied(t.Context(), t, table.request)
		check(t, os.Rename(oldest, oldest+".aside"))
		check(t, os.WriteFile(oldest, []byte("unreadable"), 0o666))
		verified = verifyNew(plan)
		check(t, os.Rename(oldest+".aside", oldest))
		expect(t, "verdict", verified.Verdict, verify.Identical)
	}

	// Hudi's readers take a file for part of a commit by its name alone, in whatever folder.
	table.extend(t, 1)
	plan := applied(t.Context(), t, table.request)
	files := must(filepath.Glob(filepath.Join(table.dir, "*", "*.parquet")))(t)
	stray := filepath.Join(filepath.Dir(files[0]), "stray-0_0-0-0_"+plan.Versions[0].Source+".parquet")
	check(t, os.Link(files[0], stray))
	expect(t, "verdict with a file that the commit does not name", verifyNew(plan).Verdict, verify.Different)
}

// partitionMeter counts the listings of partitions' folders.
type partitionMeter struct {
	storage.Store
	listings atomic.Int64
}

func (s *partitionMeter) List(ctx context.Context, dir string, interest storage.Interests) ([]storage.Object, error) {
	if strings.HasPrefix(storage.Base(dir), "region=") {
		s.listings.Add(1)
	}
	return s.Store.List(ctx, dir, interest)
}

func TestAnAppendToALargeHudiTableListsAPartitionOnceToPlanAndOnceToVerify(t *testing.T) {
	t.Parallel()
	table := largeTableOf(t, synth.Spec{Format: history.Hudi, Commits: 11, SinglesFrom: 11, FilesPerCommit: 1001}, "iceberg")
	verified := must(verify.Plan(t.Context(), planned(t, table.request), verify.Options{Depth: verify.Metadata}))(t)
	partitions := must(filepath.Glob(filepath.Join(table.dir, "region=*")))(t)
	table.extend(t, 1)
	store := &partitionMeter{Store: storage.New()}
	ctx := storage.With(t.Context(), store)

	plan := must(translate.Plan(ctx, table.request))(t)
	expect(t, "listings to plan", store.listings.Swap(0), 1)
	must(translate.Apply(ctx, plan))(t)
	expect(t, "listings to apply", store.listings.Swap(0), 0)
	result := must(verify.Plan(ctx, plan, verify.Options{After: &verified.Versions[len(verified.Versions)-1]}))(t)
	expect(t, "verdict", result.Verdict, verify.Identical)
	expect(t, "listings to verify", store.listings.Load(), int64(len(partitions)))
}

// checkpointMeter counts the bytes that are read of checkpoints.
type checkpointMeter struct {
	storage.Store
	bytes atomic.Int64
}

func (s *checkpointMeter) ReadAt(ctx context.Context, location string, offset, length int64) ([]byte, error) {
	if strings.Contains(location, ".checkpoint.") {
		s.bytes.Add(length)
	}
	return s.Store.ReadAt(ctx, location, offset, length)
}

func TestARunningSyncReadsACheckpointsPathsAgainOnlyForAFileInIt(t *testing.T) {
	t.Parallel()
	table := largeTableOf(t, synth.Spec{Format: history.Delta, Commits: 11, SinglesFrom: 11, FilesPerCommit: 1001}, "iceberg")
	store := &checkpointMeter{Store: storage.New()}
	ctx := storage.With(t.Context(), store)
	syncer := must(translate.NewSyncer(ctx, table.request, translate.SyncOptions{Plans: t.TempDir()}))(t)
	round := func() int64 {
		status := syncer.Round(ctx)
		check(t, status.Err)
		expect(t, "written and verified", fmt.Sprint(status.Written, " ", status.Verification), "1 identical")
		return store.bytes.Swap(0)
	}
	table.extend(t, 1)
	cold := round()
	readsPaths := func() bool { return 2*round() > cold }
	table.extend(t, 1)
	expect(t, "an append reads the paths", readsPaths(), false)

	lines := slices.Collect(bytes.Lines(must(os.ReadFile(delta.CommitLocation(table.dir, 5)))(t)))
	check(t, os.WriteFile(delta.CommitLocation(table.dir, 13), lines[len(lines)-1], 0o666))
	expect(t, "a live file that is added again reads the paths", readsPaths(), true)
	expectSameFiles(t, planned(t, table.request))
}
