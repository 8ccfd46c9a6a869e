package report_test

import (
	"log"
	"os"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/report"
	"github.com/xlate-tables/xlate/verify"
)

// A CI job can post a comparison as a comment.
func Example() {
	// The result comes from verify.Plan, verify.Tables or verify.Load.
	result := &verify.Result{
		Verdict:          verify.Identical,
		Depth:            verify.Rows,
		Source:           verify.Table{Table: "delta:/lake/orders", Versions: 7},
		Target:           verify.Table{Table: "iceberg:/lake/copy", Versions: 7},
		Scope:            "all",
		Alignment:        "stamps",
		VersionsCompared: 7,
		FootersRead:      6,
		FilesDecoded:     6,
	}
	if err := report.Verify(os.Stdout, result, report.Markdown); err != nil {
		log.Fatal(err)
	}
	// Output:
	// ## xlate verify: identical
	//
	// **Identical. No difference in 7 versions at depth rows.**
	//
	// - **Source:** delta:/lake/orders (7 versions)
	// - **Target:** iceberg:/lake/copy (7 versions)
	// - **Depth:** rows: metadata, footers, and every row
	// - **Scope:** all, paired by xlate's stamps
	// - **Coverage:** 7 versions compared, 0 not; 6 footers read, 6 files decoded
}

func ExamplePlanSummary() {
	// The plan comes from translate.Plan or plans.Load.
	plan := &plans.Plan{
		Source: plans.Source{Table: "delta:/lake/orders"},
		Target: plans.Target{Table: "iceberg:/lake/copy"},
		Findings: []plans.Finding{{
			Code:     plans.CodeVersionsRetired,
			Severity: plans.Decision,
			Message:  "The source has vacuumed version 0.",
			Advice:   "Accept to follow it.",
		}},
	}
	plan.Target.Retire = []plans.Retirement{{Source: "0"}}
	if err := report.PlanSummary(os.Stdout, plan, "orders.plan.json", report.Text); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Needs 1 decision before it can take 1 version out of the target.
	//
	// Source  delta:/lake/orders
	// Target  iceberg:/lake/copy
	//
	// decision: versions-retired
	//   The source has vacuumed version 0.
	//   -> Accept to follow it.
	//
	// Next: xlate approve orders.plan.json --by NAME --accept versions-retired
}
