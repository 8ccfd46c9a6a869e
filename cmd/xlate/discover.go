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
			outputFlag(),
		},
	}
}

func discoverAction(c *cli.Context) error {
	if c.NArg() == 0 {
		return usageError("say where to search: a folder, or catalog://NAME/namespace")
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
		summary += "Next: " + terminal.Command("xlate", "plan", "--config", file, "--out", "plans") + "\n"
		err = saveNew(c, file, text)
	}
	if err != nil {
		return err
	}
	_, _ = fmt.Fprint(c.App.ErrWriter, summary)
	if missed := found.Unsearched; len(missed) > 0 {
		return fmt.Errorf("the config may lack tables: %s could not be searched, as x-unsearched lists. The first: %s",
			english.Plural(len(missed), "folder", ""), missed[0].Reason)
	}
	return nil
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
		return usageError("%s exists, and discover overwrites nothing; remove it, or give another --out", file)
	default:
		return err
	}
}
