package approval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/xlate-tables/xlate/internal/sshsign"
	"github.com/xlate-tables/xlate/plans"
)

// Patience is how long an approver waits to learn from a target that a plan is applied already.
const Patience = 5 * time.Second

// Given reports whether a plan has an approval that planning again would not give it.
func Given(plan *plans.Plan) bool {
	return slices.ContainsFunc(plan.Approvals, func(a plans.Approval) bool { return !a.At.IsZero() && a.CarriedFrom == "" })
}

// Repeats reports whether a person has given a plan an approval with those codes already, signed with the key if there is one.
func Repeats(plan *plans.Plan, approval plans.Approval, key ssh.Signer) bool {
	return slices.ContainsFunc(plan.Approvals, func(a plans.Approval) bool {
		lacks := func(code string) bool { return !slices.Contains(a.Codes, code) }
		return a.By == approval.By && a.CarriedFrom == "" && (key == nil || signedWith(a, key)) && !slices.ContainsFunc(approval.Codes, lacks)
	})
}

func signedWith(approval plans.Approval, key ssh.Signer) bool {
	signer, err := sshsign.Check(plans.SignatureNamespace, approval.Statement, approval.Signature)
	return err == nil && bytes.Equal(signer.Marshal(), key.PublicKey().Marshal())
}

// AddNewest gives the newest approval of a plan to a copy of it that was read later.
func AddNewest(saved, approved *plans.Plan) error {
	if saved.Checksum != approved.Checksum {
		return fmt.Errorf("the plan is %w: another has just taken its place; review that, and approve again", plans.ErrStale)
	}
	return saved.Approve(approved.Approvals[len(approved.Approvals)-1])
}

// CheckSigned holds a valid plan's own approvals to the policy, now. Each must be signed, and there must
// be enough of them, or none. It returns the decisions that they do not accept, and whether there are any approvals.
func (p *Policy) CheckSigned(plan *plans.Plan) (inherited []plans.Finding, signed bool, err error) {
	envelopes, err := envelopesOf(plan)
	if err != nil {
		return nil, false, err
	}
	t := Read(TableOf(plan), p, nil, nil)
	var sound []*given
	for _, e := range envelopes {
		g := e.open(plan.ID())
		if err := t.refusal(g, p.Now); err != nil {
			return nil, false, fmt.Errorf("the approval by %s does not count: %w", nameOf(g.By), err)
		}
		sound = append(sound, g)
	}
	if len(sound) > 0 && !t.enough(sound) {
		return nil, false, errors.New(t.tooFew(sound))
	}
	for _, f := range plan.Findings {
		if f.Severity == plans.Decision && !slices.ContainsFunc(sound, func(g *given) bool { return slices.Contains(g.Codes, f.Code) }) {
			inherited = append(inherited, f)
		}
	}
	return inherited, len(sound) > 0, nil
}

// Continues reports whether the target has a plan whose signers are still allowed, and that a plan without approvals may continue.
func (t *Trail) Continues(plan *plans.Plan) bool {
	options, err := json.Marshal(plan.Options)
	endOfTime := time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	return err == nil && t.standing(plan.Source.ID, string(options), endOfTime, t.policy.Now) != nil
}

// Compare says how the target's record of a plan differs from the plan's file.
func (t *Trail) Compare(plan *plans.Plan) ([]string, error) {
	envelopes, err := envelopesOf(plan)
	if err != nil {
		return nil, err
	}
	v := &verdict{}
	var own []*given
	for _, e := range envelopes {
		g := e.open(plan.ID())
		own = append(own, g)
		if err := t.refusal(g, time.Time{}); err != nil && t.policy != nil {
			v.problem("The approval by %s does not count: %v.", nameOf(g.By), err)
		}
	}
	if other := t.otherWriter(plan); other != nil && len(own) > 0 {
		v.problem("The target does not record it: its first version names the plan %q.", other.id)
	}
	if p := t.byID[plan.ID()]; p != nil {
		compareRecorded(p, own, v)
		compareMissing(p, plan, own, v)
	}
	return v.Problems, nil
}

