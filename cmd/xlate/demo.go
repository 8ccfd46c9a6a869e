package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/internal/demo"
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
	table, plan := filepath.Join(dir, "orders"), filepath.Join(dir, "orders.plan.json")
	if err := demo.Extract(table); err != nil {
		return err
	}
	say := func(text string, args ...any) {
		if !wantsJSON(c) {
			_, _ = fmt.Fprintf(c.App.Writer, text, args...)
		}
	}
	say("%s is a Delta table that Spark and delta-rs wrote, with deleted rows and a renamed column.\n", report.Plain(table))
	var steps []demoStep
	for _, args := range [][]string{{"plan", table, "--to", "iceberg", "--out", plan}, {"show", plan}, {"apply", plan}, {"verify", "--plan", plan}} {
		command := report.Command(append([]string{"xlate"}, args...)...)
		var output bytes.Buffer
		code := run(c.Context, append(args, "--output", c.String("output")), &output, c.App.ErrWriter)
		if say("\n$ %s\n%s", command, &output); code != exitOK {
			return exitWith(code)
		}
		steps = append(steps, demoStep{command, output.Bytes()})
	}
	if !wantsJSON(c) {
		return nil
	}
	return printJSON(c, struct {
		FormatVersion string     `json:"format_version"`
		Dir           string     `json:"dir"`
		Steps         []demoStep `json:"steps"`
	}{plans.FormatVersion, dir, steps})
}

func demoFolder(dir string) (string, error) {
	if dir == "" {
		return os.MkdirTemp("", "xlate-demo-")
	}
	for _, name := range []string{"orders", "orders.plan.json"} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return "", usageError("%s exists, and the demo overwrites nothing; give another --dir", filepath.Join(dir, name))
		}
	}
	return dir, nil
}
