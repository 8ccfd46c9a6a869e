package plans

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/finding"
)

// Approval records that someone accepted some of a plan's decisions.
type Approval struct {
	// By is empty for codes accepted while planning, with no name given.
	By string `json:"by,omitempty"`
	// At is absent for codes accepted while planning, so that the same input
	// gives the same plan.
	At     time.Time `json:"at,omitzero"`
	Codes  []string  `json:"codes"`
	Reason string    `json:"reason,omitempty"`
	// CarriedFrom is the earlier plan in which the approval was given. A
	// carried approval covers only the findings with one of its Subjects.
	CarriedFrom string   `json:"carried_from,omitempty"`
	Subjects    []string `json:"subjects,omitempty"`
	// Seal ties the approval to the plan. It shows edits; it is no signature.
	Seal string `json:"seal"`
}

// Approve adds an approval. Each of its codes must be a decision of the plan.
func (p *Plan) Approve(approval Approval) error {
	if err := p.Validate(); err != nil {
		return err
	}
	decisions := Codes(p.findings(func(f Finding) bool { return f.Severity == Decision }))
	inAdvance := approval.By == "" || approval.At.IsZero() || approval.CarriedFrom != ""
	for _, code := range approval.Codes {
		if finding.Code(code).NeedsApprover() && inAdvance {
			const advice = "save the plan, review it, and approve it by name, with xlate approve or Approve"
			return fmt.Errorf("%w: %s is never accepted in advance; %s", ErrUsage, code, advice)
		}
		if slices.Contains(decisions, code) {
			continue
		}
		explanation, err := Explain(code)
		if err != nil {
			return err
		}
		if explanation.Severity == Blocker {
			return fmt.Errorf("%w: %s is a blocker, which nobody can accept. %s", ErrUsage, code, explanation.Advice)
		}
		return fmt.Errorf("%w: the plan has no decision %s; its decisions are [%s]", ErrUsage, code, strings.Join(decisions, ", "))
	}
	approval.At = approval.At.UTC().Truncate(time.Second)
	approval.Codes = append([]string{}, slices.Compact(slices.Sorted(slices.Values(approval.Codes)))...)
	seal, err := p.sealOf(approval)
	if err != nil {
		return err
	}
	approval.Seal = seal
	p.Approvals = append(p.Approvals, approval)
	return nil
}

// ApprovalOf returns the approval that accepts a decision, or nil.
func (p *Plan) ApprovalOf(f Finding) *Approval {
	for i, approval := range p.Approvals {
		if slices.Contains(approval.Codes, f.Code) && (approval.CarriedFrom == "" || slices.Contains(approval.Subjects, f.Subject)) {
			return &p.Approvals[i]
		}
	}
	return nil
}

func (p *Plan) sealOf(approval Approval) (string, error) {
	approval.Seal = p.Checksum
	return digestOf(approval)
}
