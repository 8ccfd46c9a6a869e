package main

import (
	"context"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/translate/batch"
	"github.com/xlate-tables/xlate/translate/report"
)

func showCommand() *cli.Command {
	return &cli.Command{
		Name: "show", ArgsUsage: "PLAN|DIR", Usage: "print a saved plan for review, or a report on a folder of them", Action: showAction,
		Flags: []cli.Flag{outputFlag(reviewFormats...)},
	}
}

func showAction(c *cli.Context) error {
	if onFolder(c) {
		return runFolder(c, c.Args().First(), func(ctx context.Context, f *batch.Folder, options batch.Options) (*batch.Report, error) {
			return f.Show(ctx, options), nil
		})
	}
	plan, file, err := loadPlan(c)
	if err != nil {
		return err
	}
	return report.Plan(c.App.Writer, plan, file, outputFormat(c))
}
