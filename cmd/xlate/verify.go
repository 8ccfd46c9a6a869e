package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/report"
	"github.com/xlate-tables/xlate/verify"
)

var verdictExits = map[verify.Verdict]int{verify.Identical: exitOK, verify.Different: exitDifferent, verify.Inconclusive: exitInconclusive}

func verifyCommand() *cli.Command {
	return &cli.Command{
		Name: "verify", ArgsUsage: "SOURCE TARGET | --plan FILE|DIR", Usage: "compare two tables' histories", Action: verifyAction,
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "plan", Usage: "compare the tables of the plan in `FILE`, and require its versions; or of each plan in a folder"},
			&cli.StringFlag{Name: "depth", Value: "files", Usage: "how much to read: `DEPTH` metadata, files or rows"},
			&cli.StringFlag{Name: "versions", Usage: "compare only a `RANGE` of source versions: V, FROM..TO, FROM.. or ..TO"},
			&cli.BoolFlag{Name: "latest", Usage: "compare only the content of the two heads"},
			&cli.BoolFlag{Name: "require-current", Usage: "count it as a difference that the target lags"},
			&cli.BoolFlag{Name: "show-rows", Usage: "print a few affected rows with each difference"},
			&cli.StringFlag{Name: "baseline", Usage: "check that history is as the earlier JSON result in `FILE` recorded it"},
			outputFlag(report.VerifyFormats...),
			&cli.StringSliceFlag{Name: "report", Usage: "also save the result, as `FORMAT=FILE`; repeat for more"},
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
	if clearProgress(); err != nil {
		return err
	}
	err = report.Verify(c.App.Writer, result, c.String("output"))
	for _, file := range reports {
		err = cmp.Or(err, file.save(result))
	}
	if err != nil {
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
	if options.From, options.To = strings.TrimSpace(from), strings.TrimSpace(to); !isRange {
		options.To = options.From
	}
	if c.IsSet("versions") && options.From+options.To == "" {
		return options, usageError("--versions names no version; give V, FROM..TO, FROM.. or ..TO")
	}
	if options.Read, err = readingOptions(c); err == nil && c.IsSet("baseline") {
		options.Baseline, err = verify.Load(c.String("baseline"))
	}
	return options, err
}

// reportFile is one --report.
type reportFile struct{ format, path string }

func reportFiles(c *cli.Context) ([]reportFile, error) {
	var files []reportFile
	formats := append([]string{"text", "json"}, report.VerifyFormats...)
	for _, text := range c.StringSlice("report") {
		format, path, _ := strings.Cut(text, "=")
		if format = strings.ToLower(format); path == "" || !slices.Contains(formats, format) {
			return nil, usageError("--report is %q; give FORMAT=FILE, where FORMAT is one of: %s", text, strings.Join(formats, ", "))
		}
		files = append(files, reportFile{format, path})
	}
	return files, nil
}

func (f reportFile) save(result *verify.Result) error {
	var content bytes.Buffer
	if err := report.Verify(&content, result, f.format); err != nil {
		return err
	}
	if err := os.WriteFile(f.path, content.Bytes(), 0o666); err != nil {
		return fmt.Errorf("the %s report cannot be saved: %w; give a file in a folder that exists and can be written", f.format, err)
	}
	return nil
}
