package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/sshsign"
	"github.com/xlate-tables/xlate/plans"
)

// plansShown is how many cards a terminal or a job summary gets.
const plansShown = 20

// appliedBlocks gives a card to each plan, and one to each run of plans that nobody approved and that differ in nothing else.
func appliedBlocks(applied []plans.Applied, format Format) []block {
	type likeness struct{ plan, appliedBy, continues string }
	runs := runsOf(applied, func(p plans.Applied) likeness {
		if len(p.Approvals)+len(p.Problems) > 0 || p.Versions == 0 {
			return likeness{plan: p.Plan}
		}
		return likeness{appliedBy: strings.Join(p.AppliedBy, ", "), continues: p.Continues}
	})
	var blocks []block
	for i, run := range runs {
		switch half := plansShown / 2; {
		case format == HTML || i < half || i >= len(runs)-half:
			blocks = append(blocks, block{Card: appliedCard(run)})
		case i == half:
			blocks = append(blocks, block{Text: fmt.Sprintf("%s more; --output json lists all", number(len(runs)-plansShown))})
		}
	}
	return blocks
}

func appliedCard(run []plans.Applied) *card {
	first, last := run[0], run[len(run)-1]
	kind := first.Kind
	if kind == plans.KindSync {
		kind = "plan" // a target's first plan has that kind too
	}
	c := &card{Tone: toneQuiet, Code: kind + " " + cmp.Or(first.Plan, "without an id"), Messages: first.Problems}
	if len(run) > 1 {
		c.Code = fmt.Sprintf("%s, from %s to %s", counted(len(run), "plan"), first.Plan, last.Plan)
	}
	versions := 0
	for _, p := range run {
		versions += p.Versions
	}
	switch {
	case versions == 1:
		c.Status = "wrote version " + first.First
	case versions > 1:
		c.Status = fmt.Sprintf("wrote %s, %s to %s", counted(versions, "version"), first.First, last.Last)
	}
	for _, approval := range first.Approvals {
		c.Facts = append(c.Facts, approvalFacts(approval)...)
	}
	if first.Continues != "" {
		c.Facts = append(c.Facts, fact{"approved", "as a continuation of the signed plan " + first.Continues})
	} else if len(first.Approvals) == 0 {
		c.Facts = append(c.Facts, fact{"approval", "none is recorded"})
	}
	if len(first.AppliedBy) > 0 {
		c.Facts = append(c.Facts, fact{"applied", "by " + strings.Join(first.AppliedBy, ", ")})
	}
	if len(first.Problems) > 0 {
		c.Tone = toneBad
	} else if slices.ContainsFunc(first.Approvals, func(a plans.Recorded) bool { return a.Proof == plans.ProofVerified }) {
		c.Tone = toneGood
	}
	return c
}

func approvalFacts(approval plans.Recorded) []fact {
	proof := map[string]string{
		plans.ProofUnsigned:  "none, as it is not signed",
		plans.ProofUnchecked: "signed with " + approval.Key + ", not checked against allowed signers",
		plans.ProofVerified:  "signature verified, " + approval.Key,
		plans.ProofInvalid:   strings.TrimSuffix("INVALID, "+approval.Key, ", "),
	}
	facts := []fact{
		{"approved", approvalText(&plans.Approval{By: approval.By, At: approval.At})},
		{"accepted", strings.Join(approval.Codes, ", ")},
		{"reason", approval.Reason},
		{"proof", proof[approval.Proof]},
	}
	return slices.DeleteFunc(facts, func(f fact) bool { return f.Text == "" })
}

// signatureText names the key that signed an approval in a plan. Only the allowed signers can say whose it is.
func signatureText(approval plans.Approval) string {
	key, err := sshsign.Check(plans.SignatureNamespace, approval.Statement, approval.Signature)
	switch {
	case approval.CarriedFrom != "":
		return "see xlate history"
	case approval.Signature == "":
		return "none"
	case err != nil:
		return "INVALID"
	default:
		return sshsign.Fingerprint(key)
	}
}
