package migrate

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/dustin/go-humanize/english"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

var planID = regexp.MustCompile(`^[0-9a-f]{16}$`)

const otherEntries = "Any other catalog entry that names those files would break, since xlate cannot see it: " +
	"one registered by hand, moved to another namespace, or in another catalog."

// SourceOpener opens a plan's job. A revert works without a source, but must then say what is at stake.
type SourceOpener func() (Job, error)

// PlanRevert returns a plan that removes what applied wrote. Catalog identifies the target's catalog, if any.
func PlanRevert(ctx context.Context, source SourceOpener, target history.Target, catalog string, applied *plans.Plan) (*plans.Plan, error) {
	if applied.Kind == plans.KindRevert {
		return nil, fmt.Errorf("%w: a revert cannot be reverted; apply the original plan again", plans.ErrUsage)
	}
	p := &planner{survey: &survey.Survey{}, plan: &plans.Plan{
		Kind: plans.KindRevert, Source: applied.Source, Options: applied.Options, Revert: &plans.Revert{Plan: applied.ID()},
		WayBack: applied.WayBack,
		Target: plans.Target{
			Table:      applied.Target.Table,
			Format:     applied.Target.Format,
			Protocol:   applied.Target.Protocol,
			NewFolders: applied.Target.NewFolders,
			Catalog:    catalog,
		},
	}}
	revert := p.plan.Revert
	revert.Unpinned = catalog != "" && applied.Target.Catalog == ""
	if base := applied.Target.Base; base != nil {
		revert.Before = base.Token
	}
	removed, err := runRevert(ctx, target, revert, true)
	if err == nil && applied.Kind == plans.KindCutover {
		err = refuseHandedBack(ctx, source, target, revert.Plan)
	}
	if err == nil {
		err = refuseMigratedOn(ctx, target, revert.Plan)
	}
	if err == nil {
		revert.WrittenAt, err = commitTime(ctx, removed)
	}
	revert.Versions = removed.Versions
	revert.Files = removed.Files
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		p.survey.Report(finding.TargetUnsupported, "%v.", err)
	case errors.Is(err, history.ErrBuiltOn):
		p.survey.Report(finding.TargetBuiltOn, "%v.", err)
	case err != nil:
		return nil, err
	case applied.Target.Erase && !p.plan.Empty():
		p.survey.Report(finding.TargetUnsupported, "The plan %s erased files that the target's earlier state needs.", revert.Plan)
	case p.plan.Empty():
		// Finding nothing proves nothing if the table is no longer there.
		_, sourceGone := source()
		if state, err := target.State(ctx); err != nil {
			return nil, err
		} else if state == nil && (sourceGone != nil || revert.Before != "") {
			return nil, fmt.Errorf(
				"the plan is %w: there is no table at %s; if it was moved, move it back to revert it",
				plans.ErrStale, target.Ref())
		}
	default:
		lacking, err := onlyInTarget(ctx, source, target, p.plan, removed.FilesStay)
		if errors.Is(err, history.ErrBuiltOn) {
			p.survey.Report(finding.TargetBuiltOn, "%v.", err)
			break
		} else if err != nil && (!errors.Is(err, errSourceUnread) || ctx.Err() != nil) {
			return nil, err
		} else if lacking != "" {
			p.survey.Report(finding.OnlyCopy,
				"%s is gone or unreadable, was recreated, or no longer has %s.",
				applied.Source.Table, lacking)
		}
		if lost, err := lostBeforeWayBack(ctx, target, revert.Plan); err != nil {
			return nil, err
		} else if lost != "" {
			p.survey.Report(finding.OriginalUnreadable, returnsToLost+".", target.Ref(), lost)
		}
		what := fmt.Sprintf("%s and %s that the plan %s wrote to %s",
			english.Plural(removed.Versions, "version", ""), english.Plural(removed.Files, "file", ""), revert.Plan, target.Ref())
		if removed.FilesStay {
			p.survey.Report(finding.Revert,
				"The plan takes %s out of the catalog. The files stay, since another catalog's table may use them.",
				what)
			p.plan.Writes = []string{"Takes " + what + " out of the catalog. No file is deleted."}
			break
		}
		remedy := " Applying the original plan again restores it."
		if lacking != "" {
			remedy = ""
		}
		p.survey.Report(finding.Revert, "The plan removes %s. %s%s", what, otherEntries, remedy)
		p.plan.Writes = []string{"Removes " + what + ". No file of the source is touched."}
	}
	p.noteKeptNamespaces(applied)
	if !p.plan.Empty() && !removed.FilesStay {
		if err := p.checkStore(ctx, target, storage.Deleting); err != nil {
			return nil, err
		}
	}
	p.plan.Findings = findingsOf(p.survey)
	return p.plan, p.plan.Seal()
}

func runRevert(ctx context.Context, target history.Target, revert *plans.Revert, dryRun bool) (history.Reverted, error) {
	if !planID.MatchString(revert.Plan) {
		return history.Reverted{}, fmt.Errorf("%w: %q is not a plan's id", plans.ErrEdited, revert.Plan)
	}
	return target.Revert(ctx, history.Revert{Plan: revert.Plan, Before: revert.Before, Unpinned: revert.Unpinned, DryRun: dryRun})
}

// ApplyRevert carries out a revert plan, and returns how many files it removed.
func ApplyRevert(ctx context.Context, store storage.Store, source SourceOpener, target history.Target, plan *plans.Plan) (int, error) {
	if plan.Empty() {
		return 0, nil // nobody approved a removal, whatever has been applied since
	}
	revert := *plan.Revert
	revert.Unpinned = revert.Unpinned || plan.Target.Catalog == "" // as in the first release's own revert plans
	removed, err := runRevert(ctx, target, &revert, true)
	if err == nil && (removed.Versions > plan.Revert.Versions || removed.Files > plan.Revert.Files) {
		return 0, survey.Stale("the plan %s has written more to the target since this revert was planned", plan.Revert.Plan)
	}
	if err == nil {
		err = refuseLaterRun(ctx, &revert, removed)
	}
	if err == nil {
		err = refuseHandedBack(ctx, source, target, revert.Plan)
	}
	if err == nil {
		err = refuseMigratedOn(ctx, target, revert.Plan)
	}
	if err == nil {
		err = refuseOnlyCopy(ctx, source, target, plan, removed.FilesStay)
	}
	if err == nil {
		err = refuseLostSince(ctx, target, plan)
	}
	if err == nil {
		removed, err = runRevert(ctx, target, &revert, false)
	}
	if errors.Is(err, history.ErrBuiltOn) {
		return 0, survey.Stale("%v", err)
	} else if err != nil {
		return 0, err
	}
	if removed.FilesStay {
		return 0, nil
	}
	folder, counts := targetFolder(plan.Target)
	newFolders := plan.Target.NewFolders
	if removed.Files == 0 {
		newFolders = min(newFolders, 1) // nothing shows that the folders above ever held the target
	}
	for left := newFolders; counts && left > 0; left, folder = left-1, storage.Dir(folder) {
		if empty, err := storage.DeleteIfEmpty(ctx, store, folder); !empty {
			return removed.Files, err
		}
	}
	return removed.Files, nil
}
