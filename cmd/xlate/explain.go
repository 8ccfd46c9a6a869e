package main

import (
	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/report"
)

func explainCommand() *cli.Command {
	return &cli.Command{
		Name: "explain", ArgsUsage: "[CODE]", Usage: "say what a finding's code means, or list them all", Flags: []cli.Flag{outputFlag()},
		Action: explainAction,
	}
}

func explainAction(c *cli.Context) error {
	explanations := plans.Explanations()
	if c.NArg() > 0 {
		explanations = nil
	}
	for _, code := range c.Args().Slice() {
		explanation, err := plans.Explain(code)
		if err != nil {
			return err
		}
		explanations = append(explanations, explanation)
	}
	if !wantsJSON(c) {
		return report.ExplanationsText(c.App.Writer, explanations)
	}
	return printJSON(c, struct {
		FormatVersion string              `json:"format_version"`
		Findings      []plans.Explanation `json:"findings"`
	}{plans.FormatVersion, explanations})
}