// otherWriter returns the plan that the target names for a plan's first version, if it has none of that plan's own.
func (t *Trail) otherWriter(plan *plans.Plan) *applied {
	if p := t.byID[plan.ID()]; len(plan.Versions) == 0 || p != nil && len(p.stamped()) > 0 {
		return nil
	}
	first := plan.Versions[0]
	for _, p := range t.plans {
		// Iceberg repeats an id after a rollback.
		isFirst := func(v *Version) bool {
			return v.Source.ID == first.Source && (plan.Target.Base == nil || v.Source.Time.Equal(first.SourceTime))
		}
		if slices.ContainsFunc(p.versions, isFirst) {
			return p
		}
	}
	return nil
}

// compareRecorded finds what the target records and the file lacks.
func compareRecorded(p *applied, own []*given, v *verdict) {
	for _, g := range p.approvals {
		if !slices.ContainsFunc(own, func(filed *given) bool { return filed.equal(g.envelope) }) {
			v.problem("The target records an approval by %s that the plan's file does not have.", nameOf(g.By))
		}
	}
	for _, a := range p.acceptances {
		if !slices.ContainsFunc(own, func(filed *given) bool { return filed.bearsOut(a) }) {
			v.problem("A stamp says that %s accepted %s, which the plan's file does not bear out.", nameOf(a.By), a.Code)
		}
	}
}

// compareMissing finds what the file has and the target has lost, as far as the places where it was put remain.
func compareMissing(p *applied, plan *plans.Plan, own []*given, v *verdict) {
	const cause = "it was removed, or given after the plan was applied, and then does not count. " +
		"If it came late, delete its entry from the approvals in the plan's file, and verify again"
	remains := len(plan.Versions) == 0 && (p.cutover || p.inProperties || len(p.mends) > 0)
	if n := len(plan.Versions); n > 0 {
		remains = slices.ContainsFunc(p.versions, func(version *Version) bool {
			return version.Source.Time.Equal(plan.Versions[0].SourceTime) || version.Source.Time.Equal(plan.Versions[n-1].SourceTime)
		})
	}
	// The first release, whose plans are never Audited, recorded only acceptances.
	firstRelease := !plan.Target.Audited && len(p.approvals) == 0
	for _, g := range own {
		recorded := slices.ContainsFunc(p.approvals, func(other *given) bool { return other.equal(g.envelope) })
		listed := slices.ContainsFunc(p.acceptances, g.bearsOut)
		if remains && !recorded && (g.key != nil || !firstRelease && !listed) {
			v.problem("The target does not record the approval by %s: %s.", nameOf(g.By), cause)
		}
	}
	if len(p.versions) == 0 && !remains {
		return
	}
	for _, a := range ownAcceptances(plan) {
		if !slices.ContainsFunc(p.acceptances, func(stamped Acceptance) bool { return stamped.decision() == a.decision() }) {
			v.problem("The target does not record that %s accepted %s: %s.", nameOf(a.By), a.Code, cause)
		}
	}
	for _, carried := range plan.Approvals {
		if carried.CarriedFrom != "" && len(p.versions) > 0 && !stampsCarry(p.versions[len(p.versions)-1], carried) {
			v.problem("The plan carries an approval by %s that its versions' stamps no longer have.", nameOf(carried.By))
		}
	}
}

func stampsCarry(version *Version, carried plans.Approval) bool {
	stamped, _ := parseList[Acceptance](version.Acceptances) // the trail reports one that cannot be read
	return slices.ContainsFunc(stamped, func(a Acceptance) bool {
		return a.Plan == carried.CarriedFrom && a.By == carried.By && a.At.Equal(carried.At) && a.Reason == carried.Reason
	})
}
