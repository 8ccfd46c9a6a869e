package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/plans"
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
		return printExplanations(c.App.Writer, explanations)
	}
	return printJSON(c, struct {
		FormatVersion string              `json:"format_version"`
		Findings      []plans.Explanation `json:"findings"`
	}{plans.FormatVersion, explanations})
}

func printExplanations(w io.Writer, explanations []plans.Explanation) error {
	entries := make([]string, len(explanations))
	for i, e := range explanations {
		entries[i] = fmt.Sprintf("%s (%s)\n  %s\n  -> %s\n", e.Code, e.Severity, e.Meaning, e.Advice)
	}
	_, err := io.WriteString(w, strings.Join(entries, "\n"))
	return err
}
