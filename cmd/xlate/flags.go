package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/internal/jsondoc"
	"github.com/xlate-tables/xlate/internal/option"
)

// flagsFirst moves a command's flags before its arguments, since the flag
// parser stops at the first argument.
func flagsFirst(app *cli.App, args []string) []string {
	if len(args) == 0 || app.Command(args[0]) == nil {
		return args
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
		case !takesValue(app.Command(args[0]), strings.TrimLeft(arg, "-")):
			flags = append(flags, arg)
		case i+1 == len(args):
			return append(flags, arg) // the parser reports the missing value
		default:
			i++
			flags = append(flags, arg, args[i])
		}
	}
	return append(flags, arguments...)
}

func takesValue(command *cli.Command, name string) bool {
	if command == nil {
		return false
	}
	flag, ok := findFlag(command, name).(cli.DocGenerationFlag)
	return ok && flag.TakesValue()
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
	return jsondoc.Write(c.App.Writer, value)
}

func acceptFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "accept", Usage: "accept the decision `CODE`; repeat for more"}
}

// acceptedCodes also takes a list with commas, as people type one.
func acceptedCodes(c *cli.Context) []string {
	return option.SplitList(strings.Join(c.StringSlice("accept"), ","))
}
