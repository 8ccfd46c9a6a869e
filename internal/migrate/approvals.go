package migrate

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

// acceptance is one accepted finding, as the target's stamps record it.
type acceptance struct {
	Code    string    `json:"code"`
	Subject string    `json:"subject,omitempty"`
	By      string    `json:"by,omitempty"`
	At      time.Time `json:"at,omitzero"`
	Reason  string    `json:"reason,omitempty"`
	Plan    string    `json:"plan"`
}

// acceptancesOf reads the head's stamp, and the property in which a plan that
// writes no version leaves its own.
func acceptancesOf(state *history.TargetState) []acceptance {
	if state == nil {
		return nil
	}
	var accepted []acceptance
	for _, text := range []string{state.Head.Stamps[history.StampApprovals], state.Properties[history.StampApprovals]} {
		var listed []acceptance
		if json.Unmarshal([]byte(text), &listed) != nil {
			continue // nothing carries over, so people are asked again
		}
		for _, a := range listed {
			if !slices.Contains(accepted, a) {
				accepted = append(accepted, a)
			}
		}
	}
	return accepted
}

func (a acceptance) covers(f plans.Finding) bool {
	if a.Code != f.Code || finding.Code(f.Code).NeedsApprover() {
		return false
	}
	_, below := storage.Relative(a.Subject, f.Subject)
	return a.Subject == f.Subject || below && f.Code == string(finding.FilesOutsideRoot)
}

// carryApprovals accepts the decisions that the target's earlier plans settled.
func carryApprovals(plan *plans.Plan, state *history.TargetState) error {
	earlier := acceptancesOf(state)
	var carried []plans.Approval
	for _, f := range plan.OpenDecisions() {
		at := slices.IndexFunc(earlier, func(a acceptance) bool { return a.covers(f) })
		// Which file is the head matters most when the source is left for good.
		if at < 0 || plan.Kind == plans.KindCutover && f.Code == string(finding.HeadInferred) {
			continue
		}
		a := earlier[at]
		if n := len(carried); n == 0 || carried[n-1].CarriedFrom != a.Plan || carried[n-1].Codes[0] != a.Code {
			carried = append(carried, plans.Approval{By: a.By, At: a.At, Reason: a.Reason, Codes: []string{a.Code}, CarriedFrom: a.Plan})
		}
		last := &carried[len(carried)-1]
		last.Subjects = append(last.Subjects, f.Subject)
	}
	for _, approval := range carried {
		if err := plan.Approve(approval); err != nil {
			return err
		}
	}
	return nil
}

// approvalsStamp lists the target's earlier acceptances and the plan's own.
func approvalsStamp(plan *plans.Plan, state *history.TargetState) (string, error) {
	accepted := slices.DeleteFunc(acceptancesOf(state), func(a acceptance) bool { return a.Plan == plan.ID() })
	for _, f := range plan.Findings {
		if approval := plan.ApprovalOf(f); approval != nil && approval.CarriedFrom == "" {
			accepted = append(accepted, acceptance{f.Code, f.Subject, approval.By, approval.At, approval.Reason, plan.ID()})
		}
	}
	if len(accepted) == 0 {
		return "", nil
	}
	text, err := json.Marshal(accepted)
	return string(text), err
}
