package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// repairResult is what repairing a table cost, and what its peer did.
type repairResult struct {
	repairTable
	size        int64
	xlate, peer runs
	// job is the peer's time without its start-up.
	job runs
}

// compareRepairs measures --repair, apart from the other workloads, whose cost follows metadata and not data.
func (b *bench) compareRepairs(ctx context.Context, out io.Writer) error {
	loadBefore := loadAverage()
	var results []*repairResult
	for _, t := range []repairTable{relabelTable, reencodeTable} {
		result, err := b.compareRepair(ctx, t)
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		results = append(results, result)
	}
	_, err := io.WriteString(out, report{config: b.config, loadBefore: loadBefore}.heading()+repairReport(results))
	return err
}

func (b *bench) compareRepair(ctx context.Context, t repairTable) (*repairResult, error) {
	log.Printf("%s: generating", t.name)
	dir := filepath.Join(b.dir, t.name)
	defer func() { _ = os.RemoveAll(dir) }()
	rows := max(repairRows/b.shrink, 1)
	files, err := t.generate(dir, rows)
	if err != nil {
		return nil, err
	}
	result := &repairResult{repairTable: t}
	if result.size, err = sizeOf(dir); err != nil {
		return nil, err
	}
	for round := range b.runs {
		log.Printf("%s: round %d", t.name, round+1)
		ours, err := b.runRepair(ctx, dir, files, round == b.runs-1)
		if err != nil {
			return nil, err
		}
		result.xlate = append(result.xlate, ours)
		switch {
		case t.mapped:
			err = b.runCopy(ctx, files, result)
		case b.spark != "" && round < b.peerRuns:
			err = b.runSparkRewrite(ctx, files, repairFiles*rows, result)
		}
		if err != nil {
			return nil, err
		}
	}
	return result, nil
}

// warm reads the files, so that no program pays for the one before it having pushed them out of memory.
func warm(files []string) error {
	for _, path := range files {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// runRepair leaves the table as it found it.
func (b *bench) runRepair(ctx context.Context, dir string, files []string, compareRows bool) (cost, error) {
	plan := dir + ".plan.json"
	planning, _, err := b.measure(ctx,
		b.xlate, "plan", "delta:"+dir, "--to", "iceberg", "--repair", "--accept", "files-rewritten", "--out", plan)
	if err != nil {
		return cost{}, err
	}
	if err := warm(files); err != nil {
		return cost{}, err
	}
	applying, _, err := b.measure(ctx, b.xlate, "apply", plan)
	if err != nil {
		return cost{}, err
	}
	target := filepath.Join(dir, xlateRoot)
	if copies, _ := filepath.Glob(filepath.Join(target, "data", "*.parquet")); len(copies) != len(files) {
		return cost{}, fmt.Errorf("xlate repaired %d of %d files", len(copies), len(files))
	}
	if compareRows {
		// It exits with 0 only if the tables are identical.
		if _, _, err := b.measure(ctx, b.xlate, "verify", "--plan", plan, "--depth", "rows"); err != nil {
			return cost{}, err
		}
	}
	applying.Written, err = takeAway(target)
	return planning.then(applying), err
}

// takeAway removes a folder, and returns the size of its files.
func takeAway(dir string) (int64, error) {
	size, err := sizeOf(dir)
	return size, errors.Join(err, os.RemoveAll(dir))
}

// runPeer runs a command that takes a folder to fill, and then the files.
func (b *bench) runPeer(ctx context.Context, files []string, result *repairResult, command ...string) (output []byte, _ error) {
	if err := warm(files); err != nil {
		return nil, err
	}
	folder := filepath.Join(b.dir, "peer")
	c, output, err := b.measure(ctx, slices.Concat(command, []string{folder}, files)...)
	if err != nil {
		return nil, err
	}
	c.Written, err = takeAway(folder)
	result.peer = append(result.peer, c)
	return output, err
}

func (b *bench) runCopy(ctx context.Context, files []string, result *repairResult) error {
	_, err := b.runPeer(ctx, files, result, "sh", "-c", `mkdir "$0" && cp "$@" "$0" && sync "$0"/* "$0"`)
	return err
}

func (b *bench) runSparkRewrite(ctx context.Context, files []string, rows int, result *repairResult) error {
	output, err := b.runPeer(ctx, files, result, b.spark, "-c", sparkJobs, "rewrite")
	if err != nil {
		return err
	}
	var job struct {
		Seconds float64
		Rows    int
	}
	if err := json.Unmarshal(output, &job); err != nil || job.Rows != rows {
		return fmt.Errorf("the rewrite did not report %d rows:\n%s", rows, excerpt(output))
	}
	result.job = append(result.job, cost{Wall: time.Duration(job.Seconds * float64(time.Second))})
	return nil
}

func (r *repairResult) targets() []target {
	ours := r.xlate.median()
	if r.mapped {
		return []target{
			{what: "time / a durable copy's", value: ratio(ours.Wall, r.peer.median().Wall), limit: 1.5},
			{what: "peak memory, MB", value: ratio(ours.Peak, 1e6), limit: 200},
		}
	}
	speed := target{what: "speed against Spark's job", limit: 3, atLeast: true, lacks: "Spark (--spark)"}
	if len(r.job) > 0 {
		speed.value = ratio(r.job.median().Wall, ours.Wall)
		speed.lacks = ""
	}
	return []target{speed}
}

func repairReport(results []*repairResult) string {
	costs := []string{"", "Table\tMB\t" + costHeader}
	ratios := []string{"", "Table\tRatio\tMeasured\tTarget\t"}
	for _, r := range results {
		add := func(cells []string) {
			if cells != nil {
				costs = append(costs, fmt.Sprintf("%s\t%d\t%s", r.name, r.size/1e6, strings.Join(cells, "\t")))
			}
		}
		add(costRow("xlate plan + apply", r.xlate))
		if r.mapped {
			add(costRow("cp + sync", r.peer))
		} else if len(r.job) > 0 {
			// The system does not count Spark's Java into the Python that started it.
			written := fmt.Sprintf("%.1f", ratio(r.peer.median().Written, 1e6))
			add([]string{"Spark's job", seconds(r.job.median().Wall), "", "", "", written, ""})
			add([]string{"Spark's process", seconds(r.peer.median().Wall), "", "", "", "", ""})
		}
		for _, t := range r.targets() {
			ratios = append(ratios, t.line(r.name))
		}
	}
	var text strings.Builder
	writeColumns(&text, costs)
	writeColumns(&text, ratios)
	return text.String()
}
