package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

type report struct {
	config
	loadBefore string
	startUp    cost
	results    []*result
}

func (r report) heading() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s/%s, %d cores, %s. Median of %d runs, and %d of a peer. Load average: %s before, %s after.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), r.runs, min(r.peerRuns, r.runs), r.loadBefore, loadAverage())
	if r.shrink > 1 {
		fmt.Fprintf(&text, "The workloads were shrunk %d times, so the targets do not apply.\n", r.shrink)
	}
	return text.String()
}

const costHeader = "Program\tWall, s\tRange, s\tCPU, s\tPeak, MB\tWritten, MB\tFrom disk, MB"

func (r report) String() string {
	var text strings.Builder
	text.WriteString(r.heading())
	fmt.Fprintf(&text, "Starting xlate takes %d ms and %d MB.\n", r.startUp.Wall.Milliseconds(), r.startUp.Peak/1e6)
	if r.xtable == "" {
		text.WriteString("XTable was not run: give the command of an installed one as --xtable.\n")
	}
	if r.icebergJars == "" {
		text.WriteString("Iceberg's action was not run: give the folder of its jars as --iceberg-jars.\n")
	}
	r.writeTable(&text, costHeader, costRows)
	r.writeTable(&text,
		"Footers\tOne read by parquet-go, s\tBy xlate's reader, s\tRead by plan + apply\tTheir share of its time",
		footerRows)
	r.writeTable(&text,
		"Floor, ms: scanning\tListing\tStatistics\tFooters\tSizing\tPrinting\tCompressing\tWriting\t"+
			"Listing all\tRescanning\tEach input once\tWith apply\tWith verifying\tAllowed",
		r.floorRows)
	r.writeTable(&text, "Ratio\tMeasured\tTarget\t", func(one *result) (rows [][]string) {
		for _, t := range targetsOf(one, r.results) {
			rows = append(rows, t.cells())
		}
		return rows
	})
	return text.String()
}

func (r report) writeTable(text *strings.Builder, header string, rowsOf func(*result) [][]string) {
	rows := []string{"", "Direction\tWorkload\t" + header}
	for _, one := range r.results {
		for _, cells := range rowsOf(one) {
			rows = append(rows, one.direction.String()+"\t"+one.name+"\t"+strings.Join(cells, "\t"))
		}
	}
	writeColumns(text, rows)
}

func writeColumns(text *strings.Builder, rows []string) {
	columns := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(columns, strings.Join(rows, "\n")) // a strings.Builder takes every write
	_ = columns.Flush()
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f", d.Seconds()) }

// costRow is nil for a program that was not run.
func costRow(name string, all runs) []string {
	if len(all) == 0 {
		return nil
	}
	c := all.median()
	sorted := all.sorted()
	spread := ""
	if len(all) > 1 {
		spread = seconds(sorted[0].Wall) + "-" + seconds(sorted[len(all)-1].Wall)
	}
	written := fmt.Sprintf("%.1f", ratio(c.Written, 1e6))
	return []string{name, seconds(c.Wall), spread, seconds(c.CPU), fmt.Sprint(c.Peak / 1e6), written, fmt.Sprint(c.Fetched / 1e6)}
}

func costRows(r *result) [][]string {
	ours := costRow("xlate plan + apply", r.xlate)
	if r.warm {
		const name, peak = 0, 4
		ours[name], ours[peak] = fmt.Sprintf("xlate sync, %s s of it verifying", seconds(r.xlate.median().Verifying)), ""
	}
	rows := [][]string{ours, costRow(r.peer, r.peerRuns), costRow("xlate verify", r.verify)}
	return slices.DeleteFunc(rows, func(row []string) bool { return row == nil })
}

func footerRows(r *result) [][]string {
	if r.footers.count == 0 {
		return nil
	}
	f := r.footers
	share := 100 * ratio(f.own, r.xlate.median().Wall) * ratio(f.read, int64(f.count))
	return [][]string{{fmt.Sprint(f.count), seconds(f.library), seconds(f.own), fmt.Sprint(f.read), fmt.Sprintf("%.0f%%", share)}}
}

func (r report) floorRows(one *result) [][]string {
	if !one.hasFloor() {
		return nil
	}
	f := one.floor
	once, applied, verified := one.floors()
	var row []string
	parts := []time.Duration{
		f.scanning, f.listing, f.statistics, f.footers, f.sizing, f.printing, f.compressing, f.writing, f.listingAll, f.rescanning,
	}
	for _, part := range append(parts, once, applied) {
		row = append(row, milliseconds(part))
	}
	compared := one
	faster := one.faster
	withVerifying := ""
	if one.warm {
		compared = find(r.results, one.direction, "step")
		faster = warmFaster
		withVerifying = milliseconds(verified)
	}
	allowed := ""
	if compared != nil && len(compared.peerRuns) > 0 {
		allowed = milliseconds(time.Duration(float64(compared.peerRuns.median().Wall) / faster))
	}
	return [][]string{append(row, withVerifying, allowed)}
}

func milliseconds(d time.Duration) string {
	return fmt.Sprint(d.Round(time.Millisecond).Milliseconds())
}

func loadAverage() string {
	text, err := os.ReadFile("/proc/loadavg")
	if err != nil {
		return "unknown"
	}
	lastMinute, _, _ := strings.Cut(string(text), " ")
	return lastMinute
}
