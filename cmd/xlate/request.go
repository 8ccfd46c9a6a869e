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
	revert := &cli.StringFlag{Name: "revert", Category: option.GroupEnding, Usage: "plan to remove what the plan in `FILE` wrote"}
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

func planRevert(ctx context.Context, c *cli.Context) (*plans.Plan, error) {
	otherFlag := func(name string) bool {
		return !slices.Contains([]string{"revert", "out", "output", "exit-code"}, name)
	}
	if c.NArg() > 0 || slices.ContainsFunc(c.LocalFlagNames(), otherFlag) {
		return nil, usageError("--revert takes all it needs from the plan, and is never accepted in advance: " +
			"xlate plan --revert PLAN --out FILE")
	}
	applied, err := plans.Load(c.String("revert"))
	if err != nil {
		return nil, err
	}
	return translate.PlanRevert(ctx, applied)
}
