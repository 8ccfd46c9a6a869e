package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/report"
	"github.com/xlate-tables/xlate/translate/timeline"
)

func historyCommand() *cli.Command {
	return &cli.Command{
		Name: "history", ArgsUsage: "TABLE", Action: onlyReading(historyAction),
		Usage: "list a table's versions, or say how to read it as it was at some time",
		Flags: append([]cli.Flag{
			onceFlag("as-of", "find the version that held at `TIME`, which is UTC unless it names a zone"),
			whereFlag("list only the versions that changed a row in which `COLUMN=VALUE`"), keyFlag(),
			&cli.StringFlag{
				Name: "other", Usage: "the translation or source `TABLE` to match versions with, if it is not in the usual place",
			},
			outputFlag(),
		}, slices.Concat(signersFlags(), readingFlags())...),
	}
}

func historyAction(c *cli.Context) error {
	request, err := historyRequest(c)
	if err != nil {
		return err
	}
	ctx, clearProgress := showProgress(c)
	result, err := timeline.Read(ctx, request)
	clearProgress()
	if err != nil {
		return err
	}
	if wantsJSON(c) {
		err = printJSON(c, result)
	} else {
		err = report.History(c.App.Writer, result, report.Text)
	}
	if err == nil && result.AsOf != nil && !result.AsOf.Found() {
		return exitWith(exitFailed)
	}
	if err == nil && c.IsSet(signersFlag) && slices.ContainsFunc(result.Plans, func(p plans.Applied) bool { return len(p.Problems) > 0 }) {
		return exitWith(exitDifferent)
	}
	return err
}

func historyRequest(c *cli.Context) (request timeline.Request, err error) {
	if c.IsSet("as-of") && c.NArg() > 1 {
		return request, usageError(`history takes one table; put a time with spaces in quotes, as in --as-of "12 March 2026 14:02"`)
	}
	if request.Table, err = oneArgument(c); err != nil {
		return request, err
	}
	if c.IsSet("as-of") {
		point, err := asOfPoint(c)
		if err != nil {
			return request, err
		}
		request.AsOf = point.AsOf
	}
	request.Other = c.String("other")
	request.Where, request.Key = c.StringSlice("where"), c.StringSlice("key")
	request.Options, err = readingOptions(c)
	return request, err
}
