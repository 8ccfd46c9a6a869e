package main

import (
	"context"
	"errors"
	"io"
	"slices"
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
		Flags: slices.Concat([]cli.Flag{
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
			&cli.StringFlag{
				Name: "digests", DefaultText: "the baseline's, or xxh3",
				Usage: "record digests of the `KIND` xxh3, or sha256, which reads every data file and holds against forgery",
			},
			signFlag("the result"),
			&cli.StringFlag{Name: "by", Usage: "the `NAME` of whoever signs the result"},
		}, signersFlags(), readingFlags()),
	}
}

func verifyAction(c *cli.Context) error {
	options, err := verifyOptions(c)
	switch {
	case err != nil:
		return refusedAsDifferent(c, err)
	case isFolder(c.String("plan")) && (c.IsSet("sign") || c.IsSet("digests")):
		return usageError("--sign and --digests are about one table's result; give its plan file instead of the folder")
	case c.IsSet("by") && !c.IsSet("sign"):
		return usageError("--by names whoever signs the result; give --sign KEY too")
	case isFolder(c.String("plan")):
		return verifyFolder(c, options)
	}
	reports, err := reportFiles(c)
	if err != nil {
		return err
	}
	savesJSON := slices.ContainsFunc(reports, func(file reportFile) bool { return file.format == report.JSON })
	if c.IsSet("sign") && !savesJSON && !wantsJSON(c) {
		return usageError("only JSON holds the signature of --sign; add --report json=FILE or --output json")
	}
	key, err := openKey(c)
	if err != nil {
		return err
	}
	if key != nil {
		defer key.Close()
		if err := checkResultSigner(c, key); err != nil {
			return err
		}
	}
	ctx, clearProgress := showProgress(c)
	result, err := unlessStuck(ctx, func() (*verify.Result, error) { return runVerify(ctx, c, options) })
	clearProgress()
	if err != nil {
		return refusedAsDifferent(c, err)
	}
	var signErr error // a long run's result is worth saving even unsigned
	if key != nil {
		signErr = result.Sign(c.String("by"), key)
	}
	render := func(w io.Writer, format report.Format) error { return report.Verify(w, result, format) }
	if err := errors.Join(printAndSave(c, render, reports), signErr); err != nil {
		return err
	}
	return exitWith(verdictExits[result.Verdict])
}

// refusedAsDifferent gives a plan whose approval was edited the exit code of any other bad signature.
func refusedAsDifferent(c *cli.Context, err error) error {
	if c.IsSet(signersFlag) && errors.Is(err, plans.ErrApprovalEdited) {
		return badSignature{err}
	}
	return err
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

func depthOf(c *cli.Context) verify.Depth { return verify.Depth(strings.ToLower(c.String("depth"))) }

func verifyOptions(c *cli.Context) (options verify.Options, err error) {
	options = verify.Options{
		Depth: depthOf(c), Latest: c.Bool("latest"),
		RequireCurrent: c.Bool("require-current"), ShowRows: c.Bool("show-rows"),
		Digests: verify.Digests(strings.ToLower(strings.ReplaceAll(c.String("digests"), "-", ""))),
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
