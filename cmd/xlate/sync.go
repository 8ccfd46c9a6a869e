package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/batch"
	"github.com/xlate-tables/xlate/translate/monitor"
	"github.com/xlate-tables/xlate/verify"
)

const syncExamples = `Bring a target up to date once, as from cron:
  xlate sync s3://lake/orders --to iceberg --plans s3://ops/sync

Keep every table of a config in step, and serve metrics:
  xlate sync --config tables.yaml --plans s3://ops/sync --every 30s --listen :9464`

const (
	continuousGroup = "Running on:"
	continuousFlag  = "continuousMode"
	intervalFlag    = "continuousModeInterval"
)

func syncCommand() *cli.Command {
	return &cli.Command{
		Name: "sync", ArgsUsage: "SOURCE | --config FILE", Action: syncAction,
		Usage:       "plan, apply and verify what is new in a source, for a target that exists",
		Description: syncExamples,
		Flags: append(followFlags(),
			&cli.StringFlag{Name: "plans", Usage: "save plans, and what was verified, in the folder `DIR`"},
			&cli.IntFlag{Name: "keep", Value: translate.DefaultKeep, Usage: "keep each table's last `N` applied plans"},
			&cli.StringFlag{Name: "depth", Value: string(verify.Files), Usage: "verify new versions to `DEPTH`: metadata, files or rows"},
			&cli.StringFlag{Name: "log-format", Value: "text", Usage: "log to stderr as `FORMAT`: text or json"},
			appliedByFlag(),
			&cli.StringFlag{Name: "every", Category: continuousGroup, Usage: "start a round every `DURATION`, such as 30s, until a signal"},
			&cli.StringFlag{
				Name: "recheck", Category: continuousGroup, DefaultText: "10m, or 60 rounds",
				Usage: "plan a table that seems unchanged, and prune, at least every `DURATION`",
			},
			&cli.StringFlag{Name: "listen", Category: continuousGroup, Usage: "serve /metrics, /healthz and /livez at `HOST:PORT`"},
			&cli.BoolFlag{Name: continuousFlag, Category: continuousGroup, DisableDefaultText: true, Usage: "XTable's form of --every"},
			&cli.IntFlag{Name: intervalFlag, Category: continuousGroup, Value: 5, Usage: "with --continuousMode: its `SECONDS`"},
		),
	}
}

func syncAction(c *cli.Context) error {
	options, err := syncOptions(c)
	if err != nil {
		return err
	}
	round, err := newRound(c, options)
	if err != nil {
		return err
	}
	if options.Every > 0 {
		return keepSyncing(c, round, options)
	}
	found := round(c.Context)
	if !c.IsSet("config") && found.Tables[0].Err != nil {
		return found.Tables[0].Err
	}
	if err := cmp.Or(c.Err(), printStatuses(c, found)); err != nil {
		return err
	}
	return exitWith(gravestExit(found, func(s translate.Status) int {
		if s.State == translate.Current || s.State == translate.Behind {
			return exitOK
		}
		return exitBlocked
	}))
}

func syncOptions(c *cli.Context) (options translate.SyncOptions, err error) {
	options = translate.SyncOptions{Plans: c.String("plans"), Keep: c.Int("keep"), Depth: depthOf(c)}
	var badEvery, badRecheck error
	options.Every, badEvery = intervalOf(c)
	options.Recheck, badRecheck = durationOf(c, "recheck")
	options.Logger, err = loggerOf(c)
	if err := cmp.Or(badEvery, badRecheck, err); err != nil {
		return options, err
	}
	switch info, err := os.Stat(options.Plans); {
	case options.Plans == "":
		return options, usageError("sync needs --plans DIR, the folder for its plans")
	case err == nil && !info.IsDir():
		return options, usageError("%s is a file; give --plans a folder", options.Plans)
	case options.Keep < 1:
		return options, usageError("--keep is %d; give 1 or more", options.Keep)
	case options.Every == 0 && (c.IsSet("listen") || c.IsSet("recheck")):
		return options, usageError("--listen and --recheck are for a sync that keeps running; add --every DURATION")
	case c.IsSet("recheck") && options.Recheck == 0:
		return options, usageError("--recheck is zero; give a length of time, such as 10m")
	default:
		return options, checkPlansFolder("--plans", options.Plans)
	}
}

