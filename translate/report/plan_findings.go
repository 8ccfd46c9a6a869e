package report

import (
	"cmp"
	"slices"

	"github.com/xlate-tables/xlate/plans"
)

func findingsWhere(plan *plans.Plan, keep func(plans.Finding) bool) []plans.Finding {
	return slices.DeleteFunc(slices.Clone(plan.Findings), func(f plans.Finding) bool { return !keep(f) })
}

// findingCards makes a card for each code and approval: a carried approval can cover only some of a code's findings.
func findingCards(plan *plans.Plan, findings []plans.Finding) []block {
	type group struct {
		code     string
		approval *plans.Approval
	}
	var blocks []block
	cards := map[group]*card{}
	for _, f := range findings {
		key := group{f.Code, plan.ApprovalOf(f)}
		if cards[key] == nil {
			cards[key] = newCard(f, key.approval)
			blocks = append(blocks, block{Card: cards[key]})
		}
		if len(f.Versions) > 0 {
			f.Message += " [versions " + abridged(f.Versions) + "]"
		}
		cards[key].Messages = append(cards[key].Messages, f.Message)
	}
	return blocks
}

func newCard(f plans.Finding, approval *plans.Approval) *card {
	tones := map[plans.Severity]tone{plans.Blocker: toneBad, plans.Decision: toneOpen, plans.Note: toneQuiet}
	c := &card{Tone: tones[f.Severity], Kind: string(f.Severity), Code: f.Code, Advice: f.Advice}
	if approval != nil {
		c.Tone, c.Status = toneGood, "accepted "+approvalText(approval)
	}
	return c
}

func approvalText(approval *plans.Approval) string {
	text := "while planning"
	if approval.By != "" {
		text = "by " + approval.By
	}
	if !approval.At.IsZero() {
		text += " at " + planTime(approval.At)
	}
	if approval.CarriedFrom != "" {
		text += ", in plan " + approval.CarriedFrom
	}
	if approval.Reason != "" {
		text += ": " + approval.Reason
	}
	return text
}

func approvalBlocks(plan *plans.Plan) []block {
	if len(plan.Approvals) == 0 {
		if len(plan.OpenDecisions()) > 0 {
			return []block{{Text: "None yet."}}
		}
		return []block{{Text: "None, and the plan has no decision that needs one."}}
	}
	approvals := &grid{Head: []string{"By", "When", "Accepted", "Reason"}}
	for _, approval := range plan.Approvals {
		when := "while planning"
		if !approval.At.IsZero() {
			when = planTime(approval.At)
		}
		if approval.CarriedFrom != "" {
			when += ", in plan " + approval.CarriedFrom
		}
		accepted := cmp.Or(abridged(approval.Codes), "the plan as it is")
		approvals.Rows = append(approvals.Rows, gridRow(cmp.Or(approval.By, "not named"), when, accepted, approval.Reason))
	}
	accepted := findingsWhere(plan, func(f plans.Finding) bool { return plan.ApprovalOf(f) != nil })
	return append([]block{{Grid: approvals}}, findingCards(plan, accepted)...)
}
