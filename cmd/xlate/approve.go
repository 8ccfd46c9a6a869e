package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/internal/approval"
	"github.com/xlate-tables/xlate/plans"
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
	approval := plans.Approval{By: c.String("by"), At: time.Now(), Codes: acceptedCodes(c), Reason: c.String("reason")}
	key, err := openKey(c)
	if err != nil {
		return err
	}
	if key != nil {
		defer key.Close()
	}
	if onFolder(c) {
		return runFolder(c, c.Args().First(), func(ctx context.Context, f *batch.Folder, options batch.Options) (*batch.Report, error) {
			if key != nil {
				return f.Sign(ctx, approval, key, options)
			}
			return f.Approve(ctx, approval, options)
		})
	}
	plan, file, err := loadPlan(c)
	if err != nil {
		return err
	}
	if key != nil {
		err = plan.Sign(approval, key)
	} else {
		err = plan.Approve(approval)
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