// intervalOf is zero for a single round.
func intervalOf(c *cli.Context) (time.Duration, error) {
	const longest = 365 * 24 * 60 * 60
	every, err := durationOf(c, "every")
	switch seconds := c.Int(intervalFlag); {
	case err != nil:
		return 0, err
	case c.IsSet("every") && every == 0:
		return 0, usageError("--every is zero; give a length of time, such as 30s, or leave it out for one round")
	case c.IsSet(intervalFlag) && (!c.Bool(continuousFlag) || c.IsSet("every")):
		return 0, usageError("--%s goes with --%s, in place of --every", intervalFlag, continuousFlag)
	case seconds < 1 || seconds > longest:
		return 0, usageError("--%s is %d; give from 1 to %d seconds", intervalFlag, seconds, longest)
	case c.Bool(continuousFlag):
		return cmp.Or(every, time.Duration(seconds)*time.Second), nil
	default:
		return every, nil
	}
}

func loggerOf(c *cli.Context) (*slog.Logger, error) {
	switch format := c.String("log-format"); format {
	case "text":
		return slog.New(slog.NewTextHandler(c.App.ErrWriter, nil)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(c.App.ErrWriter, nil)), nil
	default:
		return nil, usageError("--log-format is %q; give text or json", format)
	}
}

// syncRound runs one round, of a config or of one table.
type syncRound func(context.Context) *batch.StatusReport

func newRound(c *cli.Context, options translate.SyncOptions) (syncRound, error) {
	if c.IsSet("config") {
		tables, bounds, err := followedBatch(c)
		if err != nil {
			return nil, err
		}
		syncer, err := batch.NewSyncer(c.Context, tables, options, bounds)
		return syncer.Round, err
	}
	request, err := followedTable(c)
	if err != nil {
		return nil, err
	}
	syncer, err := translate.NewSyncer(c.Context, request, options)
	return func(ctx context.Context) *batch.StatusReport {
		return &batch.StatusReport{Tables: []translate.Status{syncer.Round(ctx)}}
	}, err
}

// keepSyncing runs until a signal, which is its ordinary end, and then prints the last whole round.
func keepSyncing(c *cli.Context, round syncRound, options translate.SyncOptions) error {
	observer := monitor.New()
	started := []any{"every", options.Every.String()}
	if c.IsSet("listen") {
		address, stop, err := serve(c.String("listen"), observer, options.Logger)
		if err != nil {
			return err
		}
		defer stop()
		started = append(started, "listen", address)
	}
	options.Logger.Info("started", started...)
	var last *batch.StatusReport
	for c.Err() == nil {
		began := time.Now()
		found := round(c.Context)
		if c.Err() == nil {
			last = found
			observer.Observe(found, time.Since(began))
		}
		select {
		case <-c.Done():
		case <-time.After(options.Every - time.Since(began)):
		}
	}
	options.Logger.Info("stopped")
	if last == nil {
		return nil
	}
	return printStatuses(c, last)
}

func serve(address string, handler http.Handler, logger *slog.Logger) (bound string, stop func(), err error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return "", nil, usageError("--listen is %q; give HOST:PORT, such as 127.0.0.1:9464, or :9464 for every interface", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", nil, fmt.Errorf("%w; give --listen a free port of this machine", err)
	}
	const patience = 30 * time.Second
	server := &http.Server{
		Handler: handler, ReadTimeout: patience, WriteTimeout: patience, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelError),
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			logger.Error("no longer listening", "detail", err.Error())
		}
	}()
	return listener.Addr().String(), func() { _ = server.Close() }, nil
}
