package translate

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/approval"
	"github.com/xlate-tables/xlate/internal/connect"
	"github.com/xlate-tables/xlate/internal/migrate"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/internal/job"
)

// Result says what a plan has become.
type Result struct {
	FormatVersion string `json:"format_version"`
	// Plan is the plan's id.
	Plan string `json:"plan"`
	// Kind is the plan's.
	Kind string `json:"kind"`
	// Target is a table reference.
	Target string `json:"target"`
	// MetadataLocation is an Iceberg target's current metadata file.
	MetadataLocation string `json:"metadata_location,omitempty"`
	// Written counts the versions that this run wrote. The rest were there already.
	Written int `json:"written"`
	// Dropped counts the earlier versions that the plan takes out of the target.
	Dropped int `json:"dropped,omitempty"`
	// Removed counts the files that a revert removed.
	Removed int `json:"removed,omitempty"`
	// SourceHead is the source's newest version, if it has moved on since the plan.
	SourceHead string `json:"source_head,omitempty"`
	// Versions lists all of the plan's versions.
	Versions []Version `json:"versions"`
}

// Version pairs a source version with the target's.
type Version struct {
	Source     string    `json:"source"`
	SourceTime time.Time `json:"source_time"`
	Target     string    `json:"target"`
}

// Apply writes a plan. Readers of the target see whole versions or none, and
// applying a plan again, after a crash or not, ends in the same table.
//
// It refuses with plans.ErrEdited, plans.ErrBlocked or plans.ErrStale. A plan that falls
// short of a Client's AllowedSigners is plans.ErrBlocked.
func Apply(ctx context.Context, plan *plans.Plan) (*Result, error) {
	ctx = connect.Ensure(ctx)
	if err := checkReady(ctx, plan); err != nil {
		return nil, job.Public(ctx, err)
	}
	plan, err := underSigners(ctx, plan)
	if err != nil {
		return nil, job.Public(ctx, err)
	}
	result := &Result{
		FormatVersion: plans.FormatVersion,
		Plan:          plan.ID(),
		Kind:          plan.Kind,
		Target:        plan.Target.Table,
		Versions:      []Version{},
	}
	result.Dropped = len(plan.Target.Drop) + len(plan.Target.Retire)
	switch {
	case plan.Kind == plans.KindSync:
		err = applySync(ctx, plan, result)
	case plan.Kind == plans.KindRevert && plan.Revert != nil:
		err = applyRevert(ctx, plan, result)
	case plan.Kind == plans.KindCutover && plan.Cutover != nil:
		err = applyCutover(ctx, plan, result)
	default:
		err = fmt.Errorf("this xlate cannot apply a plan of the kind %q; upgrade it", plan.Kind)
	}
	if err != nil {
		return nil, job.Public(ctx, err)
	}
	return result, nil
}

func applySync(ctx context.Context, plan *plans.Plan, result *Result) error {
	opened, err := job.OpenPlanned(ctx, plan)
	if err != nil {
		return err
	}
	if err := migrate.CheckEncryption(ctx, opened.Target, plan); err != nil {
		return err
	}
	applied, err := migrate.Apply(ctx, opened, plan)
	if err != nil {
		return err
	}
	result.Written = applied.Written
	if applied.State != nil {
		result.MetadataLocation = applied.State.MetadataLocation
	}
	if head := opened.Source.Table().Head.ID; head != plan.Source.Head {
		result.SourceHead = head
	}
	for i, v := range plan.Versions {
		result.Versions = append(result.Versions, Version{v.Source, v.SourceTime, applied.Targets[i]})
	}
	return nil
}

func checkReady(ctx context.Context, plan *plans.Plan) error {
	if err := plan.Validate(); err != nil {
		return approval.Refusal(ctx, err)
	}
	if blockers := plan.Blockers(); len(blockers) > 0 {
		return fmt.Errorf(
			"%w: it is blocked by %s. %s %s",
			plans.ErrBlocked, strings.Join(plans.Codes(blockers), ", "), blockers[0].Message, blockers[0].Advice)
	}
	if open := plans.Codes(plan.OpenDecisions()); len(open) > 0 {
		next := option.Either(ctx,
			"review it with xlate show, then run xlate approve PLAN --by NAME --accept "+strings.Join(open, " --accept "),
			"review its OpenDecisions, then call Approve")
		return fmt.Errorf("%w: nobody has accepted %s; %s", plans.ErrBlocked, strings.Join(open, ", "), next)
	}
	return nil
}
