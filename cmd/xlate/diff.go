package main

import (
	"cmp"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/translate/contents"
)

func diffCommand() *cli.Command {
	return &cli.Command{
		Name: "diff", ArgsUsage: "TABLE FROM TO", Action: onlyReading(diffAction),
		Usage: "show the rows and columns that changed between two versions or times",
		Flags: append([]cli.Flag{
			keyFlag(), whereFlag("give only the changes to rows in which `COLUMN=VALUE`, before or after"), outputFlag("jsonl"),
		}, readingFlags()...),
	}
}

func diffAction(c *cli.Context) error {
	if c.NArg() != 3 {
		return usageError(`diff takes a table and two versions or times, but got %d arguments; put a time with spaces in quotes`, c.NArg())
	}
	now := time.Now()
	from, fromErr := contents.ParsePoint(c.Args().Get(1), now)
	to, toErr := contents.ParsePoint(c.Args().Get(2), now)
	options, err := readingOptions(c)
	if err := cmp.Or(fromErr, toErr, err); err != nil {
		return err
	}
	ctx, clearProgress := showProgress(c)
	diff, err := contents.Compare(ctx, contents.DiffRequest{
		Table: c.Args().First(), From: from, To: to, Key: c.StringSlice("key"), Where: c.StringSlice("where"), Options: options,
	})
	clearProgress()
	if err != nil {
		return err
	}
	format := contents.Format(c.String("output"))
	notes := diff.Notes
	if format == contents.JSONLines {
		for _, change := range diff.SchemaChanges {
			notes = append(notes, change.String())
		}
	}
	printNotes(c, notes)
	return diff.Write(c.Context, c.App.Writer, format)
}
