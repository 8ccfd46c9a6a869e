// Command xlate gives a Delta Lake, Iceberg, Hudi, Paimon or plain Parquet table a second format's
// metadata for its whole history, and proves that the two agree.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/internal/jsondoc"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/terminal"
)

func main() {
	paceCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// run executes one command line and returns its exit code.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	results := &watchedWriter{Writer: stdout}
	app := newApp(results, stderr)
	err := execute(ctx, app, args)
	if err == nil {
		return exitOK
	}
	if code, isSilent := errors.AsType[exitWith](err); isSilent {
		return int(code)
	}
	failure := describeFailure(ctx, err)
	for line := range strings.Lines("xlate: " + failure.Error.Message) {
		_, _ = fmt.Fprintln(stderr, terminal.Plain(strings.TrimSuffix(line, "\n")))
	}
	if asksForJSON(app, args) && !results.used {
		_ = jsondoc.Write(stdout, failure) // stderr and the exit code have told already
	}
	return failure.ExitCode
}

func execute(ctx context.Context, app *cli.App, args []string) error {
	return parallel.Guard(func() error {
		return app.RunContext(option.WithFlags(ctx), append([]string{"xlate"}, flagsFirst(app, args)...))
	})
}

func newApp(stdout, stderr io.Writer) *cli.App {
	app := &cli.App{
		Name:        "xlate",
		Usage:       "give a Delta Lake, Iceberg, Hudi, Paimon or plain Parquet table a second format, for its whole history",
		Description: migrationGuide,
		Commands: []*cli.Command{
			inBatches(onTables(planCommand())), inBatches(showCommand()), inBatches(approveCommand()),
			inBatches(onTables(applyCommand())), inBatches(onTables(verifyCommand())),
			inBatches(onTables(syncCommand())), inBatches(onTables(statusCommand())),
			onTables(discoverCommand()), onTables(historyCommand()), onTables(rowsCommand()), onTables(diffCommand()),
			explainCommand(), demoCommand(), completionCommand(),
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
		command.OnUsageError = onUsageError
		command.HideHelpCommand = true
	}
	return app
}
