package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/synth"
)

const folderFiles = 100_000

//go:embed spark_jobs.py
var sparkJobs string

// compareFolder measures making an Iceberg table of a folder of plain Parquet files.
func (b *bench) compareFolder(ctx context.Context, out io.Writer) error {
	loadBefore := loadAverage()
	dir := filepath.Join(b.dir, "folder")
	files := max(folderFiles/b.shrink, 1)
	// Without its log, a Delta table of one append is a folder as Spark writes it.
	if _, err := synth.Generate(ctx, dir, synth.Spec{Format: history.Delta, Commits: 1, FilesPerCommit: files}); err != nil {
		return err
	}
	if err := os.RemoveAll(filepath.Join(dir, "_delta_log")); err != nil {
		return err
	}
	var ours, calls runs
	for round := range b.runs {
		log.Printf("folder: round %d", round+1)
		c, err := b.runFolder(ctx, dir, files)
		if err != nil {
			return err
		}
		ours = append(ours, c)
		if b.spark == "" || b.sparkJars == "" || round >= b.peerRuns {
			continue
		}
		c, err = b.runAddFiles(ctx, dir, files)
		if err != nil {
			return err
		}
		calls = append(calls, c)
	}
	_, err := io.WriteString(out, report{config: b.config, loadBefore: loadBefore}.heading()+folderReport(files, ours, calls))
	return err
}

// runFolder leaves the folder as it found it.
func (b *bench) runFolder(ctx context.Context, dir string, files int) (cost, error) {
	t := &table{direction: direction{history.Parquet, history.Iceberg}, dir: dir}
	c, err := b.runXlate(ctx, t)
	if err != nil {
		return c, err
	}
	// It exits with 0 only if the tables are identical.
	_, output, err := b.measure(ctx, b.xlate, "verify", "--plan", t.planFile(), "--output", "json")
	if err != nil {
		return c, err
	}
	var verified struct {
		Footers int `json:"footers_read"`
	}
	if err := json.Unmarshal(output, &verified); err != nil || verified.Footers != files {
		return c, fmt.Errorf("xlate verify did not check %d files:\n%s", files, excerpt(output))
	}
	c.Written, err = takeAway(filepath.Join(dir, xlateRoot))
	return c, err
}

// runAddFiles returns the time of the call alone, without Spark's start-up, and the memory of its Java alone.
func (b *bench) runAddFiles(ctx context.Context, dir string, files int) (cost, error) {
	warehouse := filepath.Join(b.dir, "peer")
	_, output, err := b.measure(ctx, b.spark, "-c", sparkJobs, "add-files", b.sparkJars, warehouse, dir, synth.PartitionColumn)
	if err != nil {
		return cost{}, err
	}
	var call struct {
		Seconds float64
		Files   int
		Peak    int64
	}
	if err := json.Unmarshal(output, &call); err != nil || call.Files != files {
		return cost{}, fmt.Errorf("add_files did not report %d files:\n%s", files, excerpt(output))
	}
	written, err := takeAway(warehouse)
	return cost{Wall: time.Duration(call.Seconds * float64(time.Second)), Peak: call.Peak, Written: written}, err
}

func folderReport(files int, ours, calls runs) string {
	name := fmt.Sprint(files)
	costs := []string{"", "Files\t" + costHeader, name + "\t" + strings.Join(costRow("xlate plan + apply", ours), "\t")}
	speed := target{what: "speed against add_files", limit: 5, atLeast: true, lacks: "Spark (--spark, --spark-jars)"}
	memory := target{what: "its memory / xlate's", limit: 10, atLeast: true, lacks: speed.lacks}
	if len(calls) > 0 {
		call := calls.median()
		const row = "%s\tSpark's add_files\t%s\t\t\t%d\t%.1f\t"
		costs = append(costs, fmt.Sprintf(row, name, seconds(call.Wall), call.Peak/1e6, ratio(call.Written, 1e6)))
		speed.value, speed.lacks = ratio(call.Wall, ours.median().Wall), ""
		memory.value, memory.lacks = ratio(call.Peak, ours.median().Peak), ""
	}
	var text strings.Builder
	writeColumns(&text, costs)
	writeColumns(&text, []string{"", "Files\tRatio\tMeasured\tTarget\t", speed.line(name), memory.line(name)})
	return text.String()
}
