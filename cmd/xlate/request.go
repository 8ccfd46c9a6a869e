package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/internal/when"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
)

// requestFlags say what to plan.
func requestFlags() []cli.Flag {
	return append([]cli.Flag{
		&cli.StringFlag{Name: "to", Usage: "the target's `FORMAT`: iceberg or delta"},
		&cli.StringFlag{Name: "target", Usage: "write at `LOCATION` (default SOURCE/_iceberg, or SOURCE for Delta)"},
		acceptFlag(),
		&cli.IntFlag{Name: "iceberg-version", Usage: "the Iceberg format `VERSION`, 2 or 3", DefaultText: "2, or 3 where the table needs it"},
		&cli.StringFlag{Name: "column-mapping", Usage: "a Delta target's least column mapping `MODE`: none, name or id"},
		&cli.StringFlag{Name: "footers", Value: "auto", Usage: "`WHICH` files to check: auto, every new file's footer; sample; or all, the target's earlier files too"},
		&cli.StringFlag{Name: "catalog-location", Usage: "`WHERE` a catalog's Iceberg table is located: own, or source for vended credentials", DefaultText: "own"},
		&cli.BoolFlag{Name: "allow-millis-timestamps", Usage: "ask, rather than block, where files store timestamps in milliseconds"},
		&cli.StringFlag{Name: "since", Usage: "keep only the history from `TIME` on"},
		&cli.IntFlag{Name: "last", Usage: "keep only the last `N` versions", DefaultText: "all"},
		&cli.BoolFlag{Name: "prune", Usage: "take versions that the source can no longer read out of the target, and erase their values"},
		&cli.StringSliceFlag{Name: "readers", Usage: "block the plan if one of these `ENGINES` is known not to read the target"},
		&cli.StringFlag{Name: "by", Usage: "the `NAME` of whoever accepts the --accept codes"},
		&cli.StringFlag{Name: "reason", Usage: "why they are accepted, as `TEXT`"},
		&cli.StringFlag{Name: "revert", Usage: "plan to remove what the plan in `FILE` wrote"},
		&cli.BoolFlag{Name: "cutover", Usage: "plan to hand the data files to the target and end syncing"},
		&cli.StringFlag{Name: "retain", Usage: "with --cutover: keep old versions for `PERIOD`, such as 90d, or forever"},
		&cli.BoolFlag{Name: "open-to-writers", Usage: "with --cutover: drop the Delta features that shut some writers out"},
	}, readingFlags()...)
}

// planRequest reads the requestFlags. The caller adds the source.
func planRequest(c *cli.Context) (request translate.Request, err error) {
	footers := c.String("footers")
	request = translate.Request{To: c.String("to"), Target: c.String("target"), AllFooters: footers == "all", SampleFooters: footers == "sample", Accept: acceptedCodes(c)}
	if footers != "all" && footers != "auto" && footers != "sample" {
		return request, usageError("--footers is %q; give auto, sample or all", footers)
	}
	if request.Options, err = readingOptions(c); err != nil {
		return request, err
	}
	request.Options.IcebergVersion, request.Options.ColumnMapping = c.Int("iceberg-version"), c.String("column-mapping")
	request.Options.AllowMillisTimestamps, request.Options.CatalogLocation = c.Bool("allow-millis-timestamps"), c.String("catalog-location")
	request.Last, request.Prune, request.By, request.Reason = c.Int("last"), c.Bool("prune"), c.String("by"), c.String("reason")
	request.Readers = strings.FieldsFunc(strings.Join(c.StringSlice("readers"), ","), func(r rune) bool { return r == ',' })
	if c.IsSet("last") && request.Last < 1 {
		return request, usageError("--last is %d; give the number of versions to keep, at least 1", request.Last)
	}
	if c.IsSet("since") {
		if request.Since, err = when.Parse(c.String("since"), time.Now()); err != nil {
			return request, usageError("--since: %v", err)
		}
	}
	return request, nil
}

// makePlan plans one table.
func makePlan(ctx context.Context, c *cli.Context) (*plans.Plan, error) {
	if c.IsSet("revert") {
		return planRevert(ctx, c)
	}
	request, err := planRequest(c)
	if err != nil {
		return nil, err
	}
	if request.Source, err = oneArgument(c); err != nil {
		return nil, err
	}
	if c.Bool("cutover") {
		return planCutover(ctx, c, request)
	}
	if c.IsSet("retain") || c.IsSet("open-to-writers") {
		return nil, usageError("--retain and --open-to-writers go with --cutover")
	}
	return translate.Plan(ctx, request)
}

func planRevert(ctx context.Context, c *cli.Context) (*plans.Plan, error) {
	otherFlag := func(name string) bool {
		return !slices.Contains([]string{"revert", "out", "output", "exit-code"}, name)
	}
	if c.NArg() > 0 || slices.ContainsFunc(c.LocalFlagNames(), otherFlag) {
		return nil, usageError("--revert takes all it needs from the plan, and is never accepted in advance: xlate plan --revert PLAN --out FILE")
	}
	applied, err := plans.Load(c.String("revert"))
	if err != nil {
		return nil, err
	}
	return translate.PlanRevert(ctx, applied)
}

func planCutover(ctx context.Context, c *cli.Context, request translate.Request) (_ *plans.Plan, err error) {
	cutover := translate.Cutover{OpenToWriters: c.Bool("open-to-writers")}
	switch retain := strings.TrimSpace(c.String("retain")); {
	case strings.EqualFold(retain, "forever"):
		cutover.Retain = translate.Forever
	case retain != "":
		if cutover.Retain, err = when.Duration(retain); err != nil {
			return nil, usageError("--retain: %v", err)
		}
	}
	return translate.PlanCutover(ctx, request, cutover)
}
