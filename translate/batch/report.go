package batch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/internal/wording"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/verify"
)

// Status says where a table stands.
type Status string

// The statuses.
const (
	Failed        Status = "failed"
	Stale         Status = "stale"
	Blocked       Status = "blocked"
	NeedsDecision Status = "needs-decision"
	Different     Status = "different"
	Inconclusive  Status = "inconclusive"
	Interrupted   Status = "interrupted"
	Behind        Status = "behind"
	Ready         Status = "ready"
	Applied       Status = "applied"
	Current       Status = "current"
	Identical     Status = "identical"
)

// Statuses lists them all, the gravest first.
var Statuses = []Status{Failed, Stale, Blocked, NeedsDecision, Different, Inconclusive, Interrupted, Behind, Ready, Applied, Current, Identical}

// Report is what a command did to a folder's tables, or found there.
type Report struct {
	FormatVersion string `json:"format_version"`
	// Command is plan, show, approve, apply or verify.
	Command string       `json:"command"`
	Folder  string       `json:"folder"`
	Shard   string       `json:"shard,omitempty"`
	Depth   verify.Depth `json:"depth,omitempty"`
	// Latest means that only the heads were compared.
	Latest bool `json:"latest,omitempty"`
	// BatchTables counts the tables of all shards.
	BatchTables int            `json:"batch_tables"`
	Counts      map[Status]int `json:"counts"`
	// Findings groups the plans' findings by code, the gravest and commonest first.
	Findings []Group `json:"findings"`
	// Ignored lists the plan files in the folder that are no part of the batch.
	Ignored []string `json:"ignored,omitempty"`
	// Picked has the patterns given to Pick. The report then covers only their tables.
	Picked []string `json:"picked,omitempty"`
	// PlanArguments are those with which xlate plan makes the batch again, bar --out, --shard and acceptances.
	PlanArguments []string `json:"plan_arguments,omitempty"`
	// Engines and RepairOffers total those of the tables.
	Engines      []Engine     `json:"engines,omitempty"`
	RepairOffers *RepairTotal `json:"repair_offers,omitempty"`
	Tables       []Table      `json:"tables"`
}

