package job

import (
	"context"
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/internal/connect"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/migrate"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/plans"
)

// Plan is translate.Plan, with the notes of whichever of the pairs the tables are.
func Plan(ctx context.Context, request option.Request, pairs ...survey.Notes) (*plans.Plan, error) {
	plan, err := makePlan(connect.Ensure(ctx), &option.Values{Request: request}, pairs)
	return plan, Public(ctx, err)
}

func makePlan(ctx context.Context, request *option.Values, pairs []survey.Notes) (*plans.Plan, error) {
	job, state, err := Open(ctx, request)
	if err != nil {
		return nil, err
	}
	job.KeepMeasures = true
	plan, err := PlanOpened(ctx, job, state, pairs)
	if err != nil {
		return nil, err
	}
	accepted := slices.DeleteFunc(plans.Codes(plan.OpenDecisions()), func(code string) bool {
		return !slices.Contains(request.Accept, code)
	})
	if len(accepted) == 0 {
		return plan, nil
	}
	return plan, plan.Approve(plans.Approval{By: request.By, Reason: request.Reason, Codes: accepted})
}

// PlanOpened plans the tables that Open returned, and accepts nothing.
func PlanOpened(ctx context.Context, job migrate.Job, state *history.TargetState, pairs []survey.Notes) (*plans.Plan, error) {
	for _, notes := range pairs {
		if notes.From == job.From.Info().Format && notes.To == job.To.Info().Format {
			job.Notes = notes
		}
	}
	return migrate.Plan(ctx, job, state)
}

// Public prepares an error for the caller of an exported function.
func Public(ctx context.Context, err error) error {
	return option.Reword(ctx, storage.AdviseIfMissing(err))
}

// Prefixed makes a reference name a format, unless it names one already.
func Prefixed(format history.Format, ref string) (string, error) {
	named, location := tables.CutFormat(ref)
	if named != "" && named != format {
		return "", fmt.Errorf(
			"%w: %s names a %s table, and this package translates from %s; use package translate",
			plans.ErrUsage, ref, named, format)
	}
	return string(format) + ":" + location, nil
}
