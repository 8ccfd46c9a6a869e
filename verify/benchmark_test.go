//go:build unix

package verify_test

import (
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/verify"
)

func migrateSynthetic(b *testing.B, commits, filesPerCommit int) *migration {
	dir := b.TempDir()
	must(synth.Generate(b.Context(), dir, synth.Spec{Format: history.Delta, Commits: commits, FilesPerCommit: filesPerCommit}))
	return migrateTable(b, "delta", dir)
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// cost is the processor time of one run, in seconds, which other load disturbs least.
func (m *migration) cost(options verify.Options, versions int) float64 {
	runtime.GC()
	start := processorTime()
	expect(m, m.verify(options), verify.Identical, versions)
	return (processorTime() - start).Seconds()
}

// The last version alone is taken in two ways: the same table's head, and a
// table that got the same number of files in one commit.
func BenchmarkRowsOfAWholeHistory(b *testing.B) {
	long := migrateSynthetic(b, 1000, 1)
	single := migrateSynthetic(b, 1, 1000)
	var whole, head, oneCommit float64
	for b.Loop() {
		whole += long.cost(verify.Options{Depth: verify.Rows}, 1000)
		head += long.cost(verify.Options{Depth: verify.Rows, Latest: true}, 1)
		oneCommit += single.cost(verify.Options{Depth: verify.Rows}, 1)
	}
	b.ReportMetric(whole/head, "history/latest")
	b.ReportMetric(whole/oneCommit, "history/one-commit")
}

func BenchmarkMetadataGrowth(b *testing.B) {
	short := migrateSynthetic(b, 1000, 1)
	long := migrateSynthetic(b, 10_000, 1)
	var thousand, tenThousand float64
	for b.Loop() {
		thousand += short.cost(verify.Options{Depth: verify.Metadata}, 1000)
		tenThousand += long.cost(verify.Options{Depth: verify.Metadata}, 10_000)
	}
	b.ReportMetric(tenThousand/thousand, "10000/1000")
}
