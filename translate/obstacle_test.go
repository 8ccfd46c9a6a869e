package translate_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/xlate-tables/xlate/plans"
)

func TestATargetBelowAFileIsBlockedByThePlan(t *testing.T) {
	request := followedDelta(t).request
	file := filepath.Join(t.TempDir(), "notes")
	check(t, os.WriteFile(file, nil, 0o666))
	request.Target = filepath.Join(file, "lake", "orders")
	expect(t, "blockers", codesOf(planned(t, request), plans.Blocker), "store-refuses")
}
