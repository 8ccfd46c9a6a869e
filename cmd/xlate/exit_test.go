package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/plans"
)

// decodeFailure also requires the text to be one document.
func decodeFailure(t *testing.T, text string) failure {
	t.Helper()
	var got failure
	noError(t, json.Unmarshal([]byte(text), &got))
	return got
}

func TestAnErrorIsJSONToo(t *testing.T) {
	enterTranslatedOrders(t)
	runLine(t, exitOK, "plan orders --to iceberg --target short --last 2 --out open.json")
	writeText(t, "edited.json", strings.Replace(readText(t, "open.json"), "DELETE", "MERGE", 1))
	for _, c := range []struct {
		line, code string
		exit       int
	}{
		{"plan absent --to iceberg", "failed", exitFailed},
		{"history absent", "failed", exitFailed},
		{"demo --dir open.json/demo", "failed", exitFailed},
		{"plan orders --too iceberg", "usage", exitUsage},
		{"plan orders --last many", "usage", exitUsage},
		{"verify", "usage", exitUsage},
		{"cutover orders", "usage", exitUsage},
		{"", "usage", exitUsage},
		{"apply open.json", "blocked", exitBlocked},
		{"apply edited.json", "edited", exitStale},
	} {
		got := decodeFailure(t, runJSON(t, c.exit, "error", c.line))
		if got.Error.Code != c.code || got.ExitCode != c.exit {
			t.Errorf("xlate %s: got %+v, want %s", c.line, got, c.code)
		}
	}
	if got := describeFailure(t.Context(), fmt.Errorf("the target is %w", plans.ErrStale)); got.Error.Code != "stale" || got.ExitCode != 5 {
		t.Errorf("got %+v", got)
	}
}

func TestAnInterruptionIsJSONAndAMessage(t *testing.T) {
	enterLake(t, "a")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var stdout, stderr strings.Builder
	code := run(ctx, strings.Fields("plan lake/a --to iceberg --output=json"), &stdout, &stderr)
	got := decodeFailure(t, stdout.String())
	if code != exitInterrupted || got.ExitCode != code || got.Error.Code != "interrupted" {
		t.Errorf("exit %d: %+v", code, got)
	}
	if want := "xlate: " + got.Error.Message + "\n"; stderr.String() != want {
		t.Errorf("stderr has %q, want %q", &stderr, want)
	}
}

func TestAnErrorNeverFollowsAResult(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip(err)
	}
	enterTranslatedOrders(t)
	out := runJSON(t, exitFailed, "verify", "verify --plan orders.plan.json --report html=/dev/full")
	if !json.Valid([]byte(out)) {
		t.Errorf("stdout is not one document:\n%s", out)
	}
}

func TestOnlyTheOutputFlagAsksForJSON(t *testing.T) {
	for line, want := range map[string]bool{
		"plan t --output json":               true,
		"plan t -output=json --unknown":      true,
		"plan t --prune --output json":       true,
		"plan t --output json --output text": false,
		"plan t --reason --output json":      false,
		"plan -- --output json":              false,
		"plan t --out json":                  false,
		"plan t --output":                    false,
	} {
		if got := asksForJSON(newApp(io.Discard, io.Discard), strings.Fields(line)); got != want {
			t.Errorf("xlate %s: got %v", line, got)
		}
	}
}
