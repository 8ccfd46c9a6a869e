package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/copyname"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

// errSourceUnread marks a failure to find out what the source still has.
var errSourceUnread = errors.New("the source cannot be read")

// onlyInTarget describes something that a plan wrote and that the source could not give again, or returns "".
// With errSourceUnread, it is the first in doubt. It wraps ErrBuiltOn if another table lists a copy that the revert deletes.
func onlyInTarget(ctx context.Context, open SourceOpener, target history.Target, plan *plans.Plan, filesStay bool) (string, error) {
	versions, err := target.History(ctx)
	if err != nil {
		return "", err
	}
	versions = slices.DeleteFunc(versions, func(v history.Written) bool {
		return v.Stamps[history.StampPlan] != plan.Revert.Plan ||
			v.Stamps[history.StampSourceVersion] == "" ||
			v.Stamps[history.StampMend] != ""
	})
	job, sourceErr := open()
	// Copies outlast the target's metadata, so no version need show that there are any.
	inPartitions := sourceErr != nil && len(versions) == 0 || sourceErr == nil && job.To.Info().PlainFiles != nil
	copies, err := copiesIn(ctx, storage.From(ctx), target, inPartitions)
	copies = slices.DeleteFunc(copies, func(name copyname.Name) bool { return name.Plan != plan.Revert.Plan })
	if err != nil || len(versions)+len(copies) == 0 {
		return "", err
	}
	var doubted string
	if len(versions) > 0 {
		doubted = "version " + versions[0].SourceID()
	} else {
		doubted = "the original of " + copies[0].In(target.CopyFolder())
	}
	if sourceErr != nil {
		return doubted, fmt.Errorf("%w: %w", errSourceUnread, sourceErr)
	}
	job.Target = target // whose state has shown where its folder is
	if len(copies) > 0 && !filesStay {
		if err := refuseSharedCopies(ctx, job, copies); err != nil {
			return doubted, err
		}
	}
	lacking, err := lackedBySource(ctx, job, plan, versions, copies)
	if err != nil {
		return doubted, fmt.Errorf("%w: %w", errSourceUnread, err)
	}
	return lacking, nil
}

func lackedBySource(ctx context.Context, job Job, plan *plans.Plan, versions []history.Written, copies []copyname.Name) (string, error) {
	if job.Source.Table().ID != plan.Source.ID && len(versions) > 0 {
		return "version " + versions[0].SourceID(), nil
	}
	readable := map[string]bool{}
	var listed listedOrigins
	for v, err := range job.Source.Versions(ctx, history.Scan{SkipStats: true}) {
		if err != nil {
			return "", err
		}
		readable[v.ID] = readable[v.ID] || !slices.ContainsFunc(v.Issues, history.Issue.RulesOut)
		if len(copies) > 0 {
			listed.see(job, v)
		}
	}
	undone, err := job.Source.Undone(ctx, sourceMarks(versions))
	if err != nil {
		return "", err
	}
	for _, v := range versions {
		// A schema change after the last snapshot has that one's rows, and stops being a version with the next.
		rowsOf, _, _ := strings.Cut(v.SourceID(), "+schema-")
		kept := readable[v.SourceID()] || readable[rowsOf] || rowsOf == "empty" && readable != nil
		if !kept || undone[v.SourceID()] {
			return "version " + v.SourceID(), nil
		}
	}
	if len(copies) == 0 {
		return "", nil
	}
	surviving, err := listed.surviving(ctx, job)
	for _, name := range copies {
		if err == nil && !surviving[name.Origin] {
			return "the original of " + name.In(job.Target.CopyFolder()), nil
		}
	}
	return "", err
}

// refuseOnlyCopy catches a source that has lost a version, or gained a copy, since the revert was approved.
func refuseOnlyCopy(ctx context.Context, open SourceOpener, target history.Target, plan *plans.Plan, filesStay bool) error {
	lacking, err := onlyInTarget(ctx, open, target, plan, filesStay)
	unread := errors.Is(err, errSourceUnread) && ctx.Err() == nil
	switch {
	case err != nil && !unread:
		return err
	case slices.Contains(plans.Codes(plan.Findings), string(finding.OnlyCopy)):
		return nil
	case unread:
		return fmt.Errorf("%w; if it is gone for good, plan the revert again", err)
	case lacking != "":
		return survey.Stale("the source %s can no longer give %s, so the target has the only copy", plan.Source.Table, lacking)
	default:
		return nil
	}
}
