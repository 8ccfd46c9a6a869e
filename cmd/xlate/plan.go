package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/report"
)

func planCommand() *cli.Command {
	return &cli.Command{
		Name: "plan", ArgsUsage: "SOURCE | --config FILE", Action: planAction,
		Usage: "read a table and work out its translation, changing nothing",
		Flags: append(requestFlags(),
			&cli.StringFlag{Name: "config", Aliases: []string{"datasetConfig"}, Usage: "plan each table of a YAML `FILE`, xlate's or XTable's"},
			&cli.StringFlag{Name: "out", Usage: "save the plan as `FILE`; with --config, the folder for the plans"},
			&cli.BoolFlag{Name: "exit-code", Usage: "exit with 3 if there is something to apply"},
			outputFlag(),
		),
	}
}

func planAction(c *cli.Context) error {
	if c.IsSet("config") {
		return planFolder(c)
	}
	ctx, clearProgress := showProgress(c)
	plan, err := makePlan(ctx, c)
	if clearProgress(); err != nil {
		return err
	}
	if err := saveAndPrint(c, plan, c.String("out")); err != nil {
		return err
	}
	switch {
	case len(plan.Blockers()) > 0:
		return exitWith(exitBlocked)
	case c.Bool("exit-code") && !plan.Empty():
		return exitWith(exitDifferent)
	default:
		return nil
	}
}

// saveAndPrint writes a plan to its file, if it has one, and prints its summary.
func saveAndPrint(c *cli.Context, plan *plans.Plan, file string) error {
	if file != "" {
		if err := plan.Save(file); err != nil {
			return fmt.Errorf("the plan cannot be saved as %s: %w; choose a file that you may write", file, err)
		}
	}
	if wantsJSON(c) {
		return printJSON(c, plan)
	}
	return report.PlanText(c.App.Writer, plan, file, true)
}

// loadPlan reads the plan that is a command's argument.
func loadPlan(c *cli.Context) (plan *plans.Plan, file string, err error) {
	if file, err = oneArgument(c); err == nil {
		plan, err = plans.Load(file)
	}
	return plan, file, err
}
