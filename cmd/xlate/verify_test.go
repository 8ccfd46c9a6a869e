package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/fixtures"
	"github.com/xlate-tables/xlate/verify"
)

// runLine runs a command line, requires its exit code, and returns all that it printed.
func runLine(t *testing.T, want int, line string) string {
	t.Helper()
	var out strings.Builder
	if code := run(t.Context(), strings.Fields(line), &out, &out); code != want {
		t.Fatalf("xlate %s: exit %d, want %d\n%s", line, code, want, &out)
	}
	return out.String()
}

func enterTranslatedOrders(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := fixtures.Delta("orders"); err != nil {
		t.Fatal(err)
	}
	runLine(t, exitOK, "plan orders --to iceberg --out orders.plan.json")
	runLine(t, exitOK, "apply orders.plan.json")
}

func TestVerifyCommand(t *testing.T) {
	enterTranslatedOrders(t)
	const pair = "verify orders orders/_iceberg "
	expect := func(code int, line, want string) {
		t.Helper()
		if out := runLine(t, code, line); !strings.Contains(out, want) {
			t.Errorf("xlate %s: no %q in\n%s", line, want, out)
		}
	}
	expect(exitOK, pair+"--report JSON=before.json", "Identical. No difference in 7 versions at depth files.")
	expect(exitOK, pair+"--versions 2..4 --depth ROWS", "3 versions at depth rows")
	expect(exitOK, pair+"--versions 3", "1 version at")
	expect(exitOK, pair+"--latest --output markdown", "The heads agree")
	expect(exitOK, pair+"--baseline before.json", "7 versions checked against it")
	expect(exitFailed, pair+"--baseline orders.plan.json", "not a verify result")
	expect(exitFailed, pair+"--report html=absent/verify.html", "cannot be saved")
	for _, wrong := range []string{
		"--versions ..",
		"--versions 9",
		"--depth deep",
		"--report verify.html",
		"--report pdf=x",
		"--output pdf",
		"--plan orders.plan.json",
	} {
		expect(exitUsage, pair+wrong, "wrong usage")
	}

	writeText(t, "orders/_delta_log/00000000000000000007.json", `{"commitInfo":{"operation":"WRITE"}}`+"\n")
	expect(exitOK, "verify --plan orders.plan.json", "7 (lag)")
	expect(exitInconclusive, pair+"--versions 7", "No version could be compared.")
	expect(exitDifferent, pair+"--require-current --report json=after.json", "The first difference is at source version 7.")
	if saved, err := verify.Load("after.json"); err != nil || saved.Verdict != verify.Different {
		t.Errorf("a failing run should still save its report: %v", err)
	}
}

func TestTheCIJobsCommandsRun(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join("..", "..", "docs", "ci.md"))
	commands := regexp.MustCompile(`(?m)^ +xlate (verify .*\n +--.*)$`).FindAllStringSubmatch(string(manual), -1)
	if err != nil || len(commands) != 2 {
		t.Fatalf("found %d commands: %v", len(commands), err)
	}
	enterTranslatedOrders(t)
	for _, command := range commands {
		runLine(t, exitOK, strings.NewReplacer(`"`, "", "$GITHUB_STEP_SUMMARY", "summary").Replace(command[1]))
	}
	for name, start := range map[string]string{
		"summary":     "## xlate verify: identical",
		"verify.html": "<!doctype html>",
		"verify.xml":  "<?xml",
		"verify.json": "{",
	} {
		if content, err := os.ReadFile(name); err != nil || !strings.HasPrefix(string(content), start) {
			t.Errorf("%s starts %.40q: %v", name, content, err)
		}
	}
}
