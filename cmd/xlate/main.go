// Command xlate gives a Delta Lake, Iceberg or Hudi table a second format's
// metadata for its whole history, and proves that the two agree.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/translate/report"
)

func main() {
	paceCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// run executes one command line and returns its exit code.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	app := newApp(stdout, stderr)
	err := parallel.Guard(func() error {
		return app.RunContext(ctx, append([]string{"xlate"}, flagsFirst(app, args)...))
	})
	code, message := outcome(ctx, err)
	for line := range strings.Lines(message) {
		_, _ = fmt.Fprintln(stderr, report.Plain(strings.TrimSuffix(line, "\n")))
	}
	return code
}

func newApp(stdout, stderr io.Writer) *cli.App {
	app := &cli.App{
		Name:  "xlate",
		Usage: "give a Delta Lake, Iceberg or Hudi table a second format, for its whole history",
		Commands: []*cli.Command{
			inBatches(onTables(planCommand())), inBatches(showCommand()), inBatches(approveCommand()),
			inBatches(onTables(applyCommand())), inBatches(onTables(verifyCommand())),
			onTables(discoverCommand()), onTables(historyCommand()), explainCommand(), demoCommand(), completionCommand(),
		},
		Version:   version(),
		Writer:    stdout,
		ErrWriter: stderr,
		// Paths and reasons may hold commas.
		DisableSliceFlagSeparator: true,
		HideHelpCommand:           true,
		ExitErrHandler:            func(*cli.Context, error) {},
		OnUsageError:              onUsageError,
		Action:                    noCommand,
	}
	for _, command := range app.Commands {
		command.OnUsageError, command.HideHelpCommand = onUsageError, true
	}
	return app
}

func noCommand(c *cli.Context) error {
	switch name := c.Args().First(); {
	case name == "help" && c.NArg() > 1 && c.App.Command(c.Args().Get(1)) != nil:
		return cli.ShowCommandHelp(c, c.Args().Get(1))
	case name == "help":
		return cli.ShowAppHelp(c)
	case name == "":
		c.App.Writer = c.App.ErrWriter
		_ = cli.ShowAppHelp(c)
		return exitWith(exitUsage)
	default:
		return usageError("there is no command %q. %s See xlate --help", name, cli.SuggestCommand(c.App.Commands, name))
	}
}
