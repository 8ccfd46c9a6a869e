package main

import (
	"path/filepath"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/translate"
)

type direction struct{ from, to history.Format }

func (d direction) String() string { return string(d.from) + "-" + string(d.to) }

var (
	deltaToIceberg = direction{history.Delta, history.Iceberg}
	directions     = []direction{deltaToIceberg, {history.Iceberg, history.Delta}, {history.Hudi, history.Iceberg}}
)

type workload struct {
	name           string
	commits, files int
	churn          bool
	// step times one further commit to a table that is synced already.
	step bool
	// warm takes the step in a sync that is running already, which also verifies it.
	warm bool
	// oneFile means that the step adds one file. A hundredth names the same step on a table with that share of the files.
	oneFile   bool
	hundredth string
	// peer is the tool to compare with, if any. xlate is to be faster and
	// smaller than it by these factors.
	peer            string
	faster, smaller float64
	// tenTimes names the workload that is a tenth of this one.
	tenTimes string
}

func (w workload) String() string { return w.name }

// hasFloor picks the workloads that must be many times faster than XTable on thousands of files, and a running sync.
func (w workload) hasFloor() bool { return w.peer == xtableName && !w.step || w.warm }

var workloads = []workload{
	{name: "thousand", commits: 1000, files: 1, peer: actionName, faster: 100, smaller: 10},
	{name: "long", commits: 10_000, files: 1, peer: xtableName, faster: 5, smaller: 5},
	{name: "churn", commits: 2000, files: 5, churn: true},
	{name: "wide", commits: 100, files: 1000, peer: xtableName, faster: 10, smaller: 10},
	{name: "step", commits: 100, files: 1000, step: true, peer: xtableName, faster: 20, smaller: 3},
	{name: "warm", commits: 100, files: 1000, step: true, warm: true},
	{name: "warm-one", commits: 100, files: 1000, step: true, warm: true, oneFile: true},
	{name: "one-on-wide", commits: 100, files: 1000, step: true, oneFile: true, hundredth: "one-on-few"},
	{name: "one-on-few", commits: 100, files: 10, step: true, oneFile: true},
	{name: "huge-long", commits: 100_000, files: 1, tenTimes: "long"},
	{name: "huge-wide", commits: 1000, files: 1000, tenTimes: "wide"},
}

// table is one tool's own copy of a workload.
type table struct {
	direction
	dir     string
	spec    synth.Spec
	summary synth.Summary
	synced  bool
	syncer  *translate.Syncer
	// beforeStep is what the table had before the step whose floor is measured.
	beforeStep inventory
}

// target returns the root of a translation, and the folder that holds its metadata.
func (t *table) target(icebergRoot string) (root, metadata string) {
	if t.to == history.Delta {
		return t.dir, filepath.Join(t.dir, "_delta_log")
	}
	root = filepath.Join(t.dir, icebergRoot)
	return root, filepath.Join(root, "metadata")
}
