package main

import (
	"context"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/targets"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
)

// requestFlags say what to plan.
func requestFlags() []cli.Flag {
	revert := &cli.StringFlag{
		Name: "revert", Category: option.GroupEnding,
		Usage: "plan to remove what the plan in `FILE` wrote, or each plan in a folder",
	}
	return append(flagsOf(planOptions), revert)
}

// makePlan plans one table.
func makePlan(ctx context.Context, c *cli.Context) (*plans.Plan, error) {
	if c.IsSet("revert") {
		return planRevert(ctx, c)
	}
	values, err := valuesOf(c, planOptions)
	if err != nil {
		return nil, err
	}
	if values.Source, err = oneArgument(c); err != nil {
		return nil, err
	}
	if err := values.Normalise(targets.Names()); err != nil {
		return nil, err
	}
	if values.CutsOver {
		return translate.PlanCutover(ctx, translate.Request(values.Request), translate.Cutover(values.Cutover))
	}
	return translate.Plan(ctx, translate.Request(values.Request))
}

// checkRevertFlags refuses whatever would say what to plan.
func checkRevertFlags(c *cli.Context) error {
	given := func(o option.Option) bool { return c.IsSet(o.Name) }
	if c.NArg() > 0 || slices.ContainsFunc(planOptions, given) {
		return usageError("--revert takes all it needs from the plan, and is never accepted in advance: " +
			"xlate plan --revert PLAN --out FILE")
	}
	return nil
}

func planRevert(ctx context.Context, c *cli.Context) (*plans.Plan, error) {
	if err := checkRevertFlags(c); err != nil {
		return nil, err
	}
	applied, err := plans.Load(c.String("revert"))
	if err != nil {
		return nil, err
	}
	return translate.PlanRevert(ctx, applied)
}
