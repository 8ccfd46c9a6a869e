package batch_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/batch"
)

// wantNamed requires a table's findings with some code to be about exactly these Iceberg tables.
func (l *lake) wantNamed(report *batch.Report, i int, code string, folders ...string) {
	l.Helper()
	plan, err := plans.Load(l.planFile(report, i))
	l.check(err)
	var got, want []string
	for _, f := range plan.Findings {
		if f.Code == code {
			got = append(got, f.Subject)
		}
	}
	for _, folder := range folders {
		want = append(want, "iceberg:"+filepath.Join(l.root, folder))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		l.Errorf("%s is about %q, want %q", code, got, want)
	}
}

func TestABatchNamesTargetsThatTheSourceDoesNotShow(t *testing.T) {
	l := newLake(t, "a", "b")
	l.list("a, target: ice/first", "a, target: ice/unused, last: 1")
	l.wantNamed(l.plan(), 0, plans.CodeOtherTarget)
	l.want(l.apply(), counts{batch.Applied: 1, batch.NeedsDecision: 1})
	l.wantNamed(l.plan(), 1, plans.CodeOtherTarget, "../ice/first")

	l.list("a, target: ice/second", "b, target: ice/unused")
	l.plan()
	report := l.plan()
	l.wantNamed(report, 0, plans.CodeOtherTarget, "../ice/first")
	l.wantNamed(report, 1, plans.CodeOtherTarget)
	l.want(l.apply(), counts{batch.Applied: 2})

	l.list("a, target: ice/second, cutover: true, retain: forever")
	l.wantNamed(l.plan(), 0, plans.CodeSourceLeftBehind, "../ice/first")
	l.accept(plans.CodeCutover, plans.CodeRetentionSet, plans.CodeSourceLeftBehind)
	l.want(l.apply(), counts{batch.Applied: 1})

	l.list("a, target: ice/first, cutover: true, retain: forever")
	if report := l.want(l.plan(), counts{batch.Blocked: 1}); report.Findings[0].Code != plans.CodeOwnerExists {
		t.Errorf("a second cutover is blocked by %s", report.Findings[0].Code)
	}
}
