package verify

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/plans"
)

// acceptedLosses lists the plan's accepted decisions, then those of earlier
// plans, as the target's stamps record them.
func acceptedLosses(p *pair) []Note {
	losses := []Note{}
	listed := map[[2]string]bool{}
	if p.plan != nil {
		for _, f := range p.plan.Findings {
			if f.Severity == plans.Decision && p.plan.ApprovalOf(f) != nil {
				losses = append(losses, Note{f.Code, f.Message})
				listed[[2]string{f.Code, f.Subject}] = true
			}
		}
	}
	var stamped []struct{ Code, Subject, By string }
	for _, c := range slices.Backward(p.target.commits) {
		if p.byXlate() && c.approvals != "" && json.Unmarshal([]byte(c.approvals), &stamped) == nil {
			break
		}
	}
	for _, approval := range stamped {
		if key := [2]string{approval.Code, approval.Subject}; !listed[key] {
			explanation, _ := plans.Explain(approval.Code) // a later release may know more codes
			message := fmt.Sprintf(
				"%s Accepted (%s) by %s.",
				explanation.Meaning,
				cmp.Or(approval.Subject, "for the table"),
				cmp.Or(approval.By, "whoever made the plan"),
			)
			losses = append(losses, Note{approval.Code, strings.TrimSpace(message)})
			listed[key] = true
		}
	}
	return losses
}
