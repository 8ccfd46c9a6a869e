package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/crypto/ssh"

	"github.com/xlate-tables/xlate/internal/approval"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/batch"
)

func approveCommand() *cli.Command {
	return &cli.Command{
		Name: "approve", ArgsUsage: "PLAN|DIR", Usage: "record in a plan who accepts which of its decisions", Action: approveAction,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "by", Usage: "the approver's `NAME`"},
			acceptFlag(),
			&cli.StringFlag{Name: "reason", Usage: "why, as `TEXT`"},
			signFlag("the approval"),
			tableFlag(),
			outputFlag(),
		},
	}
}

func approveAction(c *cli.Context) error {
	if strings.TrimSpace(c.String("by")) == "" {
		return usageError("say who approves with --by NAME")
	}
	given := plans.Approval{By: c.String("by"), At: time.Now(), Codes: acceptedCodes(c), Reason: c.String("reason")}
	key, err := openKey(c)
	if err != nil {
		return err
	}
	var signer ssh.Signer
	if key != nil {
		defer key.Close()
		signer = key
	}
	if onFolder(c) {
		return runFolder(c, c.Args().First(), func(ctx context.Context, f *batch.Folder, options batch.Options) (*batch.Report, error) {
			if key != nil {
				return f.Sign(ctx, given, key, options)
			}
			return f.Approve(ctx, given, options)
		})
	}
	plan, file, err := loadPlan(c)
	if err != nil {
		return err
	}
	switch err := checkApprovable(c.Context, plan); {
	case errors.Is(err, plans.ErrStale) && approval.Repeats(plan, given, signer):
		// A job that approves and applies may be run again.
		_, _ = fmt.Fprintln(c.App.ErrWriter, "The plan is applied and has that approval already, so it is unchanged.")
		return withPlanLocked(c, file, func() error { return saveAndPrint(c, plan, file) })
	case err != nil:
		return fmt.Errorf("%s: %w", file, err)
	}
	if key != nil {
		err = plan.Sign(given, key)
	} else {
		err = plan.Approve(given)
	}
	if err != nil {
		return err
	}
	// The file is locked only now, since a key may wait long for its owner's touch.
	return withPlanLocked(c, file, func() error {
		if isRegularFile(c, file) {
			plan, err = addToSaved(plan, file)
		}
		if err != nil {
			return err
		}
		return saveAndPrint(c, plan, file)
	})
}

func checkApprovable(ctx context.Context, plan *plans.Plan) error {
	brief, cancel := context.WithTimeout(ctx, approval.Patience)
	defer cancel()
	return cmp.Or(translate.CheckApprovable(brief, plan), ctx.Err())
}

// addToSaved gives a plan's newest approval to the plan as its file now has it, with whatever others have added.
func addToSaved(approved *plans.Plan, file string) (*plans.Plan, error) {
	saved, err := plans.Load(file)
	if err != nil {
		return nil, err
	}
	if err := approval.AddNewest(saved, approved); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return saved, nil
}
