package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/internal/tables"
)

func resultOf(d direction, name string, actions int, ours cost, peer ...cost) *result {
	chosen, _ := choose(workloads, name)
	return &result{
		direction: d, workload: chosen[0], actions: actions, xlate: runs{{Wall: time.Hour}, ours, {}}, peerRuns: peer,
		verify: runs{{Wall: time.Second, Peak: 50e6}}, footers: footerTimes{count: 100, read: 50, library: time.Second, own: time.Second},
		floor: floorTimes{
			scanning: 100 * time.Millisecond, listing: 7 * time.Millisecond, statistics: 30 * time.Millisecond, footers: time.Second,
			sizing: 200 * time.Millisecond, compressing: 500 * time.Millisecond, writing: time.Second,
			printing: 3 * time.Millisecond, listingAll: 40 * time.Millisecond, rescanning: 5 * time.Millisecond,
		},
	}
}

func TestReportJudgesEachTarget(t *testing.T) {
	text := report{results: []*result{
		resultOf(deltaToIceberg, "long", 10_000, cost{Wall: 2 * time.Second, Peak: 100e6}, cost{Wall: 12 * time.Second, Peak: 400e6}),
		resultOf(deltaToIceberg, "step", 1000, cost{Wall: time.Second}, cost{Wall: 6 * time.Second}),
		resultOf(deltaToIceberg, "warm", 1000, cost{Wall: 80 * time.Millisecond, Verifying: 30 * time.Millisecond}),
		resultOf(deltaToIceberg, "churn", 5000, cost{Wall: 3 * time.Second}),
		resultOf(deltaToIceberg, "huge-wide", 1e6, cost{Wall: time.Second, Peak: 1.5e9}),
		resultOf(directions[2], "wide", 100_000, cost{Wall: 1500 * time.Millisecond}),
	}}.String()
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	for _, want := range []string{
		"XTable was not run: give the command of an installed one as --xtable.",
		"delta-iceberg long speed against XTable 6.00 at least 5 met",
		"delta-iceberg long memory against XTable 4.00 at least 5 MISSED",
		"delta-iceberg long verify's memory against XTable 8.00 at least 5 met",
		"delta-iceberg warm speed against XTable's step 75.00 at least 100 MISSED",
		"delta-iceberg warm speed against XTable's step, less verifying 120.00 at least 100 met",
		"delta-iceberg long 100 1.00 1.00 50 25%",
		"delta-iceberg long 100 7 30 1000 200 3 500 1000 40 5 2640 2970 2400",
		"delta-iceberg warm 100 7 30 1000 200 3 500 1000 40 5 2640 2970 4145 60",
		"hudi-iceberg wide 100 7 30 1000 200 3 500 1000 40 5 2640 3770",
		"delta-iceberg long verify / (2 x xlate + footers) 0.20 at most 1 met",
		"delta-iceberg churn time per file action / long's 3.00 at most 2 MISSED",
		"delta-iceberg huge-wide time per file / wide's at most 1.3 not measured: no run of wide",
		"delta-iceberg huge-wide peak memory, GB 1.50 at most 1 MISSED",
		"hudi-iceberg wide memory against XTable at least 10 not measured: no run of XTable",
	} {
		if !slices.Contains(lines, want) {
			t.Errorf("the report lacks %q:\n%s", want, text)
		}
	}
}

func TestUnknownWorkloadIsRefused(t *testing.T) {
	if _, err := parseFlags([]string{"--workloads", "long,tall"}); err == nil || !strings.Contains(err.Error(), `"tall"`) {
		t.Errorf("got %v", err)
	}
}

func TestCheckNoticesAShortTarget(t *testing.T) {
	ref := tables.Ref{Format: history.Delta, Location: t.TempDir()}
	whole, err := synth.Generate(t.Context(), ref.Location, synth.Spec{Format: ref.Format, Commits: 3, FilesPerCommit: 1})
	if err != nil {
		t.Fatal(err)
	}
	if err := checkTarget(t.Context(), ref, whole, tool{wholeHistory: true}); err != nil {
		t.Error(err)
	}
	moreFiles, moreBytes, moreVersions := whole, whole, whole
	moreFiles.LiveFiles++
	moreBytes.LiveBytes++
	moreVersions.Versions++
	for _, want := range []synth.Summary{moreFiles, moreBytes, moreVersions} {
		if checkTarget(t.Context(), ref, want, tool{wholeHistory: true}) == nil {
			t.Errorf("%+v passed as %+v", whole, want)
		}
	}
}

func TestAStepsFloorCoversOnlyWhatTheStepAdded(t *testing.T) {
	spec := synth.Spec{Format: history.Delta, Commits: 2, FilesPerCommit: 3}
	stepped := &table{direction: deltaToIceberg, dir: t.TempDir()}
	if _, err := synth.Generate(t.Context(), stepped.dir, spec); err != nil {
		t.Fatal(err)
	}
	before := stepped.inventory()
	spec.Commits++
	if _, err := synth.Extend(t.Context(), stepped.dir, spec, 2); err != nil {
		t.Fatal(err)
	}
	added := stepped.inventory().without(before)
	statistics, _, err := statisticsOf(t.Context(), storage.New(), stepped, added.data)
	if err != nil || len(added.source) != 1 || len(added.data) != 3 || len(statistics) != 3 {
		t.Errorf("got %v and the statistics of %d files: %v", added, len(statistics), err)
	}
}
