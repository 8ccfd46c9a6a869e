package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/translate/batch"
	"github.com/xlate-tables/xlate/translate/report"
	"github.com/xlate-tables/xlate/verify"
)

func isFolder(location string) bool { return location != "" && batch.IsFolder(location) }

// onFolder reports whether a command's one argument is a folder of plans.
func onFolder(c *cli.Context) bool { return c.NArg() == 1 && isFolder(c.Args().First()) }

var errTablesBesideConfig = usageError("with --config, sources and targets go in the file; leave out SOURCE and --target")

func planFolder(c *cli.Context) error {
	switch {
	case c.NArg() > 0 || c.IsSet("target"):
		return errTablesBesideConfig
	case c.IsSet("revert"):
		return usageError("--revert takes a plan or a folder of them, and no --config: xlate plan --revert DIR --out NEW_DIR")
	}
	return planInto(c, "--config", func(ctx context.Context, dir string, options batch.Options) (*batch.Report, error) {
		return batch.Plan(ctx, configOf(c, planOptions), dir, options)
	})
}

func revertFolder(c *cli.Context) error {
	if err := checkRevertFlags(c); err != nil {
		return err
	}
	return planInto(c, "--revert DIR", func(ctx context.Context, dir string, options batch.Options) (*batch.Report, error) {
		return batch.PlanRevert(ctx, c.String("revert"), dir, options)
	})
}

// planInto fills the folder that --out names. Flag is the one that asks for a batch.
func planInto(c *cli.Context, flag string, plan func(context.Context, string, batch.Options) (*batch.Report, error)) error {
	dir := c.String("out")
	if dir == "" {
		return usageError("%s needs --out DIR, the folder for the plans", flag)
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return usageError("%s is a file; with %s, give --out the folder for the plans", dir, flag)
	}
	options, err := batchOptions(c)
	if err := cmp.Or(err, checkPlansFolder("--out", dir)); err != nil {
		return err
	}
	options.Round = c.String("round")
	ctx, clearProgress := showProgress(c)
	result, err := plan(ctx, dir, options)
	clearProgress()
	if err != nil {
		return err
	}
	return printBatch(c, result)
}

// configOf returns --config, with the flags that replace its defaults.
func configOf(c *cli.Context, options []option.Option) batch.Config {
	tables := batch.Config{File: c.String("config"), Defaults: map[string][]string{}}
	for _, o := range options {
		tables.Defaults[o.Name] = typed(c, o)
	}
	return tables
}

// folderWork is one command's work on a folder of plans.
type folderWork func(context.Context, *batch.Folder, batch.Options) (*batch.Report, error)

func runFolder(c *cli.Context, dir string, work folderWork, alsoSave ...reportFile) error {
	options, err := batchOptions(c)
	if err != nil {
		return err
	}
	folder, err := batch.Open(c.Context, dir)
	if err == nil && c.IsSet("table") {
		folder, err = folder.Pick(c.Context, c.StringSlice("table"), options)
	}
	if err != nil {
		return err
	}
	ctx, clearProgress := showProgress(c)
	result, err := work(ctx, folder, options)
	clearProgress()
	if err != nil {
		return err
	}
	return printBatch(c, result, alsoSave...)
}

func verifyFolder(c *cli.Context, comparison verify.Options) error {
	if c.NArg() > 0 {
		return usageError("give two tables or --plan, not both")
	}
	files, err := reportFiles(c)
	if err != nil {
		return err
	}
	return runFolder(c, c.String("plan"), func(ctx context.Context, f *batch.Folder, options batch.Options) (*batch.Report, error) {
		return f.Verify(ctx, comparison, options)
	}, files...)
}

func printBatch(c *cli.Context, result *batch.Report, alsoSave ...reportFile) error {
	render := func(w io.Writer, format report.Format) error { return report.Batch(w, result, format) }
	if err := cmp.Or(printAndSave(c, render, alsoSave), c.Err()); err != nil {
		return err
	}
	return exitWith(batchExit(result, c.Bool("exit-code")))
}

// batchExit is the gravest code that the command would give for any one table.
func batchExit(result *batch.Report, exitIfPending bool) int {
	has := func(status batch.Status) bool { return result.Counts[status] > 0 }
	reviews := result.Command == "show" || result.Command == "approve"
	switch {
	case has(batch.Failed), has(batch.Interrupted):
		return exitFailed
	case has(batch.Stale):
		return exitStale
	case has(batch.Blocked) && !reviews, has(batch.NeedsDecision) && !reviews && result.Command != "plan":
		return exitBlocked
	case has(batch.Different), exitIfPending && slices.ContainsFunc(result.Tables, func(t batch.Table) bool { return t.Pending }):
		return exitDifferent
	case has(batch.Inconclusive):
		return exitInconclusive
	default:
		return exitOK
	}
}
