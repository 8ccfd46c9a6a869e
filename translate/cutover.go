package translate

import (
	"context"
	"fmt"
	"time"

	"github.com/xlate-tables/xlate/internal/connect"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/migrate"
	"github.com/xlate-tables/xlate/plans"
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
	if err := request.normalise(); err != nil {
		return nil, err
	}
	switch {
	case cutover.Retain < time.Second:
		return nil, fmt.Errorf("%w: --cutover needs --retain: how long the target keeps old versions, such as 90d, or forever", plans.ErrUsage)
	case cutover.OpenToWriters && request.To != string(history.Delta):
		return nil, fmt.Errorf("%w: --open-to-writers goes with --to delta", plans.ErrUsage)
	case request.Prune || request.Last > 0 || !request.Since.IsZero():
		return nil, fmt.Errorf("%w: --since, --last and --prune do not go with --cutover; --retain says what the target keeps", plans.ErrUsage)
	}
	job, state, err := request.open(ctx)
	if err != nil {
		return nil, err
	}
	job.Readers = request.Readers
	return migrate.PlanCutover(ctx, job, state, migrate.Cutover{
		Retain: min(cutover.Retain, Forever), OpenToWriters: cutover.OpenToWriters, Now: time.Now(), Verify: verifier(job),
	})
}

func applyCutover(ctx context.Context, plan *plans.Plan, result *Result) error {
	job, err := openPlanned(ctx, plan)
	if err != nil {
		return err
	}
	state, err := migrate.ApplyCutover(ctx, job, plan, verifier(job))
	if err == nil {
		result.MetadataLocation = state.MetadataLocation
	}
	return err
}

func verifier(job migrate.Job) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		result, err := verify.Tables(ctx, job.Source.Table().Ref, job.Target.Ref(), verify.Options{RequireCurrent: true, Read: job.Options})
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
