package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/internal/terminal"
	"github.com/xlate-tables/xlate/internal/when"
	"github.com/xlate-tables/xlate/translate/contents"
)

func whereFlag(usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: "where", Usage: usage + "; repeat for more", KeepSpace: true}
}

// onceFlag is for what chooses the version, where taking the last of two would answer another question than was meant.
func onceFlag(name, usage string) cli.Flag {
	return &cli.GenericFlag{Name: name, Usage: usage, Value: &onceValue{}}
}

type onceValue struct {
	text  string
	isSet bool
}

func (v *onceValue) String() string { return v.text }

func (v *onceValue) Set(text string) error {
	if v.isSet && text != v.text {
		return errors.New("it is given twice; give one, or compare the two with xlate diff")
	}
	v.text, v.isSet = text, true
	return nil
}

func keyFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "key", Usage: "find updates by `COLUMN`; repeat for more (default the table's own key)"}
}

func rowsCommand() *cli.Command {
	return &cli.Command{
		Name: "rows", ArgsUsage: "TABLE", Action: onlyReading(rowsAction),
		Usage: "print or export the rows that a table held at a version or a time",
		Flags: append([]cli.Flag{
			onceFlag("version", "read the version with this `ID` (default the head)"),
			onceFlag("as-of", "read the version that held at `TIME`, which is UTC unless it names a zone"),
			whereFlag("give only the rows in which `COLUMN=VALUE`"),
			&cli.StringSliceFlag{Name: "columns", Usage: "give only these `COLUMNS`, with commas between them"},
			&cli.Int64Flag{Name: "limit", Usage: "give at most `N` rows", DefaultText: "all"},
			outputFlag("csv", "jsonl", "parquet"),
		}, readingFlags()...),
	}
}

func rowsAction(c *cli.Context) error {
	request, err := rowsRequest(c)
	if err != nil {
		return err
	}
	format := contents.Format(c.String("output"))
	out := c.App.Writer
	if isTerminal(out) && format == contents.Parquet {
		return usageError("Parquet is not for a terminal; send it to a file, as in: xlate rows TABLE --output parquet > rows.parquet")
	}
	if isTerminal(out) && format == contents.CSV {
		out = &plainLines{out: out}
	}
	ctx, clearProgress := showProgress(c)
	defer clearProgress()
	rows, err := contents.Open(ctx, request)
	clearProgress()
	if err != nil {
		return err
	}
	printNotes(c, rows.Notes)
	if isTerminal(c.App.Writer) {
		ctx = c.Context // a bar would run into the rows
	}
	return rows.Write(ctx, out, format)
}

func rowsRequest(c *cli.Context) (request contents.Request, err error) {
	if (c.IsSet("as-of") || c.IsSet("where")) && c.NArg() > 1 {
		return request, usageError(`rows takes one table; put what has spaces in quotes, as in --as-of "12 March 2026 14:02"`)
	}
	request = contents.Request{Where: c.StringSlice("where"), Columns: c.StringSlice("columns"), Limit: c.Int64("limit")}
	request.Table, err = oneArgument(c)
	if err != nil {
		return request, err
	}
	if c.IsSet("limit") && request.Limit < 1 {
		return request, usageError("--limit is %d; give 1 or more", request.Limit)
	}
	request.At, err = rowsPoint(c)
	if err != nil {
		return request, err
	}
	request.Options, err = readingOptions(c)
	return request, err
}

func rowsPoint(c *cli.Context) (contents.Point, error) {
	switch {
	case c.IsSet("version") && c.IsSet("as-of"):
		return contents.Point{}, usageError("give --version or --as-of, and not both")
	case c.IsSet("version"):
		point, err := contents.ParsePoint(c.String("version"), time.Now())
		if err != nil || !point.AsOf.IsZero() {
			return point, usageError("--version is %q; give an id that xlate history lists, or a time with --as-of", c.String("version"))
		}
		return point, nil
	case c.IsSet("as-of"):
		return asOfPoint(c)
	default:
		return contents.Point{}, nil
	}
}

func asOfPoint(c *cli.Context) (contents.Point, error) {
	at, err := when.Parse(c.String("as-of"), time.Now())
	if err != nil {
		return contents.Point{}, usageError("--as-of: %v", err)
	}
	return contents.AsOf(at), nil
}

// printNotes keeps notes out of the rows. A JSON document has them itself.
func printNotes(c *cli.Context, notes []string) {
	if wantsJSON(c) {
		return
	}
	for _, note := range notes {
		_, _ = fmt.Fprintln(c.App.ErrWriter, "Note:", terminal.Plain(note))
	}
}
