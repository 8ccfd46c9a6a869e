package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/xlate-tables/xlate/internal/terminal"
	"github.com/xlate-tables/xlate/plans"
)

const chartBins = 60

// metadataOnly stands for the operation of a version that changes no file, which a plan calls an append.
const metadataOnly = "metadata"

var chartOperations = [...]string{
	plans.OperationAppend,
	plans.OperationOverwrite,
	plans.OperationDelete,
	plans.OperationReplace,
	metadataOnly,
}

// chart counts a plan's versions in equal stretches of time, so its size does not depend on theirs.
type chart struct {
	from, to        time.Time
	Bins            [chartBins]chartBin
	Total           chartBin
	OmittedVersions int
	tallest         int
}

type chartBin struct {
	Counts        [len(chartOperations)]int
	SchemaChanges int
	Omitted       bool
	first, last   *plans.Version
}

// chartOf returns nil for a history that has no length in time.
func chartOf(plan *plans.Plan) *chart {
	var times []time.Time
	for _, v := range plan.Versions {
		times = append(times, v.SourceTime)
	}
	for _, run := range plan.Omitted {
		times = append(times, run.FirstTime, run.LastTime)
	}
	times = slices.DeleteFunc(times, time.Time.IsZero)
	if len(times) == 0 {
		return nil
	}
	c := &chart{from: slices.MinFunc(times, time.Time.Compare), to: slices.MaxFunc(times, time.Time.Compare)}
	if !c.to.After(c.from) {
		return nil
	}
	for i := range plan.Versions {
		v := &plan.Versions[i]
		bin := &c.Bins[c.binAt(v.SourceTime)]
		bin.count(v)
		c.Total.count(v)
		c.tallest = max(c.tallest, bin.versions())
	}
	for _, run := range plan.Omitted {
		c.OmittedVersions += run.Count
		for i := c.binAt(run.FirstTime); i <= c.binAt(run.LastTime); i++ {
			c.Bins[i].Omitted = true
		}
	}
	return c
}

func (c *chart) binAt(t time.Time) int {
	share := t.Sub(c.from).Seconds() / c.to.Sub(c.from).Seconds()
	return int(min(max(share*chartBins, 0), chartBins-1))
}

func (b *chartBin) count(v *plans.Version) {
	operation := v.Operation
	if v.FilesAdded+v.FilesRemoved+v.FilesUpdated == 0 {
		operation = metadataOnly
	}
	b.Counts[max(0, slices.Index(chartOperations[:], operation))]++
	if v.SchemaChanged {
		b.SchemaChanges++
	}
	b.last = v
	if b.first == nil {
		b.first = v
	}
}

func (b *chartBin) versions() (total int) {
	for _, count := range b.Counts {
		total += count
	}
	return total
}

// Title describes the bin to a pointer that rests on it.
func (b *chartBin) Title() string {
	if b.first == nil {
		return ""
	}
	span := versionSpan(b.first.Source, b.last.Source)
	return terminal.Plain(fmt.Sprintf("%s from %s (%s)", counted(b.versions(), "version"), planTime(b.first.SourceTime), span))
}

// Operation names an index of Counts.
func (c *chart) Operation(i int) string { return chartOperations[i] }

// Percent is a count's share of the tallest bar.
func (c *chart) Percent(count int) string {
	return fmt.Sprintf("%.1f", 100*float64(count)/float64(c.tallest))
}

// From labels the start of the axis.
func (c *chart) From() string { return planTime(c.from) }

// To labels the end of the axis.
func (c *chart) To() string { return planTime(c.to) }

// Scale says what the bars measure.
func (c *chart) Scale() string {
	span := "under a second"
	if c.to.Sub(c.from) >= time.Second {
		span = strings.TrimSpace(humanize.RelTime(c.from, c.to, "", ""))
	}
	return fmt.Sprintf("Versions over time (%s); the tallest bar is %s", span, counted(c.tallest, "version"))
}

// text draws a lane of bars for each operation.
func (c *chart) text() string {
	bars := []rune(" ▁▂▃▄▅▆▇█")
	var out strings.Builder
	lane := func(name string, total int, mark func(chartBin) rune) {
		if total == 0 {
			return
		}
		fmt.Fprintf(&out, "%-10s|", name)
		for _, bin := range c.Bins {
			out.WriteRune(mark(bin))
		}
		fmt.Fprintf(&out, "| %s\n", number(total))
	}
	for i, total := range c.Total.Counts {
		lane(c.Operation(i), total, func(bin chartBin) rune {
			return bars[(bin.Counts[i]*(len(bars)-1)+c.tallest-1)/c.tallest]
		})
	}
	lane("schema", c.Total.SchemaChanges, func(bin chartBin) rune { return markIf(bin.SchemaChanges > 0, '^') })
	lane("left out", c.OmittedVersions, func(bin chartBin) rune { return markIf(bin.Omitted, '/') })
	fmt.Fprintf(&out, "%11s%-*s%*s\n", "", chartBins/2, c.From(), chartBins/2, c.To())
	return out.String()
}

func markIf(set bool, mark rune) rune {
	if set {
		return mark
	}
	return ' '
}
