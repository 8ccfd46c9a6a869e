package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/internal/config"
	"github.com/xlate-tables/xlate/internal/jsondoc"
	"github.com/xlate-tables/xlate/plans"
)

// flagsFirst moves a command's flags before its arguments, since the flag
// parser stops at the first argument.
func flagsFirst(app *cli.App, args []string) []string {
	if len(args) == 0 || app.Command(args[0]) == nil {
		return args
	}
	takesValue := map[string]bool{}
	for _, flag := range app.Command(args[0]).Flags {
		for _, name := range flag.Names() {
			_, isSwitch := flag.(*cli.BoolFlag)
			takesValue[name] = !isSwitch
		}
	}
	flags, arguments := args[:1:1], []string{"--"}
	for i := 1; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return slices.Concat(flags, arguments, args[i+1:])
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			arguments = append(arguments, arg)
		case arg == "--help" || arg == "-h":
			return []string{args[0], arg}
		case !takesValue[strings.TrimLeft(arg, "-")]:
			flags = append(flags, arg)
		case i+1 == len(args):
			return append(flags, arg) // the parser reports the missing value
		default:
			flags, i = append(flags, arg, args[i+1]), i+1
		}
	}
	return append(flags, arguments...)
}

// oneArgument returns a command's only argument.
func oneArgument(c *cli.Context) (string, error) {
	if c.NArg() != 1 {
		return "", usageError("%s takes one argument, %s, but got %d; see %[1]s --help", c.Command.HelpName, c.Command.ArgsUsage, c.NArg())
	}
	return c.Args().First(), nil
}

// outputFlag offers text, JSON and any further formats.
func outputFlag(more ...string) cli.Flag {
	formats := append([]string{"text", "json"}, more...)
	return &cli.StringFlag{
		Name: "output", Value: "text", Usage: "print the result as `FORMAT`: " + strings.Join(formats, ", "),
		Action: func(_ *cli.Context, format string) error {
			if !slices.Contains(formats, format) {
				return usageError("--output is %q; give one of: %s", format, strings.Join(formats, ", "))
			}
			return nil
		},
	}
}

func wantsJSON(c *cli.Context) bool { return c.String("output") == "json" }

func printJSON(c *cli.Context, value any) error {
	data, err := jsondoc.Marshal(value)
	if err == nil {
		_, err = c.App.Writer.Write(data)
	}
	return err
}

func acceptFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "accept", Usage: "accept the decision `CODE`; repeat for more"}
}

// acceptedCodes also takes a list with commas, as people type one.
func acceptedCodes(c *cli.Context) []string {
	return config.SplitList(strings.Join(c.StringSlice("accept"), ","))
}

// readingFlags say how to read a source table.
func readingFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "rewrite-prefix", Usage: "read a copied or moved table by replacing a path prefix, `OLD=NEW`"},
		&cli.StringFlag{Name: "commit-time", Usage: "date Delta versions by `CLOCK`: reader (default), or commit-info for copied tables"},
		&cli.StringFlag{Name: "source-timezone", Usage: "the `ZONE` of times that the source wrote without one (default UTC)"},
		&cli.StringFlag{Name: "author-key", Usage: "the `KEY` of the commit information that names the author"},
		&cli.StringFlag{Name: "ref", Usage: "the Iceberg branch or tag `NAME` to read (default main)"},
		&cli.StringFlag{Name: "merge-on-read", Usage: "for Hudi commits with live logs, `MODE` skip (default) or read-optimized"},
		&cli.BoolFlag{Name: "keep-meta-columns", Usage: "expose Hudi's _hoodie_* columns"},
	}
}

func readingOptions(c *cli.Context) (plans.Options, error) {
	options := plans.Options{
		CommitTime: c.String("commit-time"), SourceTimezone: c.String("source-timezone"), AuthorKey: c.String("author-key"),
		Ref: c.String("ref"), MergeOnRead: c.String("merge-on-read"), KeepMetaColumns: c.Bool("keep-meta-columns"),
	}
	for _, text := range c.StringSlice("rewrite-prefix") {
		rewrite, err := config.SplitRewrite(text)
		if err != nil {
			return options, usageError("--rewrite-prefix: %v", err)
		}
		options.RewritePrefixes = append(options.RewritePrefixes, rewrite)
	}
	return options, nil
}
