package main

import (
	"fmt"
	"io"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/internal/approval"
	"github.com/xlate-tables/xlate/internal/outfile"
	"github.com/xlate-tables/xlate/internal/terminal"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/report"
)

func planCommand() *cli.Command {
	return &cli.Command{
		Name: "plan", ArgsUsage: "SOURCE | --config FILE", Action: planAction,
		Usage:       "read a table and work out its translation, a cutover or a revert, changing no table",
		Description: planExamples,
		Flags: append(requestFlags(),
			&cli.StringFlag{
				Name:    "config",
				Aliases: configAliases,
				Usage:   "plan each table of a YAML `FILE`, xlate's or XTable's",
			},
			&cli.StringFlag{
				Name:  "out",
				Usage: "save the plan as `FILE`, which may replace only a plan; for a batch, the folder for the plans",
			},
			&cli.StringFlag{
				Name: "round", Category: batchGroup,
				Usage: "with --shard, a `NAME` that this planning's shards share, such as the job's id",
			},
			&cli.BoolFlag{Name: "exit-code", Usage: "exit with 3 if there is something to apply"},
			outputFlag(),
		),
	}
}

func planAction(c *cli.Context) error {
	switch {
	case c.IsSet("round") && (!c.IsSet("shard") || c.String("round") == ""):
		return usageError("--round takes a NAME that the shards of one planning share; give one, and --shard")
	case c.IsSet("config"):
		return planFolder(c)
	case isFolder(c.String("revert")):
		return revertFolder(c)
	}
	file := c.String("out")
	if err := checkPlanFile(c, file); err != nil {
		return err
	}
	ctx, clearProgress := showProgress(c)
	plan, err := unlessStuck(ctx, func() (*plans.Plan, error) { return makePlan(ctx, c) })
	clearProgress()
	if err != nil {
		return err
	}
	// The file may have changed while the work ran.
	if err := checkPlanFile(c, file); err != nil {
		return err
	}
	err = withPlanLocked(c, file, func() error {
		if err := keepApprovals(c, plan, file); err != nil {
			return err
		}
		return saveAndPrint(c, plan, file)
	})
	if err != nil {
		return err
	}
	switch {
	case len(plan.Blockers()) > 0:
		return exitWith(exitBlocked)
	case c.Bool("exit-code") && !plan.Empty():
		return exitWith(exitDifferent)
	default:
		return nil
	}
}

// checkPlanFile refuses a file that a plan must not replace. No file at all is fine.
func checkPlanFile(c *cli.Context, file string) error {
	if file == "" {
		return nil
	}
	path, isLocal := outfile.LocalPath(file)
	if !isLocal {
		return usageError("--out takes a local file; only a batch's folder of plans may be in a bucket")
	}
	return checkOverwrite(c, "--out", path, outfile.Plan)
}

// isRegularFile reports whether a plan's file exists, and can be read again.
func isRegularFile(c *cli.Context, file string) bool {
	path, _ := outfile.LocalPath(file)
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && streamAt(c, file) == nil
}

// withPlanLocked keeps other commands from saving a plan's file while work reads and replaces it.
func withPlanLocked(c *cli.Context, file string, work func() error) error {
	if !isRegularFile(c, file) {
		return work()
	}
	path, _ := outfile.LocalPath(file)
	unlock, err := outfile.Lock(c.Context, path)
	if err != nil {
		return err
	}
	defer unlock()
	return work()
}

// keepApprovals saves people's approvals from being overwritten. The same plan keeps them. Another cannot,
// so the file is set aside, unless the new plan goes on from it: the target then has its approvals.
func keepApprovals(c *cli.Context, plan *plans.Plan, file string) error {
	if !isRegularFile(c, file) {
		return nil
	}
	earlier, err := plans.Load(file)
	if err != nil {
		return nil // an edited plan's approvals are void
	}
	base := plan.Target.Base
	followed := base != nil && plan.Target.Table == earlier.Target.Table &&
		len(earlier.Versions) > 0 && earlier.Versions[len(earlier.Versions)-1].Source == base.Source
	if !approval.Given(earlier) || followed || earlier.Checksum == plan.Checksum {
		return plan.KeepApprovals(earlier)
	}
	path, _ := outfile.LocalPath(file)
	aside := path + "." + earlier.ID()
	if err := outfile.Copy(path, aside); err != nil {
		return fmt.Errorf("%s holds an approved plan, which cannot be set aside: %w; give another --out", file, err)
	}
	_, err = fmt.Fprintln(c.App.ErrWriter, terminal.Plain("The approved plan that "+file+" held is now "+aside+". This is another plan."))
	return err
}

// saveAndPrint writes a plan to its file, if it has one, and prints its summary.
func saveAndPrint(c *cli.Context, plan *plans.Plan, file string) error {
	if stream := streamAt(c, file); stream != nil {
		return streamAndPrint(c, plan, stream)
	}
	if file != "" {
		if err := plan.Save(file); err != nil {
			return fmt.Errorf("the plan cannot be saved as %s: %w; choose a file that you may write", file, err)
		}
	}
	return report.PlanSummary(c.App.Writer, plan, file, outputFormat(c))
}

// streamAndPrint leaves a plan that goes to stdout alone there, so that it can be piped.
func streamAndPrint(c *cli.Context, plan *plans.Plan, stream io.Writer) error {
	if err := report.Plan(stream, plan, "", report.JSON); err != nil {
		return err
	}
	switch {
	case stream != c.App.Writer:
		return report.PlanSummary(c.App.Writer, plan, "PLAN", outputFormat(c))
	case wantsJSON(c):
		return nil
	default:
		return report.PlanSummary(c.App.ErrWriter, plan, "PLAN", report.Text)
	}
}

// loadPlan reads the plan that is a command's argument, and returns its path too.
func loadPlan(c *cli.Context) (*plans.Plan, string, error) {
	file, err := oneArgument(c)
	if err != nil {
		return nil, "", err
	}
	plan, err := plans.Load(file)
	return plan, file, err
}
