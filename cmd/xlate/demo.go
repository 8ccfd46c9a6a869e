package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/fixtures"
	"github.com/xlate-tables/xlate/internal/terminal"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/report"
)

func demoCommand() *cli.Command {
	return &cli.Command{
		Name: "demo", Usage: "take a bundled Delta table through plan, apply and verify", Action: demoAction,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "dir", Usage: "work in `FOLDER` (default: a new temporary one, which is kept)"},
			outputFlag(),
		},
	}
}

// The demo's files, within its folder.
const (
	demoTable = "orders"
	demoPlan  = "orders.plan.json"
	demoPage  = "orders.plan.html"
)

// demoRun is one run of the demo, and its JSON result.
type demoRun struct {
	FormatVersion string     `json:"format_version"`
	Dir           string     `json:"dir"`
	Page          string     `json:"page"`
	Steps         []demoStep `json:"steps"`

	c *cli.Context
}

type demoStep struct {
	Command string          `json:"command"`
	Result  json.RawMessage `json:"result"`
}

func demoAction(c *cli.Context) error {
	if c.NArg() > 0 {
		return usageError("xlate demo takes no argument; choose its folder with --dir")
	}
	dir, err := demoFolder(c.String("dir"))
	if err != nil {
		return err
	}
	table := filepath.Join(dir, demoTable)
	if err := fixtures.Delta(table); err != nil {
		return err
	}
	d := &demoRun{FormatVersion: plans.FormatVersion, Dir: dir, Page: filepath.Join(dir, demoPage), c: c}
	d.say("%s is a Delta table that Spark and delta-rs wrote, with deleted rows and a renamed column.\n", terminal.Plain(table))
	if err := d.migrate(table, filepath.Join(dir, demoPlan)); err != nil {
		return err
	}
	if wantsJSON(c) {
		return printJSON(c, d)
	}
	page, err := filepath.Abs(d.Page)
	if err != nil {
		return err
	}
	d.say("\nTo review the plan, with its history, columns and readers, open this page in a browser:\n  %s\n", terminal.Plain(page))
	return nil
}

func (d *demoRun) migrate(table, plan string) error {
	if err := d.step("plan", table, "--to", plans.FormatIceberg, "--out", plan); err != nil {
		return err
	}
	if err := d.review(plan); err != nil {
		return err
	}
	if err := d.step("apply", plan); err != nil {
		return err
	}
	return d.step("verify", "--plan", plan)
}

// step runs a command, and shows or records its result.
func (d *demoRun) step(args ...string) error {
	command := "xlate " + terminal.Command(args...)
	output, err := d.capture(outputFormat(d.c), args...)
	d.say("\n$ %s\n%s", command, output)
	d.Steps = append(d.Steps, demoStep{command, output})
	return err
}

// review saves the plan's page. As text, the review would only repeat the summary at length.
func (d *demoRun) review(plan string) error {
	d.say("\n$ xlate %s > %s\n", terminal.Command("show", plan, "--output", string(report.HTML)), terminal.Command(d.Page))
	page, err := d.capture(report.HTML, "show", plan)
	if err != nil {
		return err
	}
	if err := os.WriteFile(d.Page, page, 0o666); err != nil {
		return err
	}
	if wantsJSON(d.c) {
		return d.step("show", plan)
	}
	return nil
}

func (d *demoRun) capture(format report.Format, args ...string) ([]byte, error) {
	var output bytes.Buffer
	err := execute(d.c.Context, newApp(&output, d.c.App.ErrWriter), append(args, "--output", string(format)))
	if code, isSilent := errors.AsType[exitWith](err); isSilent && code == exitOK {
		err = nil
	}
	return output.Bytes(), err
}

func (d *demoRun) say(text string, args ...any) {
	if !wantsJSON(d.c) {
		_, _ = fmt.Fprintf(d.c.App.Writer, text, args...)
	}
}

func demoFolder(dir string) (string, error) {
	if dir == "" {
		return os.MkdirTemp("", "xlate-demo-")
	}
	for _, name := range []string{demoTable, demoPlan, demoPage} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return "", usageError("%s exists, and the demo overwrites nothing; give another --dir", filepath.Join(dir, name))
		}
	}
	return dir, nil
}
