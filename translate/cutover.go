package translate

import (
	"context"
	"fmt"
	"time"

	"github.com/xlate-tables/xlate/internal/approval"
	"github.com/xlate-tables/xlate/internal/connect"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/migrate"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/internal/job"
	"github.com/xlate-tables/xlate/verify"
)

// Forever is the retention that keeps every version.
const Forever time.Duration = history.Forever

// Cutover says how to leave a target once it owns the data files.
type Cutover struct {
	// Retain is how long it keeps old versions, or Forever. It has no default.
	Retain time.Duration
	// OpenToWriters drops the Delta features that shut some writers out.
	OpenToWriters bool
}

// PlanCutover returns the last plan of a migration. It is blocked unless the
// target has every version of the source and the two verify as identical, and
// it needs a named approver.
func PlanCutover(ctx context.Context, request Request, cutover Cutover) (*plans.Plan, error) {
	ctx = connect.Ensure(ctx)
	opened, state, err := job.Open(ctx, &option.Values{Request: option.Request(request), CutsOver: true, Cutover: option.Cutover(cutover)})
	if err != nil {
		return nil, job.Public(ctx, err)
	}
	plan, err := migrate.PlanCutover(ctx, opened, state, migrate.Cutover{
		Retain: min(cutover.Retain, Forever), OpenToWriters: cutover.OpenToWriters, Now: time.Now(), Verify: verifier(opened),
	})
	return plan, job.Public(ctx, err)
}

func applyCutover(ctx context.Context, plan *plans.Plan, result *Result) error {
	opened, err := job.OpenPlanned(ctx, plan)
	if err != nil {
		return err
	}
	if err := migrate.CheckEncryption(ctx, opened.Target, plan); err != nil {
		return err
	}
	state, err := migrate.ApplyCutover(ctx, opened, plan, verifier(opened))
	if err == nil {
		result.MetadataLocation = state.MetadataLocation
	}
	return err
}

func verifier(opened migrate.Job) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		// This asks whether the tables agree. The cutover's signers need not vouch for earlier plans.
		ctx = approval.With(ctx, approval.Settings{})
		options := verify.Options{RequireCurrent: true, Read: opened.Options}
		result, err := verify.Tables(ctx, opened.Source.Table().Ref, opened.Target.Ref(), options)
		switch {
		case err != nil || result.Verdict == verify.Identical:
			return "", err
		case len(result.Differences) > 0 && result.Differences[0].Kind == verify.KindFlaw:
			return "The target has a flaw. " + result.Differences[0].Detail, nil
		case len(result.Differences) > 0:
			return fmt.Sprintf("The tables differ from version %s on: %s", result.Differences[0].Source, result.Differences[0].Detail), nil
		default:
			return "Verification is inconclusive: some versions could not be compared.", nil
		}
	}
}
