package batch_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/batch"
)

func TestShowSaysWhatHasBeenApplied(t *testing.T) {
	l := newLake(t, "a", "b")
	l.plan()
	l.want(l.show(), counts{batch.Ready: 2})
	l.apply()
	l.want(l.show(), counts{batch.Applied: 2})

	l.check(os.RemoveAll(l.root + "/a/_iceberg"))
	l.plan()
	l.want(l.show(), counts{batch.Ready: 1, batch.Current: 1})
}

func TestApprovingKeepsAPlanPrivate(t *testing.T) {
	l := newLake(t, "a")
	file := filepath.Join(l.plans, l.plan().Tables[0].PlanFile)
	l.check(os.Chmod(file, 0o600))
	report, err := l.folder().Approve(l.ctx(), plans.Approval{By: "reviewer", At: time.Now()}, l.options)
	l.check(err)
	info, err := os.Stat(file)
	l.check(err)
	if !report.Tables[0].Approved || info.Mode().Perm() != 0o600 {
		t.Errorf("approved: %t, mode %v", report.Tables[0].Approved, info.Mode())
	}
}

func TestApprovingSkipsAPlanThatWasAppliedWithoutANote(t *testing.T) {
	l := newLake(t, "a", "b")
	l.plan()
	l.apply()
	notes, err := filepath.Glob(filepath.Join(l.plans, "status", "*.applied"))
	l.check(err)
	for _, note := range notes {
		l.check(os.Remove(note))
	}
	l.check(os.RemoveAll(l.root + "/b/_iceberg"))
	l.want(l.show(), counts{batch.Ready: 2})
	report, err := l.folder().Approve(l.ctx(), plans.Approval{By: "reviewer", At: time.Now()}, l.options)
	l.check(err)
	l.want(report, counts{batch.Applied: 1, batch.Ready: 1})
	for _, table := range report.Tables {
		if table.Approved != (table.Status == batch.Ready) {
			t.Errorf("%s is %s, and approved: %t", table.Source, table.Status, table.Approved)
		}
	}
}
