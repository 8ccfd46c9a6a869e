package main

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/when"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/batch"
	"github.com/xlate-tables/xlate/translate/report"
	"github.com/xlate-tables/xlate/verify"
)

// followOptions are those of a plan, less the ones by which a person decides something.
var followOptions = slices.DeleteFunc(slices.Clone(planOptions), func(o option.Option) bool {
	return o.Group == option.GroupEnding || slices.Contains([]string{"accept", "by", "reason"}, o.Name)
})

// followFlags name the tables of sync and status.
func followFlags() []cli.Flag {
	config := &cli.StringFlag{
		Name: "config", Aliases: configAliases, Usage: "take each table of a YAML `FILE`, xlate's or XTable's",
	}
	return slices.Concat(flagsOf(followOptions), []cli.Flag{config, outputFlag("markdown", "html")}, signersFlags())
}

// followedTable returns the table of a command that has no --config.
func followedTable(c *cli.Context) (translate.Request, error) {
	values, err := valuesOf(c, followOptions)
	if err == nil {
		values.Source, err = oneArgument(c)
	}
	return translate.Request(values.Request), err
}

func followedBatch(c *cli.Context) (batch.Config, batch.Options, error) {
	if c.NArg() > 0 || c.IsSet("target") {
		return batch.Config{}, batch.Options{}, errTablesBesideConfig
	}
	options, err := batchOptions(c)
	return configOf(c, followOptions), options, err
}

// durationOf is zero for a flag that is not given.
func durationOf(c *cli.Context, flag string) (time.Duration, error) {
	if !c.IsSet(flag) {
		return 0, nil
	}
	duration, err := when.Duration(c.String(flag))
	if err != nil && c.String(flag) != "0" {
		return 0, usageError("--%s: %v", flag, err)
	}
	return duration, nil
}

func statusCommand() *cli.Command {
	return &cli.Command{
		Name: "status", ArgsUsage: "SOURCE | --config FILE", Action: statusAction,
		Usage: "say how far a target is behind its source, and what stands in the way, changing nothing",
		Flags: append(followFlags(),
			&cli.StringFlag{Name: "max-lag", Usage: "exit with 3 if the target lacks a version older than `DURATION`, such as 15m"},
			&cli.StringFlag{Name: "plans", Usage: "also show what a sync's folder `DIR` records, such as a failed verification"},
		),
	}
}

func statusAction(c *cli.Context) error {
	maxLag, err := durationOf(c, "max-lag")
	if err != nil {
		return err
	}
	// A mistyped folder would hide a failed verification.
	if dir := c.String("plans"); c.IsSet("plans") && !isFolder(dir) {
		return usageError("--plans is %q, which is no folder; give the one that xlate sync writes to", dir)
	}
	found, err := readStatuses(c)
	if err != nil {
		return err
	}
	if err := cmp.Or(c.Err(), printStatuses(c, found)); err != nil {
		return err
	}
	return exitWith(gravestExit(found, func(s translate.Status) int {
		if c.IsSet("max-lag") && s.VersionsBehind > 0 && time.Since(s.BehindSince) > maxLag {
			return exitDifferent
		}
		return exitOK
	}))
}

func readStatuses(c *cli.Context) (*batch.StatusReport, error) {
	ctx, clearProgress := showProgress(c)
	defer clearProgress()
	if c.IsSet("config") {
		tables, options, err := followedBatch(c)
		if err != nil {
			return nil, err
		}
		return batch.ReadStatus(ctx, tables, c.String("plans"), options)
	}
	request, err := followedTable(c)
	if err != nil {
		return nil, err
	}
	status, err := translate.ReadStatus(ctx, request, c.String("plans"))
	if err != nil {
		return nil, err
	}
	return &batch.StatusReport{Tables: []translate.Status{*status}}, nil
}

func printStatuses(c *cli.Context, found *batch.StatusReport) error {
	if c.IsSet("config") {
		return report.Statuses(c.App.Writer, found, outputFormat(c))
	}
	return report.Status(c.App.Writer, &found.Tables[0], outputFormat(c))
}

// gravestExit takes the first of these codes that any table gives. Wrong rows come before a table that only waits.
func gravestExit(found *batch.StatusReport, ofState func(translate.Status) int) int {
	given := map[int]bool{}
	for _, s := range found.Tables {
		switch {
		case errors.Is(s.Err, plans.ErrStale):
			given[exitStale] = true
		case s.State == translate.Failed:
			given[exitFailed] = true
		default:
			given[ofState(s)] = true
		}
		given[exitDifferent] = given[exitDifferent] || s.Verification == verify.Different
		given[exitInconclusive] = given[exitInconclusive] || s.Verification == verify.Inconclusive
	}
	for _, code := range []int{exitFailed, exitStale, exitDifferent, exitBlocked, exitInconclusive} {
		if given[code] {
			return code
		}
	}
	return exitOK
}
