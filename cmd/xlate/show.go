package main

import (
	"context"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/internal/outfile"
	"github.com/xlate-tables/xlate/internal/terminal"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/batch"
	"github.com/xlate-tables/xlate/translate/report"
	"github.com/xlate-tables/xlate/verify"
)

func showCommand() *cli.Command {
	return &cli.Command{
		Name: "show", ArgsUsage: "PLAN|DIR|RESULT", Action: showAction,
		Usage: "print a saved plan for review, a report on a folder of them, or a saved result of verify",
		Flags: []cli.Flag{
			outputFlag(reviewFormats...),
			tableFlag(),
			&cli.StringFlag{Name: signersFlag, Usage: "require a result to be signed by a key that the allowed_signers `FILE` lists"},
		},
	}
}

func showAction(c *cli.Context) error {
	if isResult(c) {
		return showResult(c)
	}
	if c.IsSet(signersFlag) {
		return usageError("show checks only the signature of a result; apply and verify check a plan's")
	}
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

// isResult leaves pipes alone, which can be read only once.
func isResult(c *cli.Context) bool {
	info, err := os.Stat(c.Args().First())
	if c.NArg() != 1 || err != nil || !info.Mode().IsRegular() {
		return false
	}
	content, _ := contentOf(c.Args().First()) // reading it as a plan reports the error
	return content == outfile.JSONReport || content == outfile.Evidence
}

// showResult checks a result's signature, and prints the report that verify did.
func showResult(c *cli.Context) error {
	client := &translate.Client{}
	if err := setSigners(c, client); err != nil {
		return err
	}
	file := c.Args().First()
	result, err := verify.Load(file)
	if err != nil {
		return err
	}
	if err := result.CheckSignature(client.Context(c.Context)); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	if client.AllowedSigners != "" {
		confirmation := fmt.Sprintf("%s is as %s signed it, with a key that %s lists.", file, result.Signature.By, client.AllowedSigners)
		_, _ = fmt.Fprintln(c.App.ErrWriter, terminal.Plain(confirmation))
	}
	return report.Verify(c.App.Writer, result, outputFormat(c))
}