// Table is one table's line in a report. It is small whatever the table's size.
type Table struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Source string `json:"source"`
	To     string `json:"to,omitempty"`
	Target string `json:"target,omitempty"`
	// PlanFile is the plan's name in the folder, and Plan its id.
	PlanFile string `json:"plan_file,omitempty"`
	Plan     string `json:"plan,omitempty"`
	// Kind is the plan's: sync, cutover or revert.
	Kind string `json:"kind,omitempty"`
	// Detail says what is wrong, or why there is nothing to revert.
	Detail string `json:"detail,omitempty"`
	// Versions, Files and Bytes are the plan's.
	Versions int   `json:"versions"`
	Files    int64 `json:"files"`
	Bytes    int64 `json:"bytes,string"`
	// Copies counts the data files that the plan writes, and CopyBytes measures what they are made from.
	Copies    int   `json:"copies,omitempty"`
	CopyBytes int64 `json:"copy_bytes,string,omitempty"`
	// Reverts counts the versions that a revert removes, and Retain is that of a cutover.
	Reverts  int       `json:"reverts,omitempty"`
	Retain   string    `json:"retain,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	// Readers says, by engine, how each reads the target once the plan is applied. It is
	// empty where no valid plan knows that, and in the reports of Apply and Verify.
	Readers map[string]Reading `json:"readers,omitempty"`
	// RepairOffer is set if repair would cure some findings of a plan that has yet to be applied.
	RepairOffer *RepairOffer `json:"repair_offer,omitempty"`
	// Approved means that this run added an approval.
	Approved bool `json:"approved,omitempty"`

	// Written, MetadataLocation and SourceHead are those of translate.Result.
	Written          int    `json:"written,omitempty"`
	MetadataLocation string `json:"metadata_location,omitempty"`
	SourceHead       string `json:"source_head,omitempty"`

	VersionsCompared   int `json:"versions_compared,omitempty"`
	VersionsUncompared int `json:"versions_uncompared,omitempty"`
	// VersionsBehind and LagSeconds are those of verify.Result.
	VersionsBehind int   `json:"versions_behind,omitempty"`
	LagSeconds     int64 `json:"lag_seconds,omitempty"`
	// Differences holds the oldest few, and MoreDifferences counts the rest.
	Differences     []verify.Difference `json:"differences,omitempty"`
	MoreDifferences int                 `json:"more_differences,omitempty"`

	// Pending means that applying the plan would change the target.
	Pending bool `json:"-"`
}

// Finding is a table's first finding with some code.
type Finding struct {
	Code     string         `json:"code"`
	Severity plans.Severity `json:"severity"`
	Message  string         `json:"message"`
	// Accepted means that all of the table's findings with the code are.
	Accepted bool `json:"accepted,omitempty"`
	// Columns are those that the finding's advice speaks of.
	Columns []string `json:"columns,omitempty"`
}

// Group counts the tables that have a finding.
type Group struct {
	Code     string         `json:"code"`
	Severity plans.Severity `json:"severity"`
	Meaning  string         `json:"meaning,omitempty"`
	Advice   string         `json:"advice,omitempty"`
	Tables   int            `json:"tables"`
	// Accepted counts those of the tables for which it is accepted.
	Accepted int `json:"accepted"`
}

// describe fills in what a plan says of a table.
func (t *Table) describe(plan *plans.Plan) {
	t.Source, t.To, t.Target, t.Plan = plan.Source.Table, plan.Target.Format, plan.Target.Table, plan.ID()
	t.Versions, t.Files, t.Bytes, t.Pending = len(plan.Versions), plan.Data.Files, plan.Data.Bytes, !plan.Empty()
	if plan.Repair != nil {
		t.Copies = plan.Repair.Files
		t.CopyBytes = plan.Repair.Bytes
	}
	if plan.Revert != nil {
		t.Reverts = plan.Revert.Versions
	}
	if plan.Cutover != nil {
		t.Retain = plan.Cutover.Retain
	}
	t.Readers = readingsOf(plan)
	t.RepairOffer = offerOf(plan)
	t.Kind, t.Findings = plan.Kind, nil
	openCodes := plans.Codes(plan.OpenDecisions())
	for _, f := range plan.Findings {
		if !slices.ContainsFunc(t.Findings, func(seen Finding) bool { return seen.Code == f.Code && seen.Severity == f.Severity }) {
			accepted := plan.ApprovalOf(f) != nil && !slices.Contains(openCodes, f.Code)
			t.Findings = append(t.Findings, Finding{f.Code, f.Severity, f.Message, accepted, wording.ColumnsAtRisk(f)})
		}
	}
	switch blockers, open := plan.Blockers(), plan.OpenDecisions(); {
	case len(blockers) > 0:
		t.Status, t.Detail = Blocked, blockers[0].Code+": "+blockers[0].Message
	case len(open) > 0:
		t.Status, t.Detail = NeedsDecision, open[0].Code+": "+open[0].Message
	case plan.Empty():
		t.settle(plan, Current)
	default:
		t.Status, t.Detail = Ready, ""
	}
}

// settle gives a table its status once its plan has nothing left to write.
func (t *Table) settle(plan *plans.Plan, status Status) {
	t.Status, t.Detail = status, ""
	if plan.LeavesHeadOut() {
		last := plan.Omitted[len(plan.Omitted)-1]
		t.Status, t.Detail = Behind, fmt.Sprintf("%s: the target lacks the source's newest version, %s.", last.Code, last.Last)
	}
}

func statusOf(err error) Status {
	switch {
	case errors.Is(err, plans.ErrStale), errors.Is(err, plans.ErrEdited):
		return Stale
	case errors.Is(err, plans.ErrBlocked):
		return Blocked
	default:
		return Failed
	}
}

// Reviews reports whether the command is one that comes before a decision: any but apply and verify.
func (r *Report) Reviews() bool { return r.Command != "apply" && r.Command != "verify" }

// withdrawClaims takes back what a table's plan foretold, where the plan no longer counts or its time has passed.
func (r *Report) withdrawClaims() {
	for i := range r.Tables {
		table := &r.Tables[i]
		void := !r.Reviews() || table.Status == Failed || table.Status == Stale || table.Status == Interrupted
		if void {
			table.Readers = nil
		}
		// Published versions are never rewritten.
		if void || table.Written > 0 {
			table.RepairOffer = nil
		}
	}
}

// total counts the tables by status, by finding and by engine.
func (r *Report) total() {
	r.withdrawClaims()
	r.Engines = enginesOf(r.Tables)
	r.RepairOffers = repairTotalOf(r.Tables)
	r.Counts, r.Findings = map[Status]int{}, []Group{}
	for _, table := range r.Tables {
		r.Counts[table.Status]++
		for _, f := range table.Findings {
			at := slices.IndexFunc(r.Findings, func(g Group) bool { return g.Code == f.Code && g.Severity == f.Severity })
			if at < 0 {
				explanation, _ := plans.Explain(f.Code) // a newer xlate's code has none
				at = len(r.Findings)
				r.Findings = append(r.Findings, Group{
					Code: f.Code, Severity: f.Severity, Meaning: explanation.Meaning, Advice: explanation.Advice,
				})
			}
			r.Findings[at].Tables++
			if f.Accepted {
				r.Findings[at].Accepted++
			}
		}
	}
	gravity := []plans.Severity{plans.Blocker, plans.Decision, plans.Note}
	slices.SortFunc(r.Findings, func(a, b Group) int {
		return cmp.Or(slices.Index(gravity, a.Severity)-slices.Index(gravity, b.Severity), b.Tables-a.Tables, cmp.Compare(a.Code, b.Code))
	})
}
