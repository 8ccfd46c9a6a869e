package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/dustin/go-humanize/english"
	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/internal/jsondoc"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/targets"
	"github.com/xlate-tables/xlate/internal/terminal"
	"github.com/xlate-tables/xlate/translate/batch"
)

func discoverCommand() *cli.Command {
	return &cli.Command{
		Name: "discover", ArgsUsage: "PREFIX|catalog://NAME/namespace...",
		Usage: "find tables, and write the config of a batch", Action: discoverAction,
		Flags: []cli.Flag{
			&cli.StringFlag{
				Name:  "to",
				Usage: "keep only the tables that translate to `FORMAT`: " + english.WordSeries(targets.Names(), "or"),
			},
			&cli.StringFlag{Name: "out", Usage: "save the config as a new `FILE` instead of printing it"},
			&cli.StringFlag{Name: "add-to", Usage: "append the tables that the config `FILE` lacks, and change nothing else in it"},
			outputFlag(),
		},
	}
}

func discoverAction(c *cli.Context) error {
	if c.NArg() == 0 {
		return usageError("say where to search: a folder, or catalog://NAME/namespace")
	}
	if c.IsSet("add-to") {
		return discoverInto(c, c.String("add-to"))
	}
	ctx, clearProgress := showProgress(c)
	found, err := batch.Discover(ctx, c.Args().Slice(), c.String("to"))
	clearProgress()
	if err != nil {
		return err
	}
	text, err := found.YAML()
	if wantsJSON(c) {
		text, err = jsondoc.Marshal(found)
	}
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("Found %s; left out %d.\n", english.Plural(len(found.Tables), "table", ""), len(found.Skipped))
	if file := c.String("out"); file == "" {
		_, err = c.App.Writer.Write(text)
	} else {
		summary += nextPlan(file)
		err = saveNew(c, file, text)
	}
	if err != nil {
		return err
	}
	_, _ = fmt.Fprint(c.App.ErrWriter, summary)
	return incomplete(found, ", as x-unsearched lists")
}

// discoverInto prints the sources that it has added, one a line.
func discoverInto(c *cli.Context, file string) error {
	if c.IsSet("out") {
		return usageError("--out starts a config and --add-to extends one; give one of them")
	}
	ctx, clearProgress := showProgress(c)
	added, err := batch.DiscoverInto(ctx, file, c.Args().Slice(), c.String("to"))
	clearProgress()
	if err != nil {
		return err
	}
	var text []byte
	for _, table := range added.Tables {
		text = fmt.Appendln(text, terminal.Plain(table.Source))
	}
	if wantsJSON(c) {
		text, err = jsondoc.Marshal(added)
	}
	if err != nil {
		return err
	}
	if _, err := c.App.Writer.Write(text); err != nil {
		return err
	}
	summary := fmt.Sprintf("Added %s to %s; left out %d.\n",
		english.Plural(len(added.Tables), "table", ""), terminal.Plain(file), len(added.Skipped))
	if len(added.Tables) > 0 {
		summary += nextPlan(file)
	}
	_, _ = fmt.Fprint(c.App.ErrWriter, summary)
	return incomplete(added, "")
}

func nextPlan(config string) string {
	return "Next: " + terminal.Command("xlate", "plan", "--config", config, "--out", "plans") + "\n"
}

// incomplete is the error of a search that missed folders. Listed says where they are named.
func incomplete(found *batch.Discovery, listed string) error {
	missed := found.Unsearched
	if len(missed) == 0 {
		return nil
	}
	return fmt.Errorf("the config may lack tables: %s could not be searched%s. The first, %s: %s",
		english.Plural(len(missed), "folder", ""), listed, missed[0].Location, missed[0].Reason)
}

// saveNew spares a config that someone may have edited.
func saveNew(c *cli.Context, file string, text []byte) error {
	location, err := storage.Absolute(file)
	if err != nil {
		return err
	}
	switch existing, err := os.ReadFile(location); {
	case !storage.IsLocal(location):
		return usageError("--out takes a local file")
	case errors.Is(err, fs.ErrNotExist):
		return new(storage.Local).Replace(c.Context, location, text)
	case err == nil && !bytes.Equal(existing, text):
		return usageError("%s exists, and discover overwrites nothing; extend it with --add-to, or give another --out", file)
	default:
		return err
	}
}
