package translate

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/xlate-tables/xlate/internal/approval"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/migrate"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/internal/job"
)

// underSigners returns what may be applied of a valid plan, and refuses one that the context's allowed signers do not
// stand behind. They do if they signed it, or if it only continues a target whose plan they signed, and accepts nothing new.
func underSigners(ctx context.Context, plan *plans.Plan) (*plans.Plan, error) {
	policy, err := approval.PolicyOf(ctx)
	if policy == nil {
		return plan, err
	}
	inherited, signed, err := policy.CheckSigned(plan)
	isSync := plan.Kind == plans.KindSync
	switch {
	case err != nil:
		return nil, needsSignature(ctx, plan.Findings, err.Error())
	case signed && len(inherited) == 0:
		return plan, nil
	case !signed && isSync && plan.Empty() && plan.Target.Mends == nil:
		return withoutEffects(plan), nil
	case !signed && (!isSync || plan.Target.Base == nil):
		return nil, needsSignature(ctx, plan.Findings, "nobody has signed it")
	default:
		return plan, checkInherited(ctx, policy, plan, inherited, signed)
	}
}

// withoutEffects keeps only what names the tables and their state, since a made-up plan can look empty and not be.
func withoutEffects(plan *plans.Plan) *plans.Plan {
	target := plan.Target
	return &plans.Plan{
		Checksum: plan.Checksum, Kind: plan.Kind, Source: plan.Source, Options: plan.Options, Rules: plan.Rules,
		Target:  plans.Target{Table: target.Table, Format: target.Format, Catalog: target.Catalog, Base: target.Base},
		WayBack: plan.WayBack,
	}
}

// checkInherited looks in the target for the signatures that a plan lacks.
func checkInherited(ctx context.Context, policy *approval.Policy, plan *plans.Plan, inherited []plans.Finding, signed bool) error {
	target, err := job.OpenPlannedTarget(ctx, storage.From(ctx), plan)
	if err != nil {
		return err
	}
	state, err := target.State(ctx)
	if err != nil {
		return err
	}
	trail := approval.ReadState(approval.TableOf(plan), policy, state)
	earlier := trail.Accepted(policy.Now)
	// The plan's own word that an approval was carried is worth nothing: it is outside the checksum.
	unsettled := slices.DeleteFunc(inherited, func(f plans.Finding) bool {
		_, settled := migrate.SettledBy(earlier, plan, f)
		return settled
	})
	switch {
	case len(unsettled) > 0:
		codes := strings.Join(plans.Codes(unsettled), ", ")
		return needsSignature(ctx, unsettled, "no allowed signer has accepted "+codes+" for this table")
	case signed:
		return nil
	case !trail.Continues(plan):
		return needsSignature(ctx, nil, "nobody has signed it, nor an earlier plan with this target, source and options")
	default:
		return checkDerived(ctx, plan, state)
	}
}

func needsSignature(ctx context.Context, findings []plans.Finding, cause string) error {
	command := "an allowed signer must run xlate approve PLAN --by NAME --sign KEY"
	decisions := slices.DeleteFunc(slices.Clone(findings), func(f plans.Finding) bool { return f.Severity != plans.Decision })
	for _, code := range plans.Codes(decisions) {
		command += " --accept " + code
	}
	next := option.Either(ctx, command, "an allowed signer must call Sign")
	return fmt.Errorf("%w: %s; %s", plans.ErrBlocked, cause, next)
}

// checkDerived plans again. Anyone can make up a plan and its checksum, so one that nobody signed
// may do only what xlate itself would do now, as far as it goes.
func checkDerived(ctx context.Context, plan *plans.Plan, state *history.TargetState) error {
	if state.Token != plan.Target.Base.Token {
		return checkBegun(plan, state)
	}
	fresh, err := Plan(ctx, requestOf(plan))
	if err != nil {
		return err
	}
	if !isReady(fresh) || !leadsUpTo(plan, fresh) {
		return fmt.Errorf("%w: nobody has signed it, and it is not what planning gives now; plan again, or sign it", plans.ErrBlocked)
	}
	return nil
}

// checkBegun lets a plan run again if it has nothing left to write, or if it passed the check when it began.
func checkBegun(plan *plans.Plan, state *history.TargetState) error {
	stamps := state.Head.Stamps
	written := stamps[history.StampPlan] == plan.ID() || state.Properties[history.StampPlan] == plan.ID()
	if n := len(plan.Versions); n > 0 {
		written = written && stamps[history.StampSourceVersion] == plan.Versions[n-1].Source
	}
	if written || stamps[history.StampChecked] == plan.Checksum {
		return nil
	}
	return survey.Stale("the target %s has moved since the plan was made", plan.Target.Table)
}

// requestOf returns a request that gives the plan.
func requestOf(plan *plans.Plan) Request {
	request := Request{
		Source: plan.Source.Table, To: plan.Target.Format, Target: plan.Target.Table, Options: plan.Options,
		SampleFooters: plan.Footers.Read < plan.Footers.Files, Prune: plan.Target.Erase,
	}
	for _, f := range plan.Findings {
		if f.Code == string(finding.HistoryShortened) {
			window := history.ParseWindow(f.Subject)
			request.Since, request.Last = window.Since, window.Last
		}
	}
	return request
}

// leadsUpTo reports whether a plan writes what a fresh one does, but for versions that the source has gained since.
func leadsUpTo(plan, fresh *plans.Plan) bool {
	count := len(plan.Versions)
	if count > len(fresh.Versions) {
		return false
	}
	was, err := json.Marshal(effectOf(*plan, count))
	now, freshErr := json.Marshal(effectOf(*fresh, count))
	return err == nil && freshErr == nil && bytes.Equal(was, now)
}

// effectOf cuts a plan to its first versions, and takes out what only describes it. A field that is not named here counts.
func effectOf(plan plans.Plan, versions int) plans.Plan {
	plan.Checksum = ""
	plan.Source.Head = ""
	plan.Target.Readers = nil
	plan.RepairOffer = nil
	plan.Findings = nil
	plan.Approvals = nil
	plan.Writes = nil
	plan.Retention = nil
	plan.Columns = nil
	plan.Data = plans.Data{}
	plan.Footers = plans.Footers{Overrule: plan.Footers.Overrule}
	plan.Versions = append([]plans.Version{}, plan.Versions[:versions]...)
	plan.Omitted = slices.DeleteFunc(slices.Clone(plan.Omitted), func(run plans.Omission) bool { return run.Before >= versions })
	if plan.Target.Base != nil {
		base := *plan.Target.Base
		base.Partial = false
		plan.Target.Base = &base
	}
	if plan.Repair != nil {
		repair := *plan.Repair
		repair.Files, repair.Bytes, repair.Reencoded = 0, 0, 0
		plan.Repair = &repair
	}
	rules := jsontext.Value(plan.Rules).Clone()
	_ = rules.Canonicalize() // no rules at all stay as they are
	plan.Rules = json.RawMessage(rules)
	return plan
}
