package migrate

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

// targetFolder returns the target's folder, if its store may keep empty ones.
func targetFolder(target plans.Target) (string, bool) {
	location, prefixed := strings.CutPrefix(target.Table, target.Format+":")
	return location, prefixed && storage.HasFolders(location)
}

// describeWrites says what a sync plan writes, and notes the folders it will create.
func (p *planner) describeWrites(ctx context.Context) error {
	plan := p.plan
	if !p.survey.Blocked() && !p.survey.Base.IsCutOver() && (p.survey.Base != nil || !plan.Empty()) {
		defer func() {
			p.planNamespaces()
			plan.Writes = append(plan.Writes, p.job.Target.Steps()...)
		}()
	}
	if plan.Empty() {
		return nil
	}
	place := strings.TrimPrefix(plan.Target.Table, plan.Target.Format+":")
	say := func(text string, args ...any) { plan.Writes = append(plan.Writes, fmt.Sprintf(text, args...)) }
	if count := len(plan.Versions); count == 0 {
		say("One commit, with no new version of the source, to %s.", place)
	} else {
		plan.Writes = append(plan.Writes, p.job.To.Writes(count, place))
	}
	if step := p.job.To.Info().NewTable; step != "" && p.survey.Base == nil {
		plan.Writes = append(plan.Writes, step)
	}
	if count := len(plan.Target.Drop) + len(plan.Target.Retire); plan.Target.Erase {
		say(
			"The target loses %s, and the files that xlate wrote for those and for any that it lost before. No file of the source is deleted.",
			english.Plural(count, "earlier version", ""))
	} else if count > 0 {
		say("The new metadata leaves out %s. No file is deleted.", english.Plural(count, "earlier snapshot", ""))
	}
	folder, counts := targetFolder(plan.Target)
	for ; counts && p.survey.Base == nil; folder = storage.Dir(folder) {
		if lacks, err := storage.LacksFolder(ctx, p.job.Everywhere, folder); !lacks {
			return err
		}
		plan.Target.NewFolders++
	}
	return nil
}
