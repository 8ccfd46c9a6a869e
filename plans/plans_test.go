package plans_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/xlate-tables/xlate/plans"
)

func approvedPlan(t *testing.T) (*plans.Plan, string) {
	t.Helper()
	plan := &plans.Plan{
		Source: plans.Source{Table: "delta:/orders"},
		Findings: []plans.Finding{
			{Code: "table-moved", Severity: plans.Decision, Message: "<é>"},
			{Code: "history-gap", Severity: plans.Decision},
		},
		Versions: []plans.Version{{Source: "0", SourceTime: time.UnixMilli(1500).UTC(), FilesAdded: 2}, {Source: "1"}},
		Rules:    json.RawMessage(`{"b":1,"a":[{"z":"<","y":2}]}`),
	}
	if err := errors.Join(
		plan.Seal(),
		plan.Approve(plans.Approval{By: "owner", At: time.Now(), Codes: []string{"table-moved"}}),
	); err != nil {
		t.Fatal(err)
	}
	data, err := plan.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return plan, string(data)
}

func TestAReformattedPlanIsTheSamePlan(t *testing.T) {
	plan, text := approvedPlan(t)
	var generic any
	if err := json.Unmarshal([]byte(text), &generic); err != nil {
		t.Fatal(err)
	}
	sorted, _ := json.MarshalIndent(generic, "", "\t")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, variant := range map[string]string{
		"as written": text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "BOM": "\ufeff" + text,
		"sorted and indented": string(sorted), "UTF-16": wide,
	} {
		got, err := plans.Parse([]byte(variant))
		if err != nil || got.ID() != plan.ID() || len(got.OpenDecisions()) != 1 {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestDamagedPlansSayWhatIsWrong(t *testing.T) {
	_, text := approvedPlan(t)
	for want, variants := range map[string][]string{
		"was edited": {
			strings.Replace(text, `"files_added":2`, `"files_added":3`, 1),
			strings.Replace(text, `"decision"`, `"note"`, 1),
			strings.Replace(text, `"codes":["table-moved"]`, `"codes":["table-moved","history-gap"]`, 1),
			strings.Replace(text, `"by":"owner"`, `"by":"other"`, 1),
			strings.Replace(text, `"kind"`, `"force": true, "kind"`, 1),
			text + text,
		},
		"truncated":         {text[:len(text)/2], ""},
		"upgrade xlate":     {strings.Replace(text, `"format_version": "1"`, `"format_version": "2"`, 1)},
		"not an xlate plan": {`{"name":"x"}`, `[1]`},
		"line 3":            {strings.Replace(text, `"checksum"`, `<<<<<<< HEAD`, 1)},
	} {
		for _, variant := range variants {
			_, err := plans.Parse([]byte(variant))
			if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, plans.ErrEdited) != (want == "was edited") {
				t.Errorf("got %v, want %q, for %.200s", err, want, variant)
			}
		}
	}
}

func TestAPlanIsNotSavedUnderALocalFolderNamedLikeABucket(t *testing.T) {
	t.Chdir(t.TempDir())
	plan, _ := approvedPlan(t)
	if err := plan.Save("s3://lake/plan.json"); !errors.Is(err, plans.ErrUsage) {
		t.Errorf("got %v", err)
	}
}

func TestEachVersionTakesOneLine(t *testing.T) {
	_, text := approvedPlan(t)
	if got := bytes.Count([]byte(text), []byte("\n    {\"source\":")); got != 2 {
		t.Errorf("%d versions start a line in %s", got, text)
	}
}

func TestOnlyThePlansDecisionsCanBeAccepted(t *testing.T) {
	plan, _ := approvedPlan(t)
	for code, want := range map[string]string{
		"history-gapp":    `"history-gap"`,
		"type-changed":    "has no decision",
		"target-occupied": "is a blocker",
	} {
		if err := plan.Approve(plans.Approval{By: "owner", Codes: []string{code}}); !errors.Is(err, plans.ErrUsage) ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", code, err)
		}
	}
}
