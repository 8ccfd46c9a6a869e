package main

import (
	"context"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/report"
	"github.com/xlate-tables/xlate/verify"
)

var verdictExits = map[verify.Verdict]int{
	verify.Identical:    exitOK,
	verify.Different:    exitDifferent,
	verify.Inconclusive: exitInconclusive,
}

func verifyCommand() *cli.Command {
	return &cli.Command{
		Name: "verify", ArgsUsage: "SOURCE TARGET | --plan FILE|DIR", Usage: "compare two tables' histories", Action: verifyAction,
		Flags: append([]cli.Flag{
			&cli.StringFlag{
				Name: "plan", Usage: "compare the tables of the plan in `FILE`, and require its versions; or of each plan in a folder",
			},
			&cli.StringFlag{Name: "depth", Value: "files", Usage: "how much to read: `DEPTH` metadata, files or rows"},
			&cli.StringFlag{Name: "versions", Usage: "compare only a `RANGE` of source versions: V, FROM..TO, FROM.. or ..TO"},
			&cli.BoolFlag{Name: "latest", Usage: "compare only the content of the two heads"},
			&cli.BoolFlag{Name: "require-current", Usage: "count it as a difference that the target lags"},
			&cli.BoolFlag{Name: "show-rows", Usage: "print a few affected rows with each difference"},
			&cli.StringFlag{Name: "baseline", Usage: "check that history is as the earlier JSON result in `FILE` recorded it"},
			outputFlag(verifyFormats...),
			&cli.StringSliceFlag{Name: "report", Usage: "also save the result, as `FORMAT=FILE`, replacing only a report; repeat for more"},
		}, readingFlags()...),
	}
}

func verifyAction(c *cli.Context) error {
	options, err := verifyOptions(c)
	if err != nil {
		return err
	}
	if isFolder(c.String("plan")) {
		return verifyFolder(c, options)
	}
	reports, err := reportFiles(c)
	if err != nil {
		return err
	}
	ctx, clearProgress := showProgress(c)
	result, err := runVerify(ctx, c, options)
	clearProgress()
	if err != nil {
		return err
	}
	render := func(w io.Writer, format report.Format) error { return report.Verify(w, result, format) }
	if err := printAndSave(c, render, reports); err != nil {
		return err
	}
	return exitWith(verdictExits[result.Verdict])
}

func runVerify(ctx context.Context, c *cli.Context, options verify.Options) (*verify.Result, error) {
	switch {
	case c.IsSet("plan") && c.NArg() == 0:
		plan, err := plans.Load(c.String("plan"))
		if err != nil {
			return nil, err
		}
		return verify.Plan(ctx, plan, options)
	case !c.IsSet("plan") && c.NArg() == 2:
		return verify.Tables(ctx, c.Args().Get(0), c.Args().Get(1), options)
	default:
		return nil, usageError("give two tables, SOURCE and TARGET, or else --plan FILE; see xlate verify --help")
	}
}

func verifyOptions(c *cli.Context) (options verify.Options, err error) {
	options = verify.Options{
		Depth: verify.Depth(strings.ToLower(c.String("depth"))), Latest: c.Bool("latest"),
		RequireCurrent: c.Bool("require-current"), ShowRows: c.Bool("show-rows"),
	}
	from, to, isRange := strings.Cut(c.String("versions"), "..")
	if !isRange {
		to = from
	}
	options.From = strings.TrimSpace(from)
	options.To = strings.TrimSpace(to)
	if c.IsSet("versions") && options.From+options.To == "" {
		return options, usageError("--versions names no version; give V, FROM..TO, FROM.. or ..TO")
	}
	options.Read, err = readingOptions(c)
	if err == nil && c.IsSet("baseline") {
		options.Baseline, err = verify.Load(c.String("baseline"))
	}
	return options, err
}
